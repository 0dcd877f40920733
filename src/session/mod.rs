//! An opened profile. The command line, the library and the page all start from a [`Session`].

mod input;
mod lookup;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::{fmt, io};

pub use input::{Input, Reader};
pub use lookup::{Lookup, StoreChoice};

use crate::analysis::Analysis;
use crate::parse::{ParseError, Parser};
use crate::profile::{Detail, Profile, Warning};
use crate::source::finder::{Search, Sources};
use crate::store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("cannot open {}: {cause}; check the path", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{} holds no profile; name a file such as `callgrind.out.1234`", .0.display())]
    EmptyFolder(PathBuf),
    #[error("there is no cache folder for saved runs; name one with `--store DIR`")]
    NoStore,
    #[error(transparent)]
    Parse(#[from] ParseError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// What the user says about where source code is.
#[derive(Clone, Debug, Default)]
pub struct SourceOptions {
    /// The folders that hold the user's code. They overrule the workspace of the recording.
    pub roots: Vec<String>,
    /// More folders in which to look for source files.
    pub include: Vec<PathBuf>,
    /// If set, source files are read only from these folders, those above, and cargo's own.
    pub confine_to: Option<Vec<PathBuf>>,
}

/// A profile, its analysis, and the way to its source files. It is `Send + Sync`.
pub struct Session {
    profile: Arc<Profile>,
    /// The folders of the profile's files, from which relative source paths may start.
    folders: Vec<PathBuf>,
    source_options: SourceOptions,
    analysis: OnceLock<Analysis>,
}

impl Session {
    pub fn new(profile: Profile) -> Self {
        Self {
            profile: Arc::new(profile),
            folders: Vec::new(),
            source_options: SourceOptions::default(),
            analysis: OnceLock::new(),
        }
    }

    /// Reads and sums at least one input. `watch` may wrap each file, to follow the progress.
    pub fn open(
        inputs: &[Input],
        detail: Detail,
        watch: impl Fn(Reader) -> Reader,
    ) -> Result<Self, OpenError> {
        let mut parser = Parser::new(detail);
        let mut folders = Vec::new();
        for input in inputs {
            input.read_into(&mut parser, &watch)?;
            if let Input::File(path) = input
                && let Some(folder) = path.parent()
            {
                folders.push(folder.to_owned());
            }
        }
        folders.dedup();

        let mut profile = parser.finish();
        for input in inputs {
            if let Input::Run(found) = input {
                for notice in &found.notices {
                    profile.provenance.recording.warn(Warning::notice(notice));
                }
            }
        }
        Ok(Self {
            folders,
            ..Self::new(profile)
        })
    }

    /// The same profile, with another idea of where the source is and whose it is.
    pub fn with_sources(&self, source_options: SourceOptions) -> Self {
        Self {
            profile: Arc::clone(&self.profile),
            folders: self.folders.clone(),
            source_options,
            analysis: OnceLock::new(),
        }
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    pub fn analysis(&self) -> &Analysis {
        self.analysis
            .get_or_init(|| Analysis::new(Arc::clone(&self.profile), self.roots()))
    }

    /// A reader of source files. Each query takes its own, and warns about the files that it read.
    pub fn sources(&self) -> Sources<'_> {
        let mut bases: Vec<PathBuf> = self.roots().iter().map(PathBuf::from).collect();
        bases.extend_from_slice(&self.folders);
        let search = Search {
            include: self.source_options.include.clone(),
            bases,
            confine_to: self.source_options.confine_to.clone(),
        };
        Sources::new(&self.profile, search)
    }

    fn roots(&self) -> &[String] {
        if self.source_options.roots.is_empty() {
            &self.profile.provenance.recording.roots
        } else {
            &self.source_options.roots
        }
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Session")
            .field("profile", &self.profile)
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_can_share_a_session() {
        let inputs = [Input::File(
            "testdata/profiles/valgrind/shop.callgrind".into(),
        )];
        let session = Session::open(&inputs, Detail::Functions, |file| file).unwrap();
        let counts = std::thread::scope(|scope| {
            let threads = [(); 2].map(|()| scope.spawn(|| session.analysis().functions.len()));
            threads.map(|thread| thread.join().unwrap())
        });
        assert_eq!(counts, [489, 489]);
    }
}
