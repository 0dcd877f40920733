//! What the clock says of a benchmark. Unlike a count, a time has a spread.
//!
//! Each round times both sides at nearly the same moment, so a busy machine cancels out of their
//! ratio. The change is the median of those ratios. Its interval is that of the sign test, which
//! assumes only that rounds are independent, and which a few wild ones cannot move.

/// The chance that the interval misses the true median.
const RISK: f64 = 0.01;
/// With fewer rounds, not even the whole range has so small a risk.
pub const LEAST_ROUNDS: usize = 8;

/// What the clock said of one side.
#[derive(Clone, Debug, Default)]
pub struct Times {
    /// The nanoseconds of an iteration in each round. It is empty if nothing was timed.
    pub rounds: Vec<f64>,
    /// Each round ran a differently linked executable.
    pub is_relinked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timing {
    /// Of one iteration.
    pub nanoseconds: f64,
    /// `None` without a baseline.
    pub change: Option<TimeChange>,
    /// How many differently linked executables each side ran.
    pub layouts: usize,
}

/// All three are fractions of the old time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeChange {
    pub median: f64,
    pub low: f64,
    pub high: f64,
}

impl Timing {
    /// `None` if `new` was not timed.
    pub fn of(old: Option<&Times>, new: &Times) -> Option<Self> {
        if new.rounds.is_empty() {
            return None;
        }
        let pairs = old
            .iter()
            .flat_map(|old| old.rounds.iter().zip(&new.rounds));
        let changes = pairs.map(|(old, new)| new / old - 1.0);
        let changes = sorted(changes);
        let change = left_out(changes.len()).map(|left_out| TimeChange {
            median: median(changes.iter().copied()),
            low: changes[left_out],
            high: changes[changes.len() - 1 - left_out],
        });
        Some(Self {
            nanoseconds: median(new.rounds.iter().copied()),
            change,
            layouts: if new.is_relinked { new.rounds.len() } else { 1 },
        })
    }

    /// What the old side takes while the new one takes its median.
    pub fn old_nanoseconds(self) -> Option<f64> {
        Some(self.nanoseconds / (1.0 + self.change?.median))
    }
}

impl TimeChange {
    /// The distance to the farther end of the interval.
    pub fn margin(self) -> f64 {
        (self.high - self.median).max(self.median - self.low)
    }
}

/// Zero if there are no values.
pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let values = sorted(values);
    match values.len() {
        0 => 0.0,
        count => values[(count - 1) / 2].midpoint(values[count / 2]),
    }
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values
}

/// How many values the interval may leave out at each end. The number of values that fall under the
/// true median is that of heads among as many coins.
fn left_out(count: usize) -> Option<usize> {
    let mut exactly = 0.5_f64.powi(count as i32);
    let mut at_most = exactly;
    let mut most = None;
    for heads in 0..count / 2 {
        if at_most > RISK / 2.0 {
            break;
        }
        most = Some(heads);
        exactly *= (count - heads) as f64 / (heads + 1) as f64;
        at_most += exactly;
    }
    most
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_leaves_out_what_the_sign_tests_table_allows() {
        let counts = [LEAST_ROUNDS - 1, LEAST_ROUNDS, 12, 20, 50, 100];
        let expected = [None, Some(0), Some(1), Some(3), Some(15), Some(36)];
        assert_eq!(counts.map(left_out), expected);
    }

    #[test]
    fn a_machine_that_drifts_and_a_wild_round_do_not_move_the_change() {
        let old: Vec<f64> = (1..=12).map(|round| f64::from(round) * 100.0).collect();
        let mut new: Vec<f64> = old.iter().map(|time| time * 1.25).collect();
        new[3] *= 50.0;
        let [old, new] = [old, new].map(|rounds| Times {
            rounds,
            is_relinked: false,
        });
        let change = Timing::of(Some(&old), &new).unwrap().change.unwrap();
        assert_eq!((change.low, change.median, change.high), (0.25, 0.25, 0.25));
        assert_eq!(Timing::of(None, &old).unwrap().nanoseconds, 650.0);
    }
}
