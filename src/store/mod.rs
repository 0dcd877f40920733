//! Saved runs and their metadata. `docs/store.md` describes the format.
//!
//! A run is written in a folder of its own and then renamed into place, so no crash, full disk or
//! second process can leave half of one, or touch an earlier one.

mod benchmark;
mod coverage;
mod index;
mod location;
mod name;
mod query;
mod retention;
mod run;
mod suite;
mod target_name;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

pub use benchmark::{Benchmark, Harness};
pub use coverage::{Coverage, SuiteTarget, TargetState};
pub use index::{Counts, IndexEntry, IndexedBenchmark, Totals};
pub use location::{StoreChoice, Workspace};
pub use name::{LATEST, PREVIOUS, RunName};
pub use query::{Found, PickedBy, Runs};
pub use run::{Record, Run};
pub use suite::{FIRST_ITERATION, benchmark_folder};
pub use target_name::TargetName;

use crate::parse::ParseError;

const RUNS: &str = "runs";
const STAGING: &str = "staging";
/// A store may be a folder of the user's, with a `staging` of theirs in it.
const STAGED_PREFIX: &str = "cargo-profiler-";
const LOCK: &str = "lock";

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(
        "cannot use {path}: {cause}; free some space, check its permissions, or choose a store \
         with `--store DIR`"
    )]
    Io { path: PathBuf, cause: io::Error },
    #[error("saved run {path} is damaged ({cause}); remove that folder, or record it again")]
    Damaged { path: PathBuf, cause: String },
    #[error(
        "saved run {path} has format {version}, which needs a newer cargo-profiler; upgrade it"
    )]
    Newer { path: PathBuf, version: u64 },
    #[error(
        "there are no saved runs in {0}; record one with `cargo profiler callgrind`, or name a \
         file or a `--store`"
    )]
    Empty(PathBuf),
    #[error("no saved run or profile file is called `{0}`; `cargo profiler runs` lists the runs")]
    Unknown(String),
    #[error(
        "no saved run matches every `--where`; `cargo profiler runs --format csv` shows their \
         metadata"
    )]
    NoMatch,
    #[error("there is no earlier successful run of this target to be `previous`; record one more")]
    NoPrevious,
    #[error("there is no cache folder for saved runs; name one with `--store DIR`")]
    NoStore,
    #[error("cannot find the project: {0}; check `--manifest-path`")]
    NoProject(String),
    #[error("the benchmark `{name}` has no profile, because it failed: {error}")]
    FailedBenchmark { name: String, error: String },
    #[error(transparent)]
    Parse(#[from] ParseError),
}

impl StoreError {
    fn io(path: &Path, cause: io::Error) -> Self {
        Self::Io {
            path: path.to_owned(),
            cause,
        }
    }

    fn damaged(run_folder: &Path, cause: impl ToString) -> Self {
        Self::Damaged {
            path: run_folder.to_owned(),
            cause: cause.to_string(),
        }
    }
}

/// A folder of saved runs. It is created when the first run is staged.
pub struct Store {
    pub folder: PathBuf,
}

/// The folder in which a run is put together. It is removed unless it is committed.
pub struct Staging {
    folder: TempDir,
    /// The lock ends with this process, so others can tell a run in progress from a killed one.
    _lock: File,
}

/// A run or a suite that has been measured, and is not saved yet.
pub struct Staged {
    pub staging: Staging,
    pub record: Record,
}

impl Staged {
    /// It can be read for as long as this lasts, and has no id.
    pub fn found(&self) -> Found {
        let run = Run {
            id: 0,
            folder: self.staging.path().to_owned(),
            record: self.record.clone(),
        };
        Found {
            picked_by: PickedBy::Measuring,
            ..run.into()
        }
    }
}

impl Staging {
    fn new_in(parent: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix(STAGED_PREFIX)
            // Temporary files are private unless they get the usual mode, before the umask.
            .permissions(fs::Permissions::from_mode(0o777))
            .tempdir_in(parent)?;
        let lock = File::create(folder.path().join(LOCK))?;
        // On a file system without locks, leftovers are merely never cleared away.
        let _ = lock.try_lock();
        Ok(Self {
            folder,
            _lock: lock,
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Store {
    /// Makes an empty folder for a new run.
    pub fn stage(&self) -> Result<Staging, StoreError> {
        for name in [STAGING, RUNS] {
            let folder = self.folder.join(name);
            fs::create_dir_all(&folder).map_err(|error| StoreError::io(&folder, error))?;
        }
        let parent = self.folder.join(STAGING);
        Staging::new_in(&parent).map_err(|error| StoreError::io(&parent, error))
    }

    /// Makes a staged run the latest, and removes the runs that are no longer kept.
    pub fn commit(&self, staged: Staged) -> Result<Run, StoreError> {
        let Staged {
            mut staging,
            record,
        } = staged;
        record
            .write(staging.path())
            .map_err(|error| StoreError::io(staging.path(), error))?;
        let id = self.move_to_next_id(staging.path())?;
        // The old path is free again, and may come to be another process's.
        staging.folder.disable_cleanup(true);

        let folder = self.run_folder(id);
        let _ = fs::remove_file(folder.join(LOCK));
        self.clean_up();
        Ok(Run { id, folder, record })
    }

    /// Renames `folder` to the id after the highest one, and returns that id.
    fn move_to_next_id(&self, folder: &Path) -> Result<u64, StoreError> {
        let highest = self.ids()?.pop().unwrap_or(0);
        let mut id = highest.saturating_add(1);
        // Renaming onto a run fails, so two processes cannot take the same id.
        while let Err(error) = fs::rename(folder, self.run_folder(id)) {
            let is_taken = self.run_folder(id).exists();
            if !is_taken || id == u64::MAX {
                return Err(StoreError::io(&self.folder, error));
            }
            id += 1;
        }
        Ok(id)
    }

    fn run_folder(&self, id: u64) -> PathBuf {
        self.folder.join(RUNS).join(id.to_string())
    }

    /// The id of every run, oldest first.
    fn ids(&self) -> Result<Vec<u64>, StoreError> {
        let folder = self.folder.join(RUNS);
        let entries = match fs::read_dir(&folder) {
            Ok(entries) => entries,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            Err(error) => return Err(StoreError::io(&folder, error)),
        };
        let mut ids: Vec<u64> = entries
            .flatten()
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
            .collect();
        ids.sort_unstable();
        Ok(ids)
    }
}
