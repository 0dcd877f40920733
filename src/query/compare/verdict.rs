//! Holds costs against a limit, and words the breaches.

use std::cmp::Reverse;

use super::case::CaseName;
use super::limit::{Bound, Limit, TIME};
use super::violation::Violation;
use crate::analysis::Figure;
use crate::analysis::select::pattern::matching;
use crate::analysis::timing::Timing;
use crate::notation::{change_with_margin, duration, separated, signed_percent};
use crate::query::QueryError;
use crate::record::Acceptance;

/// One cost that a limit applies to.
pub struct Cost<'a> {
    pub case: CaseName<'a>,
    /// `None` for the total.
    pub function: Option<String>,
    /// `None` without a baseline.
    pub old: Option<i64>,
    pub new: i64,
    pub estimated: bool,
}

#[derive(Default)]
pub struct Verdict {
    /// In the order of the limits, and for each limit the largest first.
    pub violations: Vec<Violation>,
    /// The breaches that a commit lets pass on purpose.
    pub accepted: Vec<Violation>,
    /// The benchmarks that get no verdict. The gate fails with any, and still judges the others.
    pub unchecked: Vec<Unchecked>,
    /// The labels of the benchmarks whose counts did not repeat.
    pub unsteady: Vec<String>,
    pub warnings: Vec<String>,
}

pub struct Unchecked {
    pub label: String,
    pub reason: String,
}

impl Verdict {
    pub fn has_passed(&self) -> bool {
        self.violations.is_empty() && self.unchecked.is_empty()
    }

    /// Lets the breaches pass that a commit's trailer names. `names` are those of all benchmarks.
    pub fn accept(&mut self, acceptances: &[Acceptance], names: &[&str]) {
        for Acceptance { commit, pattern } in acceptances {
            let Ok(indexes) = matching(pattern, names, "benchmark") else {
                self.warn(format!(
                    "commit {commit:.7} accepts `{pattern}`, which matches no benchmark"
                ));
                continue;
            };
            let is_named = |breach: &mut Violation| {
                let mut named = indexes.iter().map(|&index| names[index]);
                named.any(|name| breach.benchmark.as_deref() == Some(name))
            };
            for mut breach in self.violations.extract_if(.., is_named) {
                breach.accepted_by = Some(commit.clone());
                self.accepted.push(breach);
            }
        }
    }

    /// Notes that a benchmark gets no verdict, unless that is known already.
    pub fn leave_unchecked(&mut self, label: &str, reason: String) {
        if !self.unchecked.iter().any(|known| known.label == label) {
            let label = label.to_owned();
            self.unchecked.push(Unchecked { label, reason });
        }
    }

    pub fn mark_unsteady(&mut self, label: &str, reason: &str) {
        self.unsteady.push(label.to_owned());
        self.warn(format!("in `{label}`, {reason}"));
    }

    /// Why the gate fails, if it does though no limit is exceeded.
    pub fn why_unchecked(&self) -> Option<QueryError> {
        let Unchecked { label, reason } = self
            .unchecked
            .first()
            .filter(|_| self.violations.is_empty())?;
        Some(QueryError::Unchecked(match self.unchecked.len() - 1 {
            0 => format!("in `{label}`, {reason}"),
            more => format!("in `{label}` and {more} more; in the first, {reason}"),
        }))
    }

    pub(super) fn judge(&mut self, limit: &Limit, event: &str, mut costs: Vec<Cost>) {
        costs.sort_by_key(|cost| Reverse(cost.size(limit.bound)));
        for cost in costs {
            let subject = cost.subject(event);
            if let Some(collapse) = cost.describe_collapse(limit) {
                self.warn(format!(
                    "{subject} {collapse}; check that the run still does its work"
                ));
            }
            if let Some(breach) = cost.describe_breach(limit) {
                let (workload, benchmark) = match cost.case {
                    CaseName::Whole => (None, None),
                    CaseName::Workload(name) => (Some(name.to_owned()), None),
                    CaseName::Benchmark { name, .. } => (None, Some(name.to_owned())),
                };
                self.violations.push(Violation {
                    limit: limit.to_string(),
                    event: event.to_owned(),
                    workload,
                    benchmark,
                    label: cost.case.label().map(str::to_owned),
                    excess: cost.excess(limit),
                    name: cost.function,
                    old: cost.old,
                    new: cost.new,
                    estimated: cost.estimated,
                    message: format!("{subject} {breach}"),
                    ..Violation::default()
                });
            }
        }
    }

