//! Holds cases against their limits. Every verdict comes from here.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::case::{Case, Evidence, Pair, Side};
use super::costs::{self, Cost};
use super::limit::{Limit, TimeOutcome};
use super::verdict::{Judged, Judgement, Outcome, Verdict};
use super::violation::Violation;
use crate::analysis::select::Rename;
use crate::notation::change_with_margin;
use crate::query::QueryError;

/// What the limits have shown of one case.
#[derive(Default)]
struct Findings {
    is_over: bool,
    is_unsteady: bool,
    /// Why a limit could not be checked.
    lack: Option<String>,
}

/// What is worked out for each breach, which can take longer than finding it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum BreachDetail {
    None,
    #[default]
    Advice,
    AdviceAndLines,
}

pub fn judge(cases: &[Case], renames: &[Rename], detail: BreachDetail) -> Judgement {
    let mut trial = Trial {
        cases,
        findings: cases.iter().map(|_| Findings::default()).collect(),
        verdict: Verdict::default(),
        detail,
    };
    for (limit, indexes) in cases_by_limit(cases) {
        let pairs = trial.checkable_pairs(limit, &indexes);
        if limit.is_on_time() {
            for pair in pairs {
                trial.check_time(limit, pair);
            }
        } else if !pairs.is_empty() {
            trial.check_counts(limit, &pairs, renames)?;
        }
    }

    let mut verdict = trial.verdict;
    for (case, findings) in cases.iter().zip(trial.findings) {
        verdict.cases.push(Judged {
            name: case.name.clone(),
            is_unsteady: findings.is_unsteady,
            outcome: outcome(case, findings),
        });
    }
    Ok(verdict)
}

fn outcome(case: &Case, findings: Findings) -> Outcome {
    match (&case.new, &case.old) {
        (Side::Failed, _) => Outcome::Failed,
        (Side::Skipped, _) => Outcome::Skipped,
        (Side::Absent, _) => Outcome::Removed,
        (Side::Unknown(_), _) if case.limits.is_empty() => Outcome::Skipped,
        (Side::Unknown(reason), _) => Outcome::NoVerdict(reason.clone()),
        (Side::Measured(_), _) if findings.is_over => Outcome::Over,
        (Side::Measured(_), _) if let Some(lack) = findings.lack => Outcome::NoVerdict(lack),
        (Side::Measured(_), Side::Absent) => Outcome::New,
        (Side::Measured(_), Side::Measured(_)) => Outcome::Within,
        // Only a ceiling, or no limit at all, leaves nothing lacking here.
        (Side::Measured(_), Side::Failed | Side::Skipped | Side::Unknown(_)) => Outcome::New,
    }
}

/// Each limit, with the indexes of the cases that it holds for.
fn cases_by_limit<'a>(cases: &[Case<'a>]) -> Vec<(&'a Limit, Vec<usize>)> {
    let mut by_text: IndexMap<String, (&Limit, Vec<usize>)> = IndexMap::new();
    for (index, case) in cases.iter().enumerate() {
        for limit in case.limits {
            let (_, indexes) = by_text
                .entry(limit.to_string())
                .or_insert((limit, Vec::new()));
            indexes.push(index);
        }
    }
    by_text.into_values().collect()
}

struct Trial<'a> {
    cases: &'a [Case<'a>],
    /// One for each case.
    findings: Vec<Findings>,
    verdict: Verdict,
    detail: BreachDetail,
}

