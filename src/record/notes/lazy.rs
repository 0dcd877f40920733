//! Finds the work that only a first iteration does.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::analysis::{Analysis, Siblings};
use crate::profile::Profile;
use crate::source::paths::Owned;

/// The functions by which std, `lazy_static` and `once_cell` fill a value on first use.
static FILLER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        "^<?std::sys::sync::once::|::really_init$|OnceCell.*::(try_init|initialize)(::<|$)";
    Regex::new(pattern).expect("a valid pattern")
});

/// Code that does not wait takes less than this for an instruction.
const NANOSECONDS_PER_INSTRUCTION: i64 = 5;

/// How much of the time of a first iteration went on that.
pub fn time_of_filling(profile: Arc<Profile>, nanoseconds: u64) -> u64 {
    let event = profile.events.column(0);
    let total = profile.total(&event);
    let analysis = Analysis::new(profile, &Owned::default(), Siblings::Joined);
    // One of them may call another, so their costs cannot be added.
    let mut most = 0;
    for function in analysis.functions.ids() {
        if FILLER.is_match(analysis.functions.name(function)) {
            most = most.max(analysis.inclusive_cost(function).of(&event).value);
        }
    }
    let share = most as f64 / total.max(1) as f64;
    let at_most = most
        .saturating_mul(NANOSECONDS_PER_INSTRUCTION)
        .unsigned_abs();
    at_most.min((share * nanoseconds as f64) as u64)
}
