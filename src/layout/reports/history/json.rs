//! A history as JSON.

use indexmap::IndexMap;
use serde::Serialize;

use super::counts_at;
use crate::analysis::code::ledger::Culprit;
use crate::query::history::{HistoryReport, Point, Step};

type Totals<'a> = IndexMap<&'a str, i64>;

#[derive(Serialize)]
struct HistoryJson<'a> {
    rows: Vec<RowJson<'a>>,
    steps: Vec<StepJson<'a>>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct RowJson<'a> {
    commit: &'a str,
    subject: &'a str,
    benchmarks: IndexMap<&'a str, Totals<'a>>,
    error: Option<String>,
}

#[derive(Serialize)]
struct StepJson<'a> {
    commit: &'a str,
    benchmark: &'a str,
    old: Totals<'a>,
    new: Totals<'a>,
    event: &'a str,
    candidates: Vec<&'a str>,
    causes: Vec<CauseJson<'a>>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct CauseJson<'a> {
    name: String,
    source: Option<&'a str>,
    change: i64,
    estimated: bool,
}

impl<'a> StepJson<'a> {
    fn new(step: &'a Step) -> Self {
        let cause = |culprit: &'a Culprit| CauseJson {
            name: culprit.name(),
            source: culprit.source.as_deref(),
            change: culprit.growth(),
            estimated: culprit.is_estimate(),
        };
        let candidates: Vec<&str> = step
            .commits
            .iter()
            .map(|it| it.commit.id.as_str())
            .collect();
        Self {
            commit: candidates.last().copied().unwrap_or_default(),
            benchmark: &step.label,
            old: step.old.totals.of_events(),
            new: step.new.totals.of_events(),
            event: step.event,
            candidates,
            causes: step.culprits.iter().map(cause).collect(),
            notes: &step.notes,
        }
    }
}

pub fn of<'a>(report: &'a HistoryReport) -> impl Serialize + use<'a> {
    let mut rows = Vec::new();
    for (index, Point { commit, entry }) in report.points.iter().enumerate() {
        let counts = counts_at(report, index);
        rows.extend(entry.as_ref().map(|entry| {
            RowJson {
                commit: &commit.id,
                subject: &commit.subject,
                benchmarks: counts
                    .map(|(label, counts)| (label, counts.totals.of_events()))
                    .collect(),
                error: entry.problem(),
            }
        }));
    }
    HistoryJson {
        rows,
        steps: report.steps.iter().map(StepJson::new).collect(),
        notes: &report.notes,
    }
}
