//! Every way in which recording can fail, each with what to do about it.

use std::io;
use std::path::PathBuf;

use super::NoProject;
use crate::analysis::select::pattern::{IndentedList, PatternError};
use crate::parse::ParseError;
use crate::store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error(
        "valgrind is not installed, or not on PATH. Install it (`sudo apt install valgrind`, \
         `sudo dnf install valgrind` or `sudo pacman -S valgrind`), or name it with \
         `--valgrind PATH`"
    )]
    NoValgrind,

    #[error(
        "cannot run valgrind at {path}: {cause}. Install it with your package manager, or correct \
         `--valgrind PATH`"
    )]
    BadValgrind { path: PathBuf, cause: String },

    #[error(
        "valgrind {0} is too old, and 3.19 or later is needed. Ubuntu has that from 24.04 on, and so \
         has conda-forge; name a newer one with `--valgrind PATH`"
    )]
    OldValgrind(String),

    #[error(
        "the path dependency in {0} lies outside the repository, so no commit says which version \
         of it to build. Make it a submodule, or compare with `--save` and `--baseline`"
    )]
    OutsideDependency(PathBuf),

    #[error(transparent)]
    NoProject(#[from] NoProject),

    #[error("{0}; give `--profile` the name of a profile in the workspace's Cargo.toml")]
    BadProfile(String),

    #[error("cargo could not build the target; its message above says why")]
    BuildFailed,

    /// `is_lasting` says that the compiler refused the code, and would do so again.
    #[error("it does not build: {complaint}")]
    QuietBuildFailed { complaint: String, is_lasting: bool },

    #[error("that commit does not have this project yet; choose a later one")]
    NoProjectYet,

    #[error(
        "{0} executables fit, and one is needed; choose a package with `-p` and a target with \
         `--bin`, `--test` or `--lib`"
    )]
    NotOneTarget(usize),

    #[error(
        "{0} is not an executable file; give the path of a program, or the name of a cargo target"
    )]
    NotExecutable(PathBuf),

    #[error(
        "`{0}` is for cargo to build with, but `--bin` names a finished executable; drop one of \
         the two"
    )]
    NothingToBuild(&'static str),

    #[error("`--against` builds another commit, so it needs a cargo target")]
    NoOtherCommit,

    #[error("{tool} counts no event `{event}`; use {examples}")]
    NoSuchEvent {
        tool: &'static str,
        event: String,
        examples: &'static str,
    },

    #[error("cannot {action}: {cause}")]
    Io { action: String, cause: io::Error },

    #[error(
        "`--only` needs function symbols, and the program has none; build it without stripping"
    )]
    NoSymbols,

    #[error(
        "`{0}` has no code of its own: it was inlined into its callers, or merged with an \
         identical function. Find its cost with `--mine`, or mark it `#[inline(never)]`. If it has \
         that already, name the cargo target with `--bin NAME`, which builds without merging"
    )]
    Inlined(String),

    #[error(
        "no function of the program matches `{pattern}`. One that was inlined or merged with an \
         identical one has no symbol; mark it `#[inline(never)]`{}",
        suggest(nearest)
    )]
    NoSuchFunction {
        pattern: String,
        nearest: IndentedList,
    },

    #[error("`--only` takes one function, and {count} match `{pattern}`; give a full name:{list}")]
    SeveralFunctions {
        pattern: String,
        count: usize,
        list: IndentedList,
    },

    #[error(transparent)]
    Pattern(#[from] PatternError),

    #[error(
        "no test ran, so there is nothing to measure; check the filter after `--` (`-- --list` \
         shows the tests)"
    )]
    NoTestRan,

    #[error(
        "with `--against`, each side needs the program's standard input, which cannot be repeated; \
         give it a file, a pipe or `< /dev/null`"
    )]
    CannotRepeat,

    #[error("nothing was collected: {0}")]
    NothingCollected(String),

    #[error("{0}")]
    BenchmarkFailed(String),

    #[error("{reason}{log}")]
    NoProfile { reason: String, log: IndentedList },

    #[error(
        "`--deterministic` needs a library that is built only for Linux with glibc; run without it"
    )]
    NoPreload,

    #[error("{0}")]
    Git(String),

    #[error("in {path}, {problem}")]
    Manifest { path: PathBuf, problem: String },

    #[error("cannot list the benchmarks of `{target}`: {cause}")]
    CannotList { target: String, cause: String },

    #[error("the run was interrupted, and what it was measuring was not saved")]
    Interrupted,

    #[error(transparent)]
    Parse(#[from] ParseError),

    #[error(transparent)]
    Store(#[from] StoreError),
}

impl RecordError {
    /// Whether the command line is wrong in itself, whatever the project and the program are.
    pub fn is_wrong_usage(&self) -> bool {
        matches!(
            self,
            Self::NothingToBuild(_)
                | Self::NoOtherCommit
                | Self::Pattern(PatternError::Invalid(..) | PatternError::TooLarge)
        )
    }
}

fn suggest(nearest: &IndentedList) -> String {
    if nearest.0.is_empty() {
        return String::new();
    }
    format!(". The nearest names are:{nearest}")
}

/// Completes "cannot …" for a failed system call.
pub fn cannot(action: impl Into<String>) -> impl FnOnce(io::Error) -> RecordError {
    move |cause| match cause.kind() {
        io::ErrorKind::TimedOut => RecordError::BenchmarkFailed(cause.to_string()),
        _ => RecordError::Io {
            action: action.into(),
            cause,
        },
    }
}
