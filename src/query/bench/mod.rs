//! What does each benchmark of a suite cost, what has changed, and which lines did it?

mod causes;
pub mod limits;
mod notes;
pub mod renames;
mod steadiness;
mod suite;

use super::compare::diff::Diff;
use super::compare::gate::Judgement;
use super::compare::violation::Violation;
use super::warnings::{self, ByName};
use super::{Answer, QueryError};
use crate::analysis::Figure;
use crate::analysis::groups::stable::Rename;
use crate::analysis::heap::allocations;
use crate::analysis::timing::Timing;
use crate::profile::{CACHE_SUMS, Iteration, Measure, meta_key};
use crate::record::INSTRUCTIONS;
use crate::session::Session;
use crate::store::{Benchmark, Run};
pub use suite::OpenSuite;
use suite::{Before, BenchmarkPair};

/// A change is notable if it is at least both of these.
const NOTABLE_PERCENT: i128 = 1;
const NOTABLE_COUNT: i128 = 10;

/// What `bench --list` shows.
pub struct BenchmarkList<'a>(pub Vec<&'a Benchmark>);

pub fn list<'a>(benchmarks: impl Iterator<Item = &'a Benchmark>) -> Answer<BenchmarkList<'a>> {
    Answer::new(BenchmarkList(benchmarks.collect()), Vec::new())
}

pub struct SuiteReport<'a> {
    pub id: u64,
    /// `None` without a baseline.
    pub baseline_id: Option<u64>,
    /// What the baseline measured, and what the suite did.
    pub commits: [Option<Commit<'a>>; 2],
    /// `None` if there were no limits.
    pub outcome: Option<GateOutcome>,
    /// The worst first, and the accepted ones last.
    pub breaches: Vec<Violation>,
    /// In the order in which the harnesses list them.
    pub rows: Vec<BenchmarkRow<'a>>,
    /// Those that only the baseline has.
    pub removed: Vec<&'a Benchmark>,
    /// What the figures mean, where they could be misread.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Commit<'a> {
    pub id: &'a str,
    pub has_changes: bool,
}

#[derive(Clone, Copy)]
pub enum GateOutcome {
    Passed,
    Failed,
    NoVerdict,
}

pub struct BenchmarkRow<'a> {
    pub benchmark: &'a Benchmark,
    /// Its place in the suite.
    pub index: usize,
    /// Its name, with its target if another benchmark has the same name.
    pub label: String,
    /// What stands for its run as a PROFILE.
    pub run: String,
    /// `None` if it failed.
    pub new: Option<Side>,
    /// `None` for a test or a whole program.
    pub iteration: Option<Iteration>,
    /// The first iteration, if `new` is a steady one.
    pub first: Option<Side>,
    pub timing: Option<Timing>,
    /// `None` if the baseline has no run of it.
    pub old: Option<Side>,
    /// Why there is no `old`, though there is a baseline.
    pub absence: Option<Absence>,
    /// The lines of the user's that account for the change, if there is one.
    pub causes: Option<Diff>,
    /// The limits that it is past.
    pub breaches: Vec<String>,
    /// It is past a limit, and a commit lets that pass.
    pub is_accepted: bool,
    /// It has limits, and they could not be checked.
    pub is_unchecked: bool,
    /// A second measurement gave another count.
    pub is_unsteady: bool,
}

#[derive(Clone, Copy)]
pub enum Absence {
    New,
    Failed,
    NotSelected,
}

/// One run of a benchmark.
pub struct Side {
    /// The recorded events with their totals, and then the sums of cache misses if there are any.
    pub totals: Vec<(Measure, Figure)>,
    pub allocations: Option<Figure>,
    /// The instructions that ran inside the allocator.
    in_allocator: i64,
}

impl Side {
    fn new(session: &Session) -> Self {
        let profile = session.profile();
        let mut totals = Vec::new();
        for measure in profile.measures_to_choose_from() {
            let total = Figure::exact(profile.total(&measure));
            totals.push((measure, total));
        }
        Self {
            totals,
            allocations: allocations::count(session.analysis()).map(Figure::exact),
            in_allocator: allocations::cost_of_allocator(
                session.analysis(),
                &profile.events.column(0),
            ),
        }
    }

    pub fn total(&self, event: &str) -> Option<Figure> {
        let mut totals = self.totals.iter();
        let &(_, total) = totals.find(|(measure, _)| measure.name == event)?;
        Some(total)
    }
}

impl BenchmarkRow<'_> {
    /// Whether its change is worth a reviewer's time.
    pub fn has_notable_change(&self) -> bool {
        self.causes.as_ref().is_some_and(|causes| {
            let before = causes.totals.before(&causes.sort).unwrap_or_default();
            let least = (i128::from(before.value) * NOTABLE_PERCENT / 100).max(NOTABLE_COUNT);
            causes.totals.growth(&causes.sort).abs() >= least
        })
    }
}

