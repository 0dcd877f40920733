//! Reports to bytes: text, Markdown, CSV and JSON for all of them, and pictures and exports.

pub mod callgrind;
mod cell;
mod csv;
pub mod dot;
mod fit;
pub mod flamegraph;
pub mod folded;
pub mod gnuplot;
pub mod html;
mod markdown;
pub mod plot;
pub mod pprof;
pub mod printable;
mod text;

use crate::report::{Body, Report};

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
    /// Names shrink to fit. `None` cuts nothing.
    pub width: Option<usize>,
}

pub fn render<B: Body>(report: &Report<B>, style: Style) -> String {
    match style.format {
        Format::Text => text::render(&report.document(), style),
        Format::Markdown => markdown::render(&report.document()),
        Format::Csv => csv::render(&report.document()),
        Format::Json => {
            let json = serde_json::to_string_pretty(report).expect("reports have only string keys");
            printable::json(json) + "\n"
        }
    }
}
