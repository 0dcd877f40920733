//! Saved runs and their metadata. `docs/store.md` describes the format.
//!
//! A run is written in a folder of its own and then renamed into place, so no crash, full disk or
//! second process can leave half of one, or touch an earlier one.

mod name;
mod query;
mod retention;
mod run;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

pub use name::{LATEST, PREVIOUS, RunName};
pub use query::{Condition, Runs};
pub use run::{Record, Run};

use crate::parse::ParseError;
use crate::platform;
use crate::profile::DebugInfo;

const RUNS: &str = "runs";
const STAGING: &str = "staging";
const LOCK: &str = "lock";

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot use {}: {cause}; free some space, check its permissions, or choose a store with `--store DIR`", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("saved run {} is damaged ({cause}); remove that folder, or record it again", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error("saved run {} has format {version}, which needs a newer cargo-profiler; upgrade it", path.display())]
    Newer { path: PathBuf, version: u64 },
    #[error("there are no saved runs in {}; record one with `cargo profiler callgrind`, or name a file or a `--store`", .0.display())]
    Empty(PathBuf),
    #[error("no saved run or profile file is called `{0}`; `cargo profiler runs` lists the runs")]
    Unknown(String),
    #[error(
        "no saved run matches every `--where`; `cargo profiler runs --format csv` shows their metadata"
    )]
    NoMatch,
    #[error("there is no earlier successful run of this target to be `previous`; record one more")]
    NoPrevious,
    #[error(transparent)]
    Parse(#[from] ParseError),
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> StoreError {
    move |cause| StoreError::Io {
        path: path.to_owned(),
        cause,
    }
}

pub struct Store {
    pub folder: PathBuf,
}

/// Where a run is put together. It is removed unless it is committed.
pub struct Staging {
    folder: TempDir,
    /// Tells a run in progress from one that was killed.
    _lock: File,
}

impl Staging {
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Store {
    pub fn stage(&self) -> Result<Staging, StoreError> {
        let parent = self.folder.join(STAGING);
        [&parent, &self.folder.join(RUNS)]
            .into_iter()
            .try_for_each(|folder| fs::create_dir_all(folder).map_err(at(folder)))?;
        let folder = tempfile::Builder::new()
            .prefix("")
            .permissions(platform::ordinary_permissions(true))
            .tempdir_in(&parent);
        let folder = folder.map_err(at(&parent))?;
        let lock = File::create(folder.path().join(LOCK)).map_err(at(&parent))?;
        // On a file system without locks, leftovers are merely never cleared away.
        let _ = lock.try_lock();
        Ok(Staging {
            folder,
            _lock: lock,
        })
    }

    /// Makes a staged run the latest, and drops the runs that are no longer kept.
    pub fn commit(
        &self,
        staging: Staging,
        record: Record,
        debug: &DebugInfo,
    ) -> Result<Run, StoreError> {
        run::write_debug_info(staging.path(), debug)?;
        record.write(staging.path())?;
        for file in &record.files {
            File::open(staging.path().join(file))
                .and_then(|file| file.sync_all())
                .map_err(at(staging.path()))?;
        }
        let mut id = self.ids()?.last().map_or(1, |last| last.saturating_add(1));
        // Renaming onto a run fails, so two processes cannot take one id.
        while let Err(error) = fs::rename(staging.path(), self.run_folder(id)) {
            id = id
                .checked_add(1)
                .filter(|_| self.run_folder(id).exists())
                .ok_or_else(|| at(&self.folder)(error))?;
        }
        let run = Run {
            id,
            folder: self.run_folder(id),
            record,
        };
        drop(staging.folder.keep());
        let _ = fs::remove_file(run.folder.join(LOCK));
        self.tidy();
        Ok(run)
    }

    fn run_folder(&self, id: u64) -> PathBuf {
        self.folder.join(RUNS).join(id.to_string())
    }

    /// Oldest first.
    fn ids(&self) -> Result<Vec<u64>, StoreError> {
        let folder = self.folder.join(RUNS);
        let entries = match fs::read_dir(&folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(at(&folder))?,
        };
        let mut ids: Vec<u64> = entries
            .flatten()
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
            .collect();
        ids.sort_unstable();
        Ok(ids)
    }
}
