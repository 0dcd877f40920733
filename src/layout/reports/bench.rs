//! `bench`: one row for each benchmark, and under them the lines that caused each change.

use std::cmp::Reverse;

use indexmap::IndexMap;
use serde::Serialize;

use super::diff::{self, Pair, RowJson as CauseJson};
use crate::analysis::Figure;
use crate::analysis::timing::Timing;
use crate::layout::table::TableBuilder;
use crate::layout::{Cell, Document, Layout, Link, Reader, Role, Table, Tone};
use crate::notation::{Unit, counted, percent};
use crate::profile::Iteration;
use crate::query::bench::{Absence, BenchmarkList, BenchmarkRow, Side, SuiteReport};
use crate::query::compare::diff::Diff;
use crate::store::{Benchmark, Harness, TargetName};

#[derive(Serialize)]
struct SuiteJson<'a> {
    id: String,
    rows: Vec<RowJson<'a>>,
    removed: Vec<NameJson<'a>>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct NameJson<'a> {
    name: &'a str,
    target: &'a TargetName,
    harness: Option<Harness>,
}

impl<'a> NameJson<'a> {
    fn new(benchmark: &'a Benchmark) -> Self {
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
    old: Option<IndexMap<&'a str, i64>>,
    old_allocations: Option<i64>,
    causes: Vec<CauseJson<'a>>,
    error: Option<&'a str>,
    iteration: &'static str,
    first: Option<IndexMap<&'a str, i64>>,
    time: Option<TimeJson>,
}

#[derive(Serialize)]
struct TimeJson {
    ns: f64,
    old_ns: Option<f64>,
    change: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
}

impl TimeJson {
    fn new(timing: Timing) -> Self {
        Self {
            ns: timing.nanoseconds,
            old_ns: timing.old_nanoseconds(),
            change: timing.change.map(|change| change.median),
            low: timing.change.map(|change| change.low),
            high: timing.change.map(|change| change.high),
        }
    }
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
            allocations: allocations(&row.new).map(|count| count.value),
            old: row.old.as_ref().map(totals_json),
            old_allocations: allocations(&row.old).map(|count| count.value),
            causes: row.causes.as_ref().map_or(Vec::new(), diff::changes_json),
            error: row.benchmark.error.as_deref(),
            iteration,
            first: first.as_ref().map(totals_json),
            time: row.timing.map(TimeJson::new),
        }
    }
}

fn totals_json(side: &Side) -> IndexMap<&str, i64> {
    let totals = side.totals.iter();
    totals
        .map(|(measure, total)| (measure.name.as_str(), total.value))
        .collect()
}

fn allocations(side: &Option<Side>) -> Option<Figure> {
    side.as_ref()?.allocations
}

fn total(side: &Option<Side>, event: &str) -> Option<Figure> {
    side.as_ref()?.total(event)
}

impl Layout for SuiteReport<'_> {
    const NAME: &'static str = "bench";

    fn json(&self) -> impl Serialize {
        SuiteJson {
            id: self.id.to_string(),
            rows: self.rows.iter().map(RowJson::new).collect(),
            removed: self.removed.iter().copied().map(NameJson::new).collect(),
            notes: &self.notes,
        }
    }

    fn lay_out(&self, document: &mut Document) {
        document.is_comment = true;
        document.title = Some(headline(self));
        let mut lines: Vec<Line> = self.rows.iter().map(Line::Measured).collect();
        lines.extend(self.removed.iter().copied().map(Line::Removed));
        let mut by_importance: Vec<usize> = (0..lines.len()).collect();
        let event = self.shown_events()[0];
        by_importance.sort_by_key(|&index| Reverse(lines[index].importance(event)));

        let mut table = table(self, &lines);
        table.most_important.clone_from(&by_importance);
        document.table(table);
        for note in &self.notes {
            document.note(note);
        }
        for index in by_importance {
            if let Line::Measured(row) = lines[index]
                && let Some(causes) = &row.causes
            {
                document.table(causes_table(&row.label, causes));
            }
        }
    }
}

fn headline(suite: &SuiteReport) -> String {
    let rows = suite.rows.iter();
    let mut parts = vec![counted(suite.rows.len(), "benchmark")];
    for (count, words) in [
        (
            rows.clone().filter(|row| row.causes.is_some()).count(),
            "changed",
        ),
        (
            rows.clone().filter(|row| !row.breaches.is_empty()).count(),
            "over a limit",
        ),
        (
            rows.clone().filter(|row| row.is_unchecked).count(),
            "with no verdict",
        ),
        (rows.filter(|row| row.new.is_none()).count(), "failed"),
    ] {
        if count > 0 {
            parts.push(format!("{count} {words}"));
        }
    }
    parts.join(", ")
}

type BeforeAndAfter = (Option<Figure>, Option<Figure>);

#[derive(Clone, Copy)]
enum Line<'a> {
    Measured(&'a BenchmarkRow<'a>),
    Removed(&'a Benchmark),
}

