//! The options that shape a report. They become plain structs at this edge.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use regex::Regex;

use crate::analysis::groups::By;
use crate::analysis::pattern::{Selector, regex};
use crate::report::shape::Shape;

/// Parses one of a few names, which the shell can then complete.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    values: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    let value = |name: String| {
        values
            .iter()
            .find(|(known, _)| *known == name)
            .map_or(values[0].1, |&(_, value)| value)
    };
    PossibleValuesParser::new(values.iter().map(|(name, _)| *name)).map(value)
}

const GROUPS: [(&str, By); 9] = [
    ("function", By::Function),
    ("line", By::Line),
    ("file", By::File),
    ("type", By::Type),
    ("module", By::Module),
    ("crate", By::Crate),
    ("object", By::Object),
    ("thread", By::Thread),
    ("cycle", By::Cycle),
];

fn percentage(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches('%')
        .parse()
        .ok()
        .filter(|share| (0.0..=100.0).contains(share))
        .ok_or("give a percentage from 0 to 100")
}

/// What tables and pictures have in common.
#[derive(clap::Args)]
#[command(next_help_heading = "Report")]
pub struct CutArgs {
    /// Event to rank by, such as Ir, D1mr, L1m or CEst; or `calls`
    #[arg(long, value_name = "EVENT")]
    sort: Option<String>,
    /// Hide what is under this percentage; 0 shows all [default for rows: 0.5]
    #[arg(long, value_name = "PCT", value_parser = percentage)]
    threshold: Option<f64>,
    /// Show at most N rows
    #[arg(short = 'n', value_name = "N")]
    rows: Option<usize>,
    /// Keep the names that match
    #[arg(long, value_name = "RE", value_parser = regex)]
    filter: Option<Regex>,
    /// Drop the names that match
    #[arg(long, value_name = "RE", value_parser = regex)]
    hide: Option<Regex>,
    /// Charge std, dependencies and libc to the code of yours that caused them
    #[arg(long)]
    mine: bool,
    /// Where your code lives [default: the run's workspace]
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,
}

impl CutArgs {
    pub fn shape(&self) -> Shape {
        let Self {
            threshold,
            rows,
            mine,
            ..
        } = *self;
        Shape {
            sort: self.sort.clone(),
            filter: self.filter.clone(),
            hide: self.hide.clone(),
            threshold,
            rows,
            mine,
            ..Shape::default()
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Report")]
pub struct ShapeArgs {
    #[command(flatten)]
    pub cut: CutArgs,
    /// Events to give columns
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    show: Vec<String>,
    /// Rank by cost with callees
    #[arg(long)]
    inclusive: bool,
    /// Rank by cost divided by calls
    #[arg(long)]
    per_call: bool,
    /// One row a function, line, file, type, module, crate, object, thread or cycle
    #[arg(long, value_name = "KEY", value_parser = one_of(&GROUPS), hide_possible_values = true)]
    by: Option<By>,
}

impl ShapeArgs {
    pub fn shape(&self) -> Shape {
        Shape {
            show: self.show.clone(),
            inclusive: self.inclusive,
            per_call: self.per_call,
            by: self.by,
            ..self.cut.shape()
        }
    }

    /// For a view whose rows can only be what they are.
    pub fn shape_of(&self, command: &str, rows: By) -> Result<Shape, super::Usage> {
        match self.by {
            Some(by) if by != rows && by != By::Function => Err(super::Usage(format!(
                "`{command}` cannot group its rows; drop `--by`, or use `report`"
            ))),
            _ => Ok(self.shape()),
        }
    }
}

/// Chooses among functions of one name.
#[derive(clap::Args)]
pub struct NamesakeArgs {
    /// Among equal names, the one in this executable or library
    #[arg(long, value_name = "NAME")]
    object: Option<String>,
    /// Among equal names, the one in this source file
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
}

impl NamesakeArgs {
    pub fn selector(&self, pattern: &str) -> Selector {
        Selector {
            pattern: pattern.to_owned(),
            object: self.object.clone(),
            file: self.file.clone(),
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Report")]
pub struct IncludeArgs {
    /// Also look for source files here
    #[arg(short = 'I', long = "include", value_name = "DIR")]
    pub include: Vec<PathBuf>,
}
