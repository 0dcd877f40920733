//! Leads a run under callgrind, and picks out the dumps of its first and its last turn.
//!
//! The pacer cuts the run inside each of the harness's readings. Callgrind also cuts it around std's
//! time functions, so that the rest of those readings can be left out.

use std::io;
use std::ops::Range;

use super::Pace;
use super::protocol::order;
use super::readers::ClockReader;
use super::socket::Socket;
use super::turns::{Boundary, TurnTracker};
use crate::notation::separated;
use crate::profile::Warning;
use crate::record::Settings;
use crate::record::scope::{Mark, Program, is_clock_function};
use crate::record::tool::dumps::{self, Dump, Trigger};

/// Callgrind loses a pattern that starts as another does up to a wildcard, so these all differ.
const AROUND_READINGS: [&str; 3] = [
    "*std::*time::*::now*",
    "*Instant*::elapsed*",
    "*Measurement>::end",
];
/// This matches the pacer's function and libc's, which it calls. So the benchmark's own readings
/// cost what they do without the pacer.
const HIDE_PACER: [&str; 2] = ["--toggle-collect=clock_gettime*", "--collect-atstart=yes"];

/// A second iteration may be cheaper by the harness's loop, or by one part in this many.
const HARMLESS_INSTRUCTIONS: i64 = 200;
const HARMLESS_SHARE: i64 = 4;

#[derive(Clone, Copy)]
pub struct PacedCount<'a> {
    pub pace: &'a Pace,
    pub socket: &'a Socket,
    pub program: Program<'a>,
    pub settings: &'a Settings,
    /// There, callgrind must see every call from the start, and cannot be trusted with a toggle.
    pub is_arm64: bool,
}

/// A dump that the pacer was told to make.
struct Cut {
    turn: usize,
    mark: Mark,
    /// How many of std's functions were under way.
    depth: usize,
}

/// Where a paced run was cut.
pub struct Regions {
    cuts: Vec<Cut>,
    pub last_turn: usize,
    /// One with two iterations.
    double_turn: Option<usize>,
}

impl PacedCount<'_> {
    pub fn valgrind_options(&self) -> Vec<String> {
        let patterns = AROUND_READINGS.map(str::to_owned);
        let mut options = dumps::cut_options(&patterns, &patterns);
        if !self.is_arm64 {
            options.extend(HIDE_PACER.map(str::to_owned));
            options.push("--instr-atstart=no".to_owned());
        }
        options
    }

    /// Answers the pacer for as long as valgrind runs.
    pub fn lead(&self, is_running: impl Fn() -> bool) -> io::Result<Regions> {
        let last_turn = self.pace.turns.len() - 1;
        let mut tracker = TurnTracker::new(&self.pace.timekeeping);
        let mut cuts = Vec::new();
        while let Some(request) = self.socket.next(&is_running)? {
            let turn = tracker.turn;
            let reader = ClockReader::of(&request, 0, self.program);
            if turn > last_turn {
                request.answer(reader.hurry());
                continue;
            }
            let Some(boundary) = tracker.follow(&reader) else {
                request.answer(tracker.pass_over(&reader));
                continue;
            };

            let mut orders = boundary.clock() | self.orders_around_turn(boundary, turn);
            if let Some(mark) = boundary.mark
                && self.is_counted(turn)
            {
                let depth = reader.depth;
                cuts.push(Cut { turn, mark, depth });
                orders |= order::DUMP;
            }
            let skip = if boundary.closes_turn {
                self.pace.seeming_time(turn)
            } else {
                0
            };
            request.answer([orders, 0, skip]);
        }
        if tracker.turn <= last_turn {
            cuts.clear();
        }
        Ok(Regions {
            cuts,
            last_turn,
            double_turn: self
                .pace
                .turns
                .iter()
                .position(|&iterations| iterations == 2),
        })
    }

    fn is_counted(&self, turn: usize) -> bool {
        turn == 0 || turn + 1 == self.pace.turns.len() || self.pace.turns.get(turn) == Some(&2)
    }

    fn orders_around_turn(&self, boundary: Boundary, turn: usize) -> u64 {
        let is_last = turn + 1 == self.pace.turns.len();
        // Starting callgrind empties its simulated caches, and those are to be warm too.
        let may_pause = !self.is_arm64 && !self.settings.cache_sim && !self.settings.branch_sim;
        match (boundary.opens_turn, boundary.closes_turn) {
            (true, _) if turn == 0 => order::SETTLE_HEAP | order::START_CALLGRIND,
            (true, _) if self.is_counted(turn) => order::START_CALLGRIND,
            (_, true) if is_last || may_pause => order::STOP_CALLGRIND,
            _ => 0,
        }
    }
}

