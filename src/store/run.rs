//! One saved run: valgrind's files, and a versioned record of the rest.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Component, Path, PathBuf};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{StoreError, at};
use crate::parse::Parser;
use crate::platform;
use crate::profile::{DebugInfo, Meta, Recording, meta_key};

const VERSION: u64 = 1;
const RECORD: &str = "run.json";
const DEBUG_INFO: &str = "debug.json.gz";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    version: u64,
    /// If several records have one name, the newest has it.
    pub name: Option<String>,
    /// The same for all runs of one sweep.
    pub sweep: Option<String>,
    /// RFC 3339, in UTC.
    pub time: String,
    pub totals: IndexMap<String, i64>,
    /// Valgrind's, in the run's folder.
    pub files: Vec<String>,
    pub recording: Recording,
}

impl Record {
    pub fn new(files: Vec<String>, totals: IndexMap<String, i64>, recording: Recording) -> Self {
        let time = humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string();
        Self {
            version: VERSION,
            name: None,
            sweep: None,
            time,
            totals,
            files,
            recording,
        }
    }

    pub fn succeeded(&self) -> bool {
        !self
            .recording
            .warnings
            .iter()
            .any(|warning| warning.fails_gate())
    }

    /// Replaces the folder's record in one step.
    pub(super) fn write(&self, folder: &Path) -> Result<(), StoreError> {
        let write = || -> io::Result<()> {
            let mut file = tempfile::Builder::new()
                .permissions(platform::ordinary_permissions(false))
                .tempfile_in(folder)?;
            file.write_all((serde_json::to_string_pretty(self)? + "\n").as_bytes())?;
            file.as_file().sync_all()?;
            file.persist(folder.join(RECORD))?;
            Ok(())
        };
        write().map_err(at(folder))
    }
}

pub(super) fn write_debug_info(folder: &Path, debug: &DebugInfo) -> Result<(), StoreError> {
    let write = || -> io::Result<()> {
        let mut gzip = BufWriter::new(GzEncoder::new(
            File::create(folder.join(DEBUG_INFO))?,
            Compression::fast(),
        ));
        serde_json::to_writer(&mut gzip, debug)?;
        gzip.into_inner()?.finish()?.sync_all()
    };
    write().map_err(at(folder))
}

#[derive(Clone, Debug)]
pub struct Run {
    pub id: u64,
    pub folder: PathBuf,
    pub record: Record,
}

impl Run {
    pub fn is_at(folder: &Path) -> bool {
        folder.join(RECORD).is_file()
    }

    pub fn open(id: u64, folder: PathBuf) -> Result<Self, StoreError> {
        let damaged = |cause: String| StoreError::Damaged {
            path: folder.clone(),
            cause,
        };
        let bytes = fs::read(folder.join(RECORD)).map_err(|error| damaged(error.to_string()))?;
        let json: serde_json::Value =
            serde_json::from_slice(&bytes).map_err(|error| damaged(error.to_string()))?;
        if let Some(version) = json["version"]
            .as_u64()
            .filter(|&version| version > VERSION)
        {
            return Err(StoreError::Newer {
                path: folder,
                version,
            });
        }
        let record: Record =
            serde_json::from_slice(&bytes).map_err(|error| damaged(error.to_string()))?;
        let is_plain = |file: &String| {
            matches!(
                Path::new(file).components().collect::<Vec<_>>()[..],
                [Component::Normal(_)]
            )
        };
        if record.files.is_empty() || !record.files.iter().all(is_plain) {
            return Err(damaged("its list of files is wrong".to_owned()));
        }
        Ok(Self { id, folder, record })
    }

    pub fn meta(&self) -> &Meta {
        &self.record.recording.meta
    }

    pub fn succeeded(&self) -> bool {
        self.record.succeeded()
    }

    /// Whether the two measured the same program in the same way.
    pub fn is_like(&self, other: &Self) -> bool {
        use meta_key::{ARGS, FEATURES, OPTIONS, PROFILE, TARGET, TOOL, VALGRIND};
        [TOOL, VALGRIND, TARGET, ARGS, PROFILE, FEATURES, OPTIONS]
            .iter()
            .all(|&key| self.meta().get(key) == other.meta().get(key))
    }

    /// `watch` may wrap each file, to follow the progress.
    pub fn read_into<R: io::Read + Send>(
        &self,
        parser: &mut Parser,
        watch: impl Fn(File) -> R,
    ) -> Result<(), StoreError> {
        let damaged = |error: io::Error| StoreError::Damaged {
            path: self.folder.clone(),
            cause: error.to_string(),
        };
        let json = File::open(self.folder.join(DEBUG_INFO))
            .and_then(|file| io::read_to_string(GzDecoder::new(file)));
        let debug = json
            .and_then(|json| Ok(serde_json::from_str(&json)?))
            .map_err(damaged)?;
        parser.start_run(
            &self.folder.to_string_lossy(),
            self.record.recording.clone(),
            debug,
        )?;
        for path in self.record.files.iter().map(|file| self.folder.join(file)) {
            parser.read(
                &path.to_string_lossy(),
                watch(File::open(&path).map_err(damaged)?),
            )?;
        }
        parser.end_run();
        Ok(())
    }
}
