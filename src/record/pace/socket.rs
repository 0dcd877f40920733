//! The socket on which the pacer asks its questions.

use std::io::{self, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process;
use std::time::Duration;

use super::protocol::{Answer, Question, order};
use crate::platform;

/// How often a wait for a question is broken off, to see whether one can still come.
const PATIENCE: Duration = Duration::from_millis(2);

pub struct Socket {
    listener: UnixListener,
    pub path: PathBuf,
    /// The process that starts the benchmark.
    pub parent: u32,
}

/// A reading of the clock. Its thread waits until it is answered.
pub struct ClockRequest {
    stream: UnixStream,
    pub clock: u64,
    /// The nanoseconds of the regions that have ended since the last request.
    pub ended: u64,
    /// How many nanoseconds ago the last region started.
    pub running: u64,
    /// Return addresses, counted from the program's entry point, the innermost first.
    pub callers: [u64; 4],
}

impl Socket {
    pub fn open_in(folder: &Path) -> io::Result<Self> {
        let path = folder.join("pacer");
        let listener = UnixListener::bind(&path)?;
        Ok(Self {
            listener,
            path,
            parent: process::id(),
        })
    }

    /// `None` once there is no request, and `may_come` says that none will be.
    pub fn next(&self, mut may_come: impl FnMut() -> bool) -> io::Result<Option<ClockRequest>> {
        loop {
            if !platform::is_readable_within(&self.listener, PATIENCE)? {
                if may_come() {
                    continue;
                }
                return Ok(None);
            }
            let (mut stream, _) = self.listener.accept()?;
            // A thread may be ended in the middle of its question.
            let Ok([parent, clock, ended, running, callers @ ..]) = read_question(&mut stream)
            else {
                continue;
            };
            let request = ClockRequest {
                stream,
                clock,
                ended,
                running,
                callers,
            };
            if parent == u64::from(self.parent) {
                return Ok(Some(request));
            }
            // It is a process that the benchmark has started.
            request.answer([order::REMEMBER, callers[0], 0]);
        }
    }
}

fn read_question(stream: &mut UnixStream) -> io::Result<Question> {
    let mut words = Question::default().map(u64::to_ne_bytes);
    stream.read_exact(words.as_flattened_mut())?;
    Ok(words.map(u64::from_ne_bytes))
}

impl ClockRequest {
    pub fn answer(mut self, answer: Answer) {
        // If the process has died, its exit status will tell.
        let _ = self
            .stream
            .write_all(answer.map(u64::to_ne_bytes).as_flattened());
    }
}
