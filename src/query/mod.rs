//! One function for each question that can be asked of a [`Session`].
//!
//! A query takes an options type of its own, so an option that does not apply cannot be passed. It
//! answers with rows of typed keys and figures. How those look is for `layout` to say.
//!
//! [`options`], [`measures`], [`ranked`] and [`warnings`] hold what the queries share.

pub mod advice;
pub mod bench;
pub mod callers;
pub mod clock;
pub mod compare;
pub mod cycles;
pub mod explain;
pub mod function;
pub mod gate;
pub mod history;
pub mod measures;
pub mod options;
pub mod pictures;
pub mod ranked;
pub mod runs;
pub mod source;
pub mod sweep;
pub mod top;
pub mod totals;
pub mod tree;
pub mod warnings;

use crate::analysis::select::pattern::PatternError;
use crate::profile::{EventError, Profile};
use crate::session::Session;
use gate::Violation;
use options::Order;

#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    #[error(transparent)]
    Event(#[from] EventError),
    #[error("in the baseline, {0}")]
    BaselineEvent(EventError),
    #[error("the two profiles have no event in common; record both with the same tool and options")]
    NoCommonEvent,
    #[error(transparent)]
    Pattern(#[from] PatternError),
    #[error(
        "{0} needs calls, and this profile has none (cachegrind does not record them); \
         record one with `cargo profiler callgrind`"
    )]
    NoCalls(&'static str),
    #[error(
        "{0} needs calls, and those of this profile are wrong, since valgrind takes arm64's \
         branches for calls; record it again with `cargo profiler callgrind`, which corrects this"
    )]
    FalseCalls(&'static str),
    #[error("{0} needs counts of calls, and DHAT records none; its `Blocks` are the allocations")]
    NoCallCounts(&'static str),
    #[error("{0}")]
    Unlike(String),
    /// Options that contradict each other, whatever the profile.
    #[error("{0}")]
    Conflict(&'static str),
    #[error("the event has no cost to draw; choose another with `--sort`, or record again")]
    NothingToDraw,
    #[error("{0}")]
    NothingToExplain(String),
    #[error("the limits cannot be checked: {0}")]
    Unchecked(String),
    #[error(
        "a sweep needs successful runs at two or more sizes, and found {0}; \
         `cargo profiler runs` shows the runs and their keys"
    )]
    TooFewSizes(usize),
}

/// The answer to a query, with all that bears on its figures.
pub struct Answer<T> {
    pub data: T,
    pub warnings: Vec<String>,
    /// The limits that were exceeded. `None` where no limit can apply.
    pub violations: Option<Vec<Violation>>,
}

impl<T> Answer<T> {
    fn new(data: T, warnings: Vec<String>) -> Self {
        Self {
            data,
            warnings,
            violations: None,
        }
    }
}

/// `what` names the command or option that needs the calls.
fn require_calls(profile: &Profile, what: &'static str) -> Result<(), QueryError> {
    if profile.has_calls() {
        return Ok(());
    }
    if profile.provenance.recording.has_false_calls {
        return Err(QueryError::FalseCalls(what));
    }
    Err(QueryError::NoCalls(what))
}

fn require_call_counts(profile: &Profile, what: &'static str) -> Result<(), QueryError> {
    if !profile.capabilities().counts_calls {
        return Err(QueryError::NoCallCounts(what));
    }
    require_calls(profile, what)
}

fn require_counts_for(order: Order, profile: &Profile) -> Result<(), QueryError> {
    if order.per_call {
        require_call_counts(profile, "`--per-call`")?;
    }
    if order.by_calls {
        require_call_counts(profile, "`--sort calls`")?;
    }
    Ok(())
}

/// Only profiles that measure the same thing can be compared.
fn require_same_kind(old: &Session, new: &Session) -> Result<(), QueryError> {
    let (old_kind, new_kind) = (old.profile().kind(), new.profile().kind());
    if old_kind == new_kind {
        return Ok(());
    }
    Err(QueryError::Unlike(format!(
        "{} is {old_kind} and {} is {new_kind}, so they cannot be compared; record both with the \
         same command",
        old.name(),
        new.name()
    )))
}
