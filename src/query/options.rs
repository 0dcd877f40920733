//! The parts from which each query puts its own options together.

use regex::Regex;

use crate::analysis::groups::Key;
use crate::analysis::select::pattern::is_named_loosely;
use crate::analysis::{Analysis, FunctionId, NameId};

/// The events that a report ranks by and shows.
#[derive(Clone, Debug, Default)]
pub struct EventChoice {
    /// The default is the profile's first event.
    pub sort: Option<String>,
    pub show: Vec<String>,
}

/// How calls take part in the ranking. By default they do not.
#[derive(Clone, Copy, Debug, Default)]
pub struct Order {
    /// Rank by the number of calls, and not by cost.
    pub by_calls: bool,
    /// Divide cost by calls.
    pub per_call: bool,
}

impl Order {
    /// Whether the text of a `--sort` asks for calls, and not for an event.
    pub fn is_calls(sort: &str) -> bool {
        sort.eq_ignore_ascii_case("calls")
    }

    pub fn uses_calls(self) -> bool {
        self.by_calls || self.per_call
    }
}

/// How many rows to show.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cut {
    /// Rows under this percentage are left out.
    pub threshold: Option<f64>,
    pub most_rows: Option<usize>,
}

impl Cut {
    const DEFAULT_THRESHOLD: f64 = 0.5;

    /// The least part of `whole` that passes the threshold.
    pub fn floor(self, whole: impl Into<i128>) -> i128 {
        let threshold = match (self.threshold, self.most_rows) {
            (Some(threshold), _) => threshold,
            (None, Some(_)) => 0.0,
            (None, None) => Self::DEFAULT_THRESHOLD,
        };
        // Counting in millionths of a percent keeps a row that is exactly on the threshold.
        let millionths = (threshold * 1e6).round() as u128;
        let scaled = whole.into().unsigned_abs().saturating_mul(millionths);
        scaled.div_ceil(100_000_000) as i128
    }
}

/// Which names to show.
#[derive(Clone, Debug, Default)]
pub struct NameFilter {
    pub keep: Option<Regex>,
    pub hide: Option<Regex>,
}

impl NameFilter {
    pub fn is_set(&self) -> bool {
        self.keep.is_some() || self.hide.is_some()
    }

    /// For a row that goes by several names: one must be kept, and none hidden.
    pub fn allows(&self, names: &[&str]) -> bool {
        self.keeps(names) && !self.hides(names)
    }

    pub fn allows_name(&self, analysis: &Analysis, name: NameId) -> bool {
        !self.is_set() || self.allows(&analysis.name_and_label(name))
    }

    pub fn allows_function(&self, analysis: &Analysis, function: FunctionId) -> bool {
        self.allows_name(analysis, analysis.functions.get(function).name)
    }

    /// A line is filtered by its place as well as by its function.
    pub fn allows_group(&self, analysis: &Analysis, key: &Key) -> bool {
        if !self.is_set() {
            return true;
        }
        let (name, label) = (key.name(analysis), key.label(analysis));
        match *key {
            Key::Line { place, .. } => {
                self.allows(&[&name, &label, &analysis.location(place).to_string()])
            }
            _ => self.allows(&[&name, &label]),
        }
    }

    pub fn keeps(&self, names: &[&str]) -> bool {
        self.keep
            .as_ref()
            .is_none_or(|keep| matches_any(keep, names))
    }

    pub fn hides(&self, names: &[&str]) -> bool {
        self.hide
            .as_ref()
            .is_some_and(|hide| matches_any(hide, names))
    }
}

fn matches_any(regex: &Regex, names: &[&str]) -> bool {
    names
        .iter()
        .any(|name| regex.is_match(name) || is_named_loosely(name, regex.as_str()))
}
