//! The report of a suite, as `suite.js` reads it. It has the same blocks as the text does.

use serde::Serialize;

use crate::layout::{Block, Cell, Document, Link, Reader, Role, Table, Tone};
use crate::render::cell::spell;

#[derive(Serialize)]
pub struct SuiteData<'a> {
    blocks: Vec<BlockData<'a>>,
    /// The label of each benchmark that has views.
    benchmarks: Vec<Option<&'a str>>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum BlockData<'a> {
    Heading {
        text: &'a str,
        style: &'static str,
    },
    Paragraph {
        text: String,
        style: &'static str,
    },
    Table {
        caption: Option<&'a str>,
        main: bool,
        columns: Vec<ColumnData<'a>>,
        rows: Vec<RowData>,
    },
}

#[derive(Serialize)]
struct ColumnData<'a> {
    title: &'a str,
    kind: &'static str,
}

#[derive(Serialize)]
struct RowData {
    /// Text, style, and what a number is sorted by.
    cells: Vec<(String, &'static str, Option<f64>)>,
    benchmark: Option<usize>,
}

pub fn data<'a>(report: &'a Document, benchmarks: Vec<Option<&'a str>>) -> SuiteData<'a> {
    let title = report
        .title
        .iter()
        .map(|text| BlockData::Heading { text, style: "" });
    let has_verdict = matches!(report.blocks.first(), Some(Block::Verdict(..)));
    let blocks = report
        .blocks
        .iter()
        .enumerate()
        .filter_map(|(index, each)| match each {
            Block::Verdict(text, tone) if index == 0 => Some(BlockData::Heading {
                text,
                style: style(*tone),
            }),
            Block::Table(each) => Some(table(each, has_verdict)),
            _ => paragraph(each),
        });
    SuiteData {
        blocks: title.chain(blocks).collect(),
        benchmarks,
    }
}

fn paragraph(block: &Block) -> Option<BlockData<'_>> {
    let (text, style) = match block {
        Block::Verdict(text, _) | Block::Heading(text) | Block::Prose(text) => (text.clone(), ""),
        Block::Note(text) => (text.clone(), "faint"),
        Block::Warning(text) => (format!("Warning: {text}"), "warning"),
        Block::Breach(text) => (text.clone(), "bad"),
        Block::Finding {
            kind,
            location,
            sentences,
            ..
        } => (format!("`{kind}` at `{location}`: {sentences}"), ""),
        Block::Table(_) | Block::Totals(_) | Block::Names(..) => return None,
    };
    Some(BlockData::Paragraph { text, style })
}

fn table(table: &Table, has_verdict: bool) -> BlockData<'_> {
    let column_has =
        |column: usize, test: fn(&Cell) -> bool| table.rows.iter().any(|row| test(&row[column]));
    let kind = |column| {
        if column_has(column, Cell::is_number) {
            "number"
        } else if column_has(column, |cell| {
            matches!(cell, Cell::Name { .. } | Cell::Location(_) | Cell::Code(..))
        }) {
            "name"
        } else {
            "remark"
        }
    };
    // On the page a row starts with its name, which a narrow window gives a line of its own.
    let mut visible = table.visible(Reader::Person);
    visible.retain(|&column| column_has(column, |cell| *cell != Cell::Empty));
    // Text says nothing of a benchmark that passed, but a column of outcomes should have no gaps.
    let outcome = table
        .columns
        .iter()
        .position(|column| has_verdict && column.key == "Remark");
    visible.extend(outcome.filter(|column| !visible.contains(column)));
    let cell_at = |row: usize, column: usize| match &table.rows[row][column] {
        Cell::Empty if Some(column) == outcome => cell(&Cell::faint("passed")),
        other => cell(other),
    };
    visible.sort_by_key(|&column| kind(column) != "name");

    let rows = table.by_importance().into_iter().map(|row| RowData {
        cells: visible.iter().map(|&column| cell_at(row, column)).collect(),
        benchmark: match table.links.get(row).and_then(Option::as_ref) {
            Some(Link::Benchmark(index)) => Some(*index),
            _ => None,
        },
    });
    let columns = visible.iter().map(|&column| ColumnData {
        title: &table.columns[column].title,
        kind: kind(column),
    });
    BlockData::Table {
        caption: table.caption.as_deref(),
        main: table.role == Role::Main,
        columns: columns.collect(),
        rows: rows.collect(),
    }
}

fn cell(cell: &Cell) -> (String, &'static str, Option<f64>) {
    let (mut text, tone) = spell(cell);
    if let Cell::Name { remark, .. } = cell
        && !remark.is_empty()
    {
        text = format!("{text} {remark}");
    }
    let value = match *cell {
        Cell::Mean(mean) => Some(mean.value()),
        Cell::Time(nanoseconds) => Some(nanoseconds),
        Cell::TimeChange(change) => Some(change.median),
        Cell::Change { old, new, .. } => Some(new as f64 - old as f64),
        Cell::Growth {
            old: Some(old),
            new: Some(new),
            ..
        } => Some(new as f64 / old.max(1) as f64 - 1.0),
        Cell::Unchanged => Some(0.0),
        _ => None,
    };
    (text, style(tone), value)
}

fn style(tone: Tone) -> &'static str {
    match tone {
        Tone::Plain => "",
        Tone::Faint => "faint",
        Tone::Good => "good",
        Tone::Warm => "warm",
        Tone::Bad => "bad",
    }
}
