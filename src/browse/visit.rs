//! A screen that the user has gone to, as they left it.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::flame::Flame;
use super::keys::Motion;
use super::list::List;
use super::palette::Palette;
use super::screen::{Choices, Screen};
use crate::analysis::groups::Grouping;
use crate::layout::Link;

pub struct Visit {
    pub screen: Screen,
    pub choices: Choices,
    /// `None` until it is needed, and again when a choice has changed.
    pub pane: Option<Pane>,
    /// The row to select in the next pane.
    pub remembered: Option<Link>,
}

impl Visit {
    pub fn new(screen: Screen, grouping: Grouping) -> Self {
        Self {
            screen,
            choices: Choices {
                grouping,
                filter: String::new(),
            },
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

pub enum Pane {
    List(List),
    Flame(Flame),
}

impl Pane {
    pub fn link(&self) -> Option<Link> {
        match self {
            Self::List(list) => list.link().cloned(),
            Self::Flame(flame) => flame.link(),
        }
    }

    pub fn has_estimate(&self) -> bool {
        match self {
            Self::List(list) => list.has_estimate(),
            Self::Flame(flame) => flame.has_estimate(),
        }
    }

    pub fn select(&mut self, link: &Link) {
        match self {
            Self::List(list) => list.select(link),
            Self::Flame(flame) => flame.select(link),
        }
    }

    pub fn step(&mut self, motion: Motion) {
        match self {
            Self::List(list) => list.step(motion),
            Self::Flame(flame) => flame.step(motion),
        }
    }

    /// Selects what is at `position`. Returns whether it was selected already.
    pub fn click(&mut self, position: Position) -> bool {
        match self {
            Self::List(list) => list.click(position),
            Self::Flame(flame) => flame.click(position),
        }
    }

    pub fn draw(&mut self, area: Rect, palette: Palette, buffer: &mut Buffer) {
        match self {
            Self::List(list) => list.draw(area, palette, buffer),
            Self::Flame(flame) => flame.draw(area, palette, buffer),
        }
    }
}
