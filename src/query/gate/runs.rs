//! The cases of two profiles, each of which may be the sum of several workloads.

use super::case::{Case, CaseName, Evidence, Side};
use super::judge::{BreachDetail, judge};
use super::limit::Limit;
use super::measurement::Measurement;
use super::suites;
use super::verdict::Judgement;
use crate::analysis::select::Rename;
use crate::profile::Detail;
use crate::query::{QueryError, require_same_kind};
use crate::session::Session;
use crate::session::workloads::{self, Pair, Pairing, Workload};

/// The limits of a command, and how the names of its two sides are matched.
#[derive(Clone, Default)]
pub struct Gate {
    pub limits: Vec<Limit>,
    pub renames: Vec<Rename>,
    pub detail: BreachDetail,
}

impl Gate {
    /// The coarsest reading of a profile that serves the limits, and a report that needs `least`.
    pub fn detail(&self, least: Detail) -> Detail {
        if self.detail == BreachDetail::AdviceAndLines && !self.limits.is_empty() {
            return least.max(Detail::Lines);
        }
        self.limits.iter().map(Limit::detail).fold(least, Ord::max)
    }

    /// `None` if there are no limits.
    pub fn check(&self, old: Option<&Session>, new: &Session) -> Option<Judgement> {
        (!self.limits.is_empty()).then(|| self.judge(old, new))
    }

    /// The same for one run of each side, of which more is known than their profiles hold.
    pub fn check_measurements(&self, old: &Measurement, new: &Measurement) -> Option<Judgement> {
        let whole = Case {
            name: CaseName::Whole,
            limits: &self.limits,
            old: Side::Measured(old),
            new: Side::Measured(new),
        };
        (!self.limits.is_empty()).then(|| self.judge_cases(&[whole]))
    }

    fn judge_cases(&self, cases: &[Case]) -> Judgement {
        judge(cases, &self.renames, self.detail)
    }

    /// Growth is checked for each workload, and a ceiling for their sum.
    pub fn judge(&self, old: Option<&Session>, new: &Session) -> Judgement {
        let (on_growth, ceilings): (Vec<Limit>, Vec<Limit>) =
            self.limits.iter().cloned().partition(Limit::needs_baseline);
        let (old_sum, new_sum) = (old.map(Measurement::of), Measurement::of(new));
        let mut whole = Case {
            name: CaseName::Whole,
            limits: &self.limits,
            old: match &old_sum {
                Some(old) => Side::Measured(old),
                None => Side::Unknown("a limit on growth needs a baseline".to_owned()),
            },
            new: Side::Measured(&new_sum),
        };
        let Some(old) = old else {
            return self.judge_cases(&[whole]);
        };
        require_same_kind(old, new)?;

        // A fault of a sum, such as a benchmark that failed, may show in none of its workloads.
        let is_sound = |limit| matches!(whole.evidence(0, &new_sum, limit), Evidence::Checkable(_));
        let pairs = match workloads::pair(old, new, &self.renames) {
            Pairing::Each(pairs) if !on_growth.is_empty() && on_growth.iter().all(is_sound) => {
                pairs
            }
            Pairing::Each(_) | Pairing::Wholes => {
                return self.judge_cases(&[whole]);
            }
        };
        let mut opened = Vec::new();
        for pair in &pairs {
            opened.push([open(pair.old.as_ref())?, open(pair.new.as_ref())?]);
        }
        if !pairs.iter().any(|it| it.old.is_some() && it.new.is_some()) {
            let reason = "the two sides have no workload in common";
            return Err(QueryError::Unchecked(reason.to_owned()));
        }
        let mut cases = Vec::new();
        for (pair, [before, after]) in pairs.iter().zip(&opened) {
            let [before, after] = [before, after].map(|side| side.as_ref().map(Side::Measured));
            cases.push(Case {
                name: CaseName::Workload(pair.name.clone()),
                limits: &on_growth,
                old: before.unwrap_or_else(|| not_before(pair, old, new)),
                new: after.unwrap_or_else(|| not_after(pair, old, new)),
            });
        }
        whole.limits = &ceilings;
        cases.push(whole);
        self.judge_cases(&cases)
    }
}

/// A workload that the baseline lacks cannot have grown, and the diff warns of it.
fn not_before<'a>(pair: &Pair, old: &Session, new: &Session) -> Side<'a> {
    let benchmark = pair.new.as_ref().and_then(Workload::benchmark);
    match (benchmark, old.suite(), new.suite()) {
        (Some(benchmark), Some(old), Some(new)) => {
            suites::not_in_baseline(benchmark, &old.coverage(), &new.coverage())
        }
        _ => Side::Absent,
    }
}

fn not_after<'a>(pair: &Pair, old: &Session, new: &Session) -> Side<'a> {
    let benchmark = pair.old.as_ref().and_then(Workload::benchmark);
    match (benchmark, old.suite(), new.suite()) {
        (Some(benchmark), Some(old), Some(new)) => {
            suites::not_in_run(benchmark, &old.coverage(), &new.coverage()).unwrap_or(Side::Absent)
        }
        _ => Side::Unknown(
            "the baseline has this workload, and the run does not; record it, or remove it from \
             the baseline"
                .to_owned(),
        ),
    }
}

fn open(workload: Option<&Workload>) -> Result<Option<Measurement>, QueryError> {
    let Some(workload) = workload else {
        return Ok(None);
    };
    match Session::open(&workload.inputs(), Detail::Lines, |file| file) {
        Ok(session) => Ok(Some(Measurement::of(&session))),
        Err(error) => Err(QueryError::Unchecked(format!(
            "`{}` cannot be read again: {error}",
            workload.name()
        ))),
    }
}
