//! The library's options, and how they become those of a query.

use regex::Regex;

use super::Error;
use crate::analysis::groups::Grouping;
use crate::analysis::select::pattern::regex;
use crate::query::QueryError;
use crate::query::compare::diff::DiffOptions;
use crate::query::options::{Cut, EventChoice, NameFilter, Order};
use crate::query::top::TopOptions;
use crate::render::Style;
use crate::session::SourceOptions;
use crate::{By, Format};

/// What a report shows. Each field is the option of `cargo profiler report` with the same name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReportOptions {
    /// The event to rank by, or `calls`. The default is the first event.
    pub sort: Option<String>,
    /// The events to give columns.
    pub show: Vec<String>,
    /// Hides rows under this percentage.
    pub threshold: Option<f64>,
    /// At most this many rows: `-n`.
    pub rows: Option<usize>,
    /// Keeps the rows that this regular expression matches.
    pub filter: Option<String>,
    /// Drops the rows that this regular expression matches.
    pub hide: Option<String>,
    /// Ranks by cost with callees.
    pub inclusive: bool,
    /// Ranks by cost divided by calls.
    pub per_call: bool,
    /// What a row stands for.
    pub by: By,
    /// Charges other people's code to the code of yours that caused it.
    pub mine: bool,
    /// Where your code lives, as the profile spells it.
    pub root: Option<String>,
    /// How the report is spelled.
    pub format: Format,
    /// Colours text with ANSI escapes.
    pub color: bool,
    /// Shortens names to fit this many columns.
    pub width: Option<usize>,
}

impl ReportOptions {
    pub(super) fn sources(&self) -> SourceOptions {
        SourceOptions {
            roots: self.root.iter().cloned().collect(),
            ..SourceOptions::default()
        }
    }

    pub(super) fn style(&self) -> Style {
        Style {
            format: self.format,
            color: self.color,
            width: self.width,
        }
    }

    pub(super) fn for_top(&self) -> Result<TopOptions, Error> {
        let by_calls = self.sort.as_deref().is_some_and(Order::is_calls);
        Ok(TopOptions {
            events: EventChoice {
                sort: if by_calls { None } else { self.sort.clone() },
                show: self.show.clone(),
            },
            order: Order {
                by_calls,
                per_call: self.per_call,
            },
            cut: Cut {
                threshold: self.threshold,
                most_rows: self.rows,
            },
            filter: NameFilter {
                keep: compile(self.filter.as_deref())?,
                hide: compile(self.hide.as_deref())?,
            },
            grouping: Grouping {
                by: self.by,
                mine: self.mine,
                inclusive: self.inclusive,
            },
            within: None,
            with_source: false,
        })
    }

    pub(super) fn for_diff(&self) -> Result<DiffOptions, Error> {
        let top = self.for_top()?;
        if top.order.uses_calls() {
            return Err(Error::from_query(QueryError::Conflict(
                "a diff compares costs; unset `per_call`, and do not sort by `calls`",
            )));
        }
        Ok(DiffOptions {
            events: top.events,
            cut: top.cut,
            filter: top.filter,
            grouping: top.grouping,
            renames: Vec::new(),
        })
    }
}

fn compile(pattern: Option<&str>) -> Result<Option<Regex>, Error> {
    let compiled = pattern.map(regex).transpose();
    compiled.map_err(|error| Error::from_query(error.into()))
}
