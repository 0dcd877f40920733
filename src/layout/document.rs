//! A report as blocks of text and tables, before it is written as text, Markdown or CSV.

use super::{Cell, Table};

const ESTIMATES_LEGEND: &str =
    "~ marks an estimate: the profile does not say exactly how this cost divides.";

#[derive(Debug, Default)]
pub struct Document {
    /// What was measured. Only Markdown shows it, which is read far from the command that made it.
    pub title: Option<String>,
    pub blocks: Vec<Block>,
    has_legend: bool,
}

impl Document {
    pub fn push(&mut self, block: Block) {
        self.blocks.push(block);
    }

    pub fn heading(&mut self, text: impl Into<String>) {
        self.push(Block::Heading(text.into()));
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.push(Block::Note(text.into()));
    }

    /// Adds a table. The first one that has an estimate is followed by what its mark means.
    pub fn table(&mut self, table: Table) {
        let has_estimate = table.rows.iter().flatten().any(Cell::is_estimate);
        self.push(Block::Table(table));
        if has_estimate && !self.has_legend {
            self.note(ESTIMATES_LEGEND);
            self.has_legend = true;
        }
    }
}

#[derive(Debug)]
pub enum Block {
    /// It is never shortened, so that a search for it finds it.
    Heading(String),
    /// Paragraphs of figures that line up with one another.
    Totals(Vec<Vec<Total>>),
    Note(String),
    /// A label, and names under it.
    Names(&'static str, Vec<String>),
    Warning(String),
    Breach(String),
    Table(Table),
}

#[derive(Debug)]
pub struct Total {
    pub label: String,
    pub value: Cell,
    pub remark: String,
}
