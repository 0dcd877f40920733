//! A broken limit, and the lines behind it.

use serde::Serialize;

use super::case::Case;
use super::gate::Trial;
use super::limit::{Limit, TIME};
use crate::analysis::code::ledger::{self, Culprit, Ledger};
use crate::session::Session;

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
    /// What the report calls its workload or benchmark.
    #[serde(skip)]
    pub label: Option<String>,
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
    /// The commit whose trailer lets it pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted_by: Option<String>,
}

impl Violation {
    /// `old` is `None` for a ceiling.
    pub(super) fn explain(&mut self, old: Option<&Ledger>, new: &Ledger) {
        let mut lines = new.changes_since(old.unwrap_or(&Ledger::default()), &self.event);
        let is_in_function = |line: &Culprit| Some(&line.function) == self.name.as_ref();
        if lines.iter().any(is_in_function) {
            lines.retain(is_in_function);
        }
        self.culprits = ledger::largest(lines);

        if let (Some(old), Some(before)) = (old, self.old)
            && self.culprits.iter().all(|culprit| !culprit.is_edited)
        {
            let half_of_growth = (self.new.saturating_sub(before) / 2).max(1);
            self.edited_caller = new.edited_caller(old, &self.event, half_of_growth);
        }
    }

    /// How far past its limit it is, as a share of what that allows.
    pub fn gravity(&self) -> f64 {
        self.excess as f64 / (i128::from(self.new) - self.excess).max(1) as f64
    }

    /// A time has its own interval. A count is measured again, before it may fail a gate.
    pub fn is_count_of(&self, label: &str) -> bool {
        self.event != TIME && self.is_of(label)
    }

    pub fn is_of(&self, label: &str) -> bool {
        self.label.as_deref() == Some(label)
    }
}

/// Gives each breach the lines that grew, or for a ceiling those that cost most.
pub fn explain(breaches: &mut [Violation], trials: &[Trial]) {
    for Trial { limit, cases } in trials {
        for case in cases {
            let mut ledgers = None;
            for breach in breaches.iter_mut() {
                if breach.limit == limit.to_string()
                    && breach.label.as_deref() == case.name().label()
                {
                    let (old, new) = ledgers.get_or_insert_with(|| ledgers_of(limit, case));
                    breach.explain(old.as_ref(), new);
                    breach.root = case
                        .run()
                        .profile()
                        .provenance
                        .recording
                        .roots
                        .first()
                        .cloned();
                }
            }
        }
    }
}

fn ledgers_of(limit: &Limit, case: &Case) -> (Option<Ledger>, Ledger) {
    let ledger = |side: &Session| {
        let events = Vec::from_iter(side.profile().measure(&limit.event));
        Ledger::of(side.analysis(), &events)
    };
    let old = case.baseline().filter(|_| limit.needs_baseline());
    (old.map(ledger), ledger(case.run()))
}
