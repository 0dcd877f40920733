//! Lines up a table's columns, and shrinks them to the width that there is.
//!
//! Numbers are never cut. Only columns of names, paths and source give way, and the widest goes
//! first: columns of 60 and 30 that must lose 40 between them both end at 25.

use unicode_width::UnicodeWidthStr;

use super::line::{Ink, LineRole, Span};
use super::{GAP, NARROWEST_NAME, Writer};
use crate::layout::{Cell, Reader, Table, Tone};
use crate::render::cell::spell;
use crate::render::{fit, printable};

/// A name is cut below this width only after its remark and its indentation have given way.
const LEGIBLE_NAME: usize = 24;
/// Ends the remark of a recursive call. It stays when the rest of the remark has no room.
const RECURSION_MARK: char = '↻';

pub fn write(writer: &mut Writer, table: &Table) {
    let mut columns = Vec::new();
    for index in table.visible(Reader::Person) {
        columns.push(Column::measure(table, index));
    }
    if let Some(width) = writer.width {
        drop_optional(&mut columns, width);
        shrink(&mut columns, width);
    }

    for column in &columns {
        let title = Span::new(column.title.clone(), Ink::Title);
        write_cell(writer, column, &[title]);
    }
    writer.end_line(LineRole::Titles);
    for row in &table.rows {
        for column in &columns {
            write_cell(writer, column, &spans(&row[column.index], column.width));
        }
        writer.end_line(LineRole::Row);
    }
}

struct Column {
    /// Its place among all of the table's columns, the hidden ones too.
    index: usize,
    title: String,
    width: usize,
    is_right_aligned: bool,
    can_shrink: bool,
    is_optional: bool,
}

impl Column {
    /// The column at the width that shows all of it.
    fn measure(table: &Table, index: usize) -> Self {
        let title = printable::line(&table.columns[index].title).into_owned();
        let mut width = title.width();
        let mut has_number = false;
        let mut is_empty = true;
        let mut can_shrink = false;
        for row in &table.rows {
            let cell = &row[index];
            width = width.max(total_width(&spans(cell, usize::MAX)));
            has_number |= cell.is_number();
            is_empty &= *cell == Cell::Empty;
            can_shrink |= matches!(cell, Cell::Name { .. } | Cell::Location(_) | Cell::Code(..));
        }
        Self {
            index,
            title,
            width,
            is_right_aligned: has_number || is_empty,
            can_shrink,
            is_optional: table.columns[index].is_optional,
        }
    }
}

/// Drops optional columns, from the left, until every name has a part that can be read.
fn drop_optional(columns: &mut Vec<Column>, line_width: usize) {
    while least_width(columns) > line_width
        && let Some(first) = columns.iter().position(|column| column.is_optional)
    {
        columns.remove(first);
    }
}

fn least_width(columns: &[Column]) -> usize {
    let mut width = GAP.len() * columns.len().saturating_sub(1);
    for column in columns {
        width += if column.can_shrink {
            column.width.min(2 * NARROWEST_NAME)
        } else {
            column.width
        };
    }
    width
}

fn shrink(columns: &mut [Column], line_width: usize) {
    let mut needed = GAP.len() * columns.len().saturating_sub(1);
    for column in columns.iter_mut() {
        // A name can be a million columns wide, and the loop below takes off one at a time.
        if column.can_shrink {
            column.width = column.width.min(line_width);
        }
        needed += column.width;
    }
    while needed > line_width {
        let widest = columns
            .iter_mut()
            .filter(|column| column.can_shrink && column.width > NARROWEST_NAME)
            .max_by_key(|column| column.width);
        let Some(widest) = widest else { return };
        widest.width -= 1;
        needed -= 1;
    }
}

fn write_cell(writer: &mut Writer, column: &Column, spans: &[Span]) {
    let slack = column.width.saturating_sub(total_width(spans));
    if column.is_right_aligned {
        writer.pad(slack);
    }
    for span in spans {
        writer.paint(&span.text, span.ink);
    }
    if !column.is_right_aligned {
        writer.pad(slack);
    }
    writer.pad(GAP.len());
}

fn total_width(spans: &[Span]) -> usize {
    spans.iter().map(|span| span.text.width()).sum()
}

/// What a cell shows in `room` columns.
fn spans(cell: &Cell, room: usize) -> Vec<Span> {
    let (text, tone) = spell(cell);
    let text = match cell {
        Cell::Name { lead, remark, .. } => return name_spans(lead, &text, remark, room),
        Cell::Location(_) => fit::path(&text, room),
        Cell::Code(..) | Cell::Text(..) => fit::code(&text, room),
        _ => text,
    };
    vec![Span::new(text, Ink::Normal(tone))]
}

fn name_spans(lead: &str, name: &str, remark: &str, room: usize) -> Vec<Span> {
    let kept_for_name = name.width().min(LEGIBLE_NAME);
    let lead = fit::path(lead, room.saturating_sub(kept_for_name).max(1));
    let room = room.saturating_sub(lead.width());
    let remark = fit_remark(remark, room.saturating_sub(kept_for_name));
    let name = fit::name(name, room.saturating_sub(remark.width()));
    vec![
        Span::new(lead, Ink::Normal(Tone::Faint)),
        Span::new(name, Ink::Normal(Tone::Plain)),
        Span::new(remark, Ink::Normal(Tone::Faint)),
    ]
}

/// The remark with the gap before it. It is shown whole or not at all.
fn fit_remark(remark: &str, room: usize) -> String {
    if remark.is_empty() {
        return String::new();
    }
    let whole = format!("{GAP}{}", printable::line(remark));
    if whole.width() <= room {
        whole
    } else if remark.ends_with(RECURSION_MARK) {
        format!(" {RECURSION_MARK}")
    } else {
        String::new()
    }
}
