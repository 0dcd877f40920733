//! The call tree as a flame graph that hangs from the top, with a cursor on one frame.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::widgets::Widget;

use super::keys::Motion;
use super::palette::Palette;
use super::visit::Pane;
use crate::analysis::{Figure, FunctionId};
use crate::layout::{Block, Document, Link, Tone};
use crate::notation::percent;
use crate::query::Answer;
use crate::query::tree::{Tree, TreeRow};
use crate::render::{fit, printable, text};
use crate::source::paths::Origin;

const EDGE: char = '▏';
const CURSOR: char = '▸';

#[derive(Default)]
pub struct Flame {
    /// Each comes before those under it, and those of one depth go from left to right.
    frames: Vec<Frame>,
    /// The cost that the full width stands for.
    whole: i64,
    /// The stack above the top frames.
    above: Vec<FunctionId>,
    warnings: Document,
    selected: usize,
    /// Where the frames were last drawn.
    area: Rect,
    first_visible_depth: usize,
}

struct Frame {
    function: FunctionId,
    label: String,
    origin: Origin,
    depth: usize,
    /// Where its left edge is, as the cost of all that lies to the left of it.
    start: i64,
    cost: Figure,
    figures: String,
}

impl Flame {
    /// Shows what is under the stack `zoom`, or under as much of it as the tree has.
    pub fn new(answer: Answer<Tree>, zoom: &[FunctionId]) -> Self {
        let tree = &answer.data;
        let (rows, whole) = zoomed(tree, zoom);
        let top_depth = rows.first().map_or(0, |row| row.depth);

        let mut frames = Vec::new();
        // For each depth down to the current one, where its next frame starts.
        let mut starts: Vec<i64> = vec![0];
        for row in rows {
            let depth = row.depth - top_depth;
            let frame = Frame::new(tree, row, depth, starts[depth]);
            starts.truncate(depth);
            starts.extend([frame.end(), frame.start]);
            frames.push(frame);
        }

        let mut warnings = Document::default();
        for warning in answer.warnings {
            warnings.push(Block::Warning(warning));
        }
        Self {
            frames,
            whole: whole.max(1),
            above: zoom[..top_depth].to_vec(),
            warnings,
            ..Self::default()
        }
    }

    fn is_drawn(&self, index: usize) -> bool {
        self.area.is_empty() || !self.columns(&self.frames[index]).is_empty()
    }

    /// Empty for a frame that is out of sight, or thinner than a column.
    fn area_of(&self, frame: &Frame) -> Rect {
        let line = frame.depth.checked_sub(self.first_visible_depth);
        let Some(row) = line.and_then(|line| self.area.rows().nth(line)) else {
            return Rect::default();
        };
        let columns = self.columns(frame);
        Rect {
            x: row.x + columns.start,
            width: columns.end.saturating_sub(columns.start),
            ..row
        }
    }

    fn columns(&self, frame: &Frame) -> Range<u16> {
        self.column_at(frame.start)..self.column_at(frame.end())
    }

    fn column_at(&self, cost: i64) -> u16 {
        let fraction = cost.clamp(0, self.whole) as f64 / self.whole as f64;
        (fraction * f64::from(self.area.width)).round() as u16
    }
}

impl Pane for Flame {
    fn link(&self) -> Option<Link> {
        Some(Link::function(self.frames.get(self.selected)?.function))
    }

    fn has_estimate(&self) -> bool {
        self.frames.iter().any(|frame| frame.cost.estimated)
    }

    fn select(&mut self, link: &Link) {
        let mut frames = self.frames.iter();
        let found = frames.position(|frame| Link::function(frame.function) == *link);
        self.selected = found.unwrap_or(0);
    }

    fn step(&mut self, motion: Motion) {
        let Some(selected) = self.frames.get(self.selected) else {
            return;
        };
        let depth = selected.depth;
        let mut earlier = (0..self.selected).rev();
        let mut later = self.selected + 1..self.frames.len();
        let is_beside = |&index: &usize| self.frames[index].depth == depth && self.is_drawn(index);
        let found = match motion {
            Motion::Left => earlier.find(is_beside),
            Motion::Right => later.find(is_beside),
            Motion::Up | Motion::PageUp => earlier.find(|&index| self.frames[index].depth < depth),
            Motion::Down | Motion::PageDown | Motion::Last => later
                .take_while(|&index| self.frames[index].depth > depth)
                .find(|&index| self.is_drawn(index)),
            Motion::First => Some(0),
        };
        self.selected = found.unwrap_or(self.selected);
    }

