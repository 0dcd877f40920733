//! A document as aligned, coloured text.

mod line;
mod table;

use unicode_width::UnicodeWidthStr;

pub use line::{Ink, Line, LineRole};

use super::cell::spell;
use super::{Style, fit, printable};
use crate::layout::{Block, Document, Role, Table, Tone, Total};
use line::Span;

/// What separates two columns.
const GAP: &str = "  ";
/// Labels such as `Members` are padded to this, so that the names of several lists line up.
const LABEL_WIDTH: usize = 7;
/// Room for `~41%`.
const SHARE_WIDTH: usize = 4;
/// A narrower name would say nothing, so the line overflows instead.
const NARROWEST_NAME: usize = 8;

pub fn render(document: &Document, style: Style) -> String {
    line::join(&lines(document, style.width), style.color)
}

/// Names are shortened to fit `width`, if there is one.
pub fn lines(document: &Document, width: Option<usize>) -> Vec<Line> {
    let mut writer = Writer {
        width,
        ..Writer::default()
    };
    let mut previous = None;
    for block in &document.blocks {
        if let Block::Table(table) = block
            && !table.is_for_people()
        {
            continue;
        }
        if previous.is_some_and(|previous| !belong_together(previous, block)) {
            writer.end_paragraph();
        }
        writer.block(block);
        previous = Some(block);
    }
    writer.lines
}

/// A table alone, without colour or cuts.
pub fn plain_table(table: &Table) -> String {
    let mut writer = Writer::default();
    table::write(&mut writer, table);
    line::join(&writer.lines, false)
}

/// Whether `block` follows `previous` with no blank line between them.
fn belong_together(previous: &Block, block: &Block) -> bool {
    match block {
        Block::Names(..) => true,
        Block::Prose(_) => matches!(
            previous,
            Block::Note(_) | Block::Heading(_) | Block::Verdict(..)
        ),
        Block::Note(_) => matches!(
            previous,
            Block::Note(_) | Block::Heading(_) | Block::Prose(_)
        ),
        Block::Warning(_) => matches!(previous, Block::Warning(_)),
        Block::Breach(_) => matches!(previous, Block::Breach(_)),
        Block::Table(table) if table.caption.is_none() && table.role == Role::Aside => {
            matches!(
                previous,
                Block::Breach(_) | Block::Verdict(..) | Block::Prose(_)
            )
        }
        Block::Heading(_)
        | Block::Verdict(..)
        | Block::Totals(_)
        | Block::Table(_)
        | Block::Finding { .. } => false,
    }
}

#[derive(Default)]
struct Writer {
    width: Option<usize>,
    lines: Vec<Line>,
    /// The line that is being written.
    spans: Vec<Span>,
}

impl Writer {
    fn block(&mut self, block: &Block) {
        match block {
            Block::Heading(text) => {
                self.paint(&printable::line(text), Ink::Bold(Tone::Plain));
                self.end_line(LineRole::Prose);
            }
            Block::Verdict(text, tone) => self.prose(text, Ink::Bold(*tone)),
            Block::Prose(text) => self.prose(text, Ink::PLAIN),
            Block::Note(text) => self.prose(text, Ink::Normal(Tone::Faint)),
            Block::Names(label, names) => self.names(label, names),
            Block::Warning(text) => self.prose(&format!("warning: {text}"), Ink::Bold(Tone::Warm)),
            Block::Breach(text) => {
                self.prose(&format!("limit exceeded: {text}"), Ink::Bold(Tone::Bad));
            }
            Block::Finding {
                share,
                kind,
                location,
                source,
                sentences,
            } => {
                let head = format!("{share:>SHARE_WIDTH$}{GAP}{kind}{GAP}");
                let location = format!("{}{GAP}", printable::line(location));
                let room = self.room_after(head.width() + location.width());
                self.paint(&head, Ink::Bold(Tone::Warm));
                self.paint(&location, Ink::Normal(Tone::Faint));
                self.paint(&fit::code(&printable::line(source), room), Ink::PLAIN);
                self.end_line(LineRole::Prose);
                self.indented(sentences, Ink::PLAIN, SHARE_WIDTH + GAP.len());
            }
            Block::Totals(paragraphs) => self.totals(paragraphs),
            Block::Table(table) => {
                if let Some(caption) = &table.caption {
                    self.prose(caption, Ink::Bold(Tone::Plain));
                }
                table::write(self, table);
            }
        }
    }

    fn prose(&mut self, text: &str, ink: Ink) {
        self.indented(text, ink, 0);
    }

    fn indented(&mut self, text: &str, ink: Ink, indent: usize) {
        let text = printable::line(text);
        let lines = match self.width {
            Some(width) => fit::prose(&text, width.saturating_sub(indent).max(1)),
            None => vec![text.into_owned()],
        };
        for line in lines {
            self.pad(indent);
            self.paint(&line, ink);
            self.end_line(LineRole::Prose);
        }
    }

    /// Writes one name a line, with the label beside the first.
    fn names(&mut self, label: &str, names: &[String]) {
        let indent = label.len().max(LABEL_WIDTH) + GAP.len();
        let room = self.room_after(indent).max(NARROWEST_NAME);
        for (index, name) in names.iter().enumerate() {
            let label = if index == 0 { label } else { "" };
            self.paint(&format!("{label:indent$}"), Ink::Normal(Tone::Faint));
            self.paint(&fit::name(&printable::line(name), room), Ink::PLAIN);
            self.end_line(LineRole::Prose);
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
                self.end_line(LineRole::Prose);
            }
            for total in paragraph {
                let label = printable::line(&total.label);
                let (value, _) = spell(&total.value);
                self.paint(&label, Ink::Normal(Tone::Good));
                self.pad(value_end - label.width() - value.width());
                self.paint(&value, Ink::PLAIN);
                self.pad(GAP.len());
                let remark = fit::code(&printable::line(&total.remark), remark_room);
                self.paint(&remark, Ink::PLAIN);
                self.end_line(LineRole::Prose);
            }
        }
    }

    /// How many columns are left on a line once `used` are taken.
    fn room_after(&self, used: usize) -> usize {
        self.width
            .map_or(usize::MAX, |width| width.saturating_sub(used))
    }

    fn paint(&mut self, text: &str, ink: Ink) {
        match self.spans.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if last.ink == Ink::PLAIN && ink == Ink::PLAIN => last.text += text,
            _ => self.spans.push(Span::new(text.to_owned(), ink)),
        }
    }

    fn pad(&mut self, columns: usize) {
        self.paint(&" ".repeat(columns), Ink::PLAIN);
    }

    /// Ends the line, without the padding that its last cells left.
    fn end_line(&mut self, role: LineRole) {
        let mut spans = std::mem::take(&mut self.spans);
        while let Some(last) = spans.last_mut() {
            last.text.truncate(last.text.trim_end_matches(' ').len());
            if !last.text.is_empty() {
                break;
            }
            spans.pop();
        }
        self.lines.push(Line { spans, role });
    }

    fn end_paragraph(&mut self) {
        if self.lines.last().is_none_or(|line| !line.spans.is_empty()) {
            self.end_line(LineRole::Prose);
        }
    }
}
