//! A document as aligned, coloured text.

use owo_colors::Style as Ink;
use unicode_width::UnicodeWidthStr;

use super::cell::spell;
use super::{Style, fit, printable};
use crate::report::document::{Block, Cell, Document, Reader, Table, Tone, Total};

const LABEL_WIDTH: usize = 7;
const GAP: &str = "  ";
/// A narrower name would say nothing, so the line overflows instead.
const NARROWEST: usize = 8;
/// The least that is kept of a name while its remark or indentation can give way.
const LEGIBLE: usize = 24;

struct Writer {
    style: Style,
    text: String,
}

pub fn render(document: &Document, style: Style) -> String {
    let mut writer = Writer {
        style,
        text: String::new(),
    };
    let mut previous: Option<&Block> = None;
    let is_visible = |block: &&Block| !matches!(block, Block::Table(table) if table.visible(Reader::Person).is_empty());
    for block in document.blocks.iter().filter(is_visible) {
        let continues = matches!(
            (previous, block),
            (None, _)
                | (_, Block::Names(..))
                | (Some(Block::Note(_) | Block::Heading(_)), Block::Note(_))
                | (Some(Block::Warning(_)), Block::Warning(_))
                | (Some(Block::Breach(_)), Block::Breach(_))
        );
        if !continues && !writer.text.ends_with("\n\n") {
            writer.text.push('\n');
        }
        writer.block(block);
        previous = Some(block);
    }
    writer.text
}

