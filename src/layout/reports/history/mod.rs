//! `history`: a trend for each benchmark, and under them the steps, with their commits and lines.

mod json;

use foldhash::HashMap;
use indexmap::IndexMap;
use serde::Serialize;

use crate::layout::{Block, Cell, Document, Layout, Role, Table, Tone, culprits};
use crate::notation::{counted, separated, signed_percent};
use crate::profile::ALLOCATIONS;
use crate::query::history::{HistoryReport, Point, Series, Step};
use crate::store::Counts;

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const GAP: char = '×';
const UNKNOWN: char = '·';
const WIDEST_TREND: usize = 40;
/// The bars span at least this share of the lowest count, so that a tiny change looks tiny.
const LEAST_SPAN: f64 = 0.05;
/// How many of one commit's steps get their lines.
const MOST_FOR_A_COMMIT: usize = 3;

impl Layout for HistoryReport<'_> {
    const NAME: &'static str = "history";

    fn json(&self) -> impl Serialize {
        json::of(self)
    }

    fn lay_out(&self, document: &mut Document) {
        document.title = Some(format!(
            "{} over {}",
            self.event,
            counted(self.points.len() - 1, "commit")
        ));
        document.table(trends(self));
        document.table(table_for_programs(self));
        let all: String = self
            .series
            .iter()
            .map(|series| trend(self, series))
            .collect();
        for (mark, meaning) in [(GAP, "a gap"), (UNKNOWN, "a commit that was not measured")] {
            if all.contains(mark) {
                document.note(format!("{mark} marks {meaning}."));
            }
        }
        add_steps(&self.steps, document);
        if self.steps.is_empty() {
            document.push(Block::Verdict(
                "No one commit is a step.".to_owned(),
                Tone::Plain,
            ));
        }
        for note in &self.notes {
            document.note(note);
        }
    }
}

fn counts_at<'a>(
    report: &'a HistoryReport,
    point: usize,
) -> impl Iterator<Item = (&'a str, &'a Counts)> {
    let series = report.series.iter();
    series.filter_map(move |it| Some((it.label.as_str(), it.at[point]?.counts.as_ref()?)))
}

fn trends(report: &HistoryReport) -> Table {
    let ends = |series: &Series| {
        let values = series.values(report.event);
        let (first, last) = (values.first()?, values.last()?);
        Some((first.1, last.1))
    };
    let mut table = Table::of(&report.series);
    table.column("Trend", |series| {
        Cell::Text(trend(report, series), Tone::Plain)
    });
    table.column("First", |series| {
        Cell::exact(ends(series).map(|(first, _)| first))
    });
    table.column("Last", |series| {
        Cell::exact(ends(series).map(|(_, last)| last))
    });
    table.column("Change", |series| match ends(series) {
        Some(_) if series.counted().len() == 1 => Cell::Empty,
        Some((first, last)) if first == last => Cell::Unchanged,
        Some((first, last)) => Cell::Growth {
            old: Some(first),
            new: Some(last),
            estimated: false,
        },
        None => Cell::Empty,
    });
    table.column("Benchmark", |series| {
        Cell::name(&series.label, Some(presence(report, series)))
    });
    Table {
        role: Role::Aside,
        ..table.finish()
    }
}

fn presence(report: &HistoryReport, series: &Series) -> &'static str {
    let mut built = (0..report.points.len()).filter(|&point| report.points[point].is_built());
    let lacks = |point: Option<usize>| point.is_some_and(|point| series.at[point].is_none());
    match (lacks(built.clone().next()), lacks(built.next_back())) {
        (true, true) => "(came and went)",
        (true, false) => "(new)",
        (false, true) => "(removed)",
        (false, false) => "",
    }
}

