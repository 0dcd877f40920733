//! The library's one error type, and the kind that each of the crate's own errors has.

use std::io;

use crate::parse::ParseError;
use crate::query::QueryError;
use crate::session::OpenError;
use crate::store::StoreError;

/// Why a profile could not be read, reported or passed. It names the cause, the place and a remedy.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What sort of [`Error`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no such file or saved run.
    NotFound,
    /// The operating system could not read it.
    Io,
    /// It is no valid profile or saved run, or it is past the limits on size.
    InvalidProfile,
    /// An option or limit is malformed, or asks for what the profile does not have.
    InvalidOption,
    /// A limit cannot be checked, as against a profile that is cut short.
    Unchecked,
    /// A cost is past its limit.
    LimitExceeded,
}

impl Error {
    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(super) fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self {
            kind,
            message: message.to_string(),
        }
    }

    // These are not `From` impls, which would put the crate's own types into the public interface.

    pub(super) fn from_open(error: OpenError) -> Self {
        let kind = match &error {
            OpenError::Unreadable { cause, .. } => io_kind(cause),
            OpenError::EmptyFolder(_) => ErrorKind::NotFound,
            OpenError::NoSuite | OpenError::NothingInCommon | OpenError::WhichBenchmark { .. } => {
                ErrorKind::InvalidOption
            }
            OpenError::Parse(error) => parse_kind(error),
            OpenError::Store(error) => store_kind(error),
        };
        Self::new(kind, error)
    }

    pub(super) fn from_query(error: QueryError) -> Self {
        let kind = match error {
            QueryError::Unchecked(_) => ErrorKind::Unchecked,
            _ => ErrorKind::InvalidOption,
        };
        Self::new(kind, error)
    }
}

fn io_kind(error: &io::Error) -> ErrorKind {
    match error.kind() {
        io::ErrorKind::NotFound => ErrorKind::NotFound,
        _ => ErrorKind::Io,
    }
}

fn parse_kind(error: &ParseError) -> ErrorKind {
    if error.is_io() {
        ErrorKind::Io
    } else {
        ErrorKind::InvalidProfile
    }
}

fn store_kind(error: &StoreError) -> ErrorKind {
    match error {
        StoreError::Io { cause, .. } => io_kind(cause),
        StoreError::Damaged { .. } | StoreError::Newer { .. } => ErrorKind::InvalidProfile,
        StoreError::Empty(_)
        | StoreError::Unknown(_)
        | StoreError::FailedBenchmark { .. }
        | StoreError::NoStore
        | StoreError::NoProject(_)
        | StoreError::NoMatch
        | StoreError::NoPrevious => ErrorKind::NotFound,
        StoreError::Parse(error) => parse_kind(error),
    }
}
