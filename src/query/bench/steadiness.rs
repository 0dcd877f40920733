//! Holds each breach against a second measurement, so that no count fails a gate by chance.

use std::mem;

use super::OpenSuite;
use crate::analysis::heap::allocations;
use crate::notation::separated;
use crate::query::compare::limit::ALLOCATIONS;
use crate::query::compare::verdict::Verdict;
use crate::query::compare::violation::Violation;
use crate::session::Session;

/// Two measurements of an unsteady count may lie close together by chance. So its breach
/// stands only if it is this many times as large as their difference.
const SAFETY_FACTOR: i128 = 100;

impl OpenSuite {
    /// The indexes of the benchmarks that have a breach.
    pub fn past_a_limit(&self, verdict: &Verdict) -> Vec<usize> {
        let mut indexes = Vec::new();
        for (index, pair) in self.compare(None, &[]).pairs.iter().enumerate() {
            if verdict
                .violations
                .iter()
                .any(|each| each.is_count_of(&pair.label))
            {
                indexes.push(index);
            }
        }
        indexes
    }

    /// `again` is a second measurement of the benchmarks that are past a limit.
    pub fn hold_against_repetition(&self, again: &Self, verdict: &mut Verdict) {
        let pairs = self.compare(Some(again), &[]).pairs;
        for breach in mem::take(&mut verdict.violations) {
            let Some(pair) = pairs.iter().find(|pair| breach.is_count_of(&pair.label)) else {
                verdict.violations.push(breach);
                continue;
            };
            let counts =
                [pair.new, pair.old.session()].map(|session| count(session?, &breach.event));
            reconsider(breach, &pair.label, counts, verdict);
        }
    }
}

fn count(session: &Session, event: &str) -> Option<i64> {
    if event == ALLOCATIONS {
        return allocations::count(session.analysis());
    }
    let profile = session.profile();
    Some(profile.total(&profile.measure(event).ok()?))
}

/// Puts a breach back into the verdict, unless the two counts cast doubt on it.
fn reconsider(breach: Violation, label: &str, counts: [Option<i64>; 2], verdict: &mut Verdict) {
    let [Some(first), Some(second)] = counts else {
        let reason = "the count is unsteady: a second run failed".to_owned();
        verdict.mark_unsteady(label, &reason);
        verdict.leave_unchecked(label, reason);
        return;
    };
    let spread = i128::from(first.abs_diff(second));
    if spread > 0 {
        let reason = format!(
            "the count is unsteady: {} was {}, and {} in a second run. Look for threads that race, \
             or a seed or a file that changes",
            breach.event,
            separated(first),
            separated(second)
        );
        verdict.mark_unsteady(label, &reason);
        if breach.excess < spread * SAFETY_FACTOR {
            verdict.leave_unchecked(label, reason);
            return;
        }
    }
    verdict.violations.push(breach);
}
