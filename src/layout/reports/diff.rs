//! `diff`: the totals before and after, and the rows that changed most.

use indexmap::IndexMap;
use serde::Serialize;

use crate::analysis::Figure;
use crate::analysis::groups::By;
use crate::analysis::timing::Timing;
use crate::layout::json::TimeJson;
use crate::layout::subject::column_title;
use crate::layout::table::{TableBuilder, entries, more_rows};
use crate::layout::{Block, Cell, Document, Layout, Reader, Role, Table};
use crate::notation::{Unit, change_with_margin, counted, duration};
use crate::query::compare::{Change, Changed, SharedEvent, diff::Diff};

pub const MATCHED_BY_NUMBER: &str =
    "Some lines are matched by number, since only saved runs hold their source.";

#[derive(Serialize)]
struct DiffJson<'a> {
    events: Vec<&'a str>,
    #[serde(flatten)]
    totals: ChangeJson<'a>,
    by: By,
    rows: Vec<RowJson<'a>>,
    omitted: OmittedJson<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    workloads: Vec<RowJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<TimeJson>,
}

#[derive(Serialize)]
pub struct RowJson<'a> {
    name: &'a str,
    label: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'a str>,
    #[serde(flatten)]
    change: ChangeJson<'a>,
    estimated: bool,
}

#[derive(Serialize)]
struct OmittedJson<'a> {
    rows: usize,
    #[serde(flatten)]
    change: ChangeJson<'a>,
}

/// Each side is a map from event to count, or `null` where it has no such row.
#[derive(Serialize)]
pub struct ChangeJson<'a> {
    old: Option<IndexMap<&'a str, i64>>,
    new: Option<IndexMap<&'a str, i64>>,
}

impl<'a> ChangeJson<'a> {
    pub fn new(events: &'a [SharedEvent], change: &Change) -> Self {
        let side = |cost: fn(&Change, &SharedEvent) -> Option<Figure>| {
            let count = |event: &'a SharedEvent| Some((event.name(), cost(change, event)?.value));
            events.iter().map(count).collect()
        };
        Self {
            old: side(Change::before),
            new: side(Change::after),
        }
    }
}

impl Layout for Diff {
    const NAME: &'static str = "diff";

    fn json(&self) -> impl Serialize {
        let recorded = &self.events[..self.recorded_count];
        let workloads = self.workloads.iter();
        let workloads = workloads.map(|row| RowJson::new(self, &row.key, &row.figures));
        DiffJson {
            events: recorded.iter().map(SharedEvent::name).collect(),
            totals: ChangeJson::new(&self.events, &self.totals),
            by: self.grouping.by,
            rows: changes_json(self),
            workloads: workloads.collect(),
            time: self.timing.map(TimeJson::new),
            omitted: OmittedJson {
                rows: self.changes.omitted.rows,
                change: ChangeJson::new(&self.events, &self.changes.omitted.sum),
            },
        }
    }

    fn lay_out(&self, document: &mut Document) {
        document.title.clone_from(&self.title);
        document.table(totals_table(self));
        document
            .blocks
            .extend(self.timing.and_then(time_in_words).map(Block::Prose));
        if let Some(disagreement) = self.disagreement {
            document.note(format!("Here {}", disagreement.sentences()));
        }
        if !self.workloads.is_empty() {
            document.table(workloads_table(self));
        }

        let event = self.sort.name();
        let mut table = changes_table(self);
        if self.changes.rows.is_empty() {
            // Programs still get the header and the sum.
            for column in &mut table.columns {
                column.only_for(Reader::Program);
            }
            document.table(table);
            document.note(format!(
                "No {} shown has changed in {event}.",
                self.grouping.by.noun()
            ));
            return;
        }
        let kind = if self.grouping.inclusive {
            "inclusive"
        } else {
            "self"
        };
        table.caption = Some(format!("Largest changes in {kind} {event}"));
        document.table(table);
        if self.has_unfollowed_lines {
            document.note(MATCHED_BY_NUMBER);
        }
    }
}

impl<'a> RowJson<'a> {
    fn new(diff: &'a Diff, name: &'a str, change: &Change) -> Self {
        Self {
            name,
            label: name,
            source: None,
            change: ChangeJson::new(&diff.events, change),
            estimated: change.has_estimate(),
        }
    }
}

