//! What the page holds of a diff: the largest changes in each event, by function and by line.

use std::collections::BTreeSet;

use foldhash::HashSet;

use crate::analysis::groups::{By, Grouping};
use crate::analysis::{Place, Row};
use crate::query::compare::{
    Change, Changed, SharedEvent,
    diff::{self, Diff, DiffOptions},
};
use crate::query::measures::Measures;
use crate::query::ranked::{Weight, heaviest};
use crate::query::source::annotate::{self, AnnotateOptions};
use crate::query::source::changes::LineChanges;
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
    /// `None` unless both sides charge cost to the user's lines in the same way.
    pub lines: Option<ChangedLines>,
}

pub struct ChangedRows {
    /// Each is among the largest changes of some event, or is a function on the page.
    pub rows: Vec<Row<Changed, Change>>,
    /// For each of the page's events, how many rows have changed in it.
    pub counts: Vec<usize>,
}

pub struct ChangedLines {
    /// As `diff --mine --by line` has them.
    pub ranked: ChangedRows,
    /// As `annotate --mine --baseline` has them, which is with their callees.
    pub annotated: Option<LineChanges>,
    pub has_unfollowed: bool,
    /// Those that apply to lines alone, and not to the rest of the page.
    pub warnings: Vec<String>,
}

impl Changes {
    /// The change of each line in a listing.
    pub fn annotated(&self) -> Option<&LineChanges> {
        self.lines.as_ref()?.annotated.as_ref()
    }

    /// The lines that have changed most. They are worth listing even if they now cost nothing.
    pub fn places(&self) -> Vec<Place> {
        let lines = self.annotated().into_iter().flat_map(|all| &all.by_place);
        let (places, changes): (Vec<Place>, Vec<&Change>) = lines.unzip();
        let kept = largest(&changes, &self.events).into_iter();
        kept.map(|index| places[index]).collect()
    }
}

/// `labels` are those of the functions on the page, whose changes are kept however small they are.
pub fn query(
    old: &Session,
    new: &Session,
    measures: &Measures,
    labels: &HashSet<&str>,
) -> Result<Answer<Changes>, QueryError> {
    let own = whole_diff(old, new, Grouping::default())?;
    let mut events = Vec::new();
    for measure in &measures.all {
        events.push(SharedEvent::new(old.profile(), measure.clone()).ok());
    }

    let mut inclusive = None;
    if old.profile().has_calls() && new.profile().has_calls() {
        let grouping = Grouping {
            inclusive: true,
            ..Grouping::default()
        };
        let diff = whole_diff(old, new, grouping)?.data;
        inclusive = Some(keep_largest(&diff, &events, labels));
    }
    let mut lines = None;
    if can_compare_lines(old, new) {
        let mut found = changed_lines(old, new, &events)?;
        found.warnings.retain(|each| !own.warnings.contains(each));
        lines = Some(found);
    }
    let changes = Changes {
        // A page is passed on, and has no use for the folders of this machine.
        baseline: file_name(&old.name()).to_owned(),
        own: keep_largest(&own.data, &events, labels),
        totals: own.data.totals,
        inclusive,
        lines,
        events,
    };
    Ok(Answer::new(changes, own.warnings))
}

/// If only one side can charge library code to the lines that use it, all those lines seem changed.
fn can_compare_lines(old: &Session, new: &Session) -> bool {
    let (before, after) = (old.profile(), new.profile());
    old.analysis().has_users_files()
        && new.analysis().has_users_files()
        && before.has_calls() == after.has_calls()
        && before.sees_through_inlining() == after.sees_through_inlining()
}

/// Every row that has changed, in whichever event.
fn whole_diff(
    old: &Session,
    new: &Session,
    grouping: Grouping,
) -> Result<Answer<Diff>, QueryError> {
    let mut options = DiffOptions {
        grouping,
        ..DiffOptions::default()
    };
    options.cut.threshold = Some(0.0);
    diff::query(old, new, &options)
}

fn changed_lines(
    old: &Session,
    new: &Session,
    events: &[Option<SharedEvent>],
) -> Result<ChangedLines, QueryError> {
    let diff = whole_diff(old, new, Grouping::new(By::Line, true))?;
    let mut options = AnnotateOptions {
        mine: true,
        ..AnnotateOptions::default()
    };
    // The baseline may lack the first event. Any shared one gives the changes in all of them.
    options.events.sort = Some(diff.data.sort.name().to_owned());
    Ok(ChangedLines {
        ranked: keep_largest(&diff.data, events, &HashSet::default()),
        annotated: annotate::query(new, Some(old), &options)?.data.changes,
        has_unfollowed: diff.data.has_unfollowed_lines,
        warnings: diff.warnings,
    })
}

fn keep_largest(diff: &Diff, events: &[Option<SharedEvent>], also: &HashSet<&str>) -> ChangedRows {
    let rows = &diff.changes.rows;
    let changes: Vec<&Change> = rows.iter().map(|row| &row.figures).collect();
    let mut kept = largest(&changes, events);
    kept.extend((0..rows.len()).filter(|&row| also.contains(rows[row].key.label.as_str())));

    let counts = events.iter().map(|event| {
        let changed = changes.iter().filter_map(|each| weigh(each, event));
        changed.count()
    });
    ChangedRows {
        rows: kept.into_iter().map(|row| rows[row].clone()).collect(),
        counts: counts.collect(),
    }
}

/// The indices of the changes that are among the largest of some event.
fn largest(changes: &[&Change], events: &[Option<SharedEvent>]) -> BTreeSet<usize> {
    let mut kept = BTreeSet::new();
    for event in events {
        let weigh = |&index: &usize| weigh(changes[index], event);
        kept.extend(heaviest(0..changes.len(), MOST_CHANGES, weigh, usize::cmp));
    }
    kept
}

fn weigh(change: &Change, event: &Option<SharedEvent>) -> Option<Weight> {
    match change.growth(event.as_ref()?) {
        0 => None,
        growth => Some(Weight::new(growth)),
    }
}
