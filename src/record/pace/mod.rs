//! Makes a harness run the iterations that are wanted, by setting its clock.
//!
//! A harness works in turns: it sets up, reads the clock, runs some iterations, and reads the clock
//! again. `preload/pacer` reports each reading on a `socket`, and `readers` finds out whose it is.
//! `turns` follows the harness, by what a `dry_run` has shown. With that, `counting` leads a run that
//! a `server` forks under callgrind, and `native` one without. `batch` says how many iterations count,
//! and `regions` finds their dumps.

mod batch;
mod counting;
mod dry_run;
mod native;
#[path = "../../../preload/shared/protocol.rs"]
mod protocol;
mod readers;
mod regions;
mod server;
mod socket;
mod turns;

use std::ffi::OsString;
use std::iter;
use std::ops::Range;

use super::scope::Timer;
pub use counting::PacedCount;
pub use dry_run::{DryRun, dry_run};
pub use native::{TimedProcess, Turn};
pub use protocol::SOCKET_VARIABLE;
pub use regions::Regions;
pub use server::Server;
pub use socket::Socket;
pub use turns::Timekeeping;

/// `docs/numbers.md` has the measurement that this was chosen by.
const WARM_UPS: usize = 10;
/// Criterion's `--profile-time` doubles its turns until a second has passed, and then fills the rest
/// of this many seconds with one more turn. No setting of a benchmark's can change that.
const PROFILE_SECONDS: u64 = 100;
const SECOND: u64 = 1_000_000_000;
/// Longer than any machine has been running.
const AGES: u64 = 1_000_000_000 * SECOND;
const MAX_TIME: &str = "--max-time=1000000";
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
    goal: Goal,
}

/// What a run under callgrind is for. With no size, the run chooses one for the batch.
#[derive(Clone, PartialEq, Eq)]
enum Goal {
    First,
    /// The first iteration, and the batch of these turns.
    Batch(Option<Range<usize>>),
    /// Divan's turns can only double, or all have one size. So it may take one run for the first
    /// iteration, and another that has a batch of this size as its last turn.
    BeforeBatch(Option<u32>),
    LastTurn,
}

impl Pace {
    fn measuring(timekeeping: Timekeeping, turns: Vec<u64>) -> Self {
        Self {
            timekeeping,
            turns,
            is_test: false,
            goal: Goal::First,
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

    /// The first iteration, the rest of the warm-up, and a batch. With `None`, the run chooses that.
    pub fn steady(timekeeping: Timekeeping, batch: Option<u32>) -> Self {
        let size = batch.unwrap_or(1) as usize;
        let (warm_up, counted) = match timekeeping.timer {
            Timer::Criterion => (vec![1, 2, 4, 8], vec![size as u64]),
            Timer::Libtest => {
                // Its turns of one iteration run out, and any later ones have five.
                let singles = 1 + LIBTESTS_SAMPLES;
                let fives = size.saturating_sub(singles - WARM_UPS).div_ceil(5);
                let ones = size - 5 * fives;
                let warm_ups = if fives == 0 { WARM_UPS } else { singles - ones };
                (vec![1; warm_ups], [vec![1; ones], vec![5; fives]].concat())
            }
            Timer::Divan if timekeeping.doubles_turns && (batch.is_none() || size > WARM_UPS) => {
                let powers = size.ilog2().max(batch::DECIDING_TURN as u32);
                (
                    (0..powers).map(|power| 1 << power).collect(),
                    vec![1 << powers],
                )
            }
            Timer::Divan => {
                let turns = if batch.is_some() {
                    1
                } else {
                    batch::DECIDING_TURN + 1
                };
                return Self {
                    goal: Goal::BeforeBatch(batch),
                    ..Self::measuring(timekeeping, vec![1; turns])
                };
            }
        };
        let goal = Goal::Batch(batch.and(Some(warm_up.len()..warm_up.len() + counted.len())));
        Self {
            goal,
            ..Self::measuring(timekeeping, [warm_up, counted].concat())
        }
    }

    /// Plans the rest of a run that has found its batch.
    fn settle_on(&mut self, batch: u32) {
        let settled = Self::steady(self.timekeeping.clone(), Some(batch));
        if settled.counts_batch() {
            self.turns = settled.turns;
        }
        self.goal = settled.goal;
    }

    fn is_searching(&self) -> bool {
        matches!(self.goal, Goal::Batch(None) | Goal::BeforeBatch(None))
    }

    /// How many iterations are counted together.
    pub fn batch(&self) -> u32 {
        self.turns[self.turns_of_batch()].iter().sum::<u64>() as u32
    }

    /// Whether divan is left to double its turns.
    pub fn doubles(&self) -> bool {
        self.timekeeping.timer == Timer::Divan && self.turns.get(1) > self.turns.first()
    }

    /// The run that must follow this one, if this one does not count the batch.
    pub fn sequel(&self) -> Option<Self> {
        let Goal::BeforeBatch(Some(batch)) = self.goal else {
            return None;
        };
        let turns = vec![batch.into(); WARM_UPS.div_ceil(batch as usize) + 1];
        Some(Self {
            turns,
            goal: Goal::LastTurn,
            ..self.clone()
        })
    }

    pub fn is_steady(&self) -> bool {
        self.goal != Goal::First
    }

    pub fn counts_first(&self) -> bool {
        self.goal != Goal::LastTurn
    }

    pub fn counts_batch(&self) -> bool {
        !matches!(self.goal, Goal::First | Goal::BeforeBatch(_))
    }

    fn turns_of_batch(&self) -> Range<usize> {
        match &self.goal {
            Goal::Batch(turns) => turns.clone().unwrap_or_default(),
            Goal::LastTurn => self.turns.len() - 1..self.turns.len(),
            Goal::First | Goal::BeforeBatch(_) => 0..0,
        }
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
                [
                    &[1][..],
                    &[short; LIBTESTS_SAMPLES],
                    &[5 * short; LIBTESTS_SAMPLES],
                ]
                .concat()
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
            Timer::Divan if self.doubles() => {
                vec!["--sample-count=1".to_owned(), MAX_TIME.to_owned()]
            }
            Timer::Divan => vec![
                format!("--sample-size={}", self.turns[0]),
                format!("--sample-count={}", self.turns.len()),
                MAX_TIME.to_owned(),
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
            (Timer::Criterion, Some(&next)) if turn + 2 == self.turns.len() => {
                // At the speed so far, this leaves time for the next turn and half an iteration.
                let so_far: u64 = self.turns[..=turn].iter().sum();
                profile_time * 2 * so_far / (2 * (so_far + next) + 1)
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
    fn every_batch_has_its_size_and_follows_the_warm_up() {
        for batch in (0..=8).map(|power| 1 << power) {
            for timer in [Timer::Criterion, Timer::Divan, Timer::Libtest] {
                let pace = Pace::steady(Timekeeping::new(timer), Some(batch));
                let pace = pace.sequel().unwrap_or(pace);
                let (warm_up, counted) = pace.turns.split_at(pace.turns_of_batch().start);
                assert!(warm_up.iter().sum::<u64>() >= WARM_UPS as u64);
                assert_eq!(counted.iter().sum::<u64>(), u64::from(batch));
            }

            let pace = Pace::steady(Timekeeping::new(Timer::Criterion), Some(batch));
            let warm_up: u64 = (0..4).map(|turn| pace.seeming_time(turn)).sum();
            assert!(warm_up > SECOND && pace.seeming_time(3) == warm_up);
            assert_eq!(
                (PROFILE_SECONDS * SECOND - warm_up) / (warm_up / 15),
                u64::from(batch)
            );
        }
    }
}
