//! A report as blocks of text and tables, before it is written as text, Markdown or CSV.

use super::{Cell, Table, Tone};

const ESTIMATES_LEGEND: &str =
    "~ marks an estimate: the profile does not say exactly how this cost divides.";

#[derive(Debug, Default)]
pub struct Document {
    /// What was measured. Only Markdown shows it, which is read far from the command that made it.
    pub title: Option<String>,
    /// As Markdown, it must fit into a comment on a pull request.
    pub is_comment: bool,
    /// What a reader must see first, even before the warnings.
    pub opening: Vec<Block>,
    pub blocks: Vec<Block>,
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

    pub fn table(&mut self, table: Table) {
        self.push(Block::Table(table));
    }

    pub fn has_estimate(&self) -> bool {
        self.blocks.iter().any(Block::has_estimate)
    }

    /// Says what `~` means, under the first table that has or follows an estimate.
    pub(super) fn add_legend(&mut self) {
        let Some(first) = self.blocks.iter().position(Block::has_estimate) else {
            return;
        };
        let mut later = first..self.blocks.len();
        let table = later.find(|&index| matches!(self.blocks[index], Block::Table(_)));
        let legend = Block::Note(ESTIMATES_LEGEND.to_owned());
        self.blocks.insert(table.unwrap_or(first) + 1, legend);
    }
}

#[derive(Debug)]
pub enum Block {
    /// It is never shortened, so that a search for it finds it.
    Heading(String),
    /// Paragraphs of figures that line up with one another.
    Totals(Vec<Vec<Total>>),
    /// A sentence that is a part of the answer.
    Prose(String),
    /// A sentence about the answer.
    Note(String),
    /// A label, and names under it.
    Names(&'static str, Vec<String>),
    /// A conclusion, which stands out.
    Verdict(String, Tone),
    Warning(String),
    Breach(String),
    /// A piece of advice.
    Finding {
        share: String,
        kind: &'static str,
        location: String,
        source: String,
        sentences: String,
    },
    Table(Table),
}

impl Block {
    fn has_estimate(&self) -> bool {
        match self {
            Self::Table(table) => table.rows.iter().flatten().any(Cell::is_estimate),
            Self::Totals(paragraphs) => {
                let mut totals = paragraphs.iter().flatten();
                totals.any(|total| total.value.is_estimate())
            }
            _ => false,
        }
    }
}

#[derive(Debug)]
pub struct Total {
    pub label: String,
    pub value: Cell,
    pub remark: String,
}
