//! Times a benchmark without valgrind, and its baseline with it.
//!
//! Every round has new processes, since where a process's memory lies can decide its speed. Within
//! a round the two sides take short turns, in changing order.

use std::io;
use std::time::{Duration, Instant};

use super::plan::{Plan, Step};
use crate::analysis::groups::stable::Rename;
use crate::analysis::timing::{LEAST_ROUNDS, Timing, median};
use crate::record::pace::{Pace, Script, Turn};
use crate::record::recorder::Stage;
use crate::record::{Interrupts, RecordError};
use crate::store::Benchmark;

/// No round starts that would end later, once there are enough.
const TIME_FOR_A_BENCHMARK: Duration = Duration::from_millis(2600);
const MOST_ROUNDS: usize = 101;
/// A turn of this many nanoseconds dwarfs the reading of the clock, and is seldom interrupted.
const LONG_ENOUGH: u64 = 1_000_000;
/// Turns grow no further once the set-up of their iterations takes this long.
const LONGEST_SET_UP: Duration = Duration::from_millis(20);
const MOST_ITERATIONS: u64 = 1 << 21;

#[derive(Debug, thiserror::Error)]
pub enum TimingError {
    #[error("its harness's readings of the clock cannot be followed")]
    NotPaced,
    #[error("it failed without valgrind")]
    Failed,
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Record(#[from] RecordError),
}

/// One side's version of a benchmark.
struct Contender<'a> {
    plan: &'a Plan,
    step: &'a Step,
    /// `None` for a program that is timed whole.
    script: Option<Script>,
    interrupts: &'a Interrupts,
}

impl Plan {
    /// Times the benchmark with this index, against `old`'s if that has it.
    pub fn time(
        &self,
        index: usize,
        old: Option<&Self>,
        renames: &[Rename],
        interrupts: &Interrupts,
    ) -> Result<Timing, TimingError> {
        let deadline = Instant::now() + TIME_FOR_A_BENCHMARK;
        let step = &self.steps[index];
        let mut contenders = vec![Contender::new(self, step, interrupts)?];
        if let Some(old) = old
            && let Some(step) = old.earlier_step(&step.benchmark, renames)
        {
            contenders.push(Contender::new(old, step, interrupts)?);
        }

        // Both sides must be timed in the same way.
        let scripts = contenders
            .iter_mut()
            .filter_map(|each| each.script.as_mut());
        let scripts: Vec<&mut Script> = scripts.collect();
        let slowest = scripts.iter().map(|script| script.nanoseconds).max();
        for script in scripts {
            script.nanoseconds = slowest.unwrap_or(0);
        }

        let stages = stages(&contenders, iterations_for_a_turn(&contenders)?)?;
        let most_rounds = if stages.len() > 1 {
            MOST_ROUNDS
        } else {
            2 * LEAST_ROUNDS
        };
        let mut times = [Vec::new(), Vec::new()];
        for number in 0..most_rounds {
            let start = Instant::now();
            for (times, turns) in times.iter_mut().zip(round(&stages, number)?) {
                times.push(time_of_an_iteration(&turns));
            }
            if number + 1 >= LEAST_ROUNDS && Instant::now() + start.elapsed() > deadline {
                break;
            }
        }
        let [new, old] = times;
        Ok(Timing::of_rounds(&old, &new))
    }

    fn earlier_step(&self, later: &Benchmark, renames: &[Rename]) -> Option<&Step> {
        let mut steps = self.steps.iter();
        let same = steps.clone().find(|step| step.benchmark.is_same(later));
        same.or_else(|| steps.find(|step| step.benchmark.is_renamed_to(later, renames)))
    }
}

impl<'a> Contender<'a> {
    fn new(
        plan: &'a Plan,
        step: &'a Step,
        interrupts: &'a Interrupts,
    ) -> Result<Self, TimingError> {
        let mut script = None;
        if step.invocation.timer.is_some() {
            let rehearsed = plan.recorders[step.recorder].rehearse(&step.invocation, interrupts)?;
            script = Some(rehearsed.ok_or(TimingError::NotPaced)?);
        }
        Ok(Self {
            plan,
            step,
            script,
            interrupts,
        })
    }
}

fn stages<'a>(
    contenders: &[Contender<'a>],
    iterations: u64,
) -> Result<Vec<Stage<'a>>, RecordError> {
    let mut stages = Vec::new();
    for each in contenders {
        let pace = each
            .script
            .clone()
            .map(|script| Pace::timing(script, iterations));
        let recorder = &each.plan.recorders[each.step.recorder];
        stages.push(recorder.stage(&each.step.invocation, pace, each.interrupts)?);
    }
    Ok(stages)
}

/// Tries ever longer turns, until they are long enough.
fn iterations_for_a_turn(contenders: &[Contender]) -> Result<u64, TimingError> {
    let mut iterations = 1;
    let mut shortest = None;
    while iterations < MOST_ITERATIONS && contenders.iter().all(|each| each.script.is_some()) {
        let sides = round(&stages(contenders, iterations)?, 0)?;
        let last_turns = sides.iter().filter_map(|turns| turns.last());
        let time_of_all = |turn: &Turn| turn.timed * iterations / turn.iterations;
        let timed = last_turns.clone().map(time_of_all).max().unwrap_or(0);
        // One side may have been held up by a busy machine.
        let whole = last_turns.map(|turn| turn.whole).min().unwrap_or_default();

        let set_up = whole.saturating_sub(*shortest.get_or_insert(whole));
        if timed >= LONG_ENOUGH {
            break;
        }
        if set_up > LONGEST_SET_UP {
            return Ok(iterations / set_up.div_duration_f64(LONGEST_SET_UP / 2) as u64);
        }
        iterations *= (2 * LONG_ENOUGH / timed.max(1)).clamp(2, 32);
    }
    Ok(iterations.min(MOST_ITERATIONS))
}

/// The turns of each side. A whole program has just one.
fn round(stages: &[Stage], number: usize) -> Result<Vec<Vec<Turn>>, TimingError> {
    let in_order =
        |offset: usize| (0..stages.len()).map(move |side| (side + offset) % stages.len());
    let mut performers = Vec::from_iter(stages.iter().map(|_| None));
    let mut turns = vec![Vec::new(); stages.len()];
    for side in in_order(number) {
        if stages[side].turns() > 0 {
            performers[side] = Some(stages[side].perform()?);
        } else {
            let time = stages[side].time_whole()?.ok_or(TimingError::Failed)?;
            turns[side].push(Turn::of_whole_program(time));
        }
    }

    for turn in 0..stages.iter().map(Stage::turns).max().unwrap_or(0) {
        for side in in_order(number + turn) {
            if let Some(performer) = &mut performers[side]
                && turn < stages[side].turns()
            {
                turns[side].push(performer.take_turn()?.ok_or(TimingError::Failed)?);
            }
        }
    }
    Ok(turns)
}

/// The first of several turns is cold, and a short one is mostly the clock's own time.
fn time_of_an_iteration(turns: &[Turn]) -> f64 {
    let first = turns
        .len()
        .saturating_sub(3)
        .max(usize::from(turns.len() > 1));
    let times = turns[first..].iter();
    median(times.map(|turn| turn.timed.max(1) as f64 / turn.iterations as f64))
}
