//! Runs valgrind to its end, passing on signals and the program's output.

use std::io::{self, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGKILL, SIGTERM};

use crate::platform;
use crate::record::Interrupts;
use crate::record::build::launch::Process;

/// The hidden subcommand that ties valgrind's life to this process, and then becomes valgrind.
pub const TETHER_COMMAND: &str = "tether";

/// A terminal's Ctrl-C reaches the program directly. So a signal is passed on only if the program
/// is still running after this long.
const SIGNAL_DELAY: Duration = Duration::from_millis(250);
/// A daemon that the program started may keep its output open for ever. So the last of the output
/// is awaited only for this long.
const OUTPUT_DELAY: Duration = Duration::from_millis(250);
const POLL: Duration = Duration::from_millis(4);

/// Passes on to the user what happens during a run.
pub trait Relay: Send + Sync {
    /// If not, the program's output goes straight to standard error.
    fn takes_output(&self) -> bool;
    fn output(&self, bytes: &[u8]);
    fn hint(&self, text: &str);
}

/// How valgrind's process ended.
pub struct Exit {
    pub process_id: u32,
    pub status: ExitStatus,
    /// The signal that this process got meanwhile.
    pub interruption: Option<i32>,
}

#[derive(Clone)]
pub struct Supervisor<'a> {
    pub interrupts: &'a Interrupts,
    pub relay: Arc<dyn Relay>,
    pub timeout: Option<Duration>,
}

impl Supervisor<'_> {
    pub fn check_time(&self, started: Instant) -> io::Result<()> {
        match self.timeout {
            Some(timeout) if started.elapsed() > timeout => Err(io::Error::new(
                io::ErrorKind::TimedOut,
                format!(
                    "it timed out after {} s; if it needs longer, raise `--timeout`",
                    timeout.as_secs()
                ),
            )),
            _ => Ok(()),
        }
    }

    /// `watch` is called every few milliseconds. If it fails, the program and its children are killed.
    pub fn run(
        &self,
        valgrind: &Process,
        stdin: Stdio,
        watch: impl FnMut() -> io::Result<()>,
    ) -> io::Result<Exit> {
        let mut command = tethered(valgrind)?;
        command.stdin(stdin);

        // Our standard output holds the report and nothing else.
        command.stdout(io::stderr());
        let mut output_ended = None;
        if self.relay.takes_output() {
            output_ended = Some(relay_output(&mut command, Arc::clone(&self.relay))?);
        }

        let mut child = command.spawn()?;
        // The command holds the pipe open, so the output would never end while it lives.
        drop(command);
        let ended = self.wait(&mut child, watch);
        if ended.is_err() {
            platform::kill_with_descendants(&child);
        }
        let status = child.wait()?;
        if let Some(output_ended) = output_ended {
            let _ = output_ended.recv_timeout(OUTPUT_DELAY);
        }

        ended?;
        Ok(Exit {
            process_id: child.id(),
            status,
            interruption: self.interrupts.signal(),
        })
    }

    fn wait(&self, child: &mut Child, mut watch: impl FnMut() -> io::Result<()>) -> io::Result<()> {
        let mut forwarder = SignalForwarder::default();
        let started = Instant::now();
        loop {
            self.check_time(started)?;
            if child.try_wait()?.is_some() {
                return Ok(());
            }
            watch()?;
            match forwarder.next_signal(self.interrupts) {
                Some(signal) => platform::send_signal(child, signal),
                None => thread::sleep(POLL),
            }
        }
    }
}

/// The command that runs valgrind, for no longer than the calling thread lives.
pub fn tethered(valgrind: &Process) -> io::Result<Command> {
    let mut command = Command::new(platform::own_executable()?);
    command
        .arg(TETHER_COMMAND)
        .args(&valgrind.command)
        .current_dir(&valgrind.folder)
        .env_clear()
        .envs(valgrind.environment.iter().cloned());
    Ok(command)
}

/// Sends both of the command's output streams to `relay`. The channel tells when they have ended.
fn relay_output(command: &mut Command, relay: Arc<dyn Relay>) -> io::Result<mpsc::Receiver<()>> {
    let (mut reader, writer) = io::pipe()?;
    command.stdout(writer.try_clone()?).stderr(writer);

    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = reader.read(&mut buffer) {
            relay.output(&buffer[..length]);
        }
        let _ = sender.send(());
    })?;
    Ok(receiver)
}

/// Decides which signals the program gets. The first is passed on as it is. If the program ignores
/// that, the second becomes SIGTERM, which still leaves a profile, and the third SIGKILL.
#[derive(Default)]
struct SignalForwarder {
    first_seen: Option<Instant>,
    /// How many signals had arrived when one was last passed on.
    handled: Option<usize>,
}

impl SignalForwarder {
    fn next_signal(&mut self, interrupts: &Interrupts) -> Option<i32> {
        let count = interrupts.count();
        let received = interrupts.signal()?;
        if self.first_seen.get_or_insert_with(Instant::now).elapsed() <= SIGNAL_DELAY {
            return None;
        }

        let signal = match self.handled {
            None => received,
            Some(handled) if count <= handled => return None,
            Some(_) if count > 2 => SIGKILL,
            Some(_) => SIGTERM,
        };
        self.handled = Some(count);
        Some(signal)
    }
}
