//! The lines of the user's that account for the change in a benchmark.

use std::mem;

use crate::analysis::Row;
use crate::analysis::groups::stable::Rename;
use crate::analysis::groups::{By, Grouping};
use crate::profile::{CACHE_SUMS, Profile};
use crate::query::QueryError;
use crate::query::compare::diff::{self, Change, Changed, Diff, DiffOptions};
use crate::query::options::{Cut, EventChoice};
use crate::query::ranked::{Ranked, Ranking, Weight};
use crate::session::Session;

const MOST_CAUSES: usize = 5;
/// A line is a cause if it moved by this percentage of what the line that moved most did.
const LEAST_SHARE: f64 = 5.0;

/// `None` if the benchmark costs what it did.
pub fn find(old: &Session, new: &Session, renames: &[Rename]) -> Result<Option<Diff>, QueryError> {
    let Some(event) = moved_event(old.profile(), new.profile()) else {
        return Ok(None);
    };

    let options = DiffOptions {
        events: EventChoice {
            sort: Some(event),
            show: Vec::new(),
        },
        cut: Cut {
            threshold: None,
            most_rows: Some(MOST_CAUSES),
        },
        grouping: Grouping {
            by: By::Line,
            mine: true,
            inclusive: false,
        },
        renames: renames.to_vec(),
        ..DiffOptions::default()
    };
    let mut causes = diff::query(old, new, &options)?.data;
    let lines = mem::take(&mut causes.changes.rows);
    let growth = |line: &Row<Changed, Change>| line.figures.growth(&causes.sort);
    let ranking = Ranking {
        cut: Cut {
            threshold: Some(LEAST_SHARE),
            most_rows: None,
        },
        whole: lines.first().map_or(0, growth),
        weigh: |line: &Row<Changed, Change>| Some(Weight::new(growth(line))),
        break_tie: Changed::cmp,
    };
    causes.changes = Ranked::new(lines, ranking);
    Ok(Some(causes))
}

/// The first event, or if that is as it was, the estimate of cycles.
fn moved_event(old: &Profile, new: &Profile) -> Option<String> {
    let first = new.events.names.first()?;
    if has_moved(old, new, first) {
        return Some(first.clone());
    }
    // The estimate sums whichever events a run has.
    let [.., cycles] = CACHE_SUMS;
    if old.events.names == new.events.names && has_moved(old, new, cycles) {
        return Some(cycles.to_owned());
    }
    None
}

fn has_moved(old: &Profile, new: &Profile, event: &str) -> bool {
    match (old.measure(event), new.measure(event)) {
        (Ok(before), Ok(after)) => old.total(&before) != new.total(&after),
        _ => false,
    }
}
