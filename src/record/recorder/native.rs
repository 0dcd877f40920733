//! Runs of a benchmark without valgrind, in the same surroundings as those with it.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use super::{Invocation, Recorder};
use crate::record::build::launch::Process;
use crate::record::error::cannot;
use crate::record::pace::{self, Line, Pace, Performer, Script};
use crate::record::process::environment::Environment;
use crate::record::process::native::NativeProcess;
use crate::record::{Interrupts, RecordError};

const RUN: &str = "run the benchmark without valgrind";

/// All that it takes to start one benchmark, any number of times.
pub struct Stage<'a> {
    recorder: &'a Recorder,
    interrupts: &'a Interrupts,
    invocation: Invocation,
    environment: Environment,
    /// `None` for a program that is run whole.
    line: Option<Line>,
}

impl Recorder {
    pub(in crate::record) fn stage<'a>(
        &'a self,
        invocation: &Invocation,
        pace: Option<Pace>,
        interrupts: &'a Interrupts,
    ) -> Result<Stage<'a>, RecordError> {
        let invocation = Invocation {
            pace,
            ..invocation.clone()
        };
        let (environment, line) = self.environment(&invocation, invocation.timer.is_some())?;
        Ok(Stage {
            recorder: self,
            interrupts,
            invocation,
            environment,
            line,
        })
    }

    /// How the benchmark is timed. `None` if its pace cannot be set.
    pub(in crate::record) fn rehearse(
        &self,
        invocation: &Invocation,
        interrupts: &Interrupts,
    ) -> Result<Option<Script>, RecordError> {
        let stage = self.stage(invocation, None, interrupts)?;
        let (Some(timer), Some(line)) = (invocation.timer, &stage.line) else {
            return Ok(None);
        };
        let process = stage.start().map_err(cannot(RUN))?;
        pace::rehearse(process, line, timer, self.program()).map_err(cannot(RUN))
    }
}

impl Stage<'_> {
    /// Zero for a program that is run whole.
    pub fn turns(&self) -> usize {
        self.invocation.pace.as_ref().map_or(0, Pace::turns)
    }

    pub fn perform(&self) -> io::Result<Performer<'_>> {
        let (Some(pace), Some(line)) = (&self.invocation.pace, &self.line) else {
            return Err(io::Error::other("a whole program has no turns"));
        };
        let program = self.recorder.program();
        Ok(Performer::new(self.start()?, line, pace, program))
    }

    /// `None` if the program fails.
    pub fn time_whole(&self) -> io::Result<Option<Duration>> {
        self.start()?.time()
    }

    fn start(&self) -> io::Result<NativeProcess<'_>> {
        let launched = &self.recorder.launch.process;
        let process = Process {
            command: [launched.command.clone(), self.invocation.paced_arguments()].concat(),
            environment: self.environment.variables.clone().into_iter().collect(),
            folder: launched.folder.clone(),
        };
        let stdin = self.invocation.stdin.open()?.unwrap_or_else(Stdio::null);
        NativeProcess::start(&process, stdin, self.interrupts)
    }
}
