//! What does each benchmark of a suite cost, what has changed, and which lines did it?

pub mod limits;

use rayon::iter::{IndexedParallelIterator, IntoParallelRefIterator, ParallelIterator};

use super::compare::diff::{self, Diff, DiffOptions};
use super::compare::gate::{self, Case, cannot_check};
use super::compare::verdict::Verdict;
use super::options::{Cut, EventChoice};
use super::warnings::{self, ByName};
use super::{Answer, QueryError};
use crate::analysis::allocations;
use crate::analysis::groups::stable::Rename;
use crate::analysis::groups::{By, Grouping};
use crate::profile::{CACHE_SUMS, Detail, Measure, Profile, meta_key};
use crate::session::{OpenError, Session};
use crate::store::{Benchmark, Run};
use limits::SuiteLimits;

const MOST_CAUSES: usize = 5;
/// A line is a cause if it moved by one part in this many of what the line that moved most did.
const CAUSE_DIVISOR: i128 = 20;

/// A suite whose profiles have been read.
pub struct OpenSuite {
    pub run: Run,
    /// One for each benchmark. `None` where it failed.
    sessions: Vec<Option<Session>>,
}

impl OpenSuite {
    pub fn open(run: Run) -> Result<Self, OpenError> {
        let benchmarks = run.record.benchmarks.par_iter().enumerate();
        let sessions = benchmarks.map(|(index, benchmark)| {
            if benchmark.error.is_some() {
                return Ok(None);
            }
            let inputs = [run.benchmark(index)?.into()];
            Session::open(&inputs, Detail::Lines, |file| file).map(Some)
        });
        let sessions = sessions.collect::<Result<_, OpenError>>()?;
        Ok(Self { run, sessions })
    }

    fn benchmarks(&self) -> impl Iterator<Item = (&Benchmark, Option<&Session>)> {
        let sessions = self.sessions.iter().map(Option::as_ref);
        self.run.record.benchmarks.iter().zip(sessions)
    }
}

/// What `bench --list` shows.
pub struct BenchmarkList<'a>(pub Vec<&'a Benchmark>);

pub fn list<'a>(benchmarks: impl Iterator<Item = &'a Benchmark>) -> Answer<BenchmarkList<'a>> {
    Answer::new(BenchmarkList(benchmarks.collect()), Vec::new())
}

pub struct Suite<'a> {
    pub id: u64,
    pub has_baseline: bool,
    /// In the order in which the harnesses list them.
    pub rows: Vec<BenchmarkRow<'a>>,
    /// Those that only the baseline has.
    pub removed: Vec<&'a Benchmark>,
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
    pub new: Option<Side<'a>>,
    /// `None` if the baseline has no run of it.
    pub old: Option<Side<'a>>,
    pub has_failed_before: bool,
    /// The lines of the user's that account for the change, if there is one.
    pub causes: Option<Diff>,
    /// The limits that it is past.
    pub breaches: Vec<String>,
}

/// One run of a benchmark.
pub struct Side<'a> {
    session: &'a Session,
    /// The recorded events with their totals, and then the sums of cache misses if there are any.
    pub totals: Vec<(Measure, i64)>,
    pub allocations: Option<i64>,
}

impl<'a> Side<'a> {
    fn new(session: &'a Session) -> Self {
        let profile = session.profile();
        let measures = profile.measures_to_choose_from();
        let totals = measures.into_iter().map(|measure| {
            let total = profile.total(&measure);
            (measure, total)
        });
        Self {
            session,
            totals: totals.collect(),
            allocations: allocations::count(session.analysis()),
        }
    }

    pub fn total(&self, event: &str) -> Option<i64> {
        let found = self
            .totals
            .iter()
            .find(|(measure, _)| measure.name == event);
        found.map(|&(_, total)| total)
    }
}

impl Suite<'_> {
    /// The events that get columns.
    pub fn shown_events(&self) -> Vec<&'static str> {
        let mut events = vec!["Ir"];
        for event in CACHE_SUMS {
            let mut sides = self.rows.iter().filter_map(|row| row.new.as_ref());
            if sides.any(|side| side.total(event).is_some()) {
                events.push(event);
            }
        }
        events
    }

    pub fn has_failures(&self) -> bool {
        self.rows.iter().any(|row| row.new.is_none())
    }
}

pub fn query<'a>(
    new: &'a OpenSuite,
    old: Option<&'a OpenSuite>,
    renames: &[Rename],
) -> Result<Answer<Suite<'a>>, QueryError> {
    let mut by_benchmark = ByName::default();
    let mut rows = Vec::new();
    for (index, (benchmark, session)) in new.benchmarks().enumerate() {
        let before =
            old.and_then(|old| old.benchmarks().find(|(other, _)| other.is_same(benchmark)));
        let label = label(benchmark, &new.run.record.benchmarks);
        by_benchmark.add(&label, row_warnings(benchmark, session, before));
        let old_session = before.and_then(|(_, session)| session);
        let mut causes = None;
        if let (Some(old), Some(new)) = (old_session, session) {
            causes = find_causes(old, new, renames)?;
        }
        rows.push(BenchmarkRow {
            benchmark,
            index,
            label,
            has_failed_before: before.is_some() && old_session.is_none(),
            run: new.run.benchmark_id(index),
            new: session.map(Side::new),
            old: old_session.map(Side::new),
            causes,
            breaches: Vec::new(),
        });
    }

    let suite = Suite {
        id: new.run.id,
        has_baseline: old.is_some(),
        rows,
        removed: old.map_or(Vec::new(), |old| removed(old, new)),
    };
    Ok(Answer {
        data: suite,
        warnings: by_benchmark.into_warnings(),
        violations: Some(Vec::new()),
    })
}

