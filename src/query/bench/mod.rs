//! What does each benchmark of a suite cost, what has changed, and which lines did it?

mod causes;
mod notes;
pub mod renames;
mod suite;

use super::clock::{self, Disagreement};
use super::compare::diff::Diff;
use super::gate::{
    Case, FAILED_IN_BASELINE, Judged, Judgement, Measurement, Side, Status, SuiteCases,
    SuiteLimits, Violation,
};
use super::warnings::{self, ByName};
use super::{Answer, QueryError};
use crate::analysis::heap::allocations;
use crate::analysis::select::Rename;
use crate::analysis::timing::Timing;
use crate::notation::Mean;
use crate::profile::{CACHE_SUMS, Detail, INSTRUCTIONS, Iteration, meta_key};
use crate::session::{OpenError, Session, SourceOptions};
use crate::store::{Benchmark, Run, Totals};
pub use suite::OpenSuite;

const FIRST_ITERATIONS: &str = "first iterations are compared, since the baseline was measured with \
    `--cold`, or was too slow for a warm-up";

static NO_LIMITS: SuiteLimits = SuiteLimits(Vec::new());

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
    pub status: Option<Status>,
    /// What the gate made of each row, and of all else that it owed a verdict on.
    pub judged: Vec<Judged>,
    /// The worst first, and the accepted ones last.
    pub breaches: Vec<Violation>,
    /// In the order in which the harnesses list them.
    pub rows: Vec<BenchmarkRow<'a>>,
    /// Those that only the baseline has.
    pub removed: Vec<&'a Benchmark>,
    /// The same, where their targets did not show them to be removed.
    pub missing: Vec<&'a Benchmark>,
    /// What the figures mean, where they could be misread.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Commit<'a> {
    pub id: &'a str,
    pub has_changes: bool,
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
    pub new: Option<Figures>,
    /// `None` for a test or a whole program.
    pub iteration: Option<Iteration>,
    /// The first iteration, if `new` is a steady one.
    pub first: Option<Figures>,
    pub timing: Option<Timing>,
    pub disagreement: Option<Disagreement>,
    pub is_mostly_in_kernel: bool,
    /// `None` if the baseline has no run of it.
    pub old: Option<Figures>,
    /// Why there is no `old`, though there is a baseline.
    pub absence: Option<Absence>,
    /// The lines of the user's that account for the change, if there is one.
    pub causes: Option<Diff>,
    /// The old run and the new one that these figures are of, each with its suite.
    sessions: [Option<(&'a OpenSuite, &'a Session)>; 2],
}

#[derive(Clone, Copy)]
pub enum Absence {
    New,
    Failed,
    NotSelected,
}

/// Of one iteration of a benchmark.
pub struct Figures {
    pub totals: Totals,
    /// The instructions that ran inside the allocator.
    in_allocator: i64,
}

impl Figures {
    fn new(measurement: &Measurement) -> Self {
        let mut figures = Self {
            totals: measurement.totals(),
            in_allocator: 0,
        };
        if let Some(session) = measurement.session() {
            let (analysis, profile) = (session.analysis(), session.profile());
            let sum = allocations::cost_of_allocator(analysis, &profile.events.column(0));
            figures.in_allocator = Mean {
                sum,
                batch: session.batch(),
            }
            .rounded();
        }
        figures
    }

    pub fn mean(&self, event: &str) -> Option<Mean> {
        let (_, mean) = self.totals.mean(event)?;
        Some(mean)
    }
}

impl BenchmarkRow<'_> {
    /// Its baseline, and its own run in all detail. `None` if it failed.
    pub fn open(
        &self,
        sources: &SourceOptions,
    ) -> Result<Option<(Option<Session>, Session)>, OpenError> {
        let [old, Some(new)] = self.sessions else {
            return Ok(None);
        };
        let open = |(suite, session): (&OpenSuite, &Session), detail| {
            suite
                .reopen(session, detail)
                .map(|session| session.with_sources(sources.clone()))
        };
        let mut old = old.map(|old| open(old, Detail::Lines)).transpose()?;
        let mut new = open(new, Detail::Instructions)?;
        new.align(old.as_mut(), &[])?;
        Ok(Some((old, new)))
    }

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
        for (index, event) in side.totals.events.keys().enumerate() {
            if index == 0 || CACHE_SUMS.contains(&event.as_str()) || event == "Bcm" {
                events.push(event.as_str());
            }
        }
        events
    }

    /// Notes what the gate found.
    pub fn mark(&mut self, judgement: &Judgement) {
        let Ok(verdict) = judgement else {
            let has_failure = self.rows.iter().any(|row| row.new.is_none());
            self.status = Some(if has_failure {
                Status::Failed
            } else {
                Status::NoVerdict
            });
            return;
        };
        self.status = Some(verdict.status());
        self.judged.clone_from(&verdict.cases);
        self.breaches.clone_from(&verdict.violations);
        self.breaches
            .sort_by(|one, other| other.gravity().total_cmp(&one.gravity()));
        self.breaches.extend(verdict.accepted.iter().cloned());
    }
}

