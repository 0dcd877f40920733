//! Runs a program without valgrind.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::supervise::Supervisor;
use crate::platform;
use crate::record::build::launch::Process;

const POLL: Duration = Duration::from_millis(50);

/// It is killed when this is dropped, after a signal to this process, or once its time is up.
pub struct NativeProcess<'a> {
    supervisor: &'a Supervisor<'a>,
    child: Child,
    started: Instant,
}

impl<'a> NativeProcess<'a> {
    /// What it prints is dropped. If it fails, the run under valgrind shows why.
    pub fn start(
        mut command: Command,
        stdin: Stdio,
        supervisor: &'a Supervisor,
    ) -> io::Result<Self> {
        command
            .stdin(stdin)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        Self::spawn(command, supervisor)
    }

    /// Runs it to its end.
    pub fn output(process: &Process, supervisor: &'a Supervisor) -> io::Result<Output> {
        // A daemon that it starts could keep a pipe open for ever.
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut command = process.to_command();
        command
            .stdin(Stdio::null())
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?);
        Ok(Output {
            status: Self::spawn(command, supervisor)?.wait()?,
            stdout: read_from_start(stdout)?,
            stderr: read_from_start(stderr)?,
        })
    }

    fn spawn(mut command: Command, supervisor: &'a Supervisor) -> io::Result<Self> {
        Ok(Self {
            supervisor,
            started: Instant::now(),
            child: command.spawn()?,
        })
    }

    fn must_end(&self) -> bool {
        self.supervisor.interrupts.signal().is_some() || self.check_time().is_err()
    }

    pub fn check_time(&self) -> io::Result<()> {
        self.supervisor.check_time(self.started)
    }

    pub fn is_running(&mut self) -> bool {
        if self.must_end() {
            self.kill();
        }
        matches!(self.child.try_wait(), Ok(None))
    }

    fn kill(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            platform::kill_with_descendants(&self.child);
            let _ = self.child.wait();
        }
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        if self.is_running() {
            self.await_exit()?;
        }
        self.check_time()?;
        self.child.wait()
    }

    /// Says how long it ran, and leaves it to be asked about.
    fn await_exit(&self) -> io::Result<Duration> {
        let (sender, ended) = mpsc::channel::<()>();
        thread::scope(|threads| {
            threads.spawn(move || {
                while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                    if self.must_end() {
                        platform::kill_with_descendants(&self.child);
                    }
                }
            });
            let waited = platform::await_exit(&self.child);
            let elapsed = self.started.elapsed();
            drop(sender);
            waited.and(Ok(elapsed))
        })
    }

    /// How long it takes, without the time that it waits for a core. `None` if it fails.
    pub fn time(mut self) -> io::Result<Option<Duration>> {
        let elapsed = self.await_exit()?;
        let time = elapsed.saturating_sub(platform::time_waiting_for_a_core(&self.child));
        Ok(self.wait()?.success().then_some(time))
    }
}

fn read_from_start(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Drop for NativeProcess<'_> {
    fn drop(&mut self) {
        self.kill();
    }
}
