//! The table of a suite, with one row for each benchmark.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::analysis::timing::Timing;
use crate::layout::table::TableBuilder;
use crate::layout::{Cell, Link, Reader, Table, Tone};
use crate::notation::{Mean, Unit, percent};
use crate::profile::{ALLOCATIONS, SYSCALLS};
use crate::query::bench::{Absence, BenchmarkRow, Figures, SuiteReport};
use crate::query::clock::Disagreement;
use crate::query::gate::Outcome;
use crate::store::Benchmark;

type BeforeAndAfter = (Option<Mean>, Option<Mean>);

#[derive(Clone, Copy)]
enum Line<'a> {
    Measured(&'a BenchmarkRow<'a>),
    /// Only the baseline has it. The word says why.
    Gone(&'a Benchmark, &'static str),
}

impl<'a> Line<'a> {
    fn benchmark(self) -> &'a Benchmark {
        match self {
            Self::Measured(row) => row.benchmark,
            Self::Gone(benchmark, _) => benchmark,
        }
    }

    fn timing(self) -> Option<Timing> {
        match self {
            Self::Measured(row) => row.timing,
            Self::Gone(..) => None,
        }
    }

    fn figures(self, event: &str) -> BeforeAndAfter {
        let total = |side: &Option<Figures>| side.as_ref()?.mean(event);
        match self {
            Self::Measured(row) => (total(&row.old), total(&row.new)),
            Self::Gone(..) => (None, None),
        }
    }

    /// Failures and breaches come first, then changes by their size, then what came or went.
    fn importance(self, event: &str, suite: &SuiteReport) -> (bool, i64, bool) {
        let needs_action = matches!(self.remark(suite), Cell::Text(_, Tone::Bad));
        let (Some(old), Some(new)) = self.figures(event) else {
            return (needs_action, 0, true);
        };
        let (old, new) = (old.rounded(), new.rounded());
        let change = percent(i128::from(new) - i128::from(old), old).unwrap_or(0.0);
        (needs_action, (change.abs() * 1e6).ceil() as i64, false)
    }

    fn remark(self, suite: &SuiteReport) -> Cell {
        let row = match self {
            Self::Measured(row) if row.new.is_some() => row,
            Self::Measured(_) => return Cell::Text("failed".to_owned(), Tone::Bad),
            Self::Gone(_, why) => return Cell::faint(why),
        };
        let mut remarks = Vec::new();
        match row.absence {
            Some(Absence::New) => remarks.push("new"),
            Some(Absence::Failed) => remarks.push("failed in the baseline"),
            Some(Absence::NotSelected) => remarks.push("not in the baseline"),
            None => {}
        }
        if row.benchmark.harness.is_none() {
            remarks.push("unknown harness, run whole");
        }
        if row.is_mostly_in_kernel {
            remarks.push("mostly waits or runs in the kernel");
        }
        let disagreement = row.disagreement.map(Disagreement::remark);
        remarks.extend(disagreement.as_deref());
        let judged = suite.judged.get(row.index);
        if judged.is_some_and(|case| case.is_unsteady) {
            remarks.push("unsteady");
        }
        let breaches = suite
            .breaches
            .iter()
            .filter(|breach| breach.case == row.index);
        let limits: BTreeSet<&str> = breaches.map(|breach| breach.limit.as_str()).collect();
        let over = format!("over {}", Vec::from_iter(limits).join(", "));
        let (last, tone) = match judged.map(|case| &case.outcome) {
            Some(Outcome::Over) => (Some(over.as_str()), Tone::Bad),
            Some(Outcome::NoVerdict(_)) => (Some("no verdict"), Tone::Bad),
            Some(Outcome::Accepted) => (Some("accepted"), Tone::Plain),
            _ => (None, Tone::Plain),
        };
        remarks.extend(last);
        if remarks.is_empty() {
            return Cell::Empty;
        }
        Cell::Text(remarks.join("; "), tone)
    }
}

pub fn table(suite: &SuiteReport) -> Table {
    let mut lines: Vec<Line> = suite.rows.iter().map(Line::Measured).collect();
    lines.extend(
        suite
            .missing
            .iter()
            .map(|it| Line::Gone(it, "not measured")),
    );
    lines.extend(suite.removed.iter().map(|it| Line::Gone(it, "removed")));
    let mut most_important: Vec<usize> = (0..lines.len()).collect();
    let event = suite.shown_events()[0];
    most_important.sort_by_key(|&index| Reverse(lines[index].importance(event, suite)));
    Table {
        most_important,
        ..columns(suite, &lines)
    }
}

fn columns(suite: &SuiteReport, lines: &[Line]) -> Table {
    let mut table = Table::of(lines);
    table.link(|line| match line {
        Line::Measured(row) => Some(Link::Benchmark(row.index)),
        Line::Gone(..) => None,
    });
    for event in suite.shown_events() {
        let figures = |line: &Line| line.figures(event);
        table.column(event, |line| mean(figures(line).1));
        if suite.baseline_id.is_some() {
            table
                .column("Change", |line| growth(figures(line)))
                .only_for(Reader::Person);
            table
                .column(format!("{event} before"), |line| mean(figures(line).0))
                .only_for(Reader::Program);
        }
    }
    if lines.iter().any(|line| line.timing().is_some()) {
        add_time_columns(&mut table, suite.baseline_id.is_some());
    }
    add_count_columns(&mut table, lines, ("Allocations", ALLOCATIONS), suite);
    let makes_syscalls = |line: &Line| {
        let (old, new) = line.figures(SYSCALLS);
        old.iter().chain(&new).any(|mean| mean.sum > 0)
    };
    if lines.iter().any(makes_syscalls) {
        add_count_columns(&mut table, lines, ("Syscalls", SYSCALLS), suite);
    }

    table.column("Benchmark", |line| name_cell(line.benchmark(), lines));
    table
        .column("Target", |line| Cell::text(Some(&line.benchmark().target)))
        .only_for(Reader::Program);
    let remark = table.column("", |line| line.remark(suite)).key("Remark");
    if lines.iter().all(|line| line.remark(suite) == Cell::Empty) {
        remark.only_for(Reader::Program);
    }
    table.finish()
}

fn add_count_columns(
    table: &mut TableBuilder<Line>,
    lines: &[Line],
    (title, event): (&str, &str),
    suite: &SuiteReport,
) {
    table.column(title, |line| mean(line.figures(event).1));
    if lines
        .iter()
        .any(|line| change(line.figures(event)) != Cell::Empty)
    {
        table
            .column("Change", |line| change(line.figures(event)))
            .only_for(Reader::Person);
    }
    if suite.baseline_id.is_some() {
        table
            .column(format!("{title} before"), |line| {
                mean(line.figures(event).0)
            })
            .only_for(Reader::Program);
    }
}

fn mean(mean: Option<Mean>) -> Cell {
    mean.map_or(Cell::Empty, Cell::Mean)
}

fn rounded((old, new): BeforeAndAfter) -> Option<(i64, i64)> {
    Some((old?.rounded(), new?.rounded()))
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
    match rounded(figures) {
        Some((old, new)) if old == new => Cell::Unchanged,
        Some((old, new)) => Cell::Growth {
            old: Some(old),
            new: Some(new),
            estimated: false,
        },
        _ => Cell::Empty,
    }
}

fn change(figures: BeforeAndAfter) -> Cell {
    match rounded(figures) {
        Some((old, new)) if old != new => Cell::Change {
            old,
            new,
            unit: Unit::Count,
            estimated: false,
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
