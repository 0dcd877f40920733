//! Catches Ctrl-C and similar signals, so that an interrupted run still gets its report.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::{io, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;
use signal_hook::iterator::Signals;

use crate::platform;
use crate::record::RecordError;

const CAUGHT_SIGNALS: [i32; 3] = [SIGINT, SIGTERM, SIGHUP];

/// A signal handler cannot be removed. While this is set, the handlers end the process instead.
static SIGNALS_ARE_FATAL: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// While it lives, a signal that would end this process is only noted.
pub struct Interrupts {
    /// Zero until a signal arrives.
    last_signal: Arc<AtomicUsize>,
    count: Arc<AtomicUsize>,
    /// It stays locked during the killing, so that no process started afterwards is caught in it.
    kills_children: Arc<Mutex<bool>>,
}

impl Interrupts {
    pub fn catch() -> io::Result<Self> {
        let interrupts = Self {
            last_signal: Arc::default(),
            count: Arc::default(),
            kills_children: Arc::default(),
        };
        SIGNALS_ARE_FATAL.store(false, Ordering::SeqCst);

        let mut signals = Signals::new(CAUGHT_SIGNALS)?;
        for signal in CAUGHT_SIGNALS {
            flag::register_conditional_default(signal, Arc::clone(&SIGNALS_ARE_FATAL))?;
            flag::register_usize(signal, Arc::clone(&interrupts.last_signal), signal as usize)?;
        }
        let count = Arc::clone(&interrupts.count);
        let kills_children = Arc::clone(&interrupts.kills_children);
        thread::Builder::new().spawn(move || {
            for _ in signals.forever() {
                count.fetch_add(1, Ordering::SeqCst);
                let is_wanted = lock(&kills_children);
                if *is_wanted {
                    platform::kill_children();
                }
            }
        })?;

        platform::adopt_orphans();
        Ok(interrupts)
    }

    /// The last signal that arrived, if any did.
    pub fn signal(&self) -> Option<i32> {
        match self.last_signal.load(Ordering::SeqCst) {
            0 => None,
            signal => Some(signal as i32),
        }
    }

    /// Fails if a signal has arrived.
    pub fn check(&self) -> Result<(), RecordError> {
        self.signal()
            .map_or(Ok(()), |_| Err(RecordError::Interrupted))
    }

    /// Does work that is of no use unfinished, such as a build. A signal ends its processes.
    pub fn abortable<T, E: From<RecordError>>(
        &self,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        *lock(&self.kills_children) = true;
        let result = self.signal().is_none().then(work);
        *lock(&self.kills_children) = false;
        match (result, self.signal()) {
            (Some(result), None) => result,
            _ => Err(RecordError::Interrupted.into()),
        }
    }

    /// How many signals have arrived.
    pub fn count(&self) -> usize {
        self.count.load(Ordering::SeqCst)
    }
}

fn lock(flag: &Mutex<bool>) -> MutexGuard<'_, bool> {
    flag.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Drop for Interrupts {
    fn drop(&mut self) {
        if self.signal().is_some() {
            platform::kill_children();
        }
        SIGNALS_ARE_FATAL.store(true, Ordering::SeqCst);
    }
}
