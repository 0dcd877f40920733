//! Runs one benchmark under callgrind, and says what may be wrong with its count.

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::harness;
use super::plan::{Plan, Step};
use crate::profile::{Iteration, Warning, WarningKind};
use crate::record::error::cannot;
use crate::record::pace::Pace;
use crate::record::process::supervise::Supervisor;
use crate::record::recorder::{Made, Mode};
use crate::record::scope::{Timer, children_not_counted};
use crate::record::{Interrupts, Invocation, RecordError, Recorder, Relay};
use crate::store::Record;

/// How much of the end of a failed benchmark's output is shown.
const OUTPUT_BYTES: usize = 4000;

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
    /// Saves the run of the benchmark with this index in `folder`.
    pub fn count(
        &self,
        index: usize,
        way: Way,
        folder: &Path,
        interrupts: &Interrupts,
    ) -> Result<Counted, Failure> {
        let output = Arc::new(LastOutput::default());
        let supervisor = self.request.supervisor(interrupts, output.clone());
        let counted = interrupts
            .check()
            .and_then(|()| self.record(&self.steps[index], way, folder, supervisor, &output));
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
        step: &Step,
        way: Way,
        folder: &Path,
        supervisor: Supervisor,
        output: &LastOutput,
    ) -> Result<Counted, RecordError> {
        let recorder = &self.recorders[step.recorder];
        let mut invocation = step.invocation.clone();
        if invocation.mode.timer().is_some() {
            invocation = self.choose_pace(recorder, invocation, way, &supervisor)?;
        }
        let mut settings = self.request.settings.clone();
        settings.cache_sim ^= way == Way::AtOtherSpeed;
        let made = recorder.record_in(folder, &invocation, &settings, supervisor);

        // A harness that has run other turns than it was asked to is the cause of any other fault.
        if let Some(pace) = invocation.mode.pace()
            && pace.timekeeping.timer == Timer::Divan
        {
            harness::check_divans_iterations(&output.text(), pace.turns())?;
        }
        let made = made?;
        if let Some(doubt) = made.record.recording.doubt() {
            return Err(RecordError::BenchmarkFailed(doubt.to_owned()));
        }
        let suspicion = self.suspicion(&made, &invocation.mode);
        let mut record = made.record;
        self.add_warnings(&mut record, &invocation.mode);
        if !record.recording.warnings.is_empty() {
            record
                .write(folder)
                .map_err(cannot("save the benchmark's run"))?;
        }
        Ok(Counted { record, suspicion })
    }

    /// A benchmark whose pace cannot be set is run once, as a test.
    fn choose_pace(
        &self,
        recorder: &Recorder,
        unpaced: Invocation,
        way: Way,
        supervisor: &Supervisor,
    ) -> Result<Invocation, RecordError> {
        let Some((invocation, timekeeping)) = harness::try_out(recorder, &unpaced, supervisor)?
        else {
            return Ok(unpaced);
        };
        let warms_up =
            self.request.iteration == Iteration::Steady && !timekeeping.is_too_slow_to_repeat();
        Ok(match way {
            Way::Unpaced => invocation,
            Way::WarmedUp => invocation.paced(Pace::steady(timekeeping)),
            Way::Usual | Way::AtOtherSpeed if warms_up => {
                invocation.paced(Pace::steady(timekeeping))
            }
            Way::Usual | Way::AtOtherSpeed => invocation.paced(Pace::first_iteration(timekeeping)),
        })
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

/// The end of what a benchmark prints.
#[derive(Default)]
pub(super) struct LastOutput(Mutex<Vec<u8>>);

impl LastOutput {
    fn text(&self) -> String {
        let bytes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

impl Relay for LastOutput {
    fn takes_output(&self) -> bool {
        true
    }

    fn output(&self, bytes: &[u8]) {
        let mut output = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        output.extend_from_slice(bytes);
        let surplus = output.len().saturating_sub(OUTPUT_BYTES);
        output.drain(..surplus);
    }

    fn hint(&self, _: &str) {}
}
