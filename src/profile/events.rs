//! The events that a profile counts, and those derived from them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use ndarray::{Array1, Array2, ArrayView1};
use regex::Regex;

/// KCachegrind's derived events: name, an event it is meaningless without, and formula.
const BUILT_IN: [(&str, &str, &str); 5] = [
    ("L1m", "D1mr", "I1mr + D1mr + D1mw"),
    ("L2m", "D2mr", "I2mr + D2mr + D2mw"),
    ("LLm", "DLmr", "ILmr + DLmr + DLmw"),
    ("Bm", "Bcm", "Bcm + Bim"),
    (
        "CEst",
        "Ir",
        "Ir + 10 Bm + 10 L1m + 20 Ge + 100 L2m + 100 LLm",
    ),
];

static TERM: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*([+-]?)\s*([0-9]*)\s*\*?\s*([^\s+*0-9-][^\s+*-]*)\s*")
        .expect("a valid pattern")
});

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
        "the formula of event `{0}` is not a sum of terms such as `10 * Ir`; correct its `event:` line"
    )]
    Malformed(String),
    #[error("event `{0}` overflows a 64-bit counter; use the events that it is derived from")]
    Overflow(String),
}

/// A recorded or derived event: a weighted sum of a cost matrix's columns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Measure {
    pub name: String,
    weights: Array1<i64>,
}

impl Measure {
    pub fn of(&self, costs: ArrayView1<i64>) -> i64 {
        let terms = self.weights.iter().zip(costs);
        terms.fold(0, |sum, (weight, &cost)| {
            sum.saturating_add(weight.saturating_mul(cost))
        })
    }

    /// The value of every row of a matrix of true costs, which are known not to overflow.
    pub fn of_rows(&self, costs: &Array2<i64>) -> Array1<i64> {
        costs.dot(&self.weights)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Events {
    /// The recorded events, in column order. A finished profile has at least one.
    pub names: Vec<String>,
    pub descriptions: BTreeMap<String, String>,
    pub formulas: BTreeMap<String, String>,
}

/// Weights worked out so far. `None` marks a formula that is still being expanded.
type Expanded<'a> = BTreeMap<&'a str, Option<Array1<i64>>>;

impl Events {
    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|event| event == name)
    }

    pub fn has_cache(&self) -> bool {
        self.position("D1mr").is_some()
    }

    pub fn column(&self, column: usize) -> Measure {
        Measure {
            name: self.names[column].clone(),
            weights: Array1::from_shape_fn(self.len(), |other| i64::from(other == column)),
        }
    }

    pub fn recorded(&self) -> Vec<Measure> {
        (0..self.len()).map(|column| self.column(column)).collect()
    }

    /// Each derived event with its formula; the file's own come first and so win.
    fn derived(&self) -> impl Iterator<Item = (&str, &str)> {
        let own = self
            .formulas
            .iter()
            .map(|(name, formula)| (name.as_str(), formula.as_str()));
        let available = BUILT_IN
            .iter()
            .filter(|built_in| self.position(built_in.1).is_some());
        own.chain(available.map(|&(name, _, formula)| (name, formula)))
    }

    pub(super) fn measure(
        &self,
        wanted: &str,
        magnitudes: &Array1<i64>,
    ) -> Result<Measure, EventError> {
        let recorded = self.names.iter().map(String::as_str);
        let known: Vec<&str> = recorded
            .chain(self.derived().map(|event| event.0))
            .collect();
        let exact = known.iter().find(|name| **name == wanted);
        let name = *exact
            .or_else(|| known.iter().find(|name| name.eq_ignore_ascii_case(wanted)))
            .ok_or_else(|| unknown(wanted, &known))?;
        let weights = self.weights(name, &mut Expanded::new())?;
        if weights.iter().all(|&weight| weight == 0) {
            return Err(unknown(wanted, &known[..self.len()]));
        }
        let mut terms = weights.iter().zip(magnitudes);
        terms
            .try_fold(0_i64, |sum, (weight, &cost)| {
                sum.checked_add(weight.checked_abs()?.checked_mul(cost)?)
            })
            .ok_or_else(|| EventError::Overflow(name.to_owned()))?;
        Ok(Measure {
            name: name.to_owned(),
            weights,
        })
    }

