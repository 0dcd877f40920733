//! Times a benchmark or a program without valgrind, and its baseline with it.
//!
//! Every round has new processes of a newly linked layout, since where code and memory lie can
//! decide their speed. Within a round the two sides take short turns, in changing order.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::harness;
use super::plan::Plan;
use crate::analysis::timing::{Times, median};
use crate::record::build::layouts::{Layout, Layouts};
use crate::record::pace::{Pace, Timekeeping, Turn};
use crate::record::process::last_output::LastOutput;
use crate::record::process::supervise::Supervisor;
use crate::record::recorder::NativeRunner;
use crate::record::{Interrupts, Invocation, RecordError, Recorder};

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

/// `old` is empty without a baseline.
#[derive(Default)]
pub struct Rounds {
    pub new: Times,
    pub old: Times,
}

/// Says whether another round is wanted after these, which have taken so long.
pub type GoOn<'a> = &'a dyn Fn(&Rounds, Duration) -> bool;

/// One side's version of a benchmark.
struct TimedSide<'a> {
    recorder: &'a Recorder,
    invocation: Invocation,
    /// `None` for a program that is timed whole.
    timekeeping: Option<Timekeeping>,
}

/// The new side comes first.
struct TimedSides<'a> {
    sides: Vec<TimedSide<'a>>,
    /// Each process has just one iteration, since the harness could only run hundreds.
    runs_once: bool,
    supervisor: Supervisor<'a>,
}

impl Rounds {
    /// Each side is a plan, and the index of a benchmark in it.
    pub fn of_benchmark(
        new: (&Plan, usize),
        old: Option<(&Plan, usize)>,
        is_warm: bool,
        interrupts: &Interrupts,
        go_on: GoOn,
    ) -> Result<Self, TimingError> {
        let supervisor = new.0.request.supervisor(interrupts, Arc::default());
        let mut sides = Vec::new();
        for (plan, index) in [new].into_iter().chain(old) {
            sides.push(TimedSide::new(plan, index, &supervisor)?);
        }
        let mut timekeepings = sides.iter().filter_map(|side| side.timekeeping.as_ref());
        let runs_once = !is_warm && timekeepings.any(Timekeeping::is_too_slow_to_repeat);
        let sides = TimedSides {
            sides,
            runs_once,
            supervisor,
        };
        sides.time(go_on)
    }

    /// Times the whole process. The new side comes first.
    pub fn of_program(
        recorders: [&Recorder; 2],
        invocation: &Invocation,
        interrupts: &Interrupts,
        go_on: GoOn,
    ) -> Result<Self, TimingError> {
        let sides = recorders.map(|recorder| TimedSide {
            recorder,
            invocation: invocation.clone(),
            timekeeping: None,
        });
        let sides = TimedSides {
            sides: sides.into(),
            runs_once: true,
            supervisor: Supervisor {
                interrupts,
                relay: Arc::new(LastOutput::default()),
                timeout: None,
            },
        };
        sides.time(go_on)
    }
}

impl<'a> TimedSide<'a> {
    fn new(plan: &'a Plan, index: usize, supervisor: &Supervisor) -> Result<Self, TimingError> {
        let step = &plan.steps[index];
        let mut side = Self {
            recorder: &plan.recorders[step.recorder],
            invocation: step.invocation.clone(),
            timekeeping: None,
        };
        if side.invocation.mode.timer().is_some() {
            let tried = harness::try_out(side.recorder, &side.invocation, supervisor)?;
            let (invocation, timekeeping) = tried.ok_or(TimingError::NotPaced)?;
            (side.invocation, side.timekeeping) = (invocation, Some(timekeeping));
        }
        Ok(side)
    }
}

impl TimedSides<'_> {
    fn time(&self, go_on: GoOn) -> Result<Rounds, TimingError> {
        // One fixed layout held against many would not be fair, so it is both sides or neither.
        let layouts = self.sides.iter().map(|side| side.recorder.layouts());
        let layouts: Option<Vec<&Layouts>> = layouts.collect();
        let mut rounds = Rounds::default();
        rounds.new.is_relinked = layouts.is_some();
        rounds.old.is_relinked = layouts.is_some();

        let start = Instant::now();
        let runners = self.runners(self.iterations_for_a_turn()?)?;
        while go_on(&rounds, start.elapsed()) {
            let number = rounds.new.rounds.len();
            let linked = layouts.iter().flatten().map(|side| side.for_round(number));
            let linked: Vec<Arc<Layout>> = linked.collect::<io::Result<_>>()?;
            let sides = [&mut rounds.new, &mut rounds.old];
            for (times, turns) in sides.into_iter().zip(round(&runners, &linked, number)?) {
                times.rounds.push(time_of_an_iteration(&turns));
            }
        }
        Ok(rounds)
    }

    fn runners(&self, iterations: u64) -> Result<Vec<NativeRunner<'_>>, RecordError> {
        let mut runners = Vec::new();
        for side in &self.sides {
            let invocation = match side.timekeeping.clone() {
                None => side.invocation.clone(),
                Some(timekeeping) if self.runs_once => {
                    side.invocation.paced(Pace::as_test(timekeeping))
                }
                Some(timekeeping) => side.invocation.paced(Pace::timing(timekeeping, iterations)),
            };
            runners.push(side.recorder.native_runner(invocation, &self.supervisor)?);
        }
        Ok(runners)
    }

    /// Tries ever longer turns, until they are long enough.
    fn iterations_for_a_turn(&self) -> Result<u64, TimingError> {
        if self.runs_once || self.sides.iter().any(|side| side.timekeeping.is_none()) {
            return Ok(1);
        }
        let mut iterations = 1;
        let mut shortest = None;
        while iterations < MOST_ITERATIONS {
            let sides = round(&self.runners(iterations)?, &[], 0)?;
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
}

/// The turns of each side. A whole program has just one. With no `layouts`, the ordinary executables
/// run.
fn round(
    runners: &[NativeRunner],
    layouts: &[Arc<Layout>],
    number: usize,
) -> Result<Vec<Vec<Turn>>, TimingError> {
    let in_order =
        |offset: usize| (0..runners.len()).map(move |side| (side + offset) % runners.len());
    let mut processes = Vec::from_iter(runners.iter().map(|_| None));
    let mut turns = vec![Vec::new(); runners.len()];
    for side in in_order(number) {
        let layout = layouts.get(side).map(Arc::as_ref);
        if runners[side].turns() > 0 {
            processes[side] = Some(runners[side].start_paced(number, layout)?);
        } else {
            let time = runners[side]
                .time_whole(number, layout)?
                .ok_or(TimingError::Failed)?;
            turns[side].push(Turn::of_whole_program(time));
        }
    }

    for turn in 0..runners.iter().map(NativeRunner::turns).max().unwrap_or(0) {
        for side in in_order(number + turn) {
            if let Some(process) = &mut processes[side]
                && turn < runners[side].turns()
            {
                turns[side].push(process.take_turn()?.ok_or(TimingError::Failed)?);
            }
        }
    }
    Ok(turns)
}

/// The first of several turns is cold, and a short one is mostly the clock's own time.
fn time_of_an_iteration(turns: &[Turn]) -> f64 {
    let warm = turns.iter().skip(usize::from(turns.len() > 1));
    let longest = warm.clone().map(|turn| turn.iterations).max().unwrap_or(0);
    let times = warm.filter(|turn| 4 * turn.iterations >= longest);
    median(times.map(|turn| turn.timed.max(1) as f64 / turn.iterations as f64))
}
