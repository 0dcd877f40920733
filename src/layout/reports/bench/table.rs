//! The table of a suite, with one row for each benchmark.

use std::cmp::Reverse;

use crate::analysis::Figure;
use crate::analysis::timing::Timing;
use crate::layout::table::TableBuilder;
use crate::layout::{Cell, Link, Reader, Table, Tone};
use crate::notation::{Unit, percent};
use crate::query::bench::{Absence, BenchmarkRow, Side, SuiteReport};
use crate::store::Benchmark;

pub fn allocations(side: &Option<Side>) -> Option<Figure> {
    side.as_ref()?.allocations
}

fn total(side: &Option<Side>, event: &str) -> Option<Figure> {
    side.as_ref()?.total(event)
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
        if row.is_accepted {
            remarks.push("accepted".to_owned());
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

pub fn table(suite: &SuiteReport) -> Table {
    let mut lines: Vec<Line> = suite.rows.iter().map(Line::Measured).collect();
    lines.extend(suite.removed.iter().copied().map(Line::Removed));
    let mut most_important: Vec<usize> = (0..lines.len()).collect();
    let event = suite.shown_events()[0];
    most_important.sort_by_key(|&index| Reverse(lines[index].importance(event)));
    Table {
        most_important,
        ..columns(suite, &lines)
    }
}

fn columns(suite: &SuiteReport, lines: &[Line]) -> Table {
    let mut table = Table::of(lines);
    table.link(|line| match line {
        Line::Measured(row) => Some(Link::Benchmark(row.index)),
        Line::Removed(_) => None,
    });
    for event in suite.shown_events() {
        let figures = |line: &Line| line.figures(|side| total(side, event));
        table.column(event, |line| Cell::count(figures(line).1));
        if suite.baseline_id.is_some() {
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
        add_time_columns(&mut table, suite.baseline_id.is_some());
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
    if suite.baseline_id.is_some() {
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
