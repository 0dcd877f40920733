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

#[derive(Clone, Copy)]
pub struct DerivedEvent<'a> {
    pub name: &'a str,
    formula: &'a str,
}

struct BuiltIn {
    event: DerivedEvent<'static>,
    /// The event is offered only if this one was recorded.
    requires: &'static str,
}

/// The derived events that KCachegrind knows without being told.
const BUILT_IN: [BuiltIn; 5] = [
    built_in("L1m", "I1mr + D1mr + D1mw", "D1mr"),
    built_in("L2m", "I2mr + D2mr + D2mw", "D2mr"),
    built_in("LLm", "ILmr + DLmr + DLmw", "DLmr"),
    built_in("Bm", "Bcm + Bim", "Bcm"),
    built_in(
        "CEst",
        "Ir + 10 Bm + 10 L1m + 20 Ge + 100 L2m + 100 LLm",
        "Ir",
    ),
];

const fn built_in(name: &'static str, formula: &'static str, requires: &'static str) -> BuiltIn {
    BuiltIn {
        event: DerivedEvent { name, formula },
        requires,
    }
}

/// Matches the first term of a formula, as in `- 10 * Ir`, and captures its sign, its factor and
/// its event. All but the event may be left out.
static TERM: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*([+-]?)\s*([0-9]*)\s*\*?\s*([^\s+*0-9-][^\s+*-]*)\s*")
        .expect("a valid pattern")
});

/// The derived events of a profile. Its own come first, so that they win over built-in ones.
pub fn derived_events(events: &Events) -> impl Iterator<Item = DerivedEvent<'_>> {
    let own = events
        .formulas
        .iter()
        .map(|(name, formula)| DerivedEvent { name, formula });
    let built_in = BUILT_IN
        .iter()
        .filter(|built_in| events.position(built_in.requires).is_some())
        .map(|built_in| built_in.event);
    own.chain(built_in)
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
        let Some(event) = derived_events(self.events).find(|event| event.name == name) else {
            return Ok(Array1::zeros(self.events.len()));
        };
        if !self.started.insert(name) {
            return Err(EventError::Circular(name.to_owned()));
        }
        let weights = self.expand(event)?;
        self.finished.insert(name, weights.clone());
        Ok(weights)
    }

    fn expand(&mut self, event: DerivedEvent<'a>) -> Result<Array1<i64>, EventError> {
        let mut sums = Array1::zeros(self.events.len());
        let mut rest = event.formula;
        while !rest.is_empty() {
            let Some(captures) = TERM.captures(rest) else {
                return Err(EventError::Malformed(event.name.to_owned()));
            };
            let (term, [sign, digits, term_event]) = captures.extract();
            let Some(factor) = parse_factor(sign, digits) else {
                return Err(EventError::Overflow(event.name.to_owned()));
            };
            let weights = self.weights(term_event)?;
            sums = add_multiple(sums, &weights, factor)
                .ok_or_else(|| EventError::Overflow(event.name.to_owned()))?;
            rest = &rest[term.len()..];
        }
        Ok(sums)
    }
}

/// Returns `None` if the factor is too large.
fn parse_factor(sign: &str, digits: &str) -> Option<i64> {
    let factor: i64 = if digits.is_empty() {
        1
    } else {
        digits.parse().ok()?
    };
    Some(if sign == "-" { -factor } else { factor })
}

/// Returns `sums + factor * weights`, or `None` if that overflows.
fn add_multiple(mut sums: Array1<i64>, weights: &Array1<i64>, factor: i64) -> Option<Array1<i64>> {
    for (sum, weight) in sums.iter_mut().zip(weights) {
        *sum = sum.checked_add(weight.checked_mul(factor)?)?;
    }
    Some(sums)
}
