//! `bench`: the verdict and the broken limits, a row for each benchmark, and the other changes.

mod json;
mod table;

use indexmap::IndexMap;
use serde::Serialize;

use super::diff::{self, CostChange};
use crate::layout::{Block, Cell, Document, Layout, Role, Table, Tone, culprits};
use crate::notation::{Unit, counted};
use crate::query::bench::{Absence, BenchmarkList, BenchmarkRow, Commit, SuiteReport};
use crate::query::compare::diff::Diff;
use crate::query::gate::{Outcome, Status};
use crate::store::Harness;
use json::{NameJson, SuiteJson};

/// How many breaches get their lines, and how many other changes.
const MOST_EXPLAINED: usize = 5;

impl Layout for SuiteReport<'_> {
    const NAME: &'static str = "bench";

    fn json(&self) -> impl Serialize {
        SuiteJson::new(self)
    }

    fn lay_out(&self, document: &mut Document) {
        document.is_comment = true;
        match self.status {
            Some(status) => document.opening = opening(self, status),
            None => document.title = Some(headline(self)),
        }
        let table = table::table(self);
        let by_importance = table.most_important.iter();
        let rows: Vec<&BenchmarkRow> = by_importance.filter_map(|&it| self.rows.get(it)).collect();
        document.table(table);
        for note in &self.notes {
            document.note(note);
        }
        add_other_changes(self, &rows, document);
    }
}

fn opening(suite: &SuiteReport, status: Status) -> Vec<Block> {
    let (word, tone) = match status {
        Status::Passed => ("Passed", Tone::Good),
        Status::Over | Status::Failed => ("Failed", Tone::Bad),
        Status::NoVerdict => ("No verdict", Tone::Warm),
    };
    let mut blocks = vec![Block::Verdict(format!("{word}: {}", headline(suite)), tone)];
    let [old, new] = suite.commits;
    if let Some(baseline_id) = suite.baseline_id {
        let (old, new) = (describe(old, baseline_id), describe(new, suite.id));
        blocks.push(Block::Prose(format!("Compared {new} against {old}.")));
    }

    for (index, breach) in suite.breaches.iter().enumerate() {
        blocks.push(match &breach.accepted_by {
            Some(commit) => Block::Verdict(
                format!("accepted by {commit:.7}: {}", breach.message),
                Tone::Warm,
            ),
            None => Block::Breach(breach.message.clone()),
        });
        if index < MOST_EXPLAINED && !breach.culprits.is_empty() {
            blocks.push(Block::Table(culprits::table(
                &breach.culprits,
                &breach.event,
            )));
            blocks.extend(breach.edited_caller.iter().map(|caller| {
                let source = caller.source.as_deref().unwrap_or_default();
                Block::Note(format!(
                    "Reached through the edited line {}: {source}",
                    caller.name()
                ))
            }));
        }
        if index < MOST_EXPLAINED {
            blocks.extend(breach.advice.iter().map(super::advice::block));
        }
    }
    blocks
}

fn describe(commit: Option<Commit>, suite_id: u64) -> String {
    match commit {
        Some(commit) if commit.has_changes => format!("{:.7} with uncommitted changes", commit.id),
        Some(commit) => format!("{:.7}", commit.id),
        None => format!("suite {suite_id}"),
    }
}

/// `rows` are in the order of their importance.
fn add_other_changes(suite: &SuiteReport, rows: &[&BenchmarkRow], document: &mut Document) {
    let mut explained = 0;
    let mut folded = 0;
    for row in rows {
        let mut in_opening = suite.breaches.iter().take(MOST_EXPLAINED);
        let Some(causes) = &row.causes else {
            continue;
        };
        if in_opening.any(|breach| breach.case == row.index && !breach.culprits.is_empty()) {
            continue;
        }
        if row.has_notable_change() && explained < MOST_EXPLAINED {
            document.table(causes_table(&row.label, causes));
            explained += 1;
        } else {
            folded += 1;
        }
    }
    if folded > 0
        && let Some(baseline_id) = suite.baseline_id
    {
        document.note(format!(
            "For the lines behind {}, run \
             `cargo profiler diff {baseline_id} {} --benchmark NAME --mine --by line`.",
            counted(folded, "smaller change"),
            suite.id
        ));
    }
}

fn headline(suite: &SuiteReport) -> String {
    let mut counts: IndexMap<&str, usize> = [
        "changed",
        "over a limit",
        "accepted",
        "with no verdict",
        "failed",
        "new",
        "removed",
        "skipped",
    ]
    .into_iter()
    .map(|words| (words, 0))
    .collect();
    for row in &suite.rows {
        counts["changed"] += usize::from(row.causes.is_some());
        counts["failed"] += usize::from(row.new.is_none());
        counts["new"] += usize::from(matches!(row.absence, Some(Absence::New)));
    }
    counts["removed"] = suite.removed.len();
    for case in &suite.judged {
        match case.outcome {
            Outcome::Over => counts["over a limit"] += 1,
            Outcome::Accepted => counts["accepted"] += 1,
            Outcome::NoVerdict(_) => counts["with no verdict"] += 1,
            Outcome::Skipped => counts["skipped"] += 1,
            Outcome::Within | Outcome::New | Outcome::Removed | Outcome::Failed => {}
        }
    }

    let mut parts = vec![counted(suite.rows.len(), "benchmark")];
    for (words, count) in counts {
        if count > 0 {
            parts.push(format!("{count} {words}"));
        }
    }
    parts.join(", ")
}

fn causes_table(name: &str, causes: &Diff) -> Table {
    let event = &causes.sort;
    let mut table = Table::of(&causes.changes.rows);
    table.column("Change", |row| {
        CostChange::new(&row.figures, event).change()
    });
    table.column("Line", |row| diff::name_cell(&row.key));
    table.column("Source", |row| diff::source_cell(&row.key));
    let growth = Unit::Count.signed(causes.totals.growth(event));
    table.finish_as(Role::Aside, format!("{name}: {growth} {}", event.name()))
}

#[derive(Serialize)]
struct ListJson<'a> {
    rows: Vec<NameJson<'a>>,
}

impl Layout for BenchmarkList<'_> {
    const NAME: &'static str = "benchmarks";

    fn json(&self) -> impl Serialize {
        ListJson {
            rows: self.0.iter().copied().map(NameJson::new).collect(),
        }
    }

    fn lay_out(&self, document: &mut Document) {
        let mut table = Table::of(&self.0);
        table.column("Target", |benchmark| Cell::text(Some(&benchmark.target)));
        table.column("Harness", |benchmark| {
            Cell::text(Some(benchmark.harness.map_or("unknown", Harness::name)))
        });
        table.column("Benchmark", |benchmark| Cell::text(Some(&benchmark.name)));
        document.table(table.finish());
    }
}