impl SuiteReport<'_> {
    /// The events that get columns. The first is the one that rows are ranked by.
    pub fn shown_events(&self) -> Vec<&str> {
        let Some(side) = self.rows.iter().find_map(|row| row.new.as_ref()) else {
            return vec![INSTRUCTIONS];
        };
        let mut events = Vec::new();
        for (index, (measure, _)) in side.totals.iter().enumerate() {
            if index == 0 || CACHE_SUMS.contains(&measure.name.as_str()) {
                events.push(measure.name.as_str());
            }
        }
        events
    }

    /// Notes what the gate found.
    pub fn mark(&mut self, judgement: &Judgement) {
        self.outcome = Some(match judgement {
            _ if self.rows.iter().any(|row| row.new.is_none()) => GateOutcome::Failed,
            Ok(verdict) if verdict.has_passed() => GateOutcome::Passed,
            Ok(verdict) if !verdict.violations.is_empty() => GateOutcome::Failed,
            _ => GateOutcome::NoVerdict,
        });
        let Ok(verdict) = judgement else {
            return;
        };
        self.breaches.clone_from(&verdict.violations);
        self.breaches
            .sort_by(|one, other| other.gravity().total_cmp(&one.gravity()));
        self.breaches.extend(verdict.accepted.iter().cloned());

        for row in &mut self.rows {
            row.is_accepted = verdict.accepted.iter().any(|each| each.is_of(&row.label));
            row.is_unchecked = verdict.unchecked.iter().any(|each| each.label == row.label);
            row.is_unsteady = verdict.unsteady.contains(&row.label);
            for violation in &verdict.violations {
                if violation.is_of(&row.label) && !row.breaches.contains(&violation.limit) {
                    row.breaches.push(violation.limit.clone());
                }
            }
        }
    }
}

pub fn query<'a>(
    new: &'a OpenSuite,
    old: Option<&'a OpenSuite>,
    renames: &[Rename],
) -> Result<Answer<SuiteReport<'a>>, QueryError> {
    let mut by_benchmark = ByName::default();
    let mut rows = Vec::new();
    let comparison = new.compare(old, renames);
    let pairs = comparison.pairs.iter();
    let added = pairs.filter(|pair| matches!(pair.old, Before::Absent));
    let added: Vec<&Benchmark> = added.map(|pair| pair.benchmark).collect();
    let advice = renames::suggest(&comparison.removed, &added);
    for (index, pair) in comparison.pairs.into_iter().enumerate() {
        by_benchmark.add(&pair.label, row_warnings(&pair));
        let mut causes = None;
        if let (Some(old), Some(new)) = (pair.old.session(), pair.new) {
            causes = causes::find(old, new, renames)?;
        }
        rows.push(BenchmarkRow {
            benchmark: pair.benchmark,
            index,
            label: pair.label,
            absence: match pair.old {
                Before::Ran(_) => None,
                Before::Failed => Some(Absence::Failed),
                Before::Absent => old.map(|_| Absence::New),
                Before::Unknown(_) => Some(Absence::NotSelected),
            },
            run: new.run.benchmark_id(index),
            new: pair.new.map(Side::new),
            iteration: pair.new.and_then(Session::iteration),
            first: pair.first.map(Side::new),
            timing: pair.timing.and_then(|timing| timing.clone().ok()),
            old: pair.old.session().map(Side::new),
            causes,
            breaches: Vec::new(),
            is_accepted: false,
            is_unchecked: false,
            is_unsteady: false,
        });
    }

    let suite = SuiteReport {
        id: new.run.id,
        baseline_id: old.map(|old| old.run.id),
        commits: [old, Some(new)].map(|suite| commit_of(&suite?.run)),
        outcome: None,
        breaches: Vec::new(),
        notes: notes::about(&rows),
        rows,
        removed: comparison.removed,
    };
    let mut warnings = by_benchmark.into_warnings();
    // The suite's other warnings are of failures, which their rows have given already.
    let notices = new
        .run
        .record
        .recording
        .warnings
        .iter()
        .filter(|each| !each.fails_gate());
    warnings.extend(notices.map(|notice| notice.message.clone()));
    warnings.extend(advice);
    Ok(Answer {
        data: suite,
        warnings,
        violations: Some(Vec::new()),
    })
}

fn commit_of(run: &Run) -> Option<Commit<'_>> {
    Some(Commit {
        id: run.meta().get(meta_key::COMMIT)?,
        has_changes: run
            .meta()
            .get(meta_key::DIRTY)
            .is_some_and(|it| it == "true"),
    })
}

fn row_warnings(pair: &BenchmarkPair) -> Vec<String> {
    let Some(new) = pair.new else {
        return pair.benchmark.error.iter().cloned().collect();
    };
    let mut found = warnings::about(new.profile());
    found.extend(allocations::why_unknown(new.profile()).map(str::to_owned));
    found.extend(pair.timing.and_then(|timing| timing.clone().err()));
    match &pair.old {
        Before::Ran(old) => {
            let [old, new] = [old, new].map(|side| &side.profile().provenance.recording);
            if new.doubt().is_none() {
                found.extend(old.doubt().map(|doubt| format!("in the baseline, {doubt}")));
            }
            found.extend(warnings::about_differences(old, new));
        }
        Before::Failed => found.push("the baseline failed, so nothing is compared".to_owned()),
        Before::Unknown(reason) => found.push(reason.clone()),
        Before::Absent => {}
    }
    found
}
