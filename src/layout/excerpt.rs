//! The few lines of source that the browser shows beside a row.

use super::{Block, Cell, Document, Link, Role, Table, Tone};
use crate::analysis::Analysis;
use crate::profile::Measure;
use crate::query::source::excerpt::Excerpt;

pub fn excerpt(analysis: &Analysis, excerpt: &Excerpt, event: &Measure) -> Document {
    let mut document = Document::default();
    let Some(path) = analysis.paths.known(excerpt.place.file) else {
        document.note("This row has no source.");
        return document;
    };
    if excerpt.lines.is_empty() {
        document.note(format!(
            "{path} was not found; name its folder with `-I DIR`."
        ));
        return document;
    }
    if let Some(doubt) = excerpt.doubt {
        document.push(Block::Warning(format!("{path} {doubt}")));
    }

    let total = analysis.profile.total(event);
    let mut table = Table::of(&excerpt.lines);
    table.link(|line| Some(Link::Line(line.place)));
    table.column(if excerpt.is_mine { "Mine" } else { "Self" }, |line| {
        Cell::share(line.cost.as_ref().map(|cost| cost.of(event)), total)
    });
    if excerpt.lines.iter().any(|line| line.advice.is_some()) {
        table.column("Advice", |line| match &line.advice {
            Some(row) => Cell::Text(row.finding.kind.to_owned(), Tone::Warm),
            None => Cell::Empty,
        });
    }
    table.column("Line", |line| Cell::LineNumber(line.place.line));
    table.column("Source", |line| Cell::Code(line.text.clone(), Tone::Plain));
    document.table(table.finish_as(Role::Listing, path));
    document
}
