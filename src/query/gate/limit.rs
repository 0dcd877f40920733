//! What a `--limit` says.

use std::fmt;
use std::str::FromStr;

use crate::analysis::timing::Timing;
use crate::profile::{ALLOCATIONS, Detail};
use crate::query::QueryError;

pub const TIME: &str = "time";
/// Percentages are held in millionths, so that a cost exactly on the limit passes.
const MILLIONTHS: i64 = 1_000_000;

#[derive(Clone, Debug)]
pub struct Limit {
    /// As the user wrote it.
    text: String,
    pub event: String,
    pub bound: Bound,
    /// A cost under this is never a breach.
    pub floor: Option<i64>,
    /// The functions that it applies to. With none, it applies to the total.
    pub pattern: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    /// The most that a cost may be.
    Ceiling(i64),
    Growth(Growth),
}

/// The most that a cost may grow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Growth {
    millionths_of_a_percent: i64,
}

/// Where the interval of a time lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeOutcome {
    Within,
    /// It has the limit in it. `leans_over` says that the estimate is past the limit.
    Undecided {
        leans_over: bool,
    },
    Over,
}

impl Growth {
    pub fn percent(self) -> f64 {
        self.millionths_of_a_percent as f64 / MILLIONTHS as f64
    }

    /// The highest cost that passes, if the cost was `old`.
    pub fn most_after(self, old: i64) -> i128 {
        let allowed = i128::from(self.millionths_of_a_percent) * i128::from(old).abs();
        i128::from(old) + allowed.div_euclid(100 * i128::from(MILLIONTHS))
    }

    pub fn is_exceeded(self, old: i64, new: i64) -> bool {
        i128::from(new) > self.most_after(old)
    }
}

impl Limit {
    pub fn needs_baseline(&self) -> bool {
        matches!(self.bound, Bound::Growth(_))
    }

    /// Allocations are counted from the calls, and are no event of the profile's.
    pub fn is_on_allocations(&self) -> bool {
        self.event.eq_ignore_ascii_case(ALLOCATIONS)
    }

    /// Only a command that runs both sides can check it.
    pub fn is_on_time(&self) -> bool {
        self.event.eq_ignore_ascii_case(TIME)
    }

    /// `None` unless this is a limit on time, and both sides were timed.
    pub fn time_outcome(&self, timing: Timing) -> Option<TimeOutcome> {
        let (Some(change), Bound::Growth(most)) = (timing.change, self.bound) else {
            return None;
        };
        if !self.is_on_time() {
            return None;
        }
        let most = most.percent() / 100.0;
        if change.high <= most || self.is_under_floor(timing.nanoseconds.round() as i64) {
            return Some(TimeOutcome::Within);
        }
        if change.low > most {
            return Some(TimeOutcome::Over);
        }
        let leans_over = change.median > most;
        Some(TimeOutcome::Undecided { leans_over })
    }

    /// Whether the way from one cost to the other would break the limit, in either direction.
    pub fn separates(&self, one: i64, other: i64) -> bool {
        let (low, high) = (one.min(other), one.max(other));
        let is_crossed = match self.bound {
            Bound::Ceiling(most) => low <= most && high > most,
            Bound::Growth(most) => low != high && most.is_exceeded(low, high),
        };
        is_crossed && !self.is_under_floor(high)
    }

    /// Fails if no measurement could be held against it.
    pub fn check(&self) -> Result<(), QueryError> {
        let problem = if self.is_on_time() && (!self.needs_baseline() || self.pattern.is_some()) {
            "a limit on time is a percentage, such as `time=5%`"
        } else if self.is_on_allocations() && self.pattern.is_some() {
            "allocations are counted for a whole run, so it cannot have a pattern; record the function with `--only`"
        } else {
            return Ok(());
        };
        Err(QueryError::Unchecked(format!(
            "`{self}` does not apply: {problem}"
        )))
    }

    pub fn is_under_floor(&self, cost: i64) -> bool {
        self.floor.is_some_and(|floor| cost < floor)
    }

    /// The coarsest reading of a profile that can be checked. Inlined functions take lines.
    pub fn detail(&self) -> Detail {
        match self.pattern {
            Some(_) => Detail::Lines,
            None => Detail::Overview,
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "write a limit as EVENT=2% or EVENT=5000000, optionally followed by ,floor=COUNT and @PATTERN"
)]
pub struct LimitError;

impl FromStr for Limit {
    type Err = LimitError;

    fn from_str(text: &str) -> Result<Self, LimitError> {
        let (event, rest) = text.split_once('=').ok_or(LimitError)?;
        let (bound, pattern) = match rest.split_once('@') {
            Some((bound, pattern)) => (bound, Some(pattern)),
            None => (rest, None),
        };
        let (bound, floor) = match bound.split_once(",floor=") {
            Some((bound, floor)) => (bound, Some(parse_count(floor).ok_or(LimitError)?)),
            None => (bound, None),
        };
        if event.is_empty() || pattern == Some("") {
            return Err(LimitError);
        }
        Ok(Self {
            text: text.to_owned(),
            event: event.to_owned(),
            bound: parse_bound(bound).ok_or(LimitError)?,
            floor,
            pattern: pattern.map(str::to_owned),
        })
    }
}

fn parse_bound(text: &str) -> Option<Bound> {
    let Some(percent) = text.strip_suffix('%') else {
        return Some(Bound::Ceiling(parse_count(text)?));
    };
    let percent: f64 = percent.parse().ok()?;
    if !percent.is_finite() || percent.abs() >= 1e9 {
        return None;
    }
    Some(Bound::Growth(Growth {
        millionths_of_a_percent: (percent * MILLIONTHS as f64).round() as i64,
    }))
}

fn parse_count(text: &str) -> Option<i64> {
    text.replace('_', "").parse().ok()
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}
