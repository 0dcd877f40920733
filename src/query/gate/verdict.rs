//! What became of each case, and what that means for the gate.

use super::case::CaseName;
use super::violation::Violation;
use crate::query::QueryError;

/// The gate's verdict, or the mistake in a limit that prevents one.
pub type Judgement = Result<Verdict, QueryError>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Within,
    /// It is over a limit or was not judged, and a commit lets it pass.
    Accepted,
    /// There is nothing to compare it with, and it is under any ceiling.
    New,
    Removed,
    /// Neither side can be measured, for a known reason.
    Skipped,
    NoVerdict(String),
    Over,
    /// It failed or timed out on the new side.
    Failed,
}

/// How a gate ends. A later one outweighs an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Passed,
    NoVerdict,
    Over,
    Failed,
}

impl Outcome {
    fn status(&self) -> Status {
        match self {
            Self::Within | Self::Accepted | Self::New | Self::Removed | Self::Skipped => {
                Status::Passed
            }
            Self::NoVerdict(_) => Status::NoVerdict,
            Self::Over => Status::Over,
            Self::Failed => Status::Failed,
        }
    }
}

#[derive(Clone)]
pub struct Judged {
    pub name: CaseName,
    pub outcome: Outcome,
    /// A second run gave another count.
    pub is_unsteady: bool,
}

#[derive(Clone, Default)]
pub struct Verdict {
    /// One for each case, in their order.
    pub cases: Vec<Judged>,
    /// In the order of the limits, and for each limit the largest first.
    pub violations: Vec<Violation>,
    /// The breaches that a commit lets pass on purpose.
    pub accepted: Vec<Violation>,
    pub warnings: Vec<String>,
    /// There is a baseline, so something must have been compared with it.
    pub needs_comparison: bool,
}

impl Verdict {
    pub fn status(&self) -> Status {
        let statuses = self.cases.iter().map(|case| case.outcome.status());
        match statuses.max() {
            None => Status::NoVerdict,
            Some(Status::Passed) if self.has_compared_nothing() => Status::NoVerdict,
            Some(worst) => worst,
        }
    }

    fn has_compared_nothing(&self) -> bool {
        let mut outcomes = self.cases.iter().map(|case| &case.outcome);
        self.needs_comparison
            && !outcomes.any(|outcome| matches!(outcome, Outcome::Within | Outcome::Accepted))
    }

    /// The cause of [`Status::NoVerdict`].
    pub fn why_unchecked(&self) -> QueryError {
        let mut unchecked = Vec::new();
        for case in &self.cases {
            if let Outcome::NoVerdict(reason) = &case.outcome {
                unchecked.push((&case.name, reason));
            }
        }
        QueryError::Unchecked(match &unchecked[..] {
            [] => "nothing has a run on both sides, so nothing was compared".to_owned(),
            [(name, reason), more @ ..]
                if let Some(label) = name.label()
                    && !more.is_empty() =>
            {
                format!(
                    "in `{label}` and {} more; in the first, {reason}",
                    more.len()
                )
            }
            [(name, reason), ..] => name.locate(reason),
        })
    }

    /// Adds `warning`, unless another limit gave the same one.
    pub fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}