    fn click(&mut self, position: Position) -> bool {
        let mut frames = self.frames.iter();
        let Some(clicked) = frames.position(|frame| self.area_of(frame).contains(position)) else {
            return false;
        };
        std::mem::replace(&mut self.selected, clicked) == clicked
    }

    fn draw(&mut self, area: Rect, palette: Palette, buffer: &mut Buffer) {
        let mut rows = area.rows();
        let warnings = text::lines(&self.warnings, Some(area.width.into()));
        for (line, row) in warnings.iter().zip(&mut rows) {
            palette.line(line).render(row, buffer);
        }
        let Some(caption) = rows.next() else { return };
        let Some(selected) = self.frames.get(self.selected) else {
            let faint = palette.tone(Tone::Faint);
            buffer.set_string(caption.x, caption.y, " No frames.", faint);
            return;
        };
        let room = usize::from(area.width).saturating_sub(selected.figures.len() + 3);
        let label = fit::name(&selected.label, room);
        format!(" {}  {label}", selected.figures).render(caption, buffer);

        self.area = Rect {
            y: caption.bottom(),
            height: area.bottom() - caption.bottom(),
            ..area
        };
        // One level under the selected frame stays in view.
        let earliest = (selected.depth + 2).saturating_sub(self.area.height.into());
        self.first_visible_depth = self.first_visible_depth.max(earliest).min(selected.depth);
        for (index, frame) in self.frames.iter().enumerate() {
            frame.draw(self.area_of(frame), index == self.selected, palette, buffer);
        }
    }

    /// The stack down to the selected frame. `None` if that fills the width from the top already.
    fn zoom(&self) -> Option<Vec<FunctionId>> {
        let selected = self.frames.get(self.selected)?;
        if selected.depth == 0 && selected.cost.value >= self.whole {
            return None;
        }
        let mut stack = self.above.clone();
        for frame in &self.frames[..=self.selected] {
            stack.truncate(self.above.len() + frame.depth);
            stack.push(frame.function);
        }
        Some(stack)
    }
}

impl Frame {
    fn new(tree: &Tree, row: &TreeRow, depth: usize, start: i64) -> Self {
        let analysis = tree.analysis;
        let event = &tree.measures.sort;
        let cost = row.costs[0].unwrap_or_default().in_unit(event.unit);
        let share = percent(cost.value, tree.measures.sort_total()).unwrap_or(0.0);
        let mark = if cost.estimated { "~" } else { "" };
        Self {
            function: row.function,
            label: printable::line(analysis.label(row.function)).into_owned(),
            origin: analysis.origin(row.function),
            depth,
            start,
            cost,
            figures: format!("{}  {mark}{share:.1}%", cost.with_event(event)),
        }
    }

    fn end(&self) -> i64 {
        self.start.saturating_add(self.cost.value)
    }

    fn draw(&self, area: Rect, is_selected: bool, palette: Palette, buffer: &mut Buffer) {
        if area.is_empty() {
            return;
        }
        let (edge, style) = if is_selected {
            (CURSOR, Palette::selection())
        } else {
            (EDGE, palette.frame(self.origin))
        };
        let label = fit::frame_label(&self.label, usize::from(area.width - 1));
        format!("{edge}{label}").render(area, buffer);
        buffer.set_style(area, style);
    }
}

/// The rows of the frame at the end of `zoom` and of those under it, and their whole cost.
fn zoomed<'a>(tree: &'a Tree, zoom: &[FunctionId]) -> (&'a [TreeRow], i64) {
    let mut rows = &tree.rows[..];
    let mut whole = tree.measures.sort_total();
    for (depth, &function) in zoom.iter().enumerate() {
        let is_wanted = |row: &TreeRow| row.depth == depth && row.function == function;
        let Some(first) = rows.iter().position(is_wanted) else {
            break;
        };
        let under = rows[first + 1..].iter().take_while(|row| row.depth > depth);
        rows = &rows[first..=first + under.count()];
        whole = rows[0].costs[0].unwrap_or_default().value;
    }
    (rows, whole)
}
