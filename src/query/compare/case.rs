//! What a limit may be checked on. The gate takes nothing else, and the only way to make one checks
//! that both runs are whole and that the baseline is a fair one.

use super::limit::Limit;
use crate::profile::{Circumstances, Iteration, Profile};
use crate::query::{QueryError, require_same_kind};
use crate::session::Session;
use crate::store::{PickedBy, Record};

/// Which part of a report a case is.
#[derive(Clone, Copy)]
pub enum CaseName<'a> {
    Whole,
    Workload(&'a str),
    /// `label` tells it from a benchmark of the same name in another target.
    Benchmark {
        name: &'a str,
        label: &'a str,
    },
}

impl<'a> CaseName<'a> {
    pub fn label(self) -> Option<&'a str> {
        match self {
            Self::Whole => None,
            Self::Workload(label) | Self::Benchmark { label, .. } => Some(label),
        }
    }
}

/// One run, with its baseline if it has one.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    name: CaseName<'a>,
    old: Option<&'a Session>,
    new: &'a Session,
}

impl<'a> Case<'a> {
    pub fn checked(
        limit: &Limit,
        name: CaseName<'a>,
        mut old: Option<&'a Session>,
        new: &'a Session,
    ) -> Result<Self, QueryError> {
        let which = |side: &str| match name.label() {
            Some(label) => format!("`{label}`"),
            None => side.to_owned(),
        };
        if let Some(old) = old {
            require_same_kind(old, new)?;
            require_complete(old.profile(), &which("the baseline"))?;
        }
        require_complete(new.profile(), &which("the run"))?;
        require_exact(limit, new.profile(), &which("the run"))?;

        if limit.needs_baseline() {
            let old = old.ok_or_else(|| {
                cannot_check(format!("`{limit}` limits growth, which needs a baseline"))
            })?;
            require_exact(limit, old.profile(), &which("the baseline"))?;
            require_fair_baseline(old, new)?;
            if let Some(reason) = why_unlike_iterations(old, new) {
                return Err(cannot_check(reason));
            }
        } else if !limit.is_on_allocations() {
            // A ceiling can be checked without a baseline that lacks the event.
            old = old.filter(|old| old.profile().measure(&limit.event).is_ok());
        }
        Ok(Self { name, old, new })
    }

    pub fn name(&self) -> CaseName<'a> {
        self.name
    }

    pub fn baseline(&self) -> Option<&'a Session> {
        self.old
    }

    pub fn run(&self) -> &'a Session {
        self.new
    }
}

pub fn cannot_check(reason: impl Into<String>) -> QueryError {
    QueryError::Unchecked(reason.into())
}

/// Why a benchmark that the old suite lacks cannot be taken for a new one, if it cannot.
pub fn why_not_new(old: &Record, new: &Record) -> Option<String> {
    let (old, new) = (
        old.circumstances().selection?,
        new.circumstances().selection?,
    );
    if old.covers(&new) {
        return None;
    }
    let selection = match old.to_string() {
        text if text.is_empty() => "no targets named".to_owned(),
        text => format!("`{text}`"),
    };
    Some(format!(
        "the baseline was measured with {selection}, which may have left this benchmark out; \
         measure both sides with the same filters and targets"
    ))
}

/// A steady count held against a first iteration could hide any regression.
pub fn why_unlike_iterations(old: &Session, new: &Session) -> Option<&'static str> {
    match [old.iteration()?, new.iteration()?].map(|each| each == Iteration::Steady) {
        [false, true] => Some(
            "the baseline counts a first iteration, and the run a steady one; \
             measure the run with `bench --cold`",
        ),
        [true, false] => Some(
            "the baseline counts a steady iteration, and the run a first one; \
             measure both in the same way",
        ),
        _ => None,
    }
}

fn require_complete(profile: &Profile, which: &str) -> Result<(), QueryError> {
    if let Some(doubt) = profile.provenance.recording.doubt() {
        return Err(cannot_check(format!("in {which}, {doubt}")));
    }
    // A test may well allocate nothing, and recording has made sure that one ran.
    let may_be_empty =
        profile.capabilities().counts_amounts && profile.provenance.recording.is_part();
    if profile.is_empty() && !may_be_empty {
        return Err(cannot_check(format!("{which} is empty; record it again")));
    }
    Ok(())
}

fn require_exact(limit: &Limit, profile: &Profile, which: &str) -> Result<(), QueryError> {
    match profile.provenance.recording.doubt_about(&limit.event) {
        Some(doubt) => Err(cannot_check(format!("in {which}, {doubt}"))),
        None => Ok(()),
    }
}

/// A baseline that the user names is theirs to choose, and the report says how it differs. One
/// that was picked by its age must be comparable.
fn require_fair_baseline(old: &Session, new: &Session) -> Result<(), QueryError> {
    if old.is_same_run(new) && (old.is_latest() || new.is_latest()) {
        return Err(cannot_check(
            "the baseline is the latest run, so nothing newer was saved; record the change first",
        ));
    }
    let Some(found) = old.first_run() else {
        return Ok(());
    };
    let problem = match found.picked_by {
        PickedBy::Name => return Ok(()),
        _ if old.suite().unwrap_or(&found.run.record).failed_gate => {
            "the latest run did not pass its own gate"
        }
        _ if are_comparable(old, new) => return Ok(()),
        PickedBy::Latest => "the latest run is not comparable",
        PickedBy::Previous => "no earlier run is comparable",
    };
    Err(cannot_check(format!(
        "{problem}; to check against run {0} all the same, name it as `{0}`",
        found.run.id
    )))
}

/// Benchmarks are as comparable as their suites. Their own arguments are the harness's business.
fn are_comparable(old: &Session, new: &Session) -> bool {
    if let (Some(old), Some(new)) = (old.suite(), new.suite()) {
        return old.circumstances().is_comparable_with(&new.circumstances());
    }
    let [old, new] = [old, new].map(|side| Circumstances::of(&side.profile().provenance.recording));
    old.is_comparable_with(&new)
}
