//! Writes answers as bytes: any report as text, Markdown, CSV or JSON, and pictures and exports.

pub mod callgrind;
mod cell;
mod csv;
pub mod dot;
pub mod fit;
#[cfg(feature = "cli")]
pub mod flamegraph;
pub mod folded;
pub mod github;
#[cfg(feature = "cli")]
pub mod gnuplot;
pub mod html;
mod markdown;
#[cfg(feature = "cli")]
pub mod plot;
#[cfg(feature = "cli")]
pub mod pprof;
pub mod printable;
pub mod text;
#[cfg(feature = "cli")]
pub mod trend;

use crate::layout::{self, Layout};
use crate::query::Answer;

/// How a report is spelled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Aligned columns for a terminal.
    #[default]
    Text,
    /// One object, with exact integers and whole names.
    Json,
    /// One table, with every figure.
    Csv,
    /// Tables for a pull-request comment.
    Markdown,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub format: Format,
    pub color: bool,
    /// The number of columns that names are shortened to fit. `None` shortens nothing.
    pub width: Option<usize>,
}

/// Any report as Markdown that is short enough for a comment on a pull request.
pub fn comment(answer: &Answer<impl Layout>) -> String {
    let mut document = layout::document(answer);
    document.is_comment = true;
    markdown::render(&document)
}

pub fn render(answer: &Answer<impl Layout>, style: Style) -> String {
    match style.format {
        Format::Text => text::render(&layout::document(answer), style),
        Format::Markdown => markdown::render(&layout::document(answer)),
        Format::Csv => csv::render(&layout::document(answer)),
        Format::Json => {
            let json = serde_json::to_string_pretty(&layout::json(answer));
            printable::json(json.expect("reports have only string keys")) + "\n"
        }
    }
}
