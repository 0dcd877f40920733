//! Works out derived events, which are defined by formulas such as `Ir + 10 L1m`.
//!
//! A formula is a sum of other events, each with a whole factor, and those may be derived in turn.
//! Expanding it gives one weight for each recorded event. If `Ir` and `D1mr` were recorded, the
//! formula above becomes `Ir + 10 (I1mr + D1mr + D1mw)`, and so the weights 1 and 10. As in
//! KCachegrind, an event that was not recorded counts for nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use ndarray::Array1;
use regex::Regex;

use super::events::{find_in_any_case, needs_branch_sim, needs_cache_sim, needs_dhat};
use super::{EventError, Events, Measure, SYSCALLS, VALGRINDS_SYSCALLS};

/// The derived events that KCachegrind knows without being told: the name, the formula, and the
/// event that must have been recorded for it to be offered.
const BUILT_IN: [(&str, &str, &str); 5] = [
    ("L1m", "I1mr + D1mr + D1mw", "D1mr"),
    ("L2m", "I2mr + D2mr + D2mw", "D2mr"),
    ("LLm", "ILmr + DLmr + DLmw", "DLmr"),
    ("Bm", "Bcm + Bim", "Bcm"),
    (
        "CEst",
        "Ir + 10 Bm + 10 L1m + 20 Ge + 100 L2m + 100 LLm",
        "Ir",
    ),
];

/// Matches the first term of a formula, as in `- 10 * Ir`, and captures its sign, its factor and
/// its event. All but the event may be left out.
static TERM: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*([+-]?)\s*([0-9]*)\s*\*?\s*([^\s+*0-9-][^\s+*-]*)\s*")
        .expect("a valid pattern")
});

impl Events {
    /// Finds a recorded or derived event. No cost is further from zero than `magnitudes`, so an
    /// event that does not overflow for those is safe to compute for any part of the profile.
    pub(super) fn measure(
        &self,
        wanted: &str,
        magnitudes: &Array1<i64>,
    ) -> Result<Measure, EventError> {
        let mut known: Vec<&str> = self.names.iter().map(String::as_str).collect();
        known.retain(|name| !self.kind.is_remark(name));
        let recorded_count = known.len();
        if self.kind.capabilities().counts_instructions {
            known.extend(derived_events(self).map(|(name, _)| name));
        }
        let synonyms = [SYSCALLS, VALGRINDS_SYSCALLS];
        let synonym = || {
            find_in_any_case(&synonyms, wanted)?;
            synonyms.into_iter().find(|name| known.contains(name))
        };
        let Some(name) = find_in_any_case(&known, wanted).or_else(synonym) else {
            return Err(self.unknown_event(wanted, &known));
        };
        let weights = weights(self, name)?;
        // A derived event means nothing if none of its terms was recorded.
        if weights.iter().all(|&weight| weight == 0) {
            return Err(self.unknown_event(wanted, &known[..recorded_count]));
        }
        if largest_value(&weights, magnitudes).is_none() {
            return Err(EventError::Overflow(name.to_owned()));
        }
        Ok(Measure::new(name, self.kind.unit_of(name), weights))
    }

    fn unknown_event(&self, name: &str, known: &[&str]) -> EventError {
        let remedy = if !self.kind.capabilities().counts_instructions {
            ""
        } else if needs_cache_sim(name) {
            ". Record with `--cache-sim` to count it"
        } else if needs_branch_sim(name) {
            ". Record with `--branch-sim` to count it"
        } else if name.eq_ignore_ascii_case(SYSCALLS) {
            ". Record with `cargo profiler callgrind` to count it"
        } else if needs_dhat(name) {
            ". Record with `cargo profiler heap` to count it"
        } else {
            ""
        };
        EventError::Unknown {
            name: name.to_owned(),
            known: known.join(", "),
            remedy,
        }
    }
}

/// How far from zero an event with these weights can get. `None` if that overflows.
fn largest_value(weights: &Array1<i64>, magnitudes: &Array1<i64>) -> Option<i64> {
    let mut sum: i64 = 0;
    for (weight, &magnitude) in weights.iter().zip(magnitudes) {
        let term = weight.checked_abs()?.checked_mul(magnitude)?;
        sum = sum.checked_add(term)?;
    }
    Some(sum)
}

/// The name and formula of each derived event. A profile's own come first, so that they win over
/// built-in ones.
fn derived_events(events: &Events) -> impl Iterator<Item = (&str, &str)> {
    let own = events.formulas.iter();
    let built_in = BUILT_IN
        .into_iter()
        .filter(|(.., required)| events.position(required).is_some())
        .map(|(name, formula, _)| (name, formula));
    own.map(|(name, formula)| (name.as_str(), formula.as_str()))
        .chain(built_in)
}

/// How much each recorded event counts towards the event called `name`.
fn weights(events: &Events, name: &str) -> Result<Array1<i64>, EventError> {
    let mut expander = Expander {
        events,
        started: BTreeSet::new(),
        finished: BTreeMap::new(),
    };
    expander.weights(name)
}

struct Expander<'a> {
    events: &'a Events,
    /// An event that is needed again after it was started, and before it is finished, is circular.
    started: BTreeSet<&'a str>,
    /// Results are kept because formulas that share terms could otherwise take exponential time.
    finished: BTreeMap<&'a str, Array1<i64>>,
}

impl<'a> Expander<'a> {
    /// This recurses at most once for each formula, and the parser limits how many there are.
    fn weights(&mut self, name: &'a str) -> Result<Array1<i64>, EventError> {
        if let Some(column) = self.events.position(name) {
            return Ok(self.events.weights_of_column(column));
        }
        if let Some(weights) = self.finished.get(name) {
            return Ok(weights.clone());
        }
        let Some((_, formula)) = derived_events(self.events).find(|&(known, _)| known == name)
        else {
            return Ok(Array1::zeros(self.events.len()));
        };
        if !self.started.insert(name) {
            return Err(EventError::Circular(name.to_owned()));
        }
        let weights = self.expand(name, formula)?;
        self.finished.insert(name, weights.clone());
        Ok(weights)
    }

    fn expand(&mut self, name: &str, formula: &'a str) -> Result<Array1<i64>, EventError> {
        let overflow = || EventError::Overflow(name.to_owned());
        let mut sums = Array1::zeros(self.events.len());
        let mut rest = formula;
        while !rest.is_empty() {
            let Some(captures) = TERM.captures(rest) else {
                return Err(EventError::Malformed(name.to_owned()));
            };
            let (term, [sign, digits, term_event]) = captures.extract();
            let digits = if digits.is_empty() { "1" } else { digits };
            let size: i64 = digits.parse().map_err(|_| overflow())?;
            let factor = if sign == "-" { -size } else { size };
            let weights = self.weights(term_event)?;
            sums = add_multiple(sums, &weights, factor).ok_or_else(overflow)?;
            rest = &rest[term.len()..];
        }
        Ok(sums)
    }
}

/// Returns `sums + factor * weights`, or `None` if that overflows.
fn add_multiple(mut sums: Array1<i64>, weights: &Array1<i64>, factor: i64) -> Option<Array1<i64>> {
    for (sum, weight) in sums.iter_mut().zip(weights) {
        *sum = sum.checked_add(weight.checked_mul(factor)?)?;
    }
    Some(sums)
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
    fn formulas_nest_and_take_both_spellings_of_a_factor() {
        assert_eq!(
            value("B", &[("A", "2 Ir - D1mr"), ("B", "3 * A+L1m")]).unwrap(),
            5960
        );
    }

    #[test]
    fn bad_formulas_are_errors() {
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
