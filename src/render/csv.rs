//! A document's main tables as one rectangle of CSV.
//!
//! The columns are those of all the tables together. Warnings and breaches come last, as rows that
//! fill only a `Note` column, so that a program which reads nothing but this file still sees them.

use std::collections::HashMap;
use std::rc::Rc;

use indexmap::IndexSet;

use super::printable;
use crate::layout::{Block, Cell, Document, Reader, Role, Table};
use crate::notation::percent;

const ESTIMATED: &str = "Estimated";
const NOTE: &str = "Note";

/// The fields of one row, each with the key of its column.
type Row = Vec<(Rc<str>, String)>;

pub fn render(document: &Document) -> String {
    let mut keys: IndexSet<Rc<str>> = IndexSet::new();
    let mut rows: Vec<Row> = Vec::new();
    let mut notes: Vec<Row> = Vec::new();
    for block in &document.blocks {
        match block {
            Block::Table(table) if matches!(table.role, Role::Main | Role::Listing) => {
                let columns = distinct_keys(table);
                keys.extend(columns.iter().map(|(_, key)| key.clone()));
                for cells in &table.rows {
                    rows.push(table_row(&columns, cells));
                }
            }
            Block::Warning(text) => notes.push(note_row("warning", text)),
            Block::Breach(text) => notes.push(note_row("limit exceeded", text)),
            _ => {}
        }
    }
    // Our own columns come after those of the tables.
    if !rows.is_empty() {
        keys.insert(ESTIMATED.into());
    }
    if !notes.is_empty() {
        keys.insert(NOTE.into());
    }
    rows.append(&mut notes);
    write(&keys, rows).expect("records of equal length can be written to memory")
}

/// The columns to write, with their keys. Events and metadata are named by the user, and may take
/// the key of another column, so a repeated key gets a number.
fn distinct_keys(table: &Table) -> Vec<(usize, Rc<str>)> {
    let mut uses = HashMap::from([(ESTIMATED, 1), (NOTE, 1)]);
    let mut columns = Vec::new();
    for column in table.visible(Reader::Program) {
        let key = table.columns[column].key.as_str();
        let count = uses.entry(key).or_default();
        *count += 1;
        columns.push(match count {
            1 => (column, key.into()),
            _ => (column, format!("{key} ({count})").into()),
        });
    }
    columns
}

fn table_row(columns: &[(usize, Rc<str>)], cells: &[Cell]) -> Row {
    let mut row = Row::new();
    let mut is_estimated = false;
    for (column, key) in columns {
        row.push((Rc::clone(key), field(&cells[*column])));
        is_estimated |= cells[*column].is_estimate();
    }
    row.push((ESTIMATED.into(), is_estimated.to_string()));
    row
}

fn note_row(label: &str, text: &str) -> Row {
    vec![(NOTE.into(), format!("{label}: {}", printable::line(text)))]
}

fn write(keys: &IndexSet<Rc<str>>, rows: Vec<Row>) -> ::csv::Result<String> {
    if keys.is_empty() {
        return Ok(String::new());
    }
    let mut writer = ::csv::Writer::from_writer(Vec::new());
    writer.write_record(keys.iter().map(|key| text(key)))?;
    for row in rows {
        let mut record = vec![String::new(); keys.len()];
        for (key, value) in row {
            if let Some(column) = keys.get_index_of(&key) {
                record[column] = value;
            }
        }
        writer.write_record(record)?;
    }
    writer.flush()?;
    Ok(String::from_utf8_lossy(writer.get_ref()).into_owned())
}

fn field(cell: &Cell) -> String {
    match *cell {
        Cell::Empty | Cell::Growth { old: None, .. } => String::new(),
        Cell::Unchanged => "0".to_owned(),
        Cell::Count(figure) => figure.value.to_string(),
        Cell::LineNumber(line) => line.to_string(),
        Cell::Decimal { value, .. } => format!("{value:.3}"),
        Cell::Share { part, whole, .. } => percentage(part.into(), whole.into()),
        Cell::Change { old, new, .. } => (i128::from(new) - i128::from(old)).to_string(),
        Cell::Growth {
            old: Some(old),
            new,
            ..
        } => {
            let change = i128::from(new.unwrap_or(0)) - i128::from(old);
            percentage(change, i128::from(old).abs())
        }
        Cell::Name { ref name, .. } => text(name),
        Cell::Location(ref value) | Cell::Code(ref value, _) | Cell::Text(ref value, _) => {
            text(value)
        }
    }
}

fn percentage(part: i128, whole: i128) -> String {
    match percent(part, whole) {
        Some(share) => format!("{share:.2}"),
        None => String::new(),
    }
}

/// A spreadsheet runs a field that starts like a formula, unless an apostrophe comes first.
fn text(value: &str) -> String {
    let value = printable::line(value);
    if value.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{value}")
    } else {
        value.into_owned()
    }
}
