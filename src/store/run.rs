//! One saved run: valgrind's files, and a versioned record of the rest.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::StoreError;
use crate::parse::Parser;
use crate::platform;
use crate::profile::{DebugInfo, Meta, Recording};

const VERSION: u64 = 1;
const RECORD: &str = "run.json";
const DEBUG_INFO: &str = "debug.json.gz";

/// The content of a run's `run.json`.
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
    /// The names of valgrind's files in the run's folder.
    pub files: Vec<String>,
    pub recording: Recording,
}

impl Record {
    pub fn new(files: Vec<String>, totals: IndexMap<String, i64>, recording: Recording) -> Self {
        Self {
            version: VERSION,
            name: None,
            sweep: None,
            time: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            totals,
            files,
            recording,
        }
    }

    /// Whether the run is sound enough to pass a gate, or to be a baseline.
    pub fn succeeded(&self) -> bool {
        let warnings = &self.recording.warnings;
        !warnings.iter().any(|warning| warning.fails_gate())
    }

    fn read(folder: &Path) -> Result<Self, StoreError> {
        let bytes =
            fs::read(folder.join(RECORD)).map_err(|error| StoreError::damaged(folder, error))?;

        // A newer format may not parse as a `Record`, so the version is looked at first.
        let json: serde_json::Value =
            serde_json::from_slice(&bytes).map_err(|error| StoreError::damaged(folder, error))?;
        if let Some(version) = json["version"].as_u64()
            && version > VERSION
        {
            let path = folder.to_owned();
            return Err(StoreError::Newer { path, version });
        }

        let record: Self =
            serde_json::from_slice(&bytes).map_err(|error| StoreError::damaged(folder, error))?;
        // A record from someone else must not lead us to files outside its folder.
        if record.files.is_empty() || !record.files.iter().all(|file| is_file_name(file)) {
            return Err(StoreError::damaged(folder, "its list of files is wrong"));
        }
        Ok(record)
    }

    /// Replaces the folder's record in one step.
    pub(super) fn write(&self, folder: &Path) -> io::Result<()> {
        let json = serde_json::to_string_pretty(self)? + "\n";
        let mut file = tempfile::Builder::new()
            .permissions(platform::ordinary_permissions(false))
            .tempfile_in(folder)?;
        file.write_all(json.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(folder.join(RECORD))?;
        Ok(())
    }
}

/// Whether `path` is a bare name, with no folder in it.
fn is_file_name(path: &str) -> bool {
    let components: Vec<Component> = Path::new(path).components().collect();
    matches!(components[..], [Component::Normal(_)])
}

pub(super) fn write_debug_info(folder: &Path, debug: &DebugInfo) -> io::Result<()> {
    let file = File::create(folder.join(DEBUG_INFO))?;
    let mut writer = BufWriter::new(GzEncoder::new(file, Compression::fast()));
    serde_json::to_writer(&mut writer, debug)?;
    let file = writer.into_inner()?.finish()?;
    file.sync_all()
}

fn read_debug_info(folder: &Path) -> io::Result<DebugInfo> {
    let file = File::open(folder.join(DEBUG_INFO))?;
    let json = io::read_to_string(GzDecoder::new(file))?;
    Ok(serde_json::from_str(&json)?)
}

/// A saved run whose record has been read. Its profile is read by [`Run::read_into`].
#[derive(Clone, Debug)]
pub struct Run {
    pub id: u64,
    pub folder: PathBuf,
    pub record: Record,
}

impl Run {
    /// Whether `folder` holds a saved run.
    pub fn is_at(folder: &Path) -> bool {
        folder.join(RECORD).is_file()
    }

    pub fn open(id: u64, folder: PathBuf) -> Result<Self, StoreError> {
        let record = Record::read(&folder)?;
        Ok(Self { id, folder, record })
    }

    pub fn meta(&self) -> &Meta {
        &self.record.recording.meta
    }

    pub fn succeeded(&self) -> bool {
        self.record.succeeded()
    }

    /// Feeds the run's files to `parser`. `watch` may wrap each file, to follow the progress.
    pub fn read_into<R: io::Read + Send>(
        &self,
        parser: &mut Parser,
        watch: impl Fn(File) -> R,
    ) -> Result<(), StoreError> {
        let folder = &self.folder;
        let debug = read_debug_info(folder).map_err(|error| StoreError::damaged(folder, error))?;
        let recording = self.record.recording.clone();
        parser.start_run(&folder.to_string_lossy(), recording, debug)?;
        for name in &self.record.files {
            let path = folder.join(name);
            let file = File::open(&path).map_err(|error| StoreError::damaged(folder, error))?;
            parser.read(&path.to_string_lossy(), watch(file))?;
        }
        parser.end_run();
        Ok(())
    }
}