/// One character for each commit, or for each few in a long range.
fn trend(report: &HistoryReport, series: &Series) -> String {
    let values: HashMap<usize, i64> = series.values(report.event).into_iter().collect();
    let lowest = values.values().copied().min().unwrap_or(0) as f64;
    let highest = values.values().copied().max().unwrap_or(0) as f64;
    let span = (highest - lowest).max(lowest * LEAST_SPAN).max(1.0);
    let mark = |point: usize| match (&report.points[point].entry, series.at[point]) {
        (_, Some(found)) if found.was_tried() => GAP,
        (Some(entry), None) if entry.error.is_some() => GAP,
        (Some(_), None) => ' ',
        _ => UNKNOWN,
    };

    let points: Vec<usize> = (0..report.points.len()).collect();
    let mut text = String::new();
    for group in points.chunks(points.len().div_ceil(WIDEST_TREND)) {
        text.push(
            match group.iter().filter_map(|point| values.get(point)).max() {
                Some(&value) => BARS[((value as f64 - lowest) / span * 7.0).round() as usize],
                None if group.iter().any(|&point| mark(point) == GAP) => GAP,
                None => mark(group[0]),
            },
        );
    }
    text
}

/// One row for each count.
fn table_for_programs(report: &HistoryReport) -> Table {
    let mut rows = Vec::new();
    for (index, point) in report.points.iter().enumerate() {
        rows.extend(counts_at(report, index).map(|(label, counts)| (&point.commit, label, counts)));
    }
    let mut table = Table::of(&rows);
    table.for_programs("Commit", |(commit, ..)| Cell::text(Some(&commit.id)));
    table.for_programs("Subject", |(commit, ..)| Cell::text(Some(&commit.subject)));
    table.for_programs("Benchmark", |(_, label, _)| Cell::text(Some(label)));
    for event in rows
        .iter()
        .take(1)
        .flat_map(|(.., counts)| counts.totals.events.keys())
    {
        table.for_programs(event, |(.., counts)| mean(counts, event));
    }
    table.for_programs("Allocations", |(.., counts)| mean(counts, ALLOCATIONS));
    table.finish()
}

fn add_steps(steps: &[Step], document: &mut Document) {
    let mut by_commit: IndexMap<&str, Vec<&Step>> = IndexMap::new();
    for step in steps {
        let id = step.commits.last().map_or("", |point| &point.commit.id);
        by_commit.entry(id).or_default().push(step);
    }
    for steps in by_commit.into_values() {
        let (explained, others) = steps.split_at(steps.len().min(MOST_FOR_A_COMMIT));
        for step in explained {
            add_step(step, document);
        }
        if !others.is_empty() {
            let others: Vec<String> = others.iter().map(|step| change(step)).collect();
            document.note(format!("Also in that commit: {}.", others.join(", ")));
        }
    }
}

fn add_step(step: &Step, document: &mut Document) {
    let Some((Point { commit, .. }, gaps)) = step.commits.split_last() else {
        return;
    };
    let tone = if step.after > step.before {
        Tone::Bad
    } else {
        Tone::Good
    };
    let heading = format!("{:.7}  {}   {}", commit.id, commit.subject, change(step));
    document.push(Block::Verdict(heading, tone));
    if !gaps.is_empty() {
        let gaps = gaps
            .iter()
            .map(|it| format!("{:.7} ({})", it.commit.id, it.commit.subject));
        let gaps = Vec::from_iter(gaps).join(", ");
        document.push(Block::Prose(format!(
            "It may also belong to the gap before it: {gaps}."
        )));
    }
    if !step.notes.is_empty() {
        document.push(Block::Prose(step.notes.join(" ")));
    }
    if !step.culprits.is_empty() {
        document.table(culprits::table(&step.culprits, step.event));
    }
}

fn change(step: &Step) -> String {
    match signed_percent(step.before, step.after) {
        Some(percent) if step.event != ALLOCATIONS => format!("{} {percent}", step.label),
        _ => format!(
            "{} from {} to {} {}",
            step.label,
            separated(step.before),
            separated(step.after),
            step.event
        ),
    }
}

fn mean(counts: &Counts, event: &str) -> Cell {
    counts
        .totals
        .mean(event)
        .map_or(Cell::Empty, |(_, mean)| Cell::Mean(mean))
}
