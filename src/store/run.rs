//! One saved run: valgrind's files, and a versioned record of the rest.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Benchmark, Coverage, StoreError, SuiteTarget};
use crate::parse::Parser;
use crate::profile::{Circumstances, DebugInfo, Detail, Kind, Meta, Recording};

const RUN_VERSION: u64 = 1;
/// A release that knows no suites would take one for a damaged run.
const SUITE_VERSION: u64 = 2;
/// A release that cannot read DHAT's files would take such a run for a damaged one too.
const DHAT_VERSION: u64 = 3;
const RECORD: &str = "run.json";
const DEBUG_INFO: &str = "debug";
const MACHINE_CODE: &str = "code";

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
    /// For each of `files`, which program's debug info it is read with. The first program is the one
    /// that was started, and the only one if this is empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub programs: Vec<usize>,
    pub recording: Recording,
    /// It did not pass its limits when it was recorded, and so is never `previous`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub failed_gate: bool,
    /// Only a suite has these, and it has no files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub benchmarks: Vec<Benchmark>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<SuiteTarget>,
}

impl Record {
    pub fn new(files: Vec<String>, totals: IndexMap<String, i64>, recording: Recording) -> Self {
        Self {
            version: match recording.kind {
                Kind::Instructions => RUN_VERSION,
                Kind::Heap | Kind::Copies | Kind::AdHoc => DHAT_VERSION,
            },
            name: None,
            sweep: None,
            time: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            totals,
            files,
            programs: Vec::new(),
            recording,
            failed_gate: false,
            benchmarks: Vec::new(),
            targets: Vec::new(),
        }
    }

    /// A suite that has not been measured yet.
    pub fn of_suite(
        benchmarks: Vec<Benchmark>,
        targets: Vec<SuiteTarget>,
        recording: Recording,
    ) -> Self {
        Self {
            version: SUITE_VERSION,
            benchmarks,
            targets,
            ..Self::new(Vec::new(), IndexMap::new(), recording)
        }
    }

    pub fn coverage(&self) -> Coverage {
        Coverage {
            selection: self.circumstances().selection,
            targets: self.targets.clone(),
        }
    }

    /// Adds our own files to valgrind's, and waits until all of them are on the disk.
    pub fn save_in(&self, folder: &Path, debug: &[DebugInfo]) -> Result<(), StoreError> {
        self.write_all(folder, debug)
            .map_err(|error| StoreError::io(folder, error))
    }

    fn write_all(&self, folder: &Path, debug: &[DebugInfo]) -> io::Result<()> {
        for (program, debug) in debug.iter().enumerate() {
            write_packed(&packed_file(folder, DEBUG_INFO, program), debug)?;
            if let Some(code) = &debug.code {
                write_packed(&packed_file(folder, MACHINE_CODE, program), code)?;
            }
        }
        self.write(folder)?;
        for file in &self.files {
            File::open(folder.join(file))?.sync_all()?;
        }
        Ok(())
    }

    pub fn is_suite(&self) -> bool {
        !self.benchmarks.is_empty()
    }

    pub fn circumstances(&self) -> Circumstances {
        if self.is_suite() {
            return Circumstances::of_suite(&self.recording);
        }
        Circumstances::of(&self.recording)
    }

    /// Whether the run is sound enough to pass a gate, or to be a baseline.
    pub fn succeeded(&self) -> bool {
        self.recording.doubt().is_none()
    }

    fn read(folder: &Path) -> Result<Self, StoreError> {
        let bytes =
            fs::read(folder.join(RECORD)).map_err(|error| StoreError::damaged(folder, error))?;

        // A newer format may not parse as a `Record`, so the version is looked at first.
        let json: serde_json::Value =
            serde_json::from_slice(&bytes).map_err(|error| StoreError::damaged(folder, error))?;
        if let Some(version) = json["version"].as_u64()
            && version > DHAT_VERSION
        {
            let path = folder.to_owned();
            return Err(StoreError::Newer { path, version });
        }

        let record: Self =
            serde_json::from_slice(&bytes).map_err(|error| StoreError::damaged(folder, error))?;
        // A record from someone else must not lead us to files outside its folder.
        let is_one_kind = record.files.is_empty() != record.benchmarks.is_empty();
        if !is_one_kind || !record.files.iter().all(|file| is_file_name(file)) {
            return Err(StoreError::damaged(folder, "its list of files is wrong"));
        }
        Ok(record)
    }

    /// Replaces the folder's record in one step.
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        let json = serde_json::to_string_pretty(self)? + "\n";
        let mut file = tempfile::Builder::new()
            // Temporary files are private unless they get the usual mode, before the umask.
            .permissions(fs::Permissions::from_mode(0o666))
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

/// `debug.json.gz` for the first program, and `debug.1.json.gz` for the next.
fn packed_file(folder: &Path, stem: &str, program: usize) -> PathBuf {
    match program {
        0 => folder.join(format!("{stem}.json.gz")),
        _ => folder.join(format!("{stem}.{program}.json.gz")),
    }
}

pub(super) fn write_packed(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let mut writer = BufWriter::new(GzEncoder::new(File::create(path)?, Compression::new(2)));
    serde_json::to_writer(&mut writer, value)?;
    let file = writer.into_inner()?.finish()?;
    file.sync_all()
}

pub(super) fn read_packed<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    let json = io::read_to_string(GzDecoder::new(File::open(path)?))?;
    Ok(serde_json::from_str(&json)?)
}

fn read_debug_info(folder: &Path, program: usize, detail: Detail) -> io::Result<DebugInfo> {
    let mut debug: DebugInfo = read_packed(&packed_file(folder, DEBUG_INFO, program))?;
    let code = packed_file(folder, MACHINE_CODE, program);
    if detail == Detail::Instructions && code.exists() {
        debug.code = Some(read_packed(&code)?);
    }
    Ok(debug)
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

    /// Such as ``run 7 as `before` ``.
    pub fn describe(&self) -> String {
        let noun = if self.is_suite() { "suite" } else { "run" };
        match &self.record.name {
            Some(name) => format!("{noun} {} as `{name}`", self.id),
            None => format!("{noun} {}", self.id),
        }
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
        let mut current = None;
        for (index, name) in self.record.files.iter().enumerate() {
            let program = self.record.programs.get(index).copied().unwrap_or(0);
            if current.replace(program) != Some(program) {
                let debug = read_debug_info(folder, program, parser.detail())
                    .map_err(|error| StoreError::damaged(folder, error))?;
                let recording = self.record.recording.clone();
                parser.start_run(&folder.to_string_lossy(), recording, debug)?;
            }
            let path = folder.join(name);
            let file = File::open(&path).map_err(|error| StoreError::damaged(folder, error))?;
            parser.read(&path.to_string_lossy(), watch(file))?;
        }
        parser.end_run();
        Ok(())
    }
}