impl<'a> Line<'a> {
    fn benchmark(self) -> &'a Benchmark {
        match self {
            Self::Measured(row) => row.benchmark,
            Self::Removed(benchmark) => benchmark,
        }
    }

    fn timing(self) -> Option<Timing> {
        match self {
            Self::Measured(row) => row.timing,
            Self::Removed(_) => None,
        }
    }

    fn figures(self, of: impl Fn(&Option<Side>) -> Option<Figure>) -> BeforeAndAfter {
        match self {
            Self::Measured(row) => (of(&row.old), of(&row.new)),
            Self::Removed(_) => (None, None),
        }
    }

    /// Failures and breaches come first, then changes by their size, then what came or went.
    fn importance(self, event: &str) -> (bool, i64, bool) {
        let needs_action = match self {
            Self::Measured(row) => {
                row.new.is_none() || !row.breaches.is_empty() || row.is_unchecked
            }
            Self::Removed(_) => false,
        };
        let (Some(old), Some(new)) = self.figures(|side| total(side, event)) else {
            return (needs_action, 0, true);
        };
        let growth = i128::from(new.value) - i128::from(old.value);
        let change = percent(growth, old.value).unwrap_or(0.0);
        (needs_action, (change.abs() * 1e6).ceil() as i64, false)
    }

    fn remark(self) -> Cell {
        let Self::Measured(row) = self else {
            return Cell::faint("removed");
        };
        if row.new.is_none() {
            return Cell::Text("failed".to_owned(), Tone::Bad);
        }
        let mut remarks = Vec::new();
        match row.absence {
            Some(Absence::New) => remarks.push("new".to_owned()),
            Some(Absence::Failed) => remarks.push("failed in the baseline".to_owned()),
            Some(Absence::NotSelected) => remarks.push("not in the baseline".to_owned()),
            None => {}
        }
        if row.benchmark.harness.is_none() {
            remarks.push("unknown harness, run whole".to_owned());
        }
        if row.is_unsteady {
            remarks.push("unsteady".to_owned());
        }
        if !row.breaches.is_empty() {
            remarks.push(format!("over {}", row.breaches.join(", ")));
        } else if row.is_unchecked {
            remarks.push("no verdict".to_owned());
        } else {
            return Cell::text((!remarks.is_empty()).then(|| remarks.join("; ")));
        }
        Cell::Text(remarks.join("; "), Tone::Bad)
    }
}

fn table(suite: &SuiteReport, lines: &[Line]) -> Table {
    let mut table = Table::of(lines);
    table.link(|line| match line {
        Line::Measured(row) => Some(Link::Benchmark(row.index)),
        Line::Removed(_) => None,
    });
    for event in suite.shown_events() {
        let figures = |line: &Line| line.figures(|side| total(side, event));
        table.column(event, |line| Cell::count(figures(line).1));
        if suite.has_baseline {
            table
                .column("Change", |line| growth(figures(line)))
                .only_for(Reader::Person);
            table
                .column(format!("{event} before"), |line| {
                    Cell::count(figures(line).0)
                })
                .only_for(Reader::Program);
        }
    }
    if lines.iter().any(|line| line.timing().is_some()) {
        add_time_columns(&mut table, suite.has_baseline);
    }
    table.column("Allocations", |line| {
        Cell::count(line.figures(allocations).1)
    });
    if lines
        .iter()
        .any(|line| change(line.figures(allocations)) != Cell::Empty)
    {
        table
            .column("Change", |line| change(line.figures(allocations)))
            .only_for(Reader::Person);
    }
    if suite.has_baseline {
        table
            .column("Allocations before", |line| {
                Cell::count(line.figures(allocations).0)
            })
            .only_for(Reader::Program);
    }

    table.column("Benchmark", |line| name_cell(line.benchmark(), lines));
    table
        .column("Target", |line| Cell::text(Some(&line.benchmark().target)))
        .only_for(Reader::Program);
    let remark = table.column("", |line| line.remark()).key("Remark");
    if lines.iter().all(|line| line.remark() == Cell::Empty) {
        remark.only_for(Reader::Program);
    }
    table.finish()
}

fn add_time_columns(table: &mut TableBuilder<Line>, has_baseline: bool) {
    let time = |nanoseconds: Option<f64>| nanoseconds.map_or(Cell::Empty, Cell::Time);
    table.keyed("Time", "Time in ns", |line| {
        time(line.timing().map(|it| it.nanoseconds))
    });
    if !has_baseline {
        return;
    }
    let change = |line: &Line| line.timing()?.change;
    table.keyed("Change", "Time change %", |line| {
        change(line).map_or(Cell::Empty, Cell::TimeChange)
    });
    let percent = |fraction: f64| Cell::Decimal {
        value: fraction * 100.0,
        estimated: false,
    };
    table.for_programs("Time low %", |line| {
        change(line).map_or(Cell::Empty, |it| percent(it.low))
    });
    table.for_programs("Time high %", |line| {
        change(line).map_or(Cell::Empty, |it| percent(it.high))
    });
}

fn growth(figures: BeforeAndAfter) -> Cell {
    match figures {
        (Some(old), Some(new)) if old == new => Cell::Unchanged,
        (Some(old), Some(new)) => Cell::Growth {
            old: Some(old.value),
            new: Some(new.value),
            estimated: old.estimated || new.estimated,
        },
        _ => Cell::Empty,
    }
}

fn change(figures: BeforeAndAfter) -> Cell {
    match figures {
        (Some(old), Some(new)) if old != new => Cell::Change {
            old: old.value,
            new: new.value,
            unit: Unit::Count,
            estimated: old.estimated || new.estimated,
        },
        _ => Cell::Empty,
    }
}

/// The target is named only where two of them have a benchmark of one name.
fn name_cell(benchmark: &Benchmark, lines: &[Line]) -> Cell {
    let mut others = lines.iter().map(|line| line.benchmark());
    let has_namesake =
        others.any(|other| other.name == benchmark.name && !other.is_same(benchmark));
    let target = has_namesake.then(|| benchmark.target.to_string());
    Cell::name(&benchmark.name, target.as_deref())
}

fn causes_table(name: &str, causes: &Diff) -> Table {
    let event = &causes.sort;
    let mut table = Table::of(&causes.changes.rows);
    table.column("Change", |row| Pair::new(&row.figures, event).change());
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
