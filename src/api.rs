//! The public interface. It wraps the crate's own types, so that those are free to change.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::analysis::{Analysis, pattern};
use crate::profile::Detail;
use crate::render::{Style, render};
use crate::report::flat::{self, FlatOptions};
use crate::report::shape::Shape;
use crate::source::finder::{Search, Sources};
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
    model: crate::profile::Profile,
    /// Where relative source paths start.
    folder: Option<PathBuf>,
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
        let (path, name) = (path.as_ref(), path.as_ref().to_string_lossy());
        let file =
            File::open(path).map_err(|cause| error(format!("cannot open {name}: {cause}")))?;
        Ok(Self {
            folder: path.parent().map(PathBuf::from),
            ..Self::read(&name, file)?
        })
    }

    /// Reads from anywhere. `name` stands for the input in errors.
    ///
    /// # Errors
    ///
    /// As for [`Profile::open`].
    pub fn read(name: &str, input: impl Read + Send) -> Result<Self, Error> {
        Ok(Self {
            model: parse::parse(name, input, Detail::Lines).map_err(error)?,
            folder: None,
        })
    }

    /// The total of a recorded or derived event, such as `Ir` or `L1m`, if the profile has it.
    pub fn total(&self, event: &str) -> Option<i64> {
        Some(self.model.total(&self.model.measure(event).ok()?))
    }

    /// Renders what `cargo profiler report` prints.
    ///
    /// # Errors
    ///
    /// If an option names an event that the profile lacks, needs calls that it lacks, or is not a
    /// valid regular expression.
    pub fn report(&self, options: &ReportOptions) -> Result<String, Error> {
        let regex = |text: &Option<String>| {
            text.as_deref()
                .map(pattern::regex)
                .transpose()
                .map_err(error)
        };
        let shape = Shape {
            sort: options.sort.clone(),
            show: options.show.clone(),
            threshold: options.threshold,
            rows: options.rows,
            filter: regex(&options.filter)?,
            hide: regex(&options.hide)?,
            inclusive: options.inclusive,
            per_call: options.per_call,
            by: Some(options.by),
            mine: options.mine,
        };
        let analysis = Analysis::new(&self.model, options.root.as_deref());
        let bases = analysis
            .roots
            .iter()
            .map(PathBuf::from)
            .chain(self.folder.clone())
            .collect();
        let sources = Sources::new(
            &self.model,
            Search {
                bases,
                ..Search::default()
            },
        );
        let report =
            flat::report(&analysis, &sources, &shape, &FlatOptions::default()).map_err(error)?;
        Ok(render(
            &report,
            Style {
                format: options.format,
                color: options.color,
                width: options.width,
            },
        ))
    }
}
