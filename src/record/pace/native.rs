//! Runs a benchmark without valgrind, one turn at a time.

use std::io;
use std::time::{Duration, Instant};

use super::Pace;
use super::protocol::{Answer, order};
use super::readers::ClockReader;
use super::socket::{ClockRequest, Socket};
use super::turns::TurnTracker;
use crate::record::process::native::NativeProcess;
use crate::record::scope::{Mark, Program};

/// A benchmark's process, which stands still between its turns.
pub struct TimedProcess<'a> {
    process: NativeProcess<'a>,
    socket: &'a Socket,
    pace: &'a Pace,
    program: Program<'a>,
    tracker: TurnTracker<'a>,
    /// The reading that closed the last turn. Its answer lets the next one begin.
    held: Option<(ClockRequest, Answer)>,
}

#[derive(Clone)]
pub struct Turn {
    pub iterations: u64,
    /// The nanoseconds of its regions.
    pub timed: u64,
    /// From when it opened. That includes the set-up of each of criterion's batches.
    pub whole: Duration,
}

impl Turn {
    pub fn of_whole_program(time: Duration) -> Self {
        Self {
            iterations: 1,
            timed: time.as_nanos() as u64,
            whole: time,
        }
    }
}

impl<'a> TimedProcess<'a> {
    pub fn new(
        process: NativeProcess<'a>,
        socket: &'a Socket,
        pace: &'a Pace,
        program: Program<'a>,
    ) -> Self {
        Self {
            process,
            socket,
            pace,
            program,
            tracker: TurnTracker::new(&pace.timekeeping),
            held: None,
        }
    }

    /// Lets the benchmark run to its end, so that it cleans up after itself.
    fn finish(&mut self) -> io::Result<()> {
        if let Some((request, answer)) = self.held.take() {
            request.answer(answer);
        }
        while let Some(request) = self.socket.next(|| self.process.is_running())? {
            let reader = ClockReader::of(&request, 0, self.program);
            request.answer(reader.hurry());
        }
        Ok(())
    }

    /// `None` if the process ends first.
    pub fn take_turn(&mut self) -> io::Result<Option<Turn>> {
        let mut began = Instant::now();
        if let Some((request, answer)) = self.held.take() {
            request.answer(answer);
        }
        let mut timed = 0;
        while let Some(request) = self.socket.next(|| self.process.is_running())? {
            timed += request.ended;
            let turn = self.tracker.turn;
            let reader = ClockReader::of(&request, 0, self.program);
            let Some(boundary) = self.tracker.follow(&reader) else {
                request.answer(self.tracker.pass_over(&reader));
                continue;
            };

            let mut orders = boundary.clock();
            match boundary.mark {
                Some(Mark::Start) => orders |= order::START_REGION,
                Some(Mark::End) => {
                    orders |= order::END_REGION;
                    timed += request.running;
                }
                None => {}
            }
            if boundary.closes_turn {
                self.held = Some((request, [orders, 0, self.pace.seeming_time(turn)]));
                return Ok(Some(Turn {
                    iterations: self.pace.turns.get(turn).copied().unwrap_or(1),
                    timed,
                    whole: began.elapsed(),
                }));
            }
            if boundary.opens_turn {
                // Before this, a clock that the set-up shares with the benchmark may have run.
                timed = 0;
                if self.pace.timekeeping.timer.sets_up_within_turns() {
                    began = Instant::now();
                }
            } else {
                // A turn may have a region for each iteration, and a question would disturb it.
                orders |= order::REMEMBER;
            }
            request.answer([orders, reader.site, 0]);
        }
        self.process.check_time()?;
        Ok(None)
    }
}

impl Drop for TimedProcess<'_> {
    fn drop(&mut self) {
        // The other side may have failed before this one has had its turns.
        while self.tracker.turn < self.pace.turns.len() && matches!(self.take_turn(), Ok(Some(_))) {
        }
        let _ = self.finish();
    }
}
