//! The things that a profile can be read from.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::OpenError;
use crate::parse::Parser;
use crate::store::{Found, Run};

/// The endings of the files that are found beside profiles, and are none themselves.
const OTHER_FILES: [&str; 6] = ["log", "md", "txt", "json", "svg", "html"];

pub type Reader = Box<dyn Read + Send>;

pub enum Input {
    Stdin,
    File(PathBuf),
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
            return Ok(profiles_in(path)?.into_iter().map(Self::File).collect());
        }
        Ok(vec![Self::File(path.to_owned())])
    }

    pub fn is_run(&self) -> bool {
        matches!(self, Self::Run(_))
    }

    /// How many bytes there are to read, as far as that is known.
    pub fn size(&self) -> u64 {
        match self {
            Self::Stdin => 0,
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

/// The profiles in a folder, by name. There is at least one.
fn profiles_in(folder: &Path) -> Result<Vec<PathBuf>, OpenError> {
    let mut profiles = Vec::new();
    for entry in fs::read_dir(folder).map_err(|cause| unreadable(folder, cause))? {
        let path = entry.map_err(|cause| unreadable(folder, cause))?.path();
        // Beside the files of the threads, valgrind leaves an empty one.
        if may_be_profile(&path) && file_size(&path) > 0 {
            profiles.push(path);
        }
    }
    if profiles.is_empty() {
        return Err(OpenError::EmptyFolder(folder.to_owned()));
    }
    profiles.sort();
    Ok(profiles)
}

fn may_be_profile(path: &Path) -> bool {
    let is_hidden = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .starts_with('.');
    let ending = path.extension().unwrap_or_default().to_string_lossy();
    path.is_file() && !is_hidden && !OTHER_FILES.contains(&ending.as_ref())
}
