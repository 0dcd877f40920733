//! Runs one benchmark under callgrind, and says what may be wrong with its count.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::harness;
use super::plan::Plan;
use crate::profile::{Iteration, Warning, WarningKind};
use crate::record::error::cannot;
use crate::record::pace::Pace;
use crate::record::process::last_output::LastOutput;
use crate::record::process::supervise::Supervisor;
use crate::record::recorder::{Made, Mode, Worker};
use crate::record::scope::{Timer, children_not_counted};
use crate::record::{Interrupts, Invocation, RecordError, Recorder};
use crate::store::Record;

const NO_WARM_UP: &str = "the first iteration is counted, with no warm-up. That happens if it \
    starts a process, or if a preloaded library cannot follow its readings of the clock";
const TOO_SLOW: &str = "the first iteration is counted, with no warm-up. It takes over a \
    millisecond, and libtest can run only one, or over 300";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Usual,
    /// With a warm-up, however slow its first iteration is.
    WarmedUp,
    /// As a test. The processes that it starts can then be counted.
    Unpaced,
    /// With valgrind about twice as slow or as fast, which changes no count of instructions.
    AtOtherSpeed,
}

/// One run of one benchmark.
#[derive(Clone, Copy)]
pub struct Task {
    pub index: usize,
    /// That of the count which it is to be compared with. With none, one is chosen.
    pub batch: Option<u32>,
    pub way: Way,
}

impl Task {
    pub fn new(index: usize, batch: Option<u32>) -> Self {
        Self {
            index,
            batch,
            way: Way::Usual,
        }
    }
}

/// A reason to run a benchmark in another way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suspicion {
    /// It seemed too slow for a warm-up, but only fills a lazy value.
    OnlyFirstIterationIsSlow,
    /// The user has asked for them, and those of one turn cannot be told from those of another.
    ChildrenAreNotCounted,
    /// No harness tells it how much work to do.
    ReadsTheClock,
}

pub struct Counted {
    pub record: Record,
    pub suspicion: Option<Suspicion>,
}

pub struct Failure {
    pub cause: String,
    /// The end of what it printed.
    pub output: String,
}

impl Failure {
    pub fn without_output(cause: &str) -> Self {
        Self {
            cause: cause.to_owned(),
            output: cause.to_owned(),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::without_output(&format!("cannot write to the store: {error}"))
    }
}

impl Plan {
    /// Saves the run in `folder`.
    pub fn count(
        &self,
        worker: &mut Worker,
        task: Task,
        folder: &Path,
        interrupts: &Interrupts,
    ) -> Result<Counted, Failure> {
        let output = Arc::new(LastOutput::default());
        let supervisor = self.request.supervisor(interrupts, output.clone());
        let counted = interrupts
            .check()
            .and_then(|()| self.record(worker, task, folder, &supervisor, &output));
        counted.map_err(|error| Failure {
            cause: match error {
                RecordError::NothingCollected(cause) => cause,
                error => error.to_string().replace('\n', " "),
            },
            output: output.text(),
        })
    }

    fn record(
        &self,
        worker: &mut Worker,
        task: Task,
        folder: &Path,
        supervisor: &Supervisor,
        output: &LastOutput,
    ) -> Result<Counted, RecordError> {
        let step = &self.steps[task.index];
        let recorder = &self.recorders[step.recorder];
        let (once, pace) = self.choose_pace(recorder, &step.invocation, task, supervisor)?;
        let made = match &pace {
            Some(pace) => {
                let mut run = PacedRun {
                    recorder,
                    worker,
                    once: &once,
                    folder,
                    supervisor,
                    output,
                };
                run.all(pace.clone(), task.batch)?
            }
            None => {
                let mut settings = self.request.settings.clone();
                settings.cache_sim ^= task.way == Way::AtOtherSpeed;
                recorder.record_in(folder, &once, &settings, supervisor)?
            }
        };
        if let Some(doubt) = made.record.recording.doubt() {
            return Err(RecordError::BenchmarkFailed(doubt.to_owned()));
        }

        let mode = pace.map_or(once.mode, Mode::Paced);
        let suspicion = self.suspicion(&made, &mode);
        let mut record = made.record;
        self.add_warnings(&mut record, &mode);
        if !record.recording.warnings.is_empty() {
            record
                .write(folder)
                .map_err(cannot("save the benchmark's run"))?;
        }
        Ok(Counted { record, suspicion })
    }

