//! What does the clock say, and does the count agree?

use super::gate::{Measurement, TIME};
use crate::analysis::timing::{TimeChange, Timing};
use crate::profile::{INSTRUCTIONS, SYSCALLS};

/// Counts within the first fraction are much the same. Past the second, a change is clear.
const SAME: f64 = 0.02;
const CLEAR: f64 = 0.05;

const CACHE_MISSES: [&str; 2] = ["L1m", "LLm"];
const BRANCH_MISSES: [&str; 2] = ["Bcm", "Bim"];

const ONE_LAYOUT: &str = "the time is of one layout, so its interval leaves out where the linker put \
    the code, which can be worth more than 5%. Other layouts need lld, which is rustc's own linker \
    on x86-64 Linux";

/// The count and the clock tell different stories.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Disagreement {
    moved: Moved,
    suspect: Suspect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Moved {
    Clock,
    Count,
    Apart,
}

/// What to look at next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Suspect {
    Syscalls,
    CacheMisses,
    Branches,
    /// At least one of the two was not simulated.
    MissesOrBranches,
    /// All else was counted, and has not moved.
    Instructions,
}

impl Disagreement {
    pub fn between(old: &Measurement, new: &Measurement) -> Option<Self> {
        let time = new.timing_since(Some(old))?.change?;
        let (before, after) = (old.totals(), new.totals());
        let means = |event: &str| {
            let ((_, old), (_, new)) = before.mean(event).zip(after.mean(event))?;
            Some((old.value(), new.value()))
        };
        let change = |event: &str| {
            let (old, new) = means(event)?;
            // Less than one in an iteration is too little to explain a time.
            Some((new - old) / old.max(1.0 / CLEAR))
        };
        let has_moved = |event: &str| change(event).is_some_and(|change| change.abs() >= CLEAR);

        let (old_count, new_count) = means(INSTRUCTIONS)?;
        let count = new_count / old_count - 1.0;
        let suspect = if has_moved(SYSCALLS) || new.is_mostly_in_kernel() {
            Suspect::Syscalls
        } else if CACHE_MISSES.into_iter().any(has_moved) {
            Suspect::CacheMisses
        } else if BRANCH_MISSES.into_iter().any(has_moved) {
            Suspect::Branches
        } else if change(CACHE_MISSES[0]).is_none() || change(BRANCH_MISSES[0]).is_none() {
            Suspect::MissesOrBranches
        } else {
            Suspect::Instructions
        };
        Some(Self {
            moved: what_moved(count, time)?,
            suspect,
        })
    }

    /// For a row of a table.
    pub fn remark(self) -> String {
        let suspect = match self.suspect {
            Suspect::Syscalls => "system calls",
            Suspect::CacheMisses => "cache misses",
            Suspect::Branches => "branches",
            Suspect::MissesOrBranches => "cache misses and branches",
            Suspect::Instructions => "the assembly",
        };
        format!("{}: see {suspect}", self.what_happened())
    }

    /// It starts in lower case.
    pub fn sentences(self) -> String {
        let next_step = match self.suspect {
            Suspect::Syscalls => {
                "No count shows how long system calls take; `--sort syscalls` shows where they are made."
            }
            Suspect::CacheMisses => {
                "Cache misses moved too; `--sort L1m` or `--sort LLm` shows where."
            }
            Suspect::Branches => "Mispredicted branches moved too; `--sort Bm` shows where.",
            Suspect::MissesOrBranches => {
                "Add `--cache-sim --branch-sim` to see whether cache misses or branches explain it."
            }
            Suspect::Instructions => {
                "Cache misses and branches did not move; `annotate --asm` shows which instructions did."
            }
        };
        format!("{}. Trust the clock. {next_step}", self.what_happened())
    }

    fn what_happened(self) -> &'static str {
        match self.moved {
            Moved::Clock => "only the clock moved",
            Moved::Count => "only the count moved",
            Moved::Apart => "count and clock moved in opposite ways",
        }
    }
}

/// `count` is the change in instructions, as a fraction. `None` if the two agree.
fn what_moved(count: f64, time: TimeChange) -> Option<Moved> {
    let (is_slower, is_faster) = (time.low > CLEAR, time.high < -CLEAR);
    if (is_slower && count < -SAME) || (is_faster && count > SAME) {
        Some(Moved::Apart)
    } else if is_slower || is_faster {
        (count.abs() <= SAME).then_some(Moved::Clock)
    } else if (count > CLEAR && time.high < count / 3.0)
        || (count < -CLEAR && time.low > count / 3.0)
    {
        Some(Moved::Count)
    } else {
        None
    }
}

/// Why there is no time, or what its interval leaves out.
pub fn warning(new: &Measurement) -> Option<String> {
    if let Some(Timing { layouts: 1, .. }) = new.timing_since(None) {
        return Some(ONE_LAYOUT.to_owned());
    }
    new.doubt_about(TIME).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_narrow_interval_can_contradict_a_count() {
        for (count, median, margin, moved) in [
            (0.0, 0.22, 0.02, Some(Moved::Clock)),
            (-0.246, -0.03, 0.02, Some(Moved::Count)),
            (0.07, -0.187, 0.01, Some(Moved::Apart)),
            (0.14, 0.12, 0.02, None),
            (0.0, 0.22, 0.2, None),
            (0.14, 0.0, 0.1, None),
        ] {
            let (low, high) = (median - margin, median + margin);
            assert_eq!(what_moved(count, TimeChange { median, low, high }), moved);
        }
    }
}
