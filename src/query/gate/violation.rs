//! A broken limit, and the lines behind it.

use serde::Serialize;

use super::case::{CaseName, Pair};
use super::costs::Cost;
use super::limit::{Bound, Limit, TIME};
use super::measurement::Measurement;
use crate::analysis::code::ledger::{self, Culprit};
use crate::analysis::timing::Timing;
use crate::notation::{Mean, change_with_margin, duration, separated, signed_percent};
use crate::profile::Ledger;
use crate::query::advice::{self, AdviceRow};

/// A cost that exceeds a limit.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Violation {
    pub limit: String,
    pub event: String,
    /// Only where the profiles are sums of several workloads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workload: Option<String>,
    /// Only in the report of a suite.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub benchmark: Option<String>,
    /// A function, or `None` for the total.
    pub name: Option<String>,
    pub old: Option<i64>,
    pub new: i64,
    pub estimated: bool,
    pub message: String,
    /// The index of its case.
    #[serde(skip)]
    pub case: usize,
    /// By how much the cost is over what the limit allows.
    #[serde(skip)]
    pub excess: i128,
    /// The user's lines behind it, where the gate was asked to explain.
    #[serde(skip)]
    pub culprits: Vec<Culprit>,
    /// An edited line that leads to them, if none of them was edited itself.
    #[serde(skip)]
    pub edited_caller: Option<Culprit>,
    /// The workspace that the culprits' paths start from.
    #[serde(skip)]
    pub root: Option<String>,
    /// The findings that the change brought in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub advice: Vec<AdviceRow>,
    /// The commit whose trailer lets it pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted_by: Option<String>,
}

impl Violation {
    fn new(limit: &Limit, case: usize, name: &CaseName) -> Self {
        let mut breach = Self {
            limit: limit.to_string(),
            case,
            ..Self::default()
        };
        match name {
            CaseName::Workload(name) => breach.workload = Some(name.clone()),
            CaseName::Benchmark { name, .. } => breach.benchmark = Some(name.clone()),
            CaseName::Whole | CaseName::Target { .. } => {}
        }
        breach
    }

    pub(super) fn of_time(limit: &Limit, case: usize, name: &CaseName, timing: Timing) -> Self {
        let (Some(change), Bound::Growth(most)) = (timing.change, limit.bound) else {
            return Self::new(limit, case, name);
        };
        let old = timing.old_nanoseconds().unwrap_or_default();
        let message = format!(
            "time went from {} to {} ({}), past the limit of {}%",
            duration(old),
            duration(timing.nanoseconds),
            change_with_margin(change.median, change.margin()),
            most.percent()
        );
        Self {
            event: TIME.to_owned(),
            excess: (old * (change.low - most.percent() / 100.0)) as i128,
            old: Some(old.round() as i64),
            new: timing.nanoseconds.round() as i64,
            estimated: true,
            message: labelled(name, message),
            ..Self::new(limit, case, name)
        }
    }

    /// Finds the lines that grew, or for a ceiling those that cost most.
    pub(super) fn explain(&mut self, limit: &Limit, pair: Pair) {
        let new = pair.new.lines(&self.event);
        let old = match pair.old {
            Some(old) if limit.needs_baseline() => old.lines(&self.event),
            _ => Ledger::default(),
        };
        let mut lines = new.changes_since(&old, &self.event);
        let is_in_function = |line: &Culprit| Some(&line.function) == self.name.as_ref();
        if lines.iter().any(is_in_function) {
            lines.retain(is_in_function);
        }
        self.culprits = ledger::largest(lines);

        if limit.needs_baseline() && self.culprits.iter().all(|culprit| !culprit.is_edited) {
            let half_of_growth = (self.new.saturating_sub(self.old.unwrap_or(0)) / 2).max(1);
            self.edited_caller = new.edited_caller(&old, &self.event, half_of_growth);
        }
        if let Some(session) = pair.new.session() {
            self.root = session
                .profile()
                .provenance
                .recording
                .roots
                .first()
                .cloned();
        }
    }

    pub(super) fn advise(&mut self, pair: Pair) {
        if let (Some(old), Some(new)) =
            (pair.old.and_then(Measurement::session), pair.new.session())
        {
            self.advice = advice::new_since(old, new);
        }
    }

    /// How far past its limit it is, as a share of what that allows.
    pub fn gravity(&self) -> f64 {
        self.excess as f64 / (i128::from(self.new) - self.excess).max(1) as f64
    }
}

impl Cost<'_> {
    /// The amount that the limit is about.
    pub fn size(&self, limit: &Limit) -> i128 {
        match limit.bound {
            Bound::Ceiling(_) => self.mean(self.new).rounded().into(),
            Bound::Growth(_) => {
                (i128::from(self.new) - i128::from(self.old.unwrap_or(0))) / self.iterations()
            }
        }
    }

    fn iterations(&self) -> i128 {
        self.pair.batch().into()
    }

    fn mean(&self, sum: i64) -> Mean {
        Mean {
            sum,
            batch: self.pair.batch(),
        }
    }

    pub fn breach(&self, limit: &Limit, name: &CaseName) -> Option<Violation> {
        let old = self.old.unwrap_or(0);
        let allowed = match limit.bound {
            Bound::Ceiling(most) => i128::from(most) * self.iterations(),
            Bound::Growth(most) => most.most_after(old),
        };
        let new = self.mean(self.new).rounded();
        if i128::from(self.new) <= allowed || limit.is_under_floor(new) {
            return None;
        }
        let (before, after) = (self.spell(old), self.spell(self.new));
        let what_it_did = match limit.bound {
            Bound::Ceiling(most) => format!("is {after}, above the limit of {}", separated(most)),
            Bound::Growth(most) => format!(
                "went from {before} to {after} ({}), past the limit of {}%",
                signed_percent(old, self.new).unwrap_or("from zero".to_owned()),
                most.percent()
            ),
        };
        Some(Violation {
            event: self.event.clone(),
            excess: (i128::from(new)
                - (allowed / self.iterations()).max(limit.floor.unwrap_or(0).into()))
            .max(1),
            name: self.function.clone(),
            old: self.old.map(|old| self.mean(old).rounded()),
            new,
            estimated: self.estimated,
            message: self.sentence(name, &what_it_did),
            ..Violation::new(limit, self.pair.case, name)
        })
    }

    /// A cost that falls by more than half may mean that the work no longer runs.
    pub fn collapse(&self, limit: &Limit, name: &CaseName) -> Option<String> {
        let old = self.old?;
        if old <= 0
            || limit.is_under_floor(self.mean(old).rounded())
            || 2 * i128::from(self.new) >= i128::from(old)
        {
            return None;
        }
        let what_it_did = format!(
            "collapsed from {} to {}; check that the run still does its work",
            self.spell(old),
            self.spell(self.new)
        );
        Some(self.sentence(name, &what_it_did))
    }

    fn sentence(&self, name: &CaseName, what_it_did: &str) -> String {
        let event = &self.event;
        let sentence = match &self.function {
            Some(function) => format!("{event} of {function} {what_it_did}"),
            None => format!("total {event} {what_it_did}"),
        };
        labelled(name, sentence)
    }

    fn spell(&self, value: i64) -> String {
        let mark = if self.estimated { "~" } else { "" };
        format!("{mark}{}", self.mean(value))
    }
}

fn labelled(name: &CaseName, sentence: String) -> String {
    match name.label() {
        Some(label) => format!("{label}: {sentence}"),
        None => sentence,
    }
}
