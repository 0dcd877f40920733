//! One value in a table. It says what the value is, and each format decides how to write it.

use crate::analysis::timing::TimeChange;
use crate::analysis::{Figure, Location};
use crate::notation::{Mean, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Faint,
    Good,
    Warm,
    Bad,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Empty,
    Count(Figure),
    /// `bare` drops the percent sign, where a caption already says it.
    Share {
        part: Figure,
        whole: i64,
        bare: bool,
    },
    Decimal {
        value: f64,
        estimated: bool,
    },
    Change {
        old: i64,
        new: i64,
        unit: Unit,
        estimated: bool,
    },
    /// The change as a percentage of `old`; `None` is a row that does not exist on that side.
    Growth {
        old: Option<i64>,
        new: Option<i64>,
        estimated: bool,
    },
    Mean(Mean),
    /// In nanoseconds.
    Time(f64),
    TimeChange(TimeChange),
    /// In place of a growth of zero.
    Unchanged,
    /// `lead` goes before the name and draws the branches of a tree. `remark` follows it, and names
    /// a shared library or marks recursion.
    Name {
        lead: String,
        /// Programs get the name, and people the label.
        name: String,
        label: String,
        remark: String,
    },
    Location(String),
    LineNumber(u32),
    Code(String, Tone),
    Text(String, Tone),
}

impl Cell {
    /// Empty if there is no figure.
    pub fn count(figure: impl Into<Option<Figure>>) -> Self {
        figure.into().map_or(Self::Empty, Self::Count)
    }

    /// A count that cannot be an estimate.
    pub fn exact(value: impl Into<Option<i64>>) -> Self {
        Self::count(value.into().map(Figure::exact))
    }

    pub fn share(part: impl Into<Option<Figure>>, whole: i64) -> Self {
        part.into().map_or(Self::Empty, |part| Self::Share {
            part,
            whole,
            bare: false,
        })
    }

    /// Empty if there is nothing to divide by.
    pub fn ratio(figure: Figure, divisor: i64) -> Self {
        if divisor == 0 {
            return Self::Empty;
        }
        Self::Decimal {
            value: figure.value as f64 / divisor as f64,
            estimated: figure.estimated,
        }
    }

    pub fn name(name: &str, remark: Option<&str>) -> Self {
        Self::labelled(name, name, remark)
    }

    pub fn labelled(name: &str, label: &str, remark: Option<&str>) -> Self {
        Self::Name {
            lead: String::new(),
            name: name.to_owned(),
            label: label.to_owned(),
            remark: remark.unwrap_or_default().to_owned(),
        }
    }

    pub fn location(location: Location) -> Self {
        if location == Location::default() {
            return Self::Empty;
        }
        Self::Location(location.to_string())
    }

    pub fn text(text: Option<impl ToString>) -> Self {
        text.map_or(Self::Empty, |text| {
            Self::Text(text.to_string(), Tone::Plain)
        })
    }

    /// A line of source, if there is one.
    pub fn source(text: Option<&str>) -> Self {
        text.map_or(Self::Empty, |text| Self::Code(text.to_owned(), Tone::Plain))
    }

    pub fn faint(text: impl Into<String>) -> Self {
        Self::Text(text.into(), Tone::Faint)
    }

    pub fn is_estimate(&self) -> bool {
        match *self {
            Self::Count(figure) | Self::Share { part: figure, .. } => figure.estimated,
            Self::Decimal { estimated, .. }
            | Self::Change { estimated, .. }
            | Self::Growth { estimated, .. } => estimated,
            _ => false,
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(
            self,
            Self::LineNumber(_)
                | Self::Unchanged
                | Self::Time(_)
                | Self::Mean(_)
                | Self::TimeChange(_)
                | Self::Count(_)
                | Self::Share { .. }
                | Self::Decimal { .. }
                | Self::Change { .. }
                | Self::Growth { .. }
        )
    }
}
