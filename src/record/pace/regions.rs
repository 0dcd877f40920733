//! Picks out the dumps of a paced run's turns.
//!
//! The pacer cuts the run inside each of the harness's readings. Callgrind also cuts it around std's
//! time functions, so that the rest of those readings can be left out.

use std::io;
use std::ops::Range;

use super::Pace;
use super::batch::TurnCost;
use crate::notation::separated;
use crate::profile::{INSTRUCTIONS, Warning};
use crate::record::scope::{Mark, Timer, is_clock_function};
use crate::record::tool::dumps::{self, Dump, Trigger};
use crate::record::tool::syscalls;

/// A further iteration may be cheaper by the harness's loop, or by one part in this many.
const HARMLESS_INSTRUCTIONS: i64 = 200;
const HARMLESS_SHARE: i64 = 4;

/// A dump that the pacer was told to make.
pub(super) struct Cut {
    pub turn: usize,
    pub mark: Mark,
    /// How many of std's functions were under way.
    pub depth: usize,
}

/// Where a paced run was cut.
pub struct Regions {
    /// As it turned out, once the batch was chosen.
    pub pace: Pace,
    pub(super) cuts: Vec<Cut>,
}

impl Regions {
    /// Criterion calls a benchmark's closure anew for each turn. So what the closure makes is paid for
    /// in each batch, and that shows in a turn of another size.
    pub fn cold_state(&self, all: &[Dump]) -> io::Result<Option<Warning>> {
        let batch = i64::from(self.pace.batch());
        if self.pace.timekeeping.timer != Timer::Criterion || batch == 2 {
            return Ok(None);
        }
        let of_two = dumps::total(&self.dumps_of(1..2, all)?, INSTRUCTIONS)?;
        let of_batch = dumps::total(&self.dumps_of_batch(all)?, INSTRUCTIONS)?;
        let (mean, further) = (of_batch / batch, (of_batch - of_two) / (batch - 2));
        if mean - further <= HARMLESS_INSTRUCTIONS.max(mean / HARMLESS_SHARE) {
            return Ok(None);
        }
        Ok(Some(Warning::notice(format!(
            "the count includes the first use of something that the benchmark's closure makes, such \
             as a buffer or a cache; a further iteration costs only about {} instructions. Make it \
             outside the closure, so that the warm-up lasts",
            separated(further.max(0))
        ))))
    }

    pub fn dumps_of_batch<'a>(&self, all: &'a [Dump]) -> io::Result<Vec<&'a Dump>> {
        self.dumps_of(self.pace.turns_of_batch(), all)
    }

    /// The dumps of some turns' regions. There are none if the run did not go as planned.
    pub fn dumps_of<'a>(&self, turns: Range<usize>, all: &'a [Dump]) -> io::Result<Vec<&'a Dump>> {
        let ranges = ranges_of(&self.cuts, turns, &triggers(all)?);
        Ok(ranges.into_iter().flat_map(|range| &all[range]).collect())
    }

    /// All that was counted from the end of the turn before, and so with any set-up.
    pub(super) fn cost_of(&self, turn: usize, all: &[Dump]) -> io::Result<TurnCost> {
        let triggers = triggers(all)?;
        let cuts = || self.cuts.iter().zip(places_of_cuts(&triggers));
        let end_of = |turn| {
            cuts()
                .filter(|(cut, _)| cut.turn <= turn)
                .last()
                .map_or(0, |(_, place)| place + 1)
        };
        let dumps = Vec::from_iter(&all[end_of(turn - 1)..end_of(turn)]);
        Ok(TurnCost {
            iterations: self.pace.turns[turn],
            instructions: dumps::total(&dumps, INSTRUCTIONS)?,
            waiting: syscalls::time_in(&dumps)?,
        })
    }
}

fn triggers(all: &[Dump]) -> io::Result<Vec<Trigger>> {
    all.iter().map(Dump::trigger).collect()
}

fn places_of_cuts(triggers: &[Trigger]) -> impl Iterator<Item = usize> {
    (0..triggers.len()).filter(|&place| triggers[place] == Trigger::Pacer)
}

fn ranges_of(cuts: &[Cut], turns: Range<usize>, triggers: &[Trigger]) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut start = 0;
    for (cut, place) in cuts.iter().zip(places_of_cuts(triggers)) {
        match cut.mark {
            Mark::Start => start = after_reading(triggers, place, cut.depth),
            Mark::End if turns.contains(&cut.turn) => {
                ranges.push(start.min(place)..before_reading(triggers, place).max(start));
            }
            Mark::End => {}
        }
    }
    ranges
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
        let cuts = [cut(Mark::Start), cut(Mark::End)];
        assert_eq!(ranges_of(&cuts, 0..1, &triggers), vec![3..6]);
    }
}
