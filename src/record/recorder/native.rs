//! Runs of a benchmark without valgrind, in the same surroundings as those with it.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use super::{Invocation, Recorder};
use crate::record::RecordError;
use crate::record::build::launch::Process;
use crate::record::error::cannot;
use crate::record::pace::{self, DryRun, Socket, TimedProcess};
use crate::record::process::environment::Environment;
use crate::record::process::native::NativeProcess;
use crate::record::process::supervise::Supervisor;

const RUN: &str = "run the benchmark without valgrind";

/// All that it takes to start one benchmark, any number of times.
pub struct NativeRunner<'a> {
    recorder: &'a Recorder,
    supervisor: &'a Supervisor<'a>,
    invocation: Invocation,
    environment: Environment,
    /// `None` for a program that is run whole.
    socket: Option<Socket>,
}

impl Recorder {
    pub(in crate::record) fn native_runner<'a>(
        &'a self,
        invocation: Invocation,
        supervisor: &'a Supervisor,
    ) -> Result<NativeRunner<'a>, RecordError> {
        let (environment, socket) =
            self.environment(&invocation, invocation.mode.timer().is_some())?;
        Ok(NativeRunner {
            recorder: self,
            supervisor,
            invocation,
            environment,
            socket,
        })
    }

    pub(in crate::record) fn dry_run(
        &self,
        invocation: &Invocation,
        supervisor: &Supervisor,
    ) -> Result<DryRun, RecordError> {
        let runner = self.native_runner(invocation.clone(), supervisor)?;
        let (Some(timer), Some(socket)) = (invocation.mode.timer(), &runner.socket) else {
            return Ok(DryRun::NotUnderstood);
        };
        let process = runner.start().map_err(cannot(RUN))?;
        pace::dry_run(process, socket, timer, self.program()).map_err(cannot(RUN))
    }
}

impl NativeRunner<'_> {
    /// Zero for a program that is run whole.
    pub fn turns(&self) -> usize {
        self.invocation
            .mode
            .pace()
            .map_or(0, |pace| pace.turns().len())
    }

    pub fn start_paced(&self) -> io::Result<TimedProcess<'_>> {
        let (Some(pace), Some(socket)) = (self.invocation.mode.pace(), &self.socket) else {
            return Err(io::Error::other("a whole program has no turns"));
        };
        let program = self.recorder.program();
        Ok(TimedProcess::new(self.start()?, socket, pace, program))
    }

    /// `None` if the program fails.
    pub fn time_whole(&self) -> io::Result<Option<Duration>> {
        self.start()?.time()
    }

    fn start(&self) -> io::Result<NativeProcess<'_>> {
        let launched = &self.recorder.launch.process;
        let process = Process {
            command: [launched.command.clone(), self.invocation.arguments.clone()].concat(),
            environment: self.environment.variables.clone().into_iter().collect(),
            folder: launched.folder.clone(),
        };
        let stdin = self.invocation.stdin.open()?.unwrap_or_else(Stdio::null);
        NativeProcess::start(&process, stdin, self.supervisor)
    }
}