    /// Recurses at most once for each formula, and the parser limits how many there are.
    fn weights<'a>(
        &'a self,
        name: &'a str,
        done: &mut Expanded<'a>,
    ) -> Result<Array1<i64>, EventError> {
        if let Some(column) = self.position(name) {
            return Ok(self.column(column).weights);
        }
        if let Some(weights) = done.get(name) {
            return weights
                .clone()
                .ok_or_else(|| EventError::Circular(name.to_owned()));
        }
        done.insert(name, None);
        let mut weights: Array1<i64> = Array1::zeros(self.len());
        // As in KCachegrind, a term that was not recorded counts for nothing.
        let mut formula = self
            .derived()
            .find(|event| event.0 == name)
            .map_or("", |event| event.1);
        while !formula.is_empty() {
            let term = TERM
                .captures(formula)
                .ok_or_else(|| EventError::Malformed(name.to_owned()))?;
            let (whole, [sign, digits, event]) = term.extract();
            let overflow = || EventError::Overflow(name.to_owned());
            let factor: i64 = if digits.is_empty() {
                1
            } else {
                digits.parse().map_err(|_| overflow())?
            };
            let factor = if sign == "-" { -factor } else { factor };
            for (sum, weight) in weights.iter_mut().zip(self.weights(event, done)?) {
                let term = weight.checked_mul(factor);
                *sum = term
                    .and_then(|term| sum.checked_add(term))
                    .ok_or_else(overflow)?;
            }
            formula = &formula[whole.len()..];
        }
        done.insert(name, Some(weights.clone()));
        Ok(weights)
    }
}

pub fn needs_cache_sim(event: &str) -> bool {
    [
        "Dr", "Dw", "I1mr", "ILmr", "D1mr", "D1mw", "DLmr", "DLmw", "L1m", "LLm",
    ]
    .iter()
    .any(|name| name.eq_ignore_ascii_case(event))
}

pub fn needs_branch_sim(event: &str) -> bool {
    ["Bc", "Bcm", "Bi", "Bim", "Bm"]
        .iter()
        .any(|name| name.eq_ignore_ascii_case(event))
}

fn unknown(name: &str, known: &[&str]) -> EventError {
    let remedy = match name {
        _ if needs_cache_sim(name) => ". Record with `--cache-sim` to count it",
        _ if needs_branch_sim(name) => ". Record with `--branch-sim` to count it",
        _ => "",
    };
    EventError::Unknown {
        name: name.to_owned(),
        known: known.join(", "),
        remedy,
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    fn value(name: &str, formulas: &[(&str, &str)]) -> Result<i64, EventError> {
        let events = Events {
            names: ["Ir", "D1mr", "DLmr"].map(String::from).into(),
            formulas: formulas
                .iter()
                .map(|&(name, text)| (name.into(), text.into()))
                .collect(),
            ..Events::default()
        };
        let costs = array![1000, 20, 3];
        Ok(events.measure(name, &costs)?.of(costs.view()))
    }

    #[test]
    fn cycle_estimate_weighs_the_recorded_misses() {
        assert_eq!(value("cest", &[]).unwrap(), 1000 + 10 * 20 + 100 * 3);
    }

    #[test]
    fn formulas_nest_and_take_both_spellings_of_a_factor() {
        assert_eq!(
            value("B", &[("A", "2 Ir - D1mr"), ("B", "3 * A+L1m")]).unwrap(),
            5960
        );
    }

    #[test]
    fn bad_formulas_are_errors() {
        assert!(matches!(
            value("A", &[("A", "B"), ("B", "A")]),
            Err(EventError::Circular(_))
        ));
        assert!(matches!(
            value("A", &[("A", "Ir +")]),
            Err(EventError::Malformed(_))
        ));
        assert!(matches!(
            value("A", &[("A", "99999999999999999 Ir")]),
            Err(EventError::Overflow(_))
        ));
        assert!(matches!(value("Bm", &[]), Err(EventError::Unknown { .. })));
    }
}
