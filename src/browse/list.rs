//! A document with a cursor on one of its rows.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::widgets::Widget;

use super::keys::Motion;
use super::palette::Palette;
use super::visit::Pane;
use crate::layout::{Block, Document, Link};
use crate::render::text::{self, Line, LineRole};

/// Marks the selected row in the margin, for terminals and screen readers that show no highlight.
const CURSOR: &str = "▸";
const MARGIN: u16 = 1;

#[derive(Default)]
pub struct List {
    document: Document,
    /// The link of each row, through all the tables.
    links: Vec<Option<Link>>,
    selected: usize,
    /// The document as it was last drawn, and where.
    lines: Vec<Line>,
    area: Rect,
    /// The index of each row among `lines`.
    line_of_row: Vec<usize>,
    first_visible: usize,
}

impl List {
    pub fn new(document: Document) -> Self {
        let mut links = Vec::new();
        for block in &document.blocks {
            if let Block::Table(table) = block
                && table.is_for_people()
            {
                let end = links.len() + table.rows.len();
                links.extend_from_slice(&table.links);
                links.resize(end, None);
            }
        }
        Self {
            document,
            links,
            ..Self::default()
        }
    }

    pub fn select_first_link(&mut self) {
        self.selected = self.links.iter().position(Option::is_some).unwrap_or(0);
    }

    fn fit_into(&mut self, area: Rect) {
        let before = std::mem::replace(&mut self.area, area);
        if area.width != before.width {
            let width = usize::from(area.width.saturating_sub(MARGIN));
            self.lines = text::lines(&self.document, Some(width));
            self.line_of_row = (0..self.lines.len())
                .filter(|&index| self.lines[index].role == LineRole::Row)
                .collect();
        }
        // A new screen starts at its top, even if warnings push the first row out of sight.
        if area.as_size() != before.as_size() && self.selected > 0 {
            self.scroll_to_selection();
        }
        let lowest = self.lines.len().saturating_sub(usize::from(area.height));
        self.first_visible = self.first_visible.min(lowest);
    }

    fn scroll_to_selection(&mut self) {
        let Some(&line) = self.line_of_row.get(self.selected) else {
            return;
        };
        if self.selected == 0 {
            self.first_visible = 0;
        } else if self.selected + 1 == self.links.len() {
            self.first_visible = line;
        }
        // The top line may be covered by the titles of the columns.
        let earliest = (line + 1).saturating_sub(usize::from(self.area.height));
        self.first_visible = self.first_visible.min(line.saturating_sub(1)).max(earliest);
    }

    /// The line that is shown `offset` lines from the top. A table's titles stay in view.
    fn line_at(&self, offset: usize) -> usize {
        let index = self.first_visible + offset;
        if offset > 0 || self.line_of_row.binary_search(&index).is_err() {
            return index;
        }
        let above = &self.lines[..index];
        above
            .iter()
            .rposition(|line| line.role == LineRole::Titles)
            .unwrap_or(index)
    }
}

impl Pane for List {
    fn link(&self) -> Option<Link> {
        self.links.get(self.selected)?.clone()
    }

    fn has_estimate(&self) -> bool {
        self.document.has_estimate()
    }

    fn select(&mut self, link: &Link) {
        let mut links = self.links.iter();
        let found = links.position(|each| each.as_ref() == Some(link));
        self.selected = found.unwrap_or(0);
    }

    fn step(&mut self, motion: Motion) {
        let last = self.links.len().saturating_sub(1);
        let page = usize::from(self.area.height.saturating_sub(2)).max(1);
        // Past the first and the last row, the text around the tables scrolls into view.
        match motion {
            Motion::Up if self.selected == 0 => {
                self.first_visible = self.first_visible.saturating_sub(1);
            }
            Motion::Down if self.selected == last => self.first_visible += 1,
            _ => {}
        }
        let wanted = match motion {
            Motion::Up => self.selected.saturating_sub(1),
            Motion::Down => self.selected + 1,
            Motion::PageUp => self.selected.saturating_sub(page),
            Motion::PageDown => self.selected + page,
            Motion::First => 0,
            Motion::Last => last,
            Motion::Left | Motion::Right => self.selected,
        };
        if wanted.min(last) != self.selected {
            self.selected = wanted.min(last);
            self.scroll_to_selection();
        }
    }

    fn click(&mut self, position: Position) -> bool {
        if !self.area.contains(position) {
            return false;
        }
        let line = self.line_at(usize::from(position.y - self.area.y));
        let Ok(row) = self.line_of_row.binary_search(&line) else {
            return false;
        };
        std::mem::replace(&mut self.selected, row) == row
    }

    fn draw(&mut self, area: Rect, palette: Palette, buffer: &mut Buffer) {
        self.fit_into(area);
        let selected_line = self.line_of_row.get(self.selected).copied();
        for (offset, row_area) in area.rows().enumerate() {
            let index = self.line_at(offset);
            let Some(line) = self.lines.get(index) else {
                break;
            };
            let text_area = Rect {
                x: row_area.x + MARGIN,
                width: row_area.width.saturating_sub(MARGIN),
                ..row_area
            };
            palette.line(line).render(text_area, buffer);
            if Some(index) == selected_line {
                CURSOR.render(row_area, buffer);
                buffer.set_style(row_area, Palette::selection());
            }
        }
    }
}