fn label(benchmark: &Benchmark, all: &[Benchmark]) -> String {
    let namesakes = all.iter().filter(|other| other.name == benchmark.name);
    if namesakes.count() > 1 {
        return format!("{} ({})", benchmark.name, benchmark.target);
    }
    benchmark.name.clone()
}

fn row_warnings(
    benchmark: &Benchmark,
    session: Option<&Session>,
    before: Option<(&Benchmark, Option<&Session>)>,
) -> Vec<String> {
    let Some(new) = session else {
        return benchmark.error.iter().cloned().collect();
    };
    let mut found = warnings::about(new.profile());
    match before {
        Some((_, Some(old))) => found.extend(warnings::about_differences(
            &old.profile().provenance.recording,
            &new.profile().provenance.recording,
        )),
        Some((_, None)) => found.push("the baseline failed, so nothing is compared".to_owned()),
        None => {}
    }
    found
}

/// Suites with other filters or targets say nothing about what was removed.
fn removed<'a>(old: &'a OpenSuite, new: &OpenSuite) -> Vec<&'a Benchmark> {
    if old.run.meta().get(meta_key::ARGS) != new.run.meta().get(meta_key::ARGS) {
        return Vec::new();
    }
    let mut removed: Vec<&Benchmark> = old.run.record.benchmarks.iter().collect();
    removed.retain(|before| !new.benchmarks().any(|(now, _)| now.is_same(before)));
    removed
}

/// Instructions, or if those are as they were, the estimate of cycles.
fn moved_event(old: &Profile, new: &Profile) -> Option<&'static str> {
    if has_moved(old, new, "Ir") {
        return Some("Ir");
    }
    // The estimate sums whichever events a run has.
    if old.events.names == new.events.names && has_moved(old, new, "CEst") {
        return Some("CEst");
    }
    None
}

fn has_moved(old: &Profile, new: &Profile, event: &str) -> bool {
    match (old.measure(event), new.measure(event)) {
        (Ok(before), Ok(after)) => old.total(&before) != new.total(&after),
        _ => false,
    }
}

fn find_causes(
    old: &Session,
    new: &Session,
    renames: &[Rename],
) -> Result<Option<Diff>, QueryError> {
    let Some(event) = moved_event(old.profile(), new.profile()) else {
        return Ok(None);
    };

    let options = DiffOptions {
        events: EventChoice {
            sort: Some(event.to_owned()),
            show: Vec::new(),
        },
        cut: Cut {
            threshold: None,
            most_rows: Some(MOST_CAUSES),
        },
        grouping: Grouping {
            by: By::Line,
            mine: true,
            inclusive: false,
        },
        renames: renames.to_vec(),
        ..DiffOptions::default()
    };
    let mut causes = diff::query(old, new, &options)?.data;
    let rows = &mut causes.changes.rows;
    let largest = rows
        .first()
        .map_or(0, |row| row.figures.growth(&causes.sort).abs());
    rows.retain(|row| row.figures.growth(&causes.sort).abs() >= largest / CAUSE_DIVISOR);
    Ok(Some(causes))
}

/// Checks each benchmark against its limits, and adds the verdict to `answer`.
pub fn check(
    answer: &mut Answer<Suite>,
    limits: &SuiteLimits,
    renames: &[Rename],
) -> Result<(), QueryError> {
    let suite = &mut answer.data;
    let is_compared = |row: &BenchmarkRow| row.old.is_some() && row.new.is_some();
    if suite.has_baseline && !suite.rows.iter().any(is_compared) {
        return Err(cannot_check(
            "no benchmark has a run on both sides, so nothing was compared",
        ));
    }

    let mut verdict = Verdict::default();
    let mut breaches = Vec::new();
    for (limit, benchmarks) in limits.each(suite.rows.iter().map(|row| row.benchmark)) {
        let mut cases = Vec::new();
        let mut row_of_case = Vec::new();
        for index in benchmarks {
            if let Some(case) = suite.rows[index].case(limit.needs_baseline())? {
                cases.push(case);
                row_of_case.push(index);
            }
        }
        let first_new = verdict.violations.len();
        let breached = gate::check_cases(limit, &cases, renames, &mut verdict)?;
        for (case, violation) in breached
            .into_iter()
            .zip(&mut verdict.violations[first_new..])
        {
            let index = row_of_case[case];
            violation.workload = None;
            violation.benchmark = Some(suite.rows[index].benchmark.name.clone());
            breaches.push((index, limit.to_string()));
        }
    }

    for (index, limit) in breaches {
        let breaches = &mut suite.rows[index].breaches;
        if !breaches.contains(&limit) {
            breaches.push(limit);
        }
    }
    answer.warnings.extend(verdict.warnings);
    answer.violations = Some(verdict.violations);
    Ok(())
}

impl BenchmarkRow<'_> {
    /// `None` if the benchmark failed, or is new and the limit needs a baseline.
    fn case(&self, needs_baseline: bool) -> Result<Option<Case<'_>>, QueryError> {
        let old = self.old.as_ref().map(|side| side.session);
        let Some(new) = self.new.as_ref().map(|side| side.session) else {
            return Ok(None);
        };
        if needs_baseline && old.is_none() {
            return Ok(None);
        }
        let name = &self.label;
        for session in old.into_iter().chain([new]) {
            gate::require_complete(session.profile(), &format!("`{name}`"))?;
        }
        Ok(Some(Case {
            name: Some(name),
            old,
            new,
        }))
    }
}