    /// What runs the benchmark once, and its pace, if that can be set.
    fn choose_pace(
        &self,
        recorder: &Recorder,
        usual: &Invocation,
        task: Task,
        supervisor: &Supervisor,
    ) -> Result<(Invocation, Option<Pace>), RecordError> {
        let Some((once, timekeeping)) = harness::try_out(recorder, usual, supervisor)? else {
            return Ok((usual.clone(), None));
        };
        let warms_up =
            self.request.iteration == Iteration::Steady && !timekeeping.is_too_slow_to_repeat();
        let pace = match task.way {
            Way::Unpaced => None,
            Way::Usual | Way::AtOtherSpeed if !warms_up => Some(Pace::first_iteration(timekeeping)),
            Way::Usual | Way::AtOtherSpeed | Way::WarmedUp => {
                Some(Pace::steady(timekeeping, task.batch))
            }
        };
        Ok((once, pace))
    }

    fn suspicion(&self, made: &Made, mode: &Mode) -> Option<Suspicion> {
        let has_children = made
            .record
            .recording
            .warnings
            .contains(&children_not_counted());
        match mode {
            Mode::Paced(_) if has_children && self.request.settings.trace_children => {
                Some(Suspicion::ChildrenAreNotCounted)
            }
            Mode::Paced(pace) if pace.is_test && self.request.iteration == Iteration::Steady => {
                let mut later = pace.timekeeping.clone();
                later.nanoseconds -= made.lazy_nanoseconds;
                (!later.is_too_slow_to_repeat()).then_some(Suspicion::OnlyFirstIterationIsSlow)
            }
            Mode::Whole | Mode::Test if made.reads_the_clock => Some(Suspicion::ReadsTheClock),
            _ => None,
        }
    }

    fn add_warnings(&self, record: &mut Record, mode: &Mode) {
        let recording = &mut record.recording;
        for warning in &mut recording.warnings {
            // The benchmark ran well, but its count must pass no gate.
            if *warning == children_not_counted() {
                warning.kind = WarningKind::Partial;
            }
        }
        match mode {
            Mode::Unpaced(_) => recording.warn(Warning::notice(NO_WARM_UP)),
            Mode::Paced(pace) if pace.is_test && self.request.iteration == Iteration::Steady => {
                recording.warn(Warning::notice(TOO_SLOW));
            }
            _ => {}
        }
    }
}

struct PacedRun<'a> {
    recorder: &'a Recorder,
    worker: &'a mut Worker,
    /// It would run the benchmark as a test.
    once: &'a Invocation,
    folder: &'a Path,
    supervisor: &'a Supervisor<'a>,
    output: &'a LastOutput,
}

impl PacedRun<'_> {
    /// Makes the runs that a count takes. That is one, unless divan cannot be led to its batch.
    fn all(&mut self, mut pace: Pace, batch: Option<u32>) -> Result<Made, RecordError> {
        let mut made = self.one(&mut pace);
        if made.is_err() && pace.doubles() && harness::divans_table(&self.output.text()).is_some() {
            // The benchmark states its own size, which only an argument overrules.
            pace.timekeeping.doubles_turns = false;
            pace = Pace::steady(pace.timekeeping, batch);
            made = self.one(&mut pace);
        }
        match pace.sequel() {
            Some(mut sequel) if made.is_ok() => self.one(&mut sequel),
            _ => made,
        }
    }

    fn one(&mut self, pace: &mut Pace) -> Result<Made, RecordError> {
        self.output.clear();
        let invocation = self.once.paced(pace.clone());
        let made = self.recorder.record_paced(
            self.worker,
            self.folder,
            &invocation,
            pace,
            self.supervisor,
        );
        // A harness that has run other turns than it was asked to is the cause of any other fault.
        if pace.timekeeping.timer == Timer::Divan {
            let reported = if pace.doubles() {
                &pace.turns()[pace.turns().len() - 1..]
            } else {
                pace.turns()
            };
            harness::check_divans_iterations(&self.output.text(), reported)?;
        }
        made
    }
}
