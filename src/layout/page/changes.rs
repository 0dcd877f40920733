//! The page's data about what has changed since the baseline.

use serde::Serialize;

use super::shorten;
use crate::analysis::{Figure, Place};
use crate::layout::reports::diff::MATCHED_BY_NUMBER;
use crate::query::compare::{Change, SharedEvent};
use crate::query::pictures::page::Page;
use crate::query::pictures::page::changes::{ChangedLines, ChangedRows, Changes};

#[derive(Serialize)]
pub struct ChangesData<'a> {
    baseline: &'a str,
    totals: Sides,
    own: Rows<'a>,
    inclusive: Option<Rows<'a>>,
    lines: Option<LinesData<'a>>,
}

#[derive(Serialize)]
struct LinesData<'a> {
    #[serde(flatten)]
    ranked: Rows<'a>,
    /// Sentences on how far the lines can be trusted.
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Rows<'a> {
    rows: Vec<Row<'a>>,
    counts: &'a [usize],
}

#[derive(Serialize)]
struct Row<'a> {
    label: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    /// It is a line that was removed, and its label has the number that it had.
    removed: bool,
    #[serde(flatten)]
    sides: Sides,
}

/// One for each event. It is `None` where a side has no such row, or the baseline no such event.
#[derive(Serialize)]
pub struct Sides {
    before: Vec<Option<i64>>,
    after: Vec<Option<i64>>,
    estimated: bool,
}

impl<'a> ChangesData<'a> {
    /// `None` without a baseline.
    pub fn new(page: &'a Page) -> Option<Self> {
        let changes = page.changes.as_ref()?;
        let rows = |changed| rows(page, changes, changed);
        Some(Self {
            baseline: &changes.baseline,
            totals: sides(changes, &changes.totals),
            own: rows(&changes.own),
            inclusive: changes.inclusive.as_ref().map(rows),
            lines: changes.lines.as_ref().map(|lines| LinesData {
                ranked: rows(&lines.ranked),
                notes: notes(lines),
            }),
        })
    }
}

/// The cost of a line of the user's with its callees, in all the functions that it is inlined into.
pub fn of_line(page: &Page, place: Place) -> Option<Sides> {
    let changes = page.changes.as_ref()?;
    Some(sides(changes, changes.annotated()?.by_place.get(&place)?))
}

fn notes(lines: &ChangedLines) -> Vec<String> {
    let warnings = lines.warnings.iter();
    let mut notes: Vec<String> = warnings.map(|text| format!("Warning: {text}.")).collect();
    if lines.has_unfollowed {
        notes.push(MATCHED_BY_NUMBER.to_owned());
    }
    notes
}

fn rows<'a>(page: &Page, changes: &Changes, changed: &'a ChangedRows) -> Rows<'a> {
    let mut rows = Vec::new();
    for row in &changed.rows {
        let mut text = None;
        if !page.options.without_source {
            text = row.key.source.as_deref().map(shorten);
        }
        rows.push(Row {
            label: &row.key.label,
            text,
            removed: row.key.is_removed,
            sides: sides(changes, &row.figures),
        });
    }
    Rows {
        rows,
        counts: &changed.counts,
    }
}

fn sides(changes: &Changes, change: &Change) -> Sides {
    let side = |cost: fn(&Change, &SharedEvent) -> Option<Figure>| {
        let events = changes.events.iter();
        events
            .map(|event| Some(cost(change, event.as_ref()?)?.value))
            .collect()
    };
    Sides {
        before: side(Change::before),
        after: side(Change::after),
        estimated: change.has_estimate(),
    }
}
