//! Keeps standard error off the screen of a pager that reads the report.
//!
//! In `cargo profiler report | less`, both programs have the terminal. Any line of ours, of cargo's
//! or of the profiled program's would be written over the pager's screen, and scroll it.

use std::fs::File;
use std::io::{self, IsTerminal, Seek, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::platform::{self, PagerPlace};

static WILL_FOLLOW_THE_REPORT: AtomicBool = AtomicBool::new(false);

/// While it lives, standard error is a temporary file.
pub struct HeldMessages {
    file: File,
    terminal: OwnedFd,
    pager: PagerPlace,
}

impl HeldMessages {
    /// `None` if no pager shares the terminal.
    pub fn start() -> Option<Self> {
        if !io::stderr().is_terminal() {
            return None;
        }
        let held = Self {
            pager: platform::find_pager()?,
            file: tempfile::tempfile().ok()?,
            terminal: io::stderr().as_fd().try_clone_to_owned().ok()?,
        };
        platform::redirect_stderr(&held.file).ok()?;
        WILL_FOLLOW_THE_REPORT.store(held.pager == PagerPlace::Next, Ordering::Relaxed);
        Some(held)
    }

    /// Shows the messages in the pager, after the report. A filter on the way there would take them
    /// for a part of the report, so then they are dropped, unless they explain an error.
    pub fn release(mut self, has_failed: bool) -> io::Result<()> {
        platform::redirect_stderr(&self.terminal)?;
        if self.file.stream_position()? == 0 {
            return Ok(());
        }
        self.file.rewind()?;
        if self.pager == PagerPlace::Next {
            writeln!(io::stdout())?;
            io::copy(&mut self.file, &mut io::stdout())?;
            io::stdout().flush()?;
        } else if has_failed {
            io::copy(&mut self.file, &mut io::stderr())?;
        }
        Ok(())
    }
}

pub fn will_follow_the_report() -> bool {
    WILL_FOLLOW_THE_REPORT.load(Ordering::Relaxed)
}
