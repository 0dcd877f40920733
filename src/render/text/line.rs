//! A line of text in colours, as both a report and the browser show it.

use owo_colors::Style;

use crate::layout::Tone;

pub struct Line {
    pub spans: Vec<Span>,
    pub role: LineRole,
}

/// What a line is there for in its document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineRole {
    Prose,
    /// The titles of a table's columns.
    Titles,
    Row,
}

/// Printable text that has one colour.
pub struct Span {
    pub text: String,
    pub ink: Ink,
}

impl Span {
    pub fn new(text: String, ink: Ink) -> Self {
        Self { text, ink }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ink {
    Normal(Tone),
    Bold(Tone),
    Title,
}

impl Ink {
    pub const PLAIN: Self = Self::Normal(Tone::Plain);

    fn style(self) -> Style {
        match self {
            Self::Normal(Tone::Plain) => Style::new(),
            Self::Normal(Tone::Faint) => Style::new().dimmed(),
            Self::Normal(Tone::Good) => Style::new().green(),
            Self::Normal(Tone::Warm) => Style::new().yellow(),
            Self::Normal(Tone::Bad) => Style::new().red(),
            Self::Bold(tone) => Self::Normal(tone).style().bold(),
            Self::Title => Style::new().cyan().bold(),
        }
    }
}

pub fn join(lines: &[Line], has_color: bool) -> String {
    let mut text = String::new();
    for line in lines {
        for span in &line.spans {
            if has_color {
                text += &span.ink.style().style(&span.text).to_string();
            } else {
                text += &span.text;
            }
        }
        text.push('\n');
    }
    text
}
