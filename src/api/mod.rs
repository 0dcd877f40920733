//! The public interface. It wraps the crate's own types, so that those are free to change.

use std::io::Read;
use std::path::Path;

use crate::analysis::groups::Grouping;
use crate::analysis::pattern::regex;
use crate::profile::Detail;
use crate::query::options::{Cut, EventChoice, NameFilter, Order};
use crate::query::top::{self, TopOptions};
use crate::render::{Style, render};
use crate::session::{Input, Session, SourceOptions};
use crate::{By, Format, parse};

/// Why a profile could not be read or reported. It names the cause, the place and a remedy.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

fn error(cause: impl ToString) -> Error {
    Error(cause.to_string())
}

/// A callgrind or cachegrind profile.
#[derive(Debug)]
pub struct Profile {
    session: Session,
}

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

impl Profile {
    /// Reads a file, plain or gzipped.
    ///
    /// # Errors
    ///
    /// If the file cannot be read or is not a valid profile. One that is only cut short is read,
    /// and its reports say that they are partial.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let inputs = [Input::File(path.as_ref().to_owned())];
        let session = Session::open(&inputs, Detail::Lines, |file| file).map_err(error)?;
        Ok(Self { session })
    }

    /// Reads from anywhere. `name` stands for the input in errors.
    ///
    /// # Errors
    ///
    /// As for [`Profile::open`].
    pub fn read(name: &str, input: impl Read + Send) -> Result<Self, Error> {
        let profile = parse::parse(name, input, Detail::Lines).map_err(error)?;
        Ok(Self {
            session: Session::new(profile),
        })
    }

    /// The total of a recorded or derived event, such as `Ir` or `L1m`, if the profile has it.
    pub fn total(&self, event: &str) -> Option<i64> {
        let profile = self.session.profile();
        Some(profile.total(&profile.measure(event).ok()?))
    }

    /// Renders what `cargo profiler report` prints.
    ///
    /// # Errors
    ///
    /// If an option names an event that the profile lacks, needs calls that it lacks, or is not a
    /// valid regular expression.
    pub fn report(&self, options: &ReportOptions) -> Result<String, Error> {
        let session = self.session.with_sources(options.sources());
        let top_options = options.top()?;
        let answer = top::query(&session, &top_options).map_err(error)?;
        let style = Style {
            format: options.format,
            color: options.color,
            width: options.width,
        };
        Ok(render(&answer, style))
    }
}

impl ReportOptions {
    fn sources(&self) -> SourceOptions {
        SourceOptions {
            roots: self.root.iter().cloned().collect(),
            ..SourceOptions::default()
        }
    }

    fn top(&self) -> Result<TopOptions, Error> {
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
                keep: self
                    .filter
                    .as_deref()
                    .map(regex)
                    .transpose()
                    .map_err(error)?,
                hide: self.hide.as_deref().map(regex).transpose().map_err(error)?,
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
}
