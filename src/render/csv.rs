//! A document's main tables as one rectangle of CSV.
//!
//! The columns are those of all the tables together. Warnings and breaches come last, as rows that
//! fill only a `Note` column, so that a program which reads nothing but this file still sees them.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::printable;
use crate::layout::{Block, Cell, Document, Reader, Role, Table};
use crate::notation::percent;

const ESTIMATED: &str = "Estimated";
const NOTE: &str = "Note";

pub fn render(document: &Document) -> String {
    let mut tables = Vec::new();
    let mut notes = Vec::new();
    for block in &document.blocks {
        match block {
            Block::Table(table) if matches!(table.role, Role::Main | Role::Listing) => {
                tables.push(table);
            }
            Block::Warning(text) => notes.push(format!("warning: {text}")),
            Block::Breach(text) => notes.push(format!("limit exceeded: {text}")),
            _ => {}
        }
    }
    write(&tables, &notes).expect("records of equal length can be written to memory")
}

/// The columns to write, with their keys. Events and metadata are named by the user, and may take
/// the key of another column, so a repeated key gets a number.
fn distinct_keys(table: &Table) -> Vec<(usize, String)> {
    let mut uses = HashMap::from([(ESTIMATED, 1), (NOTE, 1)]);
    let mut columns = Vec::new();
    for column in table.visible(Reader::Program) {
        let key = table.columns[column].key.as_str();
        let count = uses.entry(key).or_default();
        *count += 1;
        columns.push(match count {
            1 => (column, key.into()),
            _ => (column, format!("{key} ({count})")),
        });
    }
    columns
}

fn write(tables: &[&Table], notes: &[String]) -> ::csv::Result<String> {
    let mut keys = IndexSet::new();
    // For each table, its columns and the field that each goes into.
    let mut fields = Vec::new();
    for table in tables {
        let columns = distinct_keys(table).into_iter();
        let placed = columns.map(|(column, key)| (column, keys.insert_full(key).0));
        fields.push(placed.collect::<Vec<_>>());
    }
    // Our own columns come after those of the tables.
    let estimated = keys.len();
    if tables.iter().any(|table| !table.rows.is_empty()) {
        keys.insert(ESTIMATED.to_owned());
    }
    if !notes.is_empty() {
        keys.insert(NOTE.to_owned());
    }
    if keys.is_empty() {
        return Ok(String::new());
    }

    let mut writer = ::csv::Writer::from_writer(Vec::new());
    writer.write_record(keys.iter().map(|key| text(key)))?;
    for (table, fields) in tables.iter().zip(&fields) {
        for row in &table.rows {
            let mut record = vec![String::new(); keys.len()];
            for &(column, index) in fields {
                record[index] = field(&row[column]);
            }
            let is_estimated = fields.iter().any(|&(column, _)| row[column].is_estimate());
            record[estimated] = is_estimated.to_string();
            writer.write_record(record)?;
        }
    }
    for note in notes {
        let mut record = vec![String::new(); keys.len() - 1];
        record.push(printable::line(note).into_owned());
        writer.write_record(record)?;
    }
    writer.flush()?;
    Ok(String::from_utf8_lossy(writer.get_ref()).into_owned())
}

fn field(cell: &Cell) -> String {
    match *cell {
        Cell::Empty => String::new(),
        Cell::Mean(mean) if mean.needs_decimals() => mean.value().to_string(),
        Cell::Mean(mean) => mean.rounded().to_string(),
        Cell::Unchanged => "0".to_owned(),
        Cell::Count(figure) => figure.value.to_string(),
        Cell::LineNumber(line) => line.to_string(),
        Cell::TimeChange(change) => format!("{:.3}", change.median * 100.0),
        Cell::Decimal { value, .. } | Cell::Time(value) => format!("{value:.3}"),
        Cell::Share { part, whole, .. } => percentage(part.value.into(), whole.into()),
        Cell::Change { old, new, .. } => (i128::from(new) - i128::from(old)).to_string(),
        Cell::Growth { old, new, .. } => {
            let old = i128::from(old.unwrap_or(0));
            percentage(i128::from(new.unwrap_or(0)) - old, old.abs())
        }
        Cell::Name { ref name, .. } => text(name),
        Cell::Location(ref value) | Cell::Code(ref value, _) | Cell::Text(ref value, _) => {
            text(value)
        }
    }
}

/// Empty if there is nothing to divide by.
fn percentage(part: i128, whole: i128) -> String {
    percent(part, whole).map_or(String::new(), |share| format!("{share:.2}"))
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
