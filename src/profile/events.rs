//! The events that a profile counts, and those derived from them.

use std::collections::BTreeMap;

use ndarray::{Array1, Array2, ArrayView1};

use super::{Kind, dhat_event};
use crate::notation::Unit;

/// The events that take a simulation of the caches to count.
const CACHE_EVENTS: [&str; 10] = [
    "Dr", "Dw", "I1mr", "ILmr", "D1mr", "D1mw", "DLmr", "DLmw", "L1m", "LLm",
];
/// The events that take a simulation of the branch predictor to count.
const BRANCH_EVENTS: [&str; 5] = ["Bc", "Bcm", "Bi", "Bim", "Bm"];

#[derive(Debug, thiserror::Error)]
pub enum EventError {
    #[error("this profile has no event `{name}`; it has {known}{remedy}")]
    Unknown {
        name: String,
        known: String,
        remedy: &'static str,
    },
    #[error("the formula of event `{0}` depends on itself; correct the profile's `event:` lines")]
    Circular(String),
    #[error(
        "the formula of event `{0}` is not a sum of terms such as `10 * Ir`; \
         correct its `event:` line"
    )]
    Malformed(String),
    #[error("event `{0}` overflows a 64-bit counter; use the events that it is derived from")]
    Overflow(String),
}

/// A recorded or derived event, as a weighted sum of the columns of a cost matrix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Measure {
    pub name: String,
    pub unit: Unit,
    weights: Array1<i64>,
    /// Set for a recorded event, whose value needs no sum.
    column: Option<usize>,
}

impl Measure {
    pub(super) fn new(name: &str, unit: Unit, weights: Array1<i64>) -> Self {
        let terms = weights.iter().filter(|&&weight| weight != 0).count();
        let column = match terms {
            1 => weights.iter().position(|&weight| weight == 1),
            _ => None,
        };
        Self {
            name: name.to_owned(),
            unit,
            weights,
            column,
        }
    }

    /// The value of one row of costs. It saturates, since the row may be a sum of nested calls.
    #[inline]
    pub fn of(&self, costs: ArrayView1<i64>) -> i64 {
        if let Some(column) = self.column {
            return costs.get(column).copied().unwrap_or(0);
        }
        let terms = self.weights.iter().zip(costs);
        terms.fold(0, |sum, (weight, &cost)| {
            sum.saturating_add(weight.saturating_mul(cost))
        })
    }

    /// The value of every row. No row may count a cost twice, or the sum could overflow.
    pub fn of_rows(&self, costs: &Array2<i64>) -> Array1<i64> {
        match self.column {
            Some(column) => costs.column(column).to_owned(),
            None => costs.dot(&self.weights),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Events {
    pub kind: Kind,
    /// The recorded events, in column order. A finished profile has at least one.
    pub names: Vec<String>,
    /// The long names that the file's `event:` lines give, by event.
    pub descriptions: BTreeMap<String, String>,
    /// The derived events that those lines define, such as `Misses = I1mr + D1mr`.
    pub formulas: BTreeMap<String, String>,
}

impl Events {
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// The column of the recorded event that has exactly this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|event| event == name)
    }

    pub fn has_cache(&self) -> bool {
        self.position("D1mr").is_some()
    }

    /// The recorded event in `column`.
    pub fn column(&self, column: usize) -> Measure {
        let name = &self.names[column];
        let weights = self.weights_of_column(column);
        Measure::new(name, self.kind.unit_of(name), weights)
    }

    pub(super) fn weights_of_column(&self, column: usize) -> Array1<i64> {
        let mut weights = Array1::zeros(self.len());
        weights[column] = 1;
        weights
    }

    /// The recorded events that reports show.
    pub fn recorded(&self) -> Vec<Measure> {
        let mut recorded: Vec<Measure> =
            (0..self.len()).map(|column| self.column(column)).collect();
        // A file may have no other event.
        if recorded
            .iter()
            .any(|event| !self.kind.is_hidden(&event.name))
        {
            recorded.retain(|event| !self.kind.is_hidden(&event.name));
        }
        recorded
    }

    /// The recorded event that has exactly this name.
    pub fn named(&self, name: &str) -> Option<Measure> {
        Some(self.column(self.position(name)?))
    }
}

pub fn needs_cache_sim(event: &str) -> bool {
    // Without misses, the estimate of cycles would only repeat the instructions.
    find_in_any_case(&CACHE_EVENTS, event).is_some() || event.eq_ignore_ascii_case("CEst")
}

pub fn needs_branch_sim(event: &str) -> bool {
    find_in_any_case(&BRANCH_EVENTS, event).is_some()
}

pub fn needs_dhat(event: &str) -> bool {
    find_in_any_case(&dhat_event::OF_THE_HEAP, event).is_some()
}

/// Prefers an exact match, since two events may differ only in case.
pub(super) fn find_in_any_case<'a>(names: &[&'a str], wanted: &str) -> Option<&'a str> {
    let exact = names.iter().find(|name| **name == wanted);
    let similar = names.iter().find(|name| name.eq_ignore_ascii_case(wanted));
    exact.or(similar).copied()
}
