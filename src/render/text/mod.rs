//! A document as aligned, coloured text.

mod table;

use owo_colors::Style as Ink;
use unicode_width::UnicodeWidthStr;

use super::cell::spell;
use super::{Style, fit, printable};
use crate::layout::{Block, Document, Reader, Table, Tone, Total};

/// What separates two columns.
const GAP: &str = "  ";
/// Labels such as `Members` are padded to this, so that the names of several lists line up.
const LABEL_WIDTH: usize = 7;
/// A narrower name would say nothing, so the line overflows instead.
const NARROWEST_NAME: usize = 8;

pub fn render(document: &Document, style: Style) -> String {
    let mut writer = Writer::new(style);
    let mut previous = None;
    for block in &document.blocks {
        if let Block::Table(table) = block
            && table.visible(Reader::Person).is_empty()
        {
            continue;
        }
        if previous.is_some_and(|previous| !belong_together(previous, block)) {
            writer.end_paragraph();
        }
        writer.block(block);
        previous = Some(block);
    }
    writer.text
}

/// A table alone, without colour or cuts.
pub fn plain_table(table: &Table) -> String {
    let mut writer = Writer::new(Style::default());
    table::write(&mut writer, table);
    writer.text
}

/// Whether `block` follows `previous` with no blank line between them.
fn belong_together(previous: &Block, block: &Block) -> bool {
    match block {
        Block::Names(..) => true,
        Block::Prose(_) => matches!(previous, Block::Note(_) | Block::Heading(_)),
        Block::Note(_) => matches!(
            previous,
            Block::Note(_) | Block::Heading(_) | Block::Prose(_)
        ),
        Block::Warning(_) => matches!(previous, Block::Warning(_)),
        Block::Breach(_) => matches!(previous, Block::Breach(_)),
        Block::Heading(_) | Block::Totals(_) | Block::Table(_) => false,
    }
}

fn ink(tone: Tone) -> Ink {
    match tone {
        Tone::Plain => Ink::new(),
        Tone::Faint => Ink::new().dimmed(),
        Tone::Good => Ink::new().green(),
        Tone::Warm => Ink::new().yellow(),
        Tone::Bad => Ink::new().red(),
    }
}

struct Writer {
    style: Style,
    text: String,
}

impl Writer {
    fn new(style: Style) -> Self {
        Self {
            style,
            text: String::new(),
        }
    }

    fn block(&mut self, block: &Block) {
        match block {
            Block::Heading(text) => {
                self.paint(&printable::line(text), Ink::new().bold());
                self.end_line();
            }
            Block::Prose(text) => self.prose(text, Ink::new()),
            Block::Note(text) => self.prose(text, ink(Tone::Faint)),
            Block::Names(label, names) => self.names(label, names),
            Block::Warning(text) => self.prose(&format!("warning: {text}"), ink(Tone::Warm).bold()),
            Block::Breach(text) => {
                self.prose(&format!("limit exceeded: {text}"), ink(Tone::Bad).bold());
            }
            Block::Totals(paragraphs) => self.totals(paragraphs),
            Block::Table(table) => {
                if let Some(caption) = &table.caption {
                    self.prose(caption, Ink::new().bold());
                }
                table::write(self, table);
            }
        }
    }

    fn prose(&mut self, text: &str, ink: Ink) {
        let text = printable::line(text);
        let lines = match self.style.width {
            Some(width) => fit::prose(&text, width),
            None => vec![text.into_owned()],
        };
        for line in lines {
            self.paint(&line, ink);
            self.end_line();
        }
    }

    /// Writes one name a line, with the label beside the first.
    fn names(&mut self, label: &str, names: &[String]) {
        let indent = label.len().max(LABEL_WIDTH) + GAP.len();
        let room = self.room_after(indent).max(NARROWEST_NAME);
        for (index, name) in names.iter().enumerate() {
            let label = if index == 0 { label } else { "" };
            self.paint(&format!("{label:indent$}"), ink(Tone::Faint));
            self.text += &fit::name(&printable::line(name), room);
            self.end_line();
        }
    }

    /// Writes a label, a value and a remark on each line, lined up across all the paragraphs.
    fn totals(&mut self, paragraphs: &[Vec<Total>]) {
        let mut label_width = 0;
        let mut value_width = 0;
        for total in paragraphs.iter().flatten() {
            let (value, _) = spell(&total.value);
            label_width = label_width.max(printable::line(&total.label).width());
            value_width = value_width.max(value.width());
        }
        let value_end = label_width + GAP.len() + value_width;
        let remark_room = self.room_after(value_end + GAP.len());

        for (index, paragraph) in paragraphs.iter().enumerate() {
            if index > 0 {
                self.text.push('\n');
            }
            for total in paragraph {
                let label = printable::line(&total.label);
                let (value, _) = spell(&total.value);
                self.paint(&label, ink(Tone::Good));
                self.pad(value_end - label.width() - value.width());
                self.text += &value;
                self.text += GAP;
                self.text += &fit::code(&printable::line(&total.remark), remark_room);
                self.end_line();
            }
        }
    }

    /// How many columns are left on a line once `used` are taken.
    fn room_after(&self, used: usize) -> usize {
        match self.style.width {
            Some(width) => width.saturating_sub(used),
            None => usize::MAX,
        }
    }

    fn paint(&mut self, text: &str, ink: Ink) {
        if self.style.color && !text.is_empty() {
            self.text += &ink.style(text).to_string();
        } else {
            self.text += text;
        }
    }

    fn pad(&mut self, columns: usize) {
        self.text.extend(std::iter::repeat_n(' ', columns));
    }

    /// Ends the line, without the padding that its last cells left.
    fn end_line(&mut self) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    fn end_paragraph(&mut self) {
        if !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }
}
