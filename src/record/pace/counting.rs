//! Leads a run under callgrind: it says which turns are followed, and where the run is cut.

use std::io;

use super::Pace;
use super::batch::{self, TurnCost};
use super::protocol::order;
use super::readers::ClockReader;
use super::regions::{Cut, Regions};
use super::socket::ClockRequest;
use super::turns::{Boundary, TurnTracker};
use crate::record::scope::{Program, Timer};
use crate::record::tool::dumps;
use crate::record::tool::outputs::Outputs;

/// Callgrind loses a pattern that starts as another does up to a wildcard, so these all differ.
const AROUND_READINGS: [&str; 3] = [
    "*std::*time::*::now*",
    "*Instant*::elapsed*",
    "*Measurement>::end",
];
/// This matches the pacer's function and libc's, which it calls. So the benchmark's own readings
/// cost what they do without the pacer.
const HIDE_PACER: [&str; 2] = ["--toggle-collect=clock_gettime*", "--collect-atstart=yes"];

pub struct PacedCount<'a> {
    regions: Regions,
    tracker: TurnTracker<'a>,
    program: Program<'a>,
    /// Starting callgrind again empties its simulated caches, and those are to be warm too.
    may_pause: bool,
    /// Of the turns after the first, while a batch is being looked for.
    costs: Vec<TurnCost>,
}

impl<'a> PacedCount<'a> {
    /// On arm64, callgrind must see every call from the start, and cannot be trusted with a toggle.
    pub fn valgrind_options(is_arm64: bool) -> Vec<String> {
        let patterns = AROUND_READINGS.map(str::to_owned);
        let mut options = dumps::cut_options(&patterns, &patterns);
        if !is_arm64 {
            options.extend(HIDE_PACER.map(str::to_owned));
            options.push("--instr-atstart=no".to_owned());
        }
        options
    }

    pub fn new(pace: &'a Pace, program: Program<'a>, may_pause: bool) -> Self {
        Self {
            regions: Regions {
                pace: pace.clone(),
                cuts: Vec::new(),
            },
            tracker: TurnTracker::new(&pace.timekeeping),
            program,
            may_pause,
            costs: Vec::new(),
        }
    }

    /// `written` gives the files that valgrind has written so far.
    pub fn answer(
        &mut self,
        request: ClockRequest,
        written: impl FnOnce() -> io::Result<Outputs>,
    ) -> io::Result<()> {
        let turn = self.tracker.turn;
        let reader = ClockReader::of(&request, 0, self.program);
        if turn >= self.regions.pace.turns.len() {
            request.answer(reader.hurry());
            return Ok(());
        }
        let Some(boundary) = self.tracker.follow(&reader) else {
            request.answer(self.tracker.pass_over(&reader));
            return Ok(());
        };
        if boundary.opens_turn && turn >= 2 && self.regions.pace.is_searching() {
            self.costs
                .push(self.regions.cost_of(turn - 1, &written()?.launched.dumps)?);
            if let Some(batch) = batch::choose(&self.costs) {
                self.regions.pace.settle_on(batch);
            }
        }

        let mut orders = boundary.clock() | self.orders_around_turn(boundary, turn);
        if let Some(mark) = boundary.mark
            && self.is_counted(turn)
        {
            let depth = reader.depth;
            self.regions.cuts.push(Cut { turn, mark, depth });
            orders |= order::DUMP;
        }
        let skip = if boundary.closes_turn {
            self.regions.pace.seeming_time(turn)
        } else {
            0
        };
        request.answer([orders, 0, skip]);
        Ok(())
    }

    pub fn finish(mut self) -> Regions {
        if self.tracker.turn < self.regions.pace.turns.len() {
            self.regions.cuts.clear();
        }
        self.regions
    }

    fn is_counted(&self, turn: usize) -> bool {
        let pace = &self.regions.pace;
        match turn {
            _ if pace.turns_of_batch().contains(&turn) => true,
            0 => pace.counts_first(),
            // It shows what criterion's closure costs once in each turn.
            1 if pace.timekeeping.timer == Timer::Criterion => true,
            _ => turn < batch::DECIDING_TURN && self.regions.pace.is_searching(),
        }
    }

    fn orders_around_turn(&self, boundary: Boundary, turn: usize) -> u64 {
        let pace = &self.regions.pace;
        let mut orders = 0;
        if boundary.opens_turn && turn == 0 {
            orders |= order::SETTLE_HEAP;
        }
        if boundary.opens_turn && (self.is_counted(turn) || !self.may_pause) {
            orders |= order::START_CALLGRIND;
        }
        // Between criterion's turns, a closure may do any amount of work that no iteration needs.
        let goes_on = self.is_counted(turn + 1) && !pace.timekeeping.timer.sets_up_within_turns();
        let is_last = turn + 1 == pace.turns.len();
        if boundary.closes_turn && (is_last || (self.may_pause && !goes_on)) {
            orders |= order::STOP_CALLGRIND;
        }
        orders
    }
}
