//! The browser's colours.
//!
//! Text keeps the terminal's own background and named colours, and a flame frame sets both its
//! colours, so everything reads on light and dark terminals alike.

use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};

use crate::layout::Tone;
use crate::render::text::{self, Ink};
use crate::source::paths::Origin;

#[derive(Clone, Copy)]
pub struct Palette {
    pub has_color: bool,
}

impl Palette {
    pub fn line(self, line: &text::Line) -> Line<'_> {
        let spans = line.spans.iter();
        spans
            .map(|span| Span::styled(span.text.as_str(), self.ink(span.ink)))
            .collect()
    }

    pub fn ink(self, ink: Ink) -> Style {
        match ink {
            Ink::Normal(tone) => self.tone(tone),
            Ink::Bold(tone) => self.tone(tone).bold(),
            Ink::Title => self.colored(Color::Cyan).bold(),
        }
    }

    pub fn tone(self, tone: Tone) -> Style {
        match tone {
            Tone::Plain => Style::new(),
            Tone::Faint => Style::new().dim(),
            Tone::Good => self.colored(Color::Green),
            Tone::Warm => self.colored(Color::Yellow),
            Tone::Bad => self.colored(Color::Red),
        }
    }

    /// The style of the selected row, which replaces the row's own colours.
    pub fn selection() -> Style {
        Style::reset().reversed()
    }

    pub fn frame(self, origin: Origin) -> Style {
        if !self.has_color {
            return Style::new().underlined();
        }
        let (black, orange, green, grey) = (16, 215, 151, 251);
        let background = match origin {
            Origin::User => orange,
            Origin::Dependency => green,
            _ => grey,
        };
        Style::new()
            .fg(Color::Indexed(black))
            .bg(Color::Indexed(background))
    }

    fn colored(self, color: Color) -> Style {
        if self.has_color {
            Style::new().fg(color)
        } else {
            Style::new()
        }
    }
}