impl<'a> Trial<'a> {
    fn checkable_pairs(&mut self, limit: &Limit, indexes: &[usize]) -> Vec<Pair<'a>> {
        let mut pairs = Vec::new();
        for &index in indexes {
            let case = &self.cases[index];
            let Some(new) = case.new.measurement() else {
                continue;
            };
            match case.evidence(index, new, limit) {
                Evidence::Checkable(pair) => pairs.push(pair),
                Evidence::NothingToCompare => {}
                Evidence::Lacking(reason) => self.leave_unchecked(index, reason),
            }
        }
        pairs
    }

    fn leave_unchecked(&mut self, case: usize, reason: String) {
        self.findings[case].lack.get_or_insert(reason);
    }

    fn add_breach(&mut self, breach: Violation) {
        self.findings[breach.case].is_over = true;
        self.verdict.violations.push(breach);
    }

    fn check_counts(
        &mut self,
        limit: &Limit,
        pairs: &[Pair<'a>],
        renames: &[Rename],
    ) -> Result<(), QueryError> {
        let mut costs = costs::of(limit, pairs, renames, &mut self.verdict.warnings)?;
        costs.sort_by_key(|cost| Reverse(cost.size(limit)));
        for cost in costs {
            let name = &self.cases[cost.pair.case].name;
            if let Some(warning) = cost.collapse(limit, name) {
                self.verdict.warn(warning);
            }
            let Some(mut breach) = cost.breach(limit, name) else {
                continue;
            };
            if self.survives_repeat(&cost, &breach) {
                if self.detail == BreachDetail::AdviceAndLines {
                    breach.explain(limit, cost.pair);
                }
                if self.detail != BreachDetail::None {
                    breach.advise(cost.pair);
                }
                self.add_breach(breach);
            }
        }
        Ok(())
    }

    /// No count may fail a gate by chance, so a breach is held against any second run.
    fn survives_repeat(&mut self, cost: &Cost, breach: &Violation) -> bool {
        let Pair { case, new, .. } = cost.pair;
        let Some(repeat) = &new.repeat else {
            return true;
        };
        let totals = new.totals();
        // A derived event such as `L1m` may be among neither, and then the first stands in.
        let Some((event, first)) = totals.mean(&cost.event).or(totals.all().next()) else {
            return true;
        };
        let (reason, stands) = match repeat.mean(event) {
            Some((_, second)) if second == first => return true,
            Some((_, second)) => (
                format!(
                    "the count is unsteady: {event} was {first}, and {second} in a second run. Look for \
                     threads that race, or a seed or a file that changes"
                ),
                outweighs_spread(breach.excess, first.rounded().abs_diff(second.rounded())),
            ),
            None => (
                "the count is unsteady: a second run failed".to_owned(),
                false,
            ),
        };
        self.findings[case].is_unsteady = true;
        self.verdict.warn(self.cases[case].name.locate(&reason));
        if !stands {
            self.leave_unchecked(case, reason);
        }
        stands
    }

    fn check_time(&mut self, limit: &Limit, pair: Pair) {
        let timing = pair.new.timing_since(pair.old);
        let outcome = timing.and_then(|timing| limit.time_outcome(timing));
        let (Some(timing), Some(outcome)) = (timing, outcome) else {
            let reason = format!("`{limit}` needs both sides to be timed, as `--against` does");
            return self.leave_unchecked(pair.case, reason);
        };
        let name = &self.cases[pair.case].name;
        match outcome {
            TimeOutcome::Within => {}
            TimeOutcome::Over => {
                self.add_breach(Violation::of_time(limit, pair.case, name, timing))
            }
            TimeOutcome::Undecided { leans_over } => {
                let change = timing
                    .change
                    .map(|it| change_with_margin(it.median, it.margin()));
                let reason = format!(
                    "`{limit}` is undecided, since the time changed by {}; \
                     a quieter machine gives a narrower interval",
                    change.unwrap_or_default()
                );
                self.verdict.warn(name.locate(&reason));
                if leans_over {
                    self.leave_unchecked(pair.case, reason);
                }
            }
        }
    }
}

/// Two measurements of an unsteady count may lie close together by chance. So a change stands only
/// if it is far larger than their difference.
pub fn outweighs_spread(change: i128, spread: u64) -> bool {
    const SAFETY_FACTOR: i128 = 100;
    change >= i128::from(spread) * SAFETY_FACTOR
}
