//! Runs a benchmark without valgrind, one turn at a time.

use std::io;
use std::time::{Duration, Instant};

use super::Pace;
use super::line::{Inquiry, Line};
use super::prompter::Prompter;
use super::protocol::{Answer, order};
use super::readers::ClockReader;
use crate::record::process::native::NativeProcess;
use crate::record::scope::{Mark, Program};

/// A benchmark's process, which stands still between its turns.
pub struct Performer<'a> {
    process: NativeProcess<'a>,
    line: &'a Line,
    pace: &'a Pace,
    program: Program<'a>,
    prompter: Prompter<'a>,
    /// The reading that closed the last turn. Its answer lets the next one begin.
    held: Option<(Inquiry, Answer)>,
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

impl<'a> Performer<'a> {
    pub fn new(
        process: NativeProcess<'a>,
        line: &'a Line,
        pace: &'a Pace,
        program: Program<'a>,
    ) -> Self {
        Self {
            process,
            line,
            pace,
            program,
            prompter: Prompter::new(&pace.script),
            held: None,
        }
    }

    /// Lets the benchmark run to its end, so that it cleans up after itself.
    fn finish(&mut self) -> io::Result<()> {
        if let Some((inquiry, answer)) = self.held.take() {
            inquiry.answer(answer);
        }
        while let Some(inquiry) = self.line.next(|| self.process.is_running())? {
            let reader = ClockReader::of(&inquiry, 0, self.program);
            inquiry.answer(reader.hurry());
        }
        Ok(())
    }

    /// `None` if the process ends first.
    pub fn take_turn(&mut self) -> io::Result<Option<Turn>> {
        let mut began = Instant::now();
        if let Some((inquiry, answer)) = self.held.take() {
            inquiry.answer(answer);
        }
        let mut timed = 0;
        while let Some(inquiry) = self.line.next(|| self.process.is_running())? {
            timed += inquiry.ended;
            let turn = self.prompter.turn;
            let reader = ClockReader::of(&inquiry, 0, self.program);
            let Some(cue) = self.prompter.follow(&reader) else {
                inquiry.answer(self.prompter.pass_over(&reader));
                continue;
            };

            let mut orders = cue.clock();
            match cue.mark {
                Some(Mark::Start) => orders |= order::START_REGION,
                Some(Mark::End) => {
                    orders |= order::END_REGION;
                    timed += inquiry.running;
                }
                None => {}
            }
            if cue.closes_turn {
                self.held = Some((inquiry, [orders, 0, self.pace.seeming_time(turn)]));
                return Ok(Some(Turn {
                    iterations: self.pace.turns.get(turn).copied().unwrap_or(1),
                    timed,
                    whole: began.elapsed(),
                }));
            }
            if cue.opens_turn {
                // Before this, a clock that the set-up shares with the benchmark may have run.
                timed = 0;
                if self.pace.script.timer.sets_up_within_turns() {
                    began = Instant::now();
                }
            } else {
                // A turn may have a region for each iteration, and a question would disturb it.
                orders |= order::REMEMBER;
            }
            inquiry.answer([orders, reader.site, 0]);
        }
        Ok(None)
    }
}

impl Drop for Performer<'_> {
    fn drop(&mut self) {
        // The other side may have failed before this one has had its turns.
        while self.prompter.turn < self.pace.turns() && matches!(self.take_turn(), Ok(Some(_))) {}
        let _ = self.finish();
    }
}
