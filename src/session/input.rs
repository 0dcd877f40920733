//! The things that a profile can be read from.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::OpenError;
use crate::parse::Parser;
use crate::store::{Benchmark, Found, Run};

/// The endings of the files that are found beside profiles, and are none themselves.
const OTHER_FILES: [&str; 6] = ["log", "md", "txt", "json", "svg", "html"];

pub type Reader = Box<dyn Read + Send>;

#[derive(Clone, Debug)]
pub enum Input {
    Stdin,
    File(PathBuf),
    /// A file of no bytes among the profiles of a folder, as a run that was killed leaves.
    EmptyFile(PathBuf),
    Run(Box<Found>),
}

impl From<Found> for Input {
    fn from(found: Found) -> Self {
        Self::Run(Box::new(found))
    }
}

impl From<Run> for Input {
    fn from(run: Run) -> Self {
        Found::from(run).into()
    }
}

impl Input {
    /// What a path holds: a saved run, the profiles in a folder, or one profile.
    pub fn at(path: &Path) -> Result<Vec<Self>, OpenError> {
        if Run::is_at(path) {
            // A run outside its store has no id.
            return Ok(vec![Run::open(0, path.to_owned())?.into()]);
        }
        if path.is_dir() {
            return profiles_in(path);
        }
        Ok(vec![Self::File(path.to_owned())])
    }

    pub fn is_run(&self) -> bool {
        matches!(self, Self::Run(_))
    }

    pub fn as_suite(&self) -> Option<&Found> {
        match self {
            Self::Run(found) if found.run.is_suite() => Some(found),
            _ => None,
        }
    }

    /// `None` unless it is one benchmark of a suite.
    pub fn benchmark(&self) -> Option<&Benchmark> {
        let Self::Run(found) = self else {
            return None;
        };
        let (suite, index) = found.suite.as_ref()?;
        suite.benchmarks.get(*index)
    }

    /// The name of a file without its folder, so that a report reads the same anywhere.
    pub fn file_name(&self) -> Option<String> {
        match self {
            Self::File(path) | Self::EmptyFile(path) => {
                Some(path.file_name()?.to_string_lossy().into_owned())
            }
            Self::Stdin | Self::Run(_) => None,
        }
    }

    /// How many bytes there are to read, as far as that is known.
    pub fn size(&self) -> u64 {
        match self {
            Self::Stdin | Self::EmptyFile(_) => 0,
            Self::File(path) => file_size(path),
            Self::Run(found) => {
                let Run { folder, record, .. } = &found.run;
                let files = record.files.iter();
                files.map(|file| file_size(&folder.join(file))).sum()
            }
        }
    }

    pub(super) fn read_into(
        &self,
        parser: &mut Parser,
        watch: impl Fn(Reader) -> Reader,
    ) -> Result<(), OpenError> {
        match self {
            Self::Stdin => parser.read("<stdin>", watch(Box::new(io::stdin())))?,
            Self::File(path) => {
                let file = File::open(path).map_err(|cause| unreadable(path, cause))?;
                parser.read(&path.to_string_lossy(), watch(Box::new(file)))?;
            }
            Self::EmptyFile(_) => {}
            Self::Run(found) => found.run.read_into(parser, |file| watch(Box::new(file)))?,
        }
        Ok(())
    }
}

fn unreadable(path: &Path, cause: io::Error) -> OpenError {
    OpenError::Unreadable {
        path: path.to_owned(),
        cause,
    }
}

fn file_size(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |metadata| metadata.len())
}

/// The profiles in a folder, by name. At least one is not empty.
fn profiles_in(folder: &Path) -> Result<Vec<Input>, OpenError> {
    let mut paths = BTreeSet::new();
    for entry in fs::read_dir(folder).map_err(|cause| unreadable(folder, cause))? {
        let path = entry.map_err(|cause| unreadable(folder, cause))?.path();
        if may_be_profile(&path) {
            paths.insert(path);
        }
    }
    if paths.iter().all(|path| file_size(path) == 0) {
        return Err(OpenError::EmptyFolder(folder.to_owned()));
    }

    let mut inputs = Vec::new();
    for path in &paths {
        if file_size(path) > 0 {
            inputs.push(Input::File(path.clone()));
        } else if !paths.contains(&first_thread_of(path)) {
            // Beside the files of the threads, valgrind leaves an empty one that means nothing.
            inputs.push(Input::EmptyFile(path.clone()));
        }
    }
    Ok(inputs)
}

fn first_thread_of(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push("-01");
    name.into()
}

fn may_be_profile(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let ending = path.extension().unwrap_or_default().to_string_lossy();
    // The dhat crate writes `dhat-heap.json`.
    let is_other =
        OTHER_FILES.contains(&ending.as_ref()) && !(name.starts_with("dhat") && ending == "json");
    path.is_file() && !name.starts_with('.') && !is_other
}
