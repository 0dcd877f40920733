//! `tree`: one row for each frame, drawn as branches.

use indexmap::IndexMap;
use serde::Serialize;

use crate::analysis::Figure;
use crate::analysis::calls::under_way::means_under_way;
use crate::analysis::groups::Key;
use crate::layout::json::HeadJson;
use crate::layout::subject::{UNDER_WAY, library};
use crate::layout::{Cell, Document, Layout, Link, NameAndPlace, Role, Table, totals};
use crate::notation::{counted, percent};
use crate::profile::Measure;
use crate::query::tree::{Tree, TreeRow};

/// If an estimate is at least this share of the run, the report advises recording stacks.
const NOTABLE_PERCENT: f64 = 5.0;

#[derive(Serialize)]
struct TreeJson<'a> {
    #[serde(flatten)]
    head: HeadJson<'a>,
    rows: Vec<RowJson<'a>>,
    skipped: Vec<&'a str>,
    outside: i64,
}

#[derive(Serialize)]
struct RowJson<'a> {
    depth: usize,
    #[serde(flatten)]
    subject: NameAndPlace<'a>,
    inclusive: IndexMap<&'a str, Option<i64>>,
    calls: Option<i64>,
    estimated: bool,
    recursive: bool,
    hottest: bool,
}

impl Layout for Tree<'_> {
    const NAME: &'static str = "tree";

    fn json(&self) -> impl Serialize {
        let functions = &self.analysis.functions;
        let skipped = self.skipped.iter().map(|&each| functions.name(each));
        TreeJson {
            head: HeadJson::new(&self.measures),
            rows: rows_json(self),
            skipped: skipped.collect(),
            outside: self.outside,
        }
    }

    fn lay_out(&self, document: &mut Document) {
        totals::lay_out(&self.analysis.profile, document);
        document.table(table(self));

        if self.rows.iter().any(|row| row.is_recursive) {
            document.note("* marks the hottest path, and ↻ recursion, which is cut.");
        } else {
            document.note("* marks the hottest path.");
        }
        if !self.skipped.is_empty() {
            let frames = counted(self.skipped.len(), "frame");
            document.note(format!(
                "`--all` shows the {frames} of the loader and runtime above."
            ));
        }
        if let Some(share) = self.complete_stacks {
            let event = &self.measures.sort.name;
            document.note(format!("{share:.1}% of {event} has a complete stack."));
        } else if self.rows.iter().any(|row| is_notable_estimate(self, row)) {
            document.note(
                "`cargo profiler callgrind --stacks` records stacks, which makes estimates exact.",
            );
        }
    }
}

fn rows_json<'a>(tree: &'a Tree) -> Vec<RowJson<'a>> {
    let mut rows = Vec::with_capacity(tree.rows.len());
    for row in &tree.rows {
        let events = tree.events.iter().map(|event| event.name.as_str());
        let costs = row.costs.iter().map(|cost| cost.map(|cost| cost.value));
        rows.push(RowJson {
            depth: row.depth,
            subject: NameAndPlace::of_function(tree.analysis, row.function),
            inclusive: events.zip(costs).collect(),
            calls: row.calls,
            estimated: row.has_estimate(),
            recursive: row.is_recursive,
            hottest: row.is_hottest,
        });
    }
    rows
}

fn is_notable_estimate(tree: &Tree, row: &TreeRow) -> bool {
    let cost = row.costs[0].unwrap_or_default();
    row.has_estimate() && percent(cost.value, tree.measures.sort_total()) >= Some(NOTABLE_PERCENT)
}

/// A row of the table.
struct Line<'a> {
    /// `None` for the cost that is under no frame.
    row: Option<&'a TreeRow>,
    name: Cell,
}

fn table(tree: &Tree) -> Table {
    let lines = lines(tree);
    let mut table = Table::of(&lines);
    table.link(|line| Some(Link::function(line.row?.function)));
    let share_title = if tree.options.invert {
        "Share"
    } else {
        "Incl."
    };
    for measure in tree.measures.shown() {
        let total = tree.measures.total(measure);
        table.cost_and_share(measure, total, share_title, |line| {
            cost(tree, line, measure)
        });
        if tree.options.order.per_call {
            table.column(format!("{}/call", measure.name), |line| {
                let calls = line.row.and_then(|row| row.calls).unwrap_or(0);
                cost(tree, line, measure).map_or(Cell::Empty, |cost| Cell::ratio(cost, calls))
            });
        }
    }
    if tree.analysis.profile.has_call_counts() {
        table.column("Calls", |line| {
            Cell::exact(line.row.and_then(|row| row.calls))
        });
    }
    table.for_programs("Depth", |line| Cell::text(line.row.map(|row| row.depth)));
    table.keyed("", "Hottest", |line| match line.row {
        Some(row) if row.is_hottest => Cell::text(Some("*")),
        _ => Cell::Empty,
    });
    table.column("Function", |line| line.name.clone());

    if tree.options.invert {
        return table.finish_as(
            Role::Main,
            "Costliest functions, with their callers under them",
        );
    }
    table.finish()
}

/// A row is marked as a whole, whichever of its events is an estimate.
fn cost(tree: &Tree, line: &Line, measure: &Measure) -> Option<Figure> {
    let event = tree.events.iter().position(|event| event == measure)?;
    let cost = match line.row {
        Some(row) => row.costs[event]?.marked(row.has_estimate()),
        None if *measure == tree.measures.sort => Figure::exact(tree.outside),
        None => return None,
    };
    Some(cost.in_unit(measure.unit))
}

fn lines<'a>(tree: &'a Tree) -> Vec<Line<'a>> {
    let mut lines = Vec::with_capacity(tree.rows.len() + 1);
    // For each level above the current row, what is drawn where its later siblings will join.
    let mut trunks: Vec<&str> = Vec::new();
    for row in &tree.rows {
        let (branch, trunk) = match (row.depth, row.is_last_child) {
            (0, _) => ("", ""),
            (_, true) => ("└ ", "  "),
            (_, false) => ("├ ", "│ "),
        };
        trunks.truncate(row.depth);
        lines.push(Line {
            row: Some(row),
            name: name_cell(tree, row, trunks.concat() + branch),
        });
        trunks.push(trunk);
    }
    if tree.outside > 0 {
        let name = if tree.options.invert {
            "all other functions"
        } else {
            "everything else"
        };
        lines.push(Line {
            row: None,
            name: Cell::faint(name),
        });
    }
    lines
}

fn name_cell(tree: &Tree, row: &TreeRow, lead: String) -> Cell {
    let mut remarks = Vec::from_iter(library(tree.analysis, &Key::Function(row.function)));
    if row
        .calls
        .is_some_and(|calls| means_under_way(tree.analysis, calls))
    {
        remarks.push(UNDER_WAY);
    }
    if row.is_recursive {
        remarks.push("↻");
    }
    let name = tree.analysis.functions.name(row.function).to_owned();
    Cell::Name {
        lead,
        name,
        label: tree.analysis.label(row.function).to_owned(),
        remark: remarks.join(" "),
    }
}
