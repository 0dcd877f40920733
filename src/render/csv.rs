//! A document's main tables as one rectangle of CSV.

use indexmap::IndexSet;

use super::printable;
use crate::report::document::{Block, Cell, Document, Reader, Role, Table, percent};

pub fn render(document: &Document) -> String {
    let mut rows: Vec<Vec<(&str, String)>> = Vec::new();
    let mut notes = Vec::new();
    let mut keys: IndexSet<&str> = IndexSet::new();
    for block in &document.blocks {
        match block {
            Block::Table(
                table @ Table {
                    role: Role::Main | Role::Listing,
                    ..
                },
            ) => {
                let columns = table.visible(Reader::Program);
                keys.extend(
                    columns
                        .iter()
                        .map(|&column| table.columns[column].key.as_str()),
                );
                rows.extend(table.rows.iter().map(|row| {
                    let fields = columns
                        .iter()
                        .map(|&column| (table.columns[column].key.as_str(), field(&row[column])));
                    let is_estimated = columns.iter().any(|&column| row[column].is_estimate());
                    fields
                        .chain([("Estimated", is_estimated.to_string())])
                        .collect()
                }));
            }
            Block::Warning(text) => notes.push(vec![(
                "Note",
                format!("warning: {}", printable::line(text)),
            )]),
            Block::Breach(text) => notes.push(vec![(
                "Note",
                format!("limit exceeded: {}", printable::line(text)),
            )]),
            _ => {}
        }
    }
    rows.append(&mut notes);
    keys.extend(rows.iter().flatten().map(|(key, _)| *key));

    let mut writer = ::csv::Writer::from_writer(Vec::new());
    let header = keys.iter().map(|key| text(key)).collect();
    let records = rows.into_iter().map(|row| {
        let mut record = vec![String::new(); keys.len()];
        row.into_iter()
            .for_each(|(key, value)| record[keys.get_index_of(key).unwrap_or(0)] = value);
        record
    });
    for record in std::iter::once(header)
        .chain(records)
        .filter(|record: &Vec<String>| !record.is_empty())
    {
        writer
            .write_record(record)
            .expect("records of one length fit in memory");
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

fn field(cell: &Cell) -> String {
    let share = |share: Option<f64>| share.map(|share| format!("{share:.2}")).unwrap_or_default();
    match *cell {
        Cell::Empty | Cell::Growth { old: None, .. } => String::new(),
        Cell::Count { value, .. } => value.to_string(),
        Cell::LineNumber(line) => line.to_string(),
        Cell::Decimal { value, .. } => format!("{value:.3}"),
        Cell::Share { part, whole, .. } => share(percent(part, whole)),
        Cell::Change { old, new, .. } => (i128::from(new) - i128::from(old)).to_string(),
        Cell::Growth {
            old: Some(old),
            new,
            ..
        } => share(percent(
            i128::from(new.unwrap_or(0)) - i128::from(old),
            i128::from(old).abs(),
        )),
        Cell::Name {
            name: ref value, ..
        }
        | Cell::Location(ref value)
        | Cell::Code(ref value, _)
        | Cell::Text(ref value, _) => text(value),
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
