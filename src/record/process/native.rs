//! Runs a program without valgrind.

use std::io;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use crate::platform;
use crate::record::Interrupts;
use crate::record::build::launch::Process;

/// It is killed when this is dropped.
pub struct NativeProcess<'a> {
    interrupts: &'a Interrupts,
    child: Child,
    started: Instant,
}

impl<'a> NativeProcess<'a> {
    /// What it prints is dropped. If it fails, the run under valgrind shows why.
    pub fn start(process: &Process, stdin: Stdio, interrupts: &'a Interrupts) -> io::Result<Self> {
        let mut command = Command::new(process.program());
        command
            .args(&process.command[1..])
            .current_dir(&process.folder)
            .env_clear()
            .envs(process.environment.iter().cloned())
            .stdin(stdin)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let started = Instant::now();
        Ok(Self {
            interrupts,
            child: command.spawn()?,
            started,
        })
    }

    /// After a signal to this process, it is killed.
    pub fn is_running(&mut self) -> bool {
        if self.interrupts.signal().is_some() {
            self.kill();
        }
        matches!(self.child.try_wait(), Ok(None))
    }

    fn kill(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            platform::kill_with_descendants(&self.child);
            let _ = self.wait();
        }
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait()
    }

    /// How long it takes, without the time that it waits for a core. `None` if it fails.
    pub fn time(mut self) -> io::Result<Option<Duration>> {
        platform::await_exit(&self.child)?;
        let elapsed = self.started.elapsed();
        let time = elapsed.saturating_sub(platform::time_waiting_for_a_core(&self.child));
        Ok(self.wait()?.success().then_some(time))
    }
}

impl Drop for NativeProcess<'_> {
    fn drop(&mut self) {
        self.kill();
    }
}