pub fn changes_json(diff: &Diff) -> Vec<RowJson<'_>> {
    let rows = diff.changes.rows.iter().map(|row| RowJson {
        label: &row.key.label,
        source: row.key.source.as_deref(),
        ..RowJson::new(diff, &row.key.name, &row.figures)
    });
    rows.collect()
}

fn time_in_words(timing: Timing) -> Option<String> {
    let change = timing.change?;
    Some(format!(
        "Time went from {} to {} ({}), over {}.",
        duration(timing.old_nanoseconds()?),
        duration(timing.nanoseconds),
        change_with_margin(change.median, change.margin()),
        counted(timing.layouts, "layout")
    ))
}

fn workloads_table(diff: &Diff) -> Table {
    let mut table = Table::of(&diff.workloads);
    for event in &diff.shown {
        add_change_columns(&mut table, Some(event.name()), |row| {
            CostChange::new(&row.figures, event)
        });
    }
    table.column("Workload", |row| Cell::name(&row.key, None));
    table.finish_as(Role::Aside, "Each workload")
}

fn totals_table(diff: &Diff) -> Table {
    let mut table = Table::of(&diff.events);
    table.column("Total", |event| Cell::text(Some(event.name())));
    add_change_columns(&mut table, None, |event| {
        CostChange::new(&diff.totals, event)
    });
    Table {
        role: Role::Aside,
        ..table.finish()
    }
}

fn changes_table(diff: &Diff) -> Table {
    let by = diff.grouping.by;
    let entries = entries(&diff.changes);
    let mut table = Table::of(&entries);
    for event in &diff.shown {
        add_change_columns(&mut table, Some(event.name()), |entry| {
            CostChange::new(entry.figures, event)
        });
    }
    table.column(column_title(by), |entry| match entry.key {
        Some(key) => name_cell(key),
        None => Cell::faint(more_rows(diff.changes.omitted.rows, by.noun())),
    });
    if diff.changes.rows.iter().any(|row| row.key.source.is_some()) {
        table.column("Source", |entry| entry.key.map_or(Cell::Empty, source_cell));
    }
    table.finish()
}

pub fn name_cell(key: &Changed) -> Cell {
    Cell::labelled(&key.name, &key.label, key.is_removed.then_some("(removed)"))
}

pub fn source_cell(key: &Changed) -> Cell {
    Cell::source(key.source.as_deref())
}

/// One event's cost before and after. Both are marked if either is an estimate.
pub struct CostChange {
    old: Option<i64>,
    new: Option<i64>,
    unit: Unit,
    estimated: bool,
}

impl CostChange {
    pub fn new(change: &Change, event: &SharedEvent) -> Self {
        Self {
            old: change.before(event).map(|cost| cost.value),
            new: change.after(event).map(|cost| cost.value),
            unit: event.new.unit,
            estimated: change.has_estimate(),
        }
    }

    fn figure(&self, value: i64) -> Figure {
        Figure::new(value, self.estimated).in_unit(self.unit)
    }

    fn before(self) -> Cell {
        Cell::count(self.old.map(|value| self.figure(value)))
    }

    fn after(self) -> Cell {
        Cell::count(self.new.map(|value| self.figure(value)))
    }

    pub fn change(self) -> Cell {
        if self.old.is_none() && self.new.is_none() {
            return Cell::Empty;
        }
        Cell::Change {
            old: self.old.unwrap_or(0),
            new: self.new.unwrap_or(0),
            unit: self.unit,
            estimated: self.estimated,
        }
    }

    pub fn growth(self) -> Cell {
        if self.old.is_none() && self.new.is_none() {
            return Cell::Empty;
        }
        Cell::Growth {
            old: self.old,
            new: self.new,
            estimated: self.estimated,
        }
    }
}

/// `event` goes into the titles, where the rows do not name it.
fn add_change_columns<T>(
    table: &mut TableBuilder<T>,
    event: Option<&str>,
    pair: impl Fn(&T) -> CostChange,
) {
    table.column(title(event, "Before"), |item| pair(item).before());
    table.column(title(event, "After"), |item| pair(item).after());
    table.keyed("Change", &title(event, "Change"), |item| {
        pair(item).change()
    });
    table.keyed("%", &title(event, "Change %"), |item| pair(item).growth());
}

fn title(event: Option<&str>, word: &str) -> String {
    match event {
        Some(event) => format!("{event} {}", word.to_lowercase()),
        None => word.to_owned(),
    }
}
