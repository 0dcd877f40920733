//! A screen that the user has gone to, as they left it.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::keys::Motion;
use super::palette::Palette;
use super::screen::Screen;
use crate::analysis::FunctionId;
use crate::analysis::groups::Grouping;
use crate::layout::Link;

pub struct Visit {
    pub screen: Screen,
    pub grouping: Grouping,
    pub filter: String,
    /// `None` until it is needed, and again when a choice has changed.
    pub pane: Option<Box<dyn Pane>>,
    /// The row to select in the next pane.
    pub remembered: Option<Link>,
}

impl Visit {
    pub fn new(screen: Screen, grouping: Grouping) -> Self {
        Self {
            screen,
            grouping,
            filter: String::new(),
            pane: None,
            remembered: None,
        }
    }

    /// Drops the pane, so that it is made anew with the cursor on its first row.
    pub fn restart(&mut self) {
        self.pane = None;
        self.remembered = None;
    }

    /// Drops the pane, so that it is made anew with the cursor on the same row.
    pub fn refresh(&mut self) {
        if let Some(pane) = self.pane.take() {
            self.remembered = pane.link();
        }
    }
}

/// What a screen shows, with a cursor on it.
pub trait Pane {
    /// What is under the cursor.
    fn link(&self) -> Option<Link>;

    fn has_estimate(&self) -> bool;

    fn select(&mut self, link: &Link);

    fn step(&mut self, motion: Motion);

    /// Selects what is at `position`. Returns whether it was selected already.
    fn click(&mut self, position: Position) -> bool;

    fn draw(&mut self, area: Rect, palette: Palette, buffer: &mut Buffer);

    /// The stack to zoom in to, where going in does that and does not follow the link.
    fn zoom(&self) -> Option<Vec<FunctionId>> {
        None
    }
}
