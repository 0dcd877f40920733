//! Makes a harness run the iterations that are wanted, by setting its clock.
//!
//! A harness works in turns: it sets up, reads the clock, runs some iterations, and reads the clock
//! again. `preload/pacer` reports each reading on a `socket`, and `readers` finds out whose it is.
//! `turns` follows the harness, by what a `dry_run` has shown. With that, `counting` leads a run under
//! callgrind, and `native` one without.

mod counting;
mod dry_run;
mod native;
#[path = "../../../preload/shared/protocol.rs"]
mod protocol;
mod readers;
mod socket;
mod turns;

use std::ffi::OsString;
use std::iter;

use super::scope::Timer;
pub use counting::{PacedCount, Regions};
pub use dry_run::{DryRun, dry_run};
pub use native::{TimedProcess, Turn};
pub use protocol::SOCKET_VARIABLE;
pub use socket::Socket;
pub use turns::Timekeeping;

/// `docs/numbers.md` has the measurement that this was chosen by.
const WARM_UPS: usize = 10;
/// Criterion's `--profile-time` doubles its turns until a second has passed, and then fills the rest
/// of this many seconds with one more turn. No setting of a benchmark's can change that.
const PROFILE_SECONDS: u64 = 10;
const SECOND: u64 = 1_000_000_000;
/// Longer than any machine has been running.
const AGES: u64 = 1_000_000_000 * SECOND;
/// Libtest fills this many nanoseconds with each turn after its first.
const LIBTESTS_TURN: u64 = 1_000_000;
/// Libtest makes this many such turns, and as many that are five times as long. Nothing makes it
/// return to the benchmark's function sooner.
const LIBTESTS_SAMPLES: usize = 50;

/// How many iterations each turn of a benchmark has.
#[derive(Clone)]
pub struct Pace {
    pub timekeeping: Timekeeping,
    turns: Vec<u64>,
    /// The harness runs the benchmark as a test, and does not measure it.
    pub is_test: bool,
}

impl Pace {
    fn measuring(timekeeping: Timekeeping, turns: Vec<u64>) -> Self {
        Self {
            timekeeping,
            turns,
            is_test: false,
        }
    }

    pub fn first_iteration(timekeeping: Timekeeping) -> Self {
        if timekeeping.is_too_slow_to_repeat() {
            return Self::as_test(timekeeping);
        }
        Self::measuring(timekeeping, vec![1])
    }

    pub fn as_test(timekeeping: Timekeeping) -> Self {
        Self {
            is_test: true,
            ..Self::measuring(timekeeping, vec![1])
        }
    }

    /// The first iteration, the rest of the warm-up, and one more.
    pub fn steady(timekeeping: Timekeeping) -> Self {
        let turns = match timekeeping.timer {
            Timer::Criterion => vec![1, 2, 4, 8, 1],
            Timer::Divan | Timer::Libtest => vec![1; WARM_UPS + 1],
        };
        Self::measuring(timekeeping, turns)
    }

    /// A first turn, and then a few of up to about this many iterations.
    pub fn timing(timekeeping: Timekeeping, iterations: u64) -> Self {
        let turns = match timekeeping.timer {
            _ if iterations <= 1 => vec![1, 1],
            Timer::Criterion => (0..=iterations.ilog2()).map(|power| 1 << power).collect(),
            Timer::Divan => vec![iterations / 2; 4],
            Timer::Libtest => {
                // All its turns must run, so each gets only a part of the iterations.
                let short = LIBTESTS_TURN / (LIBTESTS_TURN / iterations.div_ceil(32)).max(1);
                [&[1][..], &[short; LIBTESTS_SAMPLES], &[5 * short; 3]].concat()
            }
        };
        Self::measuring(timekeeping, turns)
    }

    pub fn turns(&self) -> &[u64] {
        &self.turns
    }

    /// Turns the arguments that run a benchmark once into those that make the harness measure it.
    pub fn arguments(&self, once: &[OsString]) -> Vec<OsString> {
        if self.is_test {
            return once.to_vec();
        }
        let own = match self.timekeeping.timer {
            Timer::Criterion => vec![format!("--profile-time={PROFILE_SECONDS}")],
            Timer::Divan => vec![
                format!("--sample-size={}", self.turns[0]),
                format!("--sample-count={}", self.turns.len()),
                "--max-time=1000000".to_owned(),
            ],
            Timer::Libtest => Vec::new(),
        };
        let selecting = once
            .iter()
            .skip_while(|&word| word == "--bench" || word == "--test");
        let own = iter::once("--bench".to_owned()).chain(own);
        own.map(OsString::from).chain(selecting.cloned()).collect()
    }

    /// How many nanoseconds a turn must seem to have taken, for the next to be as planned.
    fn seeming_time(&self, turn: usize) -> u64 {
        let profile_time = PROFILE_SECONDS * SECOND;
        match (self.timekeeping.timer, self.turns.get(turn + 1)) {
            (Timer::Criterion, None) => profile_time,
            (Timer::Criterion, Some(1)) => {
                // At the speed so far, this leaves time for an iteration and a half.
                let so_far: u64 = self.turns[..=turn].iter().sum();
                profile_time * 2 * so_far / (2 * so_far + 3)
            }
            // That is past any `min_time`, and past the `--max-time` that it was given.
            (Timer::Divan, None) => AGES,
            (Timer::Libtest, next) => LIBTESTS_TURN / next.unwrap_or(&1),
            _ => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn libtest_is_asked_only_for_turns_that_its_division_can_give() {
        for iterations in [1, 2, 7, 4096, 300_000, 1 << 30] {
            let pace = Pace::timing(Timekeeping::new(Timer::Libtest), iterations);
            assert_eq!(LIBTESTS_TURN / pace.seeming_time(0), pace.turns[1]);
        }
    }

    #[test]
    fn criterion_is_left_time_for_one_iteration_after_its_warm_up() {
        let pace = Pace::steady(Timekeeping::new(Timer::Criterion));
        let warm_up: u64 = (0..4).map(|turn| pace.seeming_time(turn)).sum();
        assert!(warm_up > SECOND && pace.seeming_time(3) == warm_up);
        assert_eq!((PROFILE_SECONDS * SECOND - warm_up) / (warm_up / 15), 1);
    }
}