impl Regions {
    /// Criterion calls a benchmark's closure anew for each turn. So what the closure makes is never
    /// warm in a turn of one iteration, and that shows in a second iteration that costs far less.
    pub fn cold_state(&self, all: &[Dump]) -> io::Result<Option<Warning>> {
        let Some(double_turn) = self.double_turn else {
            return Ok(None);
        };
        let one = dumps::instructions(&self.dumps_of(self.last_turn, all)?)?;
        let second = dumps::instructions(&self.dumps_of(double_turn, all)?)? - one;
        if one - second <= HARMLESS_INSTRUCTIONS.max(one / HARMLESS_SHARE) {
            return Ok(None);
        }
        Ok(Some(Warning::notice(format!(
            "the count includes the first use of something that the benchmark's closure makes, such \
             as a buffer or a cache; a further iteration costs only about {} instructions. Make it \
             outside the closure, so that the warm-up lasts",
            separated(second.max(0))
        ))))
    }

    /// The dumps of one turn's regions. There are none if the run did not go as planned.
    pub fn dumps_of<'a>(&self, turn: usize, all: &'a [Dump]) -> io::Result<Vec<&'a Dump>> {
        let triggers: Vec<Trigger> = all.iter().map(Dump::trigger).collect::<io::Result<_>>()?;
        let ranges = self.ranges_of(turn, &triggers);
        Ok(ranges.into_iter().flat_map(|range| &all[range]).collect())
    }

    fn ranges_of(&self, turn: usize, triggers: &[Trigger]) -> Vec<Range<usize>> {
        let places = (0..triggers.len()).filter(|&place| triggers[place] == Trigger::Pacer);
        let mut ranges = Vec::new();
        let mut start = 0;
        for (cut, place) in self.cuts.iter().zip(places) {
            match cut.mark {
                Mark::Start => start = after_reading(triggers, place, cut.depth),
                Mark::End if cut.turn == turn => {
                    ranges.push(start.min(place)..before_reading(triggers, place).max(start));
                }
                Mark::End => {}
            }
        }
        ranges
    }
}

/// The first dump after the reading that made the one at `place` has returned to the harness.
fn after_reading(triggers: &[Trigger], place: usize, depth: usize) -> usize {
    let mut left = 0;
    for (index, trigger) in triggers.iter().enumerate().skip(place + 1) {
        match trigger {
            Trigger::Left(name) if is_reading(name) => left += 1,
            // Callgrind makes up the entry of a function that it was started in, as that returns.
            Trigger::Entered(_) if left < depth => {}
            _ => return index,
        }
    }
    triggers.len()
}

/// The first dump after the harness has begun the reading that made the one at `place`.
fn before_reading(triggers: &[Trigger], place: usize) -> usize {
    let earlier = triggers[..place].iter().rev();
    let entered =
        earlier.take_while(|each| matches!(each, Trigger::Entered(name) if is_reading(name)));
    place + 1 - entered.count()
}

fn is_reading(function: &str) -> bool {
    is_clock_function(function) || function.ends_with("Measurement>::end")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_harnesss_readings_are_left_out_and_the_benchmarks_own_are_kept() {
        let now = || "std::time::Instant::now".to_owned();
        let triggers = [
            Trigger::Pacer,
            Trigger::Entered(now()),
            Trigger::Left(now()),
            // The benchmark reads the clock.
            Trigger::Entered(now()),
            Trigger::Left(now()),
            Trigger::Entered(now()),
            Trigger::Pacer,
        ];
        let cut = |mark| Cut {
            turn: 0,
            mark,
            depth: 1,
        };
        let regions = Regions {
            cuts: vec![cut(Mark::Start), cut(Mark::End)],
            last_turn: 0,
            double_turn: None,
        };
        assert_eq!(regions.ranges_of(0, &triggers), vec![3..6]);
    }
}
