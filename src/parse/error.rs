//! What can be wrong with a profile.
//!
//! An error gains its place on the way up: a [`Problem`] says what is wrong, a [`Fault`] adds the
//! line, and a [`ParseError`] adds the file.

use std::collections::TryReserveError;
use std::{fmt, io};

use crate::profile::Kind;

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("cannot be read: {0}")]
    Io(io::Error),
    #[error(
        "not a profile: {0}. A profile is the raw file that callgrind, cachegrind or DHAT writes, \
         such as `callgrind.out.1234`. Make one with `cargo profiler callgrind` or \
         `valgrind --tool=callgrind PROGRAM`"
    )]
    NotAProfile(&'static str),
    #[error("`{0}` is not a cost line, a `key=value` line or a header; {DAMAGED}")]
    Unrecognised(String),
    #[error(
        "its lines end in a lone carriage return; convert them to line feeds, \
         as `tr '\\r' '\\n'` does"
    )]
    CarriageReturns,
    #[error("`{0}` is not a number; {DAMAGED}")]
    NotANumber(String),
    #[error("`{0}` does not fit a 64-bit counter; {DAMAGED}")]
    TooLarge(String),
    #[error(
        "the sum of {0} overflows a 64-bit counter; read fewer profiles at once, \
         or check this one for damage"
    )]
    Overflow(String),
    #[error("the line has fewer positions than `positions:` declares; {DAMAGED}")]
    MissingPosition,
    #[error("a relative position goes below zero or out of range; {DAMAGED}")]
    PositionOutOfRange,
    #[error("the line has more counters than the {0} that `events:` names; {DAMAGED}")]
    TooManyCounters(usize),
    #[error("`({0})` is used before any line gives it a name; {DAMAGED}")]
    UndefinedId(u64),
    #[error("a name id must be a number in parentheses; {DAMAGED}")]
    MalformedId,
    #[error("a cost line comes before any `fn=` line; {DAMAGED}")]
    NoFunction,
    #[error("a call has no `cfn=` line to name its callee; {DAMAGED}")]
    NoCallee,
    #[error("the `calls=` line before this one has no cost line; {DAMAGED}")]
    CallWithoutCost,
    #[error("`positions:` takes `instr`, `bb` and `line`, in that order; {DAMAGED}")]
    BadPositions,
    #[error("`events:` must name at least one event, and none twice; {DAMAGED}")]
    BadEvents,
    #[error(
        "this syntax comes from valgrind's `{0}`, which is not supported; \
         record again without it"
    )]
    UnsupportedOption(&'static str),
    #[error("the details of the recorded run are damaged ({0}); record or export it again")]
    BadDetails(String),
    #[error("this DHAT file ends too early; {DAMAGED}")]
    CutDhat,
    #[error("this is not a valid DHAT file ({0}); {DAMAGED}")]
    BadDhat(String),
    #[error("this DHAT file has {0}, which is not supported; try a newer cargo-profiler")]
    UnsupportedDhat(String),
    #[error(
        "this is {kind}, and {other} is {other_kind}, so they cannot be summed; name only one kind"
    )]
    Unlike {
        kind: Kind,
        other: String,
        other_kind: Kind,
    },
    #[error("this export has format {0}, which needs a newer cargo-profiler; upgrade it")]
    NewerExport(u32),
    #[error("the line is longer than the limit of {mebibytes} MiB; check that this is a profile")]
    LineTooLong { mebibytes: usize },
    #[error("more than the limit of {0} {1}; record less detail, or read fewer profiles at once")]
    Limit(usize, &'static str),
    #[error("out of memory; record less detail, or read fewer profiles at once")]
    OutOfMemory(#[from] TryReserveError),
}

/// The words that open a warning about one file. In a sum of files, its name replaces them.
pub const THE_PROFILE: &str = "the profile";

const DAMAGED: &str = "the file is damaged, so record or copy it again";

impl Problem {
    /// Whether the problem can come from a valid line whose end is missing.
    pub fn may_be_a_cut(&self) -> bool {
        match self {
            Self::NotANumber(text) => matches!(text.as_str(), "" | "+" | "-" | "0x"),
            Self::Unrecognised(text) => text
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte == b'='),
            Self::MissingPosition
            | Self::UndefinedId(_)
            | Self::MalformedId
            | Self::BadPositions
            | Self::BadEvents => true,
            _ => false,
        }
    }

    pub fn on_line(self, line: u64) -> Fault {
        Fault {
            line: Some(line),
            problem: self,
        }
    }
}

/// The start of `text`, short enough to quote in a message.
pub fn excerpt(text: &[u8]) -> String {
    String::from_utf8_lossy(&text[..text.len().min(40)]).into_owned()
}

#[derive(Debug)]
pub struct Fault {
    line: Option<u64>,
    pub problem: Problem,
}

impl From<Problem> for Fault {
    fn from(problem: Problem) -> Self {
        Self {
            line: None,
            problem,
        }
    }
}

impl Fault {
    pub fn in_file(self, name: &str) -> ParseError {
        ParseError {
            name: name.to_owned(),
            fault: self,
        }
    }
}

/// Displays as `path:line: what is wrong`.
#[derive(Debug, thiserror::Error)]
pub struct ParseError {
    name: String,
    fault: Fault,
}

impl ParseError {
    pub fn is_past_limit(&self) -> bool {
        matches!(self.fault.problem, Problem::Limit(..))
    }

    /// Whether the operating system failed to read the input, whatever that holds.
    pub fn is_io(&self) -> bool {
        matches!(&self.fault.problem, Problem::Io(error) if error.raw_os_error().is_some())
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Fault { line, problem } = &self.fault;
        match line {
            Some(line) => write!(f, "{}:{line}: {problem}", self.name),
            None => write!(f, "{}: {problem}", self.name),
        }
    }
}
