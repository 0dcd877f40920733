//! How a cell reads to a person, in any format.

use std::cmp::Ordering;

use super::printable;
use crate::analysis::timing::TimeChange;
use crate::layout::{Cell, Tone};
use crate::notation::{change_with_margin, decimal, duration, percent, signed_percent};

/// The text and tone of a cell. For a name, this is its label alone, without its lead or remark.
pub fn spell(cell: &Cell) -> (String, Tone) {
    let (text, tone) = match *cell {
        Cell::Empty => (String::new(), Tone::Plain),
        Cell::Count(figure) => (figure.unit.spell(figure.value), Tone::Plain),
        Cell::Decimal { value, .. } => (decimal(value), Tone::Plain),
        Cell::LineNumber(line) => (line.to_string(), Tone::Faint),
        Cell::Share { part, whole, bare } => {
            let Some(share) = percent(part.value, whole) else {
                return ("-".to_owned(), Tone::Faint);
            };
            let unit = if bare { "" } else { "%" };
            (format!("{share:.1}{unit}"), heat(share))
        }
        Cell::Change { old, new, unit, .. } => (
            unit.signed(i128::from(new) - i128::from(old)),
            trend(old, new),
        ),
        Cell::Mean(mean) => (mean.to_string(), Tone::Plain),
        Cell::Time(nanoseconds) => (duration(nanoseconds), Tone::Plain),
        Cell::TimeChange(change) => {
            let text = change_with_margin(change.median, change.margin());
            (text, trend_of_time(change))
        }
        Cell::Unchanged => ("=".to_owned(), Tone::Faint),
        Cell::Growth { old, new, .. } => match (old, new) {
            (None, _) => return ("new".to_owned(), Tone::Bad),
            (_, None) => return ("gone".to_owned(), Tone::Good),
            (Some(old), Some(new)) => (growth(old, new), trend(old, new)),
        },
        Cell::Name {
            label: ref text, ..
        }
        | Cell::Location(ref text) => (printable::line(text).into_owned(), Tone::Plain),
        Cell::Code(ref text, tone) | Cell::Text(ref text, tone) => {
            (printable::line(text).into_owned(), tone)
        }
    };
    if cell.is_estimate() {
        (format!("~{text}"), tone)
    } else {
        (text, tone)
    }
}

fn growth(old: i64, new: i64) -> String {
    match signed_percent(old, new) {
        Some(percent) => percent,
        None if new == 0 => "0.0%".to_owned(),
        None => "from 0".to_owned(),
    }
}

fn trend(old: i64, new: i64) -> Tone {
    match new.cmp(&old) {
        Ordering::Greater => Tone::Bad,
        Ordering::Less => Tone::Good,
        Ordering::Equal => Tone::Plain,
    }
}

/// Noise gets no colour.
fn trend_of_time(change: TimeChange) -> Tone {
    if change.low > 0.0 {
        Tone::Bad
    } else if change.high < 0.0 {
        Tone::Good
    } else {
        Tone::Plain
    }
}

fn heat(share: f64) -> Tone {
    match share {
        50.0.. => Tone::Bad,
        30.0.. => Tone::Warm,
        _ => Tone::Good,
    }
}
