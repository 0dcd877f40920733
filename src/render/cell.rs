//! How a cell reads to a person, in any format.

use super::printable;
use crate::report::document::{Cell, Tone, decimal, percent, separated, signed_percent};

/// The text and tone of a cell. For a name, the name alone.
pub fn spell(cell: &Cell) -> (String, Tone) {
    let direction = |old: i64, new: i64| match new.cmp(&old) {
        std::cmp::Ordering::Greater => Tone::Bad,
        std::cmp::Ordering::Less => Tone::Good,
        std::cmp::Ordering::Equal => Tone::Plain,
    };
    let (text, tone) = match *cell {
        Cell::Empty => (String::new(), Tone::Plain),
        Cell::Count { value, .. } => (separated(value), Tone::Plain),
        Cell::Decimal { value, .. } => (decimal(value), Tone::Plain),
        Cell::LineNumber(line) => (line.to_string(), Tone::Faint),
        Cell::Share {
            part, whole, bare, ..
        } => match percent(part, whole) {
            None => return ("-".to_owned(), Tone::Faint),
            Some(share) => (
                format!("{share:.1}{}", if bare { "" } else { "%" }),
                heat(share),
            ),
        },
        Cell::Change { old, new, .. } => {
            let sign = if new > old { "+" } else { "" };
            (
                format!("{sign}{}", separated(i128::from(new) - i128::from(old))),
                direction(old, new),
            )
        }
        Cell::Growth { old: None, .. } => return ("new".to_owned(), Tone::Bad),
        Cell::Growth { new: None, .. } => return ("gone".to_owned(), Tone::Good),
        Cell::Growth {
            old: Some(old),
            new: Some(new),
            ..
        } => {
            let from_zero = || if new == 0 { "0.0%" } else { "from 0" }.to_owned();
            (
                signed_percent(old, new).unwrap_or_else(from_zero),
                direction(old, new),
            )
        }
        Cell::Name { name: ref text, .. } | Cell::Location(ref text) => {
            (printable::line(text).into_owned(), Tone::Plain)
        }
        Cell::Code(ref text, tone) | Cell::Text(ref text, tone) => {
            (printable::line(text).into_owned(), tone)
        }
    };
    (
        if cell.is_estimate() {
            format!("~{text}")
        } else {
            text
        },
        tone,
    )
}

fn heat(share: f64) -> Tone {
    match share {
        50.0.. => Tone::Bad,
        30.0.. => Tone::Warm,
        _ => Tone::Good,
    }
}
