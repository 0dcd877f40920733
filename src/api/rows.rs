//! The rows of a report and of a diff, with their names looked up.

use crate::Figure;
use crate::layout::NameAndPlace;
use crate::query::Answer;
use crate::query::compare::diff::Diff;
use crate::query::top::Top;

/// The rows that a report would print, in its order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Table<R> {
    /// The rows that pass the options. Set `threshold` to zero for all of them.
    pub rows: Vec<R>,
    /// What bears on the figures, such as a profile that is cut short.
    pub warnings: Vec<String>,
}

/// A function, line or other group. Its costs are in the event that the options sort by.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// For a line, the name of its function.
    pub name: String,
    /// What reports show in place of the name.
    pub label: String,
    /// The source file, shortened as in reports.
    pub file: Option<String>,
    /// The line, or where the function is declared.
    pub line: Option<u32>,
    /// The cost without callees.
    pub self_cost: Figure,
    /// The cost with callees. Rows other than plain functions have it only if the options ask.
    pub inclusive: Option<Figure>,
    /// How often a function was called.
    pub calls: Option<i64>,
}

/// A row whose cost has changed, in the event that the options sort by.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The name by which the two sides were matched.
    pub name: String,
    /// What reports show in place of the name.
    pub label: String,
    /// `None` if the baseline has no such row.
    pub old: Option<Figure>,
    /// `None` if the row is gone.
    pub new: Option<Figure>,
}

pub(super) fn of_top(answer: Answer<Top>) -> Table<Row> {
    let top = answer.data;
    let event = &top.measures.sort;
    let mut rows = Vec::new();
    for group in &top.groups.rows {
        let subject = NameAndPlace::new(top.analysis, &group.key);
        let figures = &group.figures;
        rows.push(Row {
            name: subject.name.into_owned(),
            label: subject.label.into_owned(),
            file: subject.location.file.map(str::to_owned),
            line: subject.location.line,
            self_cost: figures.own.of(event),
            inclusive: figures.inclusive.as_ref().map(|costs| costs.of(event)),
            calls: figures.calls,
        });
    }
    let mut warnings = answer.warnings;
    warnings.extend(top.calls_caveat);
    Table { rows, warnings }
}

pub(super) fn of_diff(answer: Answer<Diff>) -> Table<Change> {
    let diff = answer.data;
    let mut rows = Vec::new();
    for row in diff.changes.rows {
        rows.push(Change {
            old: row.figures.before(&diff.sort),
            new: row.figures.after(&diff.sort),
            name: row.key.name,
            label: row.key.label,
        });
    }
    Table {
        rows,
        warnings: answer.warnings,
    }
}
