//! A suite's report as JSON.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Number;

use crate::layout::json::TimeJson;
use crate::layout::reports::diff::{self, RowJson as CauseJson};
use crate::profile::{ALLOCATIONS, Iteration, SYSCALLS};
use crate::query::bench::{BenchmarkRow, Figures, SuiteReport};
use crate::query::gate::Violation;
use crate::store::{Benchmark, Harness, TargetName};

#[derive(Serialize)]
pub struct SuiteJson<'a> {
    id: String,
    rows: Vec<RowJson<'a>>,
    removed: Vec<NameJson<'a>>,
    missing: Vec<NameJson<'a>>,
    accepted: Vec<&'a Violation>,
    notes: &'a [String],
}

impl<'a> SuiteJson<'a> {
    pub fn new(suite: &'a SuiteReport) -> Self {
        let breaches = suite.breaches.iter();
        Self {
            id: suite.id.to_string(),
            rows: suite.rows.iter().map(RowJson::new).collect(),
            removed: suite.removed.iter().copied().map(NameJson::new).collect(),
            missing: suite.missing.iter().copied().map(NameJson::new).collect(),
            accepted: breaches.filter(|it| it.accepted_by.is_some()).collect(),
            notes: &suite.notes,
        }
    }
}

#[derive(Serialize)]
pub struct NameJson<'a> {
    name: &'a str,
    target: &'a TargetName,
    harness: Option<Harness>,
}

impl<'a> NameJson<'a> {
    pub fn new(benchmark: &'a Benchmark) -> Self {
        Self {
            name: &benchmark.name,
            target: &benchmark.target,
            harness: benchmark.harness,
        }
    }
}

#[derive(Serialize)]
struct RowJson<'a> {
    #[serde(flatten)]
    name: NameJson<'a>,
    run: Option<&'a str>,
    totals: Option<IndexMap<&'a str, i64>>,
    allocations: Option<i64>,
    syscalls: Option<Number>,
    batch: Option<u32>,
    old: Option<IndexMap<&'a str, i64>>,
    old_allocations: Option<i64>,
    causes: Vec<CauseJson<'a>>,
    error: Option<&'a str>,
    iteration: &'static str,
    first: Option<IndexMap<&'a str, i64>>,
    time: Option<TimeJson>,
}

impl<'a> RowJson<'a> {
    fn new(row: &'a BenchmarkRow) -> Self {
        let (iteration, first) = match row.iteration {
            Some(Iteration::Steady) => ("steady", &row.first),
            Some(Iteration::First | Iteration::Tested) => ("first", &row.new),
            None => ("whole", &None),
        };
        Self {
            name: NameJson::new(row.benchmark),
            run: row.new.is_some().then_some(&row.run),
            totals: row.new.as_ref().map(totals_json),
            allocations: row.new.as_ref().and_then(allocations_json),
            syscalls: row.new.as_ref().and_then(syscalls_json),
            batch: row.new.as_ref().and_then(|it| Some(it.totals.batch?.get())),
            old: row.old.as_ref().map(totals_json),
            old_allocations: row.old.as_ref().and_then(allocations_json),
            causes: row.causes.as_ref().map_or(Vec::new(), diff::changes_json),
            error: row.benchmark.error.as_deref(),
            iteration,
            first: first.as_ref().map(totals_json),
            time: row.timing.map(TimeJson::new),
        }
    }
}

fn totals_json(side: &Figures) -> IndexMap<&str, i64> {
    side.totals.of_events()
}

fn allocations_json(side: &Figures) -> Option<i64> {
    Some(side.mean(ALLOCATIONS)?.rounded())
}

fn syscalls_json(side: &Figures) -> Option<Number> {
    let mean = side.mean(SYSCALLS)?;
    if mean.needs_decimals() {
        return Number::from_f64(mean.value());
    }
    Some(mean.rounded().into())
}