/// A table alone, without colour or cuts.
pub fn plain_table(table: &Table) -> String {
    let mut writer = Writer {
        style: Style::default(),
        text: String::new(),
    };
    writer.table(table);
    writer.text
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

/// A cell's text, in pieces with their inks.
struct Pieces(Vec<(String, Ink)>);

impl Pieces {
    fn new(cell: &Cell, room: usize) -> Self {
        let (text, tone) = spell(cell);
        let Cell::Name { lead, remark, .. } = cell else {
            let text = match cell {
                Cell::Location(_) => fit::path(&text, room),
                Cell::Code(..) | Cell::Text(..) => fit::code(&text, room),
                _ => text,
            };
            return Self(vec![(text, ink(tone))]);
        };
        let needed = text.width().min(LEGIBLE);
        let lead = fit::path(lead, room.saturating_sub(needed).max(1));
        let room = room.saturating_sub(lead.width());
        let mut remark = if remark.is_empty() {
            String::new()
        } else {
            format!("{GAP}{}", printable::line(remark))
        };
        if remark.width() + needed > room {
            remark = if remark.ends_with('↻') {
                " ↻".to_owned()
            } else {
                String::new()
            };
        }
        let name = fit::name(&text, room.saturating_sub(remark.width()));
        Self(vec![
            (lead, ink(Tone::Faint)),
            (name, ink(tone)),
            (remark, ink(Tone::Faint)),
        ])
    }

    fn width(&self) -> usize {
        self.0.iter().map(|(text, _)| text.width()).sum()
    }
}

impl Writer {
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

    fn end_line(&mut self) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    fn prose(&mut self, text: &str, ink: Ink) {
        let text = printable::line(text);
        for line in self
            .style
            .width
            .map_or_else(|| vec![text.to_string()], |width| fit::wrap(&text, width))
        {
            self.paint(&line, ink);
            self.end_line();
        }
    }

    fn block(&mut self, block: &Block) {
        match block {
            Block::Heading(text) => {
                self.paint(&printable::line(text), Ink::new().bold());
                self.end_line();
            }
            Block::Note(text) => self.prose(text, ink(Tone::Faint)),
            Block::Names(label, names) => self.names(label, names),
            Block::Warning(text) => {
                self.prose(&format!("warning: {text}"), Ink::new().yellow().bold())
            }
            Block::Breach(text) => {
                self.prose(&format!("limit exceeded: {text}"), Ink::new().red().bold())
            }
            Block::Totals(paragraphs) => self.totals(paragraphs),
            Block::Table(table) => {
                table
                    .caption
                    .iter()
                    .for_each(|caption| self.prose(caption, Ink::new().bold()));
                self.table(table);
            }
        }
    }

    fn names(&mut self, label: &str, names: &[String]) {
        let indent = label.len().max(LABEL_WIDTH) + GAP.len();
        for (at, name) in names.iter().enumerate() {
            self.paint(
                &format!("{:indent$}", if at == 0 { label } else { "" }),
                ink(Tone::Faint),
            );
            let room = self.style.width.map_or(usize::MAX, |width| {
                width.saturating_sub(indent).max(NARROWEST)
            });
            self.text += &fit::name(&printable::line(name), room);
            self.end_line();
        }
    }

    fn totals(&mut self, paragraphs: &[Vec<Total>]) {
        let spelled = |total: &Total| {
            (
                printable::line(&total.label).into_owned(),
                spell(&total.value).0,
            )
        };
        let widths = paragraphs
            .iter()
            .flatten()
            .map(spelled)
            .map(|(label, value)| (label.width(), value.width()));
        let (labels, values) = widths.fold((0, 0), |widest, next| {
            (next.0.max(widest.0), next.1.max(widest.1))
        });
        let room = self.style.width.map_or(usize::MAX, |width| {
            width.saturating_sub(labels + values + 2 * GAP.len())
        });
        for (at, paragraph) in paragraphs.iter().enumerate() {
            self.text.extend((at > 0).then_some('\n'));
            for total in paragraph {
                let (label, value) = spelled(total);
                self.paint(&label, ink(Tone::Good));
                self.pad(labels - label.width() + GAP.len() + values - value.width());
                self.text.extend([
                    &value,
                    GAP,
                    &fit::code(&printable::line(&total.remark), room),
                ]);
                self.end_line();
            }
        }
    }

    fn table(&mut self, table: &Table) {
        let columns = table.visible(Reader::Person);
        let cells = |column: usize| table.rows.iter().map(move |row| &row[column]);
        let titles: Vec<String> = columns
            .iter()
            .map(|&column| printable::line(&table.columns[column].title).into_owned())
            .collect();
        let widest = |(&column, title): (&usize, &String)| {
            cells(column)
                .map(|cell| Pieces::new(cell, usize::MAX).width())
                .fold(title.width(), usize::max)
        };
        let mut widths: Vec<usize> = columns.iter().zip(&titles).map(widest).collect();
        let is_number: Vec<bool> = columns
            .iter()
            .map(|&column| {
                cells(column).any(Cell::is_number) || cells(column).all(|cell| *cell == Cell::Empty)
            })
            .collect();
        let is_prose =
            |cell: &Cell| matches!(cell, Cell::Name { .. } | Cell::Location(_) | Cell::Code(..));
        let flexible: Vec<usize> = (0..columns.len())
            .filter(|&at| cells(columns[at]).any(is_prose))
            .collect();
        if let Some(width) = self.style.width {
            flexible
                .iter()
                .for_each(|&at| widths[at] = widths[at].min(width));
            let needed = widths.iter().sum::<usize>() + GAP.len() * columns.len().saturating_sub(1);
            for _ in width..needed {
                let Some(&at) = flexible
                    .iter()
                    .filter(|&&at| widths[at] > NARROWEST)
                    .max_by_key(|&&at| widths[at])
                else {
                    break;
                };
                widths[at] -= 1;
            }
        }
        let head = titles
            .into_iter()
            .map(|title| Pieces(vec![(title, Ink::new().cyan().bold())]));
        self.row(head, &widths, &is_number);
        for row in &table.rows {
            self.row(
                columns
                    .iter()
                    .zip(&widths)
                    .map(|(&column, &width)| Pieces::new(&row[column], width)),
                &widths,
                &is_number,
            );
        }
    }

    fn row(&mut self, cells: impl Iterator<Item = Pieces>, widths: &[usize], is_number: &[bool]) {
        for (at, pieces) in cells.enumerate() {
            let slack = widths[at].saturating_sub(pieces.width());
            let is_last = at + 1 == widths.len();
            self.pad(if is_number[at] && !(is_last && pieces.width() == 0) {
                slack
            } else {
                0
            });
            pieces
                .0
                .iter()
                .for_each(|(text, ink)| self.paint(text, *ink));
            self.pad(if is_last {
                0
            } else {
                GAP.len() + if is_number[at] { 0 } else { slack }
            });
        }
        self.end_line();
    }
}
