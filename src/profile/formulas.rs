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

use super::{EventError, Events};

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

/// The name and formula of each derived event. A profile's own come first, so that they win over
/// built-in ones.
pub fn derived_events(events: &Events) -> impl Iterator<Item = (&str, &str)> {
    let own = events.formulas.iter();
    let built_in = BUILT_IN
        .into_iter()
        .filter(|(.., required)| events.position(required).is_some())
        .map(|(name, formula, _)| (name, formula));
    own.map(|(name, formula)| (name.as_str(), formula.as_str()))
        .chain(built_in)
}

/// How much each recorded event counts towards the event called `name`.
pub fn weights(events: &Events, name: &str) -> Result<Array1<i64>, EventError> {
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
