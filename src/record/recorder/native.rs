//! Runs of a benchmark without valgrind, in the same surroundings as those with it.

use std::io;
use std::os::unix::process::CommandExt;
use std::time::Duration;

use super::{Invocation, Recorder};
use crate::record::RecordError;
use crate::record::build::launch::Process;
use crate::record::build::layouts::{self, Layout, Layouts};
use crate::record::error::cannot;
use crate::record::pace::{self, DryRun, Socket, TimedProcess};
use crate::record::process::environment::{Environment, padding};
use crate::record::process::native::NativeProcess;
use crate::record::process::supervise::Supervisor;

const SECOND_CHANCES: usize = 2;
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
    /// `None` if the program cannot be linked again.
    pub(in crate::record) fn layouts(&self) -> Option<&Layouts> {
        let find = || Layouts::find(self.launch.build.as_ref()?, &self.executable);
        self.layouts.get_or_init(find).as_ref()
    }

    pub(in crate::record) fn native_runner<'a>(
        &'a self,
        invocation: Invocation,
        supervisor: &'a Supervisor,
    ) -> Result<NativeRunner<'a>, RecordError> {
        let (mut environment, socket) =
            self.environment(&invocation, invocation.mode.timer().is_some())?;
        environment.allow_padding()?;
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
        let run = || pace::dry_run(runner.start(0, None)?, socket, timer, self.program());
        let mut result = run().map_err(cannot(RUN))?;
        // A quick benchmark that was held up once must not lose its warm-up.
        for _ in 0..SECOND_CHANCES {
            if matches!(&result, DryRun::Understood(it) if it.may_only_seem_slow()) {
                result = run().map_err(cannot(RUN))?;
            }
        }
        Ok(result)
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

    /// With no `layout`, this and the next run the ordinary executable.
    pub fn start_paced<'a>(
        &'a self,
        round: usize,
        layout: Option<&'a Layout>,
    ) -> io::Result<TimedProcess<'a>> {
        let (Some(pace), Some(socket)) = (self.invocation.mode.pace(), &self.socket) else {
            return Err(io::Error::other("a whole program has no turns"));
        };
        let mut program = self.recorder.program();
        program.layout = layout;
        let process = self.start(round, layout)?;
        Ok(TimedProcess::new(process, socket, pace, program))
    }

    /// `None` if the program fails.
    pub fn time_whole(
        &self,
        round: usize,
        layout: Option<&Layout>,
    ) -> io::Result<Option<Duration>> {
        self.start(round, layout)?.time()
    }

    fn start(&self, round: usize, layout: Option<&Layout>) -> io::Result<NativeProcess<'_>> {
        let launched = &self.recorder.launch.process;
        let mut process = Process {
            command: [launched.command.clone(), self.invocation.arguments.clone()].concat(),
            environment: self.environment.variables.clone().into_iter().collect(),
            folder: launched.folder.clone(),
        };
        process.environment.push(padding(layouts::seed(round)));
        if let Some(layout) = layout {
            process.command[0] = layout.program.as_os_str().to_owned();
        }
        let mut command = process.to_command();
        // Some programs choose what to do by their own name.
        command.arg0(launched.program());
        let stdin = self.invocation.stdin.open_unfed()?;
        NativeProcess::start(command, stdin, self.supervisor)
    }
}
