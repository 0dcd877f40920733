//! The page's data about what has changed since the baseline.

use serde::Serialize;

use crate::analysis::Figure;
use crate::query::compare::diff::{Change, SharedEvent};
use crate::query::pictures::page::changes::{ChangedRows, Changes};

#[derive(Serialize)]
pub struct ChangesData<'a> {
    baseline: &'a str,
    totals: Sides,
    own: Rows<'a>,
    inclusive: Option<Rows<'a>>,
}

#[derive(Serialize)]
struct Rows<'a> {
    rows: Vec<Row<'a>>,
    counts: &'a [usize],
}

#[derive(Serialize)]
struct Row<'a> {
    label: &'a str,
    #[serde(flatten)]
    sides: Sides,
}

/// One for each event. It is `None` where a side has no such row, or the baseline no such event.
#[derive(Serialize)]
struct Sides {
    before: Vec<Option<i64>>,
    after: Vec<Option<i64>>,
    estimated: bool,
}

impl<'a> ChangesData<'a> {
    pub fn new(changes: &'a Changes) -> Self {
        let rows = |changed| rows(changes, changed);
        Self {
            baseline: &changes.baseline,
            totals: sides(changes, &changes.totals),
            own: rows(&changes.own),
            inclusive: changes.inclusive.as_ref().map(rows),
        }
    }
}

fn rows<'a>(changes: &Changes, changed: &'a ChangedRows) -> Rows<'a> {
    let rows = changed.rows.iter().map(|row| Row {
        label: &row.key.label,
        sides: sides(changes, &row.figures),
    });
    Rows {
        rows: rows.collect(),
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
