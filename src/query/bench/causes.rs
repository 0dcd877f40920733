//! The lines of the user's that account for the change in an iteration of a benchmark.

use std::mem;

use crate::analysis::Row;
use crate::analysis::groups::{By, Grouping};
use crate::analysis::select::Rename;
use crate::notation::Mean;
use crate::profile::CACHE_SUMS;
use crate::query::QueryError;
use crate::query::compare::{
    Change, Changed,
    diff::{self, Diff, DiffOptions},
};
use crate::query::options::{Cut, EventChoice};
use crate::query::ranked::{Ranked, Ranking, Weight};
use crate::session::Session;

const MOST_CAUSES: usize = 5;
/// A line is a cause if it moved by this percentage of what the line that moved most did.
const LEAST_SHARE: f64 = 5.0;

/// `None` if the benchmark costs what it did.
pub fn find(old: &Session, new: &Session, renames: &[Rename]) -> Result<Option<Diff>, QueryError> {
    let Some(event) = moved_event(old, new) else {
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
    let mut lines = mem::take(&mut causes.changes.rows);
    for change in lines
        .iter_mut()
        .map(|line| &mut line.figures)
        .chain([&mut causes.totals])
    {
        for (costs, side) in [(&mut change.old, old), (&mut change.new, new)] {
            costs
                .iter_mut()
                .for_each(|costs| costs.divide(side.batch()));
        }
    }
    lines.retain(|line| line.figures.growth(&causes.sort) != 0);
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
fn moved_event(old: &Session, new: &Session) -> Option<String> {
    let names = |side: &Session| {
        Vec::from_iter(
            side.profile()
                .events
                .recorded()
                .into_iter()
                .map(|it| it.name),
        )
    };
    let first = new.profile().events.names.first()?;
    if has_moved(old, new, first) {
        return Some(first.clone());
    }
    // The estimate sums whichever events a run has.
    let [.., cycles] = CACHE_SUMS;
    if names(old) == names(new) && has_moved(old, new, cycles) {
        return Some(cycles.to_owned());
    }
    None
}

fn has_moved(old: &Session, new: &Session, event: &str) -> bool {
    let mean = |side: &Session| {
        let sum = side.profile().total(&side.profile().measure(event).ok()?);
        Some(
            Mean {
                sum,
                batch: side.batch(),
            }
            .rounded(),
        )
    };
    mean(old)
        .zip(mean(new))
        .is_some_and(|(before, after)| before != after)
}
