//! Runs valgrind to its end, passing on signals and the program's output.

use std::ffi::OsString;
use std::io::{self, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGTERM};

use super::environment::Environment;
use crate::platform;

/// The hidden subcommand that ties valgrind's life to this process, and then becomes valgrind.
pub const TETHER_COMMAND: &str = "tether";

/// A terminal's Ctrl-C reaches the program directly. A signal is passed on only if that did not.
const GRACE: Duration = Duration::from_millis(250);
const POLL: Duration = Duration::from_millis(4);

/// A handler cannot be taken back, so this restores the default.
static SIGNALS_ARE_FATAL: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Takes the program's output, where it is not to go straight to standard error.
pub type Relay = Arc<dyn Fn(&[u8]) + Send + Sync>;

/// While it lives, Ctrl-C and its kin stop a child and not this process.
pub struct Interrupts {
    signal: Arc<AtomicUsize>,
    count: Arc<AtomicUsize>,
}

impl Interrupts {
    pub fn catch() -> io::Result<Self> {
        let interrupts = Self {
            signal: Arc::default(),
            count: Arc::default(),
        };
        SIGNALS_ARE_FATAL.store(false, Ordering::SeqCst);
        let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP])?;
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register_conditional_default(
                signal,
                Arc::clone(&SIGNALS_ARE_FATAL),
            )?;
            signal_hook::flag::register_usize(
                signal,
                Arc::clone(&interrupts.signal),
                signal as usize,
            )?;
        }
        let count = Arc::clone(&interrupts.count);
        thread::Builder::new().spawn(move || {
            signals
                .forever()
                .for_each(|_| _ = count.fetch_add(1, Ordering::SeqCst))
        })?;
        platform::adopt_orphans();
        Ok(interrupts)
    }

    pub fn signal(&self) -> Option<i32> {
        Some(self.signal.load(Ordering::SeqCst) as i32).filter(|&signal| signal != 0)
    }
}

impl Drop for Interrupts {
    fn drop(&mut self) {
        if self.signal().is_some() {
            platform::kill_children();
        }
        SIGNALS_ARE_FATAL.store(true, Ordering::SeqCst);
    }
}

pub struct Ended {
    pub process_id: u32,
    pub status: ExitStatus,
    /// The signal that this process got meanwhile.
    pub interruption: Option<i32>,
}

pub fn run(
    valgrind: Vec<OsString>,
    folder: &OsString,
    environment: &Environment,
    interrupts: &Interrupts,
    relay: Option<Relay>,
) -> io::Result<Ended> {
    let mut command = Command::new(platform::own_executable()?);
    command
        .arg(TETHER_COMMAND)
        .args(valgrind)
        .current_dir(folder)
        .env_clear()
        .envs(&environment.variables);
    let (finished, relayed) = mpsc::channel::<()>();
    match relay {
        // Standard output holds the report and nothing else.
        None => drop((command.stdout(io::stderr()), finished)),
        Some(relay) => {
            let (mut output, writer) = io::pipe()?;
            command
                .stdout(Stdio::from(writer.try_clone()?))
                .stderr(writer);
            thread::Builder::new().spawn(move || {
                let mut buffer = vec![0; 64 << 10];
                while let Ok(length @ 1..) = output.read(&mut buffer) {
                    relay(&buffer[..length]);
                }
                drop(finished);
            })?;
        }
    }
    let mut child = command.spawn()?;
    drop(command);
    let status = wait(&mut child, interrupts)?;
    // A daemon that the program started may hold the pipe for ever.
    let _ = relayed.recv_timeout(GRACE);
    Ok(Ended {
        process_id: child.id(),
        status,
        interruption: interrupts.signal(),
    })
}

fn wait(child: &mut Child, interrupts: &Interrupts) -> io::Result<ExitStatus> {
    let (mut since, mut handled): (Option<Instant>, Option<usize>) = (None, None);
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        let count = interrupts.count.load(Ordering::SeqCst);
        match (interrupts.signal(), handled) {
            (Some(signal), None) if since.get_or_insert_with(Instant::now).elapsed() > GRACE => {
                platform::send_signal(child, signal);
                handled = Some(count);
            }
            // A program that ignores the first signal gets one that still leaves a profile, and
            // then one that does not.
            (Some(_), Some(seen)) if count > seen => {
                platform::send_signal(child, if count > 2 { SIGKILL } else { SIGTERM });
                handled = Some(count);
            }
            _ => thread::sleep(POLL),
        }
    }
}