    /// A time breaks its limit only if all of its interval is past it.
    pub fn judge_time(&mut self, limit: &Limit, name: &str, label: &str, timing: Timing) {
        let (Some(change), Bound::Growth(most)) = (timing.change, limit.bound) else {
            return;
        };
        let new = timing.nanoseconds.round() as i64;
        let most = most.percent();
        if change.high * 100.0 <= most || limit.is_under_floor(new) {
            return;
        }
        let spelled = change_with_margin(change.median, change.margin());
        if change.low * 100.0 <= most {
            self.warn(format!(
                "`{limit}` is undecided for `{label}`, whose time changed by {spelled}; \
                 a quieter machine gives a narrower interval"
            ));
            return;
        }
        let old = timing.old_nanoseconds().unwrap_or_default();
        self.violations.push(Violation {
            limit: limit.to_string(),
            event: TIME.to_owned(),
            benchmark: Some(name.to_owned()),
            label: Some(label.to_owned()),
            excess: (old * (change.low - most / 100.0)) as i128,
            old: Some(old.round() as i64),
            new,
            estimated: true,
            message: format!(
                "{label}: time went from {} to {} ({spelled}), past the limit of {most}%",
                duration(old),
                duration(timing.nanoseconds)
            ),
            ..Violation::default()
        });
    }

    /// Adds `warning`, unless another limit gave the same one.
    pub fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

impl Cost<'_> {
    /// The amount that `bound` is about.
    fn size(&self, bound: Bound) -> i128 {
        match bound {
            Bound::Ceiling(_) => self.new.into(),
            Bound::Growth(_) => i128::from(self.new) - i128::from(self.old.unwrap_or(0)),
        }
    }

    fn excess(&self, limit: &Limit) -> i128 {
        let allowed = match limit.bound {
            Bound::Ceiling(most) => most.into(),
            Bound::Growth(most) => most.most_after(self.old.unwrap_or(0)),
        };
        i128::from(self.new) - allowed.max(limit.floor.unwrap_or(0).into())
    }

    fn subject(&self, event: &str) -> String {
        let cost = match &self.function {
            Some(name) => format!("{event} of {name}"),
            None => format!("total {event}"),
        };
        match self.case.label() {
            Some(label) => format!("{label}: {cost}"),
            None => cost,
        }
    }

    fn describe_breach(&self, limit: &Limit) -> Option<String> {
        if limit.is_under_floor(self.new) {
            return None;
        }
        let old = self.old.unwrap_or(0);
        match limit.bound {
            Bound::Ceiling(most) if self.new > most => Some(format!(
                "is {}, above the limit of {}",
                self.spell(self.new),
                separated(most)
            )),
            Bound::Growth(most) if most.is_exceeded(old, self.new) => Some(format!(
                "went from {} to {} ({}), past the limit of {}%",
                self.spell(old),
                self.spell(self.new),
                signed_percent(old, self.new).unwrap_or("from zero".to_owned()),
                most.percent()
            )),
            _ => None,
        }
    }

    /// A cost that falls by more than half may mean that the work no longer runs.
    fn describe_collapse(&self, limit: &Limit) -> Option<String> {
        let old = self.old?;
        if old <= 0 || limit.is_under_floor(old) || 2 * i128::from(self.new) >= i128::from(old) {
            return None;
        }
        Some(format!(
            "collapsed from {} to {}",
            self.spell(old),
            self.spell(self.new)
        ))
    }

    fn spell(&self, value: i64) -> String {
        Figure::new(value, self.estimated).to_string()
    }
}