pub fn query<'a>(
    new: &'a OpenSuite,
    old: Option<&'a OpenSuite>,
    renames: &'a [Rename],
) -> Result<Answer<SuiteReport<'a>>, QueryError> {
    let suite = SuiteCases::new(
        old.map(|old| &old.results),
        &new.results,
        &NO_LIMITS,
        renames,
    );
    let mut by_benchmark = ByName::default();
    let (mut rows, mut added, mut removed, mut missing) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (index, (case, &benchmark)) in suite.cases.iter().zip(&suite.benchmarks).enumerate() {
        let label = case.name.label().unwrap_or_default();
        match &case.new {
            Side::Absent => removed.push(benchmark),
            Side::Skipped => {}
            Side::Unknown(reason) => {
                missing.push(benchmark);
                by_benchmark.add(label, vec![reason.clone()]);
            }
            Side::Failed | Side::Measured(_) => {
                if matches!(case.old, Side::Absent) {
                    added.push(benchmark);
                }
                by_benchmark.add(label, row_warnings(case, new, index));
                rows.push(row(case, new, index, old, renames)?);
            }
        }
    }

    let mut warnings = by_benchmark.into_warnings();
    // The suite's other warnings are of failures, which their rows have given already.
    for warning in &new.run.record.recording.warnings {
        if !warning.fails_gate() {
            warnings.push(warning.message.clone());
        }
    }
    warnings.extend(renames::suggest(&removed, &added));
    let report = SuiteReport {
        id: new.run.id,
        baseline_id: old.map(|old| old.run.id),
        commits: [old.and_then(|old| commit_of(&old.run)), commit_of(&new.run)],
        status: None,
        judged: Vec::new(),
        breaches: Vec::new(),
        notes: notes::about(&rows),
        rows,
        removed,
        missing,
    };
    Ok(Answer {
        data: report,
        warnings,
        violations: Some(Vec::new()),
    })
}

fn row<'a>(
    case: &Case<'a>,
    suite: &'a OpenSuite,
    index: usize,
    baseline: Option<&'a OpenSuite>,
    renames: &[Rename],
) -> Result<BenchmarkRow<'a>, QueryError> {
    let (old, new) = (case.old.measurement(), case.new.measurement());
    let mut row = BenchmarkRow {
        benchmark: &suite.results.benchmarks[index],
        index,
        label: case.name.label().unwrap_or_default().to_owned(),
        run: suite.run.benchmark_id(index),
        new: new.map(Figures::new),
        iteration: new.and_then(Measurement::iteration),
        first: new.and_then(|new| new.first.as_deref()).map(Figures::new),
        timing: new.and_then(|new| new.timing_since(old)),
        disagreement: old
            .zip(new)
            .and_then(|(old, new)| Disagreement::between(old, new)),
        is_mostly_in_kernel: new.is_some_and(Measurement::is_mostly_in_kernel),
        old: old.map(Figures::new),
        absence: match case.old {
            Side::Absent if baseline.is_some() => Some(Absence::New),
            Side::Absent | Side::Measured(_) => None,
            Side::Failed => Some(Absence::Failed),
            Side::Skipped | Side::Unknown(_) => Some(Absence::NotSelected),
        },
        causes: None,
        sessions: [
            baseline.zip(old.and_then(Measurement::session)),
            Some(suite).zip(new.and_then(Measurement::session)),
        ],
    };
    if let [Some((_, old)), Some((_, new))] = row.sessions {
        row.causes = causes::find(old, new, renames)?;
    }
    Ok(row)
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

fn row_warnings(case: &Case, suite: &OpenSuite, index: usize) -> Vec<String> {
    let Some(measurement) = case.new.measurement() else {
        return Vec::from_iter(suite.results.benchmarks[index].error.clone());
    };
    let Some(new) = measurement.session().map(Session::profile) else {
        return Vec::new();
    };
    let mut found = warnings::about_counts(new);
    found.extend(allocations::why_unknown(new).map(str::to_owned));
    found.extend(clock::warning(measurement));
    let counted = suite.results.measurements[index].as_ref();
    if counted.and_then(Measurement::iteration) != measurement.iteration() {
        found.push(FIRST_ITERATIONS.to_owned());
    }
    match &case.old {
        Side::Measured(old) if let Some(old) = old.session() => {
            let (old, new) = (
                &old.profile().provenance.recording,
                &new.provenance.recording,
            );
            if new.doubt().is_none() {
                found.extend(old.doubt().map(|doubt| format!("in the baseline, {doubt}")));
            }
            found.extend(warnings::about_differences(old, new));
        }
        Side::Failed => found.push(FAILED_IN_BASELINE.to_owned()),
        Side::Unknown(reason) => found.push(reason.clone()),
        Side::Measured(_) | Side::Absent | Side::Skipped => {}
    }
    found
}
