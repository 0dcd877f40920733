//! `browse`: a profile in the terminal, to be explored with keys and the mouse.
//!
//! It is a view and nothing more. A [`screen::Screen`] says which query to ask, the answer is laid
//! out as the same document that the command line prints, and a row's link leads to the next
//! screen.

mod browser;
mod content;
mod draw;
mod editor;
mod explorer;
mod flame;
mod keys;
mod list;
mod opened;
mod palette;
mod screen;
mod terminal;
#[cfg(test)]
mod tests;
mod visit;

use std::time::Duration;

use anyhow::Result;
use ratatui::crossterm::event::{self, Event};

use browser::{Browser, Request};
pub use opened::{Opened, Suites};
pub use palette::Palette;
use terminal::Terminal;
pub use terminal::is_available;

/// Returns when the user quits. `event` is the one to start with.
pub fn run(opened: Opened, event: Option<String>, palette: Palette) -> Result<()> {
    let mut browser = Browser::new(opened, event)?;
    let mut terminal = Terminal::take()?;
    loop {
        // Keys that have piled up are handled first, so that fast typing costs one query.
        if !event::poll(Duration::ZERO)? {
            terminal.draw(|frame| draw::draw(&mut browser, palette, frame))?;
        }
        let event = event::read()?;
        if let Event::Resize(..) = event {
            terminal.forget_contents()?;
        }
        match browser.handle(&event) {
            None => {}
            Some(Request::Quit) => return Ok(()),
            Some(Request::Suspend) => terminal.suspend()?,
            Some(Request::Edit(path, line)) => {
                if let Err(error) = terminal.lend(|| editor::open(&path, line))? {
                    browser.message = Some(format!("{error:#}"));
                }
            }
        }
    }
}
