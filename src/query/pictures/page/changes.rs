//! What the page holds of a diff: the largest changes in each event, by self and inclusive cost.

use std::collections::BTreeSet;

use crate::analysis::Row;
use crate::query::compare::diff::{self, Change, Changed, Diff, DiffOptions, SharedEvent};
use crate::query::measures::Measures;
use crate::query::ranked::{Weight, heaviest};
use crate::query::{Answer, QueryError};
use crate::session::Session;
use crate::source::paths::file_name;

const MOST_CHANGES: usize = 300;

pub struct Changes {
    pub baseline: String,
    /// For each of the page's events, how the two sides measure it. `None` if the baseline cannot.
    pub events: Vec<Option<SharedEvent>>,
    pub totals: Change,
    pub own: ChangedRows,
    /// `None` unless both sides have calls.
    pub inclusive: Option<ChangedRows>,
}

pub struct ChangedRows {
    /// Each is among the largest changes of some event.
    pub rows: Vec<Row<Changed, Change>>,
    /// For each of the page's events, how many functions have changed in it.
    pub counts: Vec<usize>,
}

pub fn query(
    old: &Session,
    new: &Session,
    measures: &Measures,
) -> Result<Answer<Changes>, QueryError> {
    let mut options = DiffOptions::default();
    options.cut.threshold = Some(0.0);
    let Answer {
        data: own,
        warnings,
        ..
    } = diff::query(old, new, &options)?;
    let shared = measures
        .all
        .iter()
        .map(|measure| SharedEvent::new(old.profile(), measure.clone()));
    let events: Vec<Option<SharedEvent>> = shared.map(Result::ok).collect();

    let mut inclusive = None;
    if old.profile().has_calls() && new.profile().has_calls() {
        options.grouping.inclusive = true;
        inclusive = Some(keep_largest(diff::query(old, new, &options)?.data, &events));
    }
    let changes = Changes {
        // A page is passed on, and has no use for the folders of this machine.
        baseline: file_name(&old.name()).to_owned(),
        totals: own.totals.clone(),
        own: keep_largest(own, &events),
        inclusive,
        events,
    };
    Ok(Answer::new(changes, warnings))
}

fn keep_largest(diff: Diff, events: &[Option<SharedEvent>]) -> ChangedRows {
    let rows = diff.changes.rows;
    let mut kept = BTreeSet::new();
    let mut counts = Vec::new();
    for event in events {
        let weigh = |&row: &usize| {
            let growth = rows[row].figures.growth(event.as_ref()?);
            (growth != 0).then(|| Weight::new(growth))
        };
        counts.push((0..rows.len()).filter(|row| weigh(row).is_some()).count());
        kept.extend(heaviest(0..rows.len(), MOST_CHANGES, weigh, usize::cmp));
    }
    ChangedRows {
        rows: kept.into_iter().map(|row| rows[row].clone()).collect(),
        counts,
    }
}
