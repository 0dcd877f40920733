//! Shows on a terminal that work is going on. Elsewhere it shows nothing.

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use super::message;
use crate::record::Relay;

const QUICK: Duration = Duration::from_millis(500);

fn hidden_bar(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template)
        .expect("a valid template")
        .progress_chars("=> ");
    ProgressBar::with_draw_target(Some(0), ProgressDrawTarget::hidden())
        .with_style(style)
        .with_finish(ProgressFinish::AndClear)
}

/// A bar of bytes, which appears only if reading turns out to be slow.
pub fn reading() -> ProgressBar {
    let bar = hidden_bar("{prefix:>12.cyan.bold} [{bar:30}] {bytes} of {total_bytes}")
        .with_prefix("Reading");
    if io::stderr().is_terminal() {
        let later = bar.downgrade();
        let _ = thread::Builder::new().spawn(move || {
            thread::sleep(QUICK);
            later
                .upgrade()
                .filter(|bar| !bar.is_finished())
                .inspect(|bar| bar.set_draw_target(ProgressDrawTarget::stderr()));
        });
    }
    bar
}

/// A spinner under the profiled program's own output.
pub struct Running {
    bar: ProgressBar,
    /// The program has left a line unfinished, as a prompt does, and the spinner keeps off it.
    is_mid_line: Arc<Mutex<bool>>,
}

impl Running {
    pub fn start(text: String) -> Self {
        let bar = hidden_bar("{prefix:>12.cyan.bold} {spinner} {elapsed} {wide_msg}")
            .with_prefix("Profiling")
            .with_message(text);
        if io::stderr().is_terminal() {
            bar.set_draw_target(ProgressDrawTarget::stderr());
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self {
            bar,
            is_mid_line: Arc::default(),
        }
    }

    pub fn relay(&self) -> Option<Relay> {
        let (bar, is_mid_line) = (self.bar.clone(), Arc::clone(&self.is_mid_line));
        let shown = bar.style();
        let relay = move |bytes: &[u8]| {
            let mut is_mid_line = is_mid_line.lock().unwrap_or_else(PoisonError::into_inner);
            if !*is_mid_line {
                // Drawing nothing clears the spinner's line.
                bar.set_style(ProgressStyle::with_template("").expect("a valid template"));
                bar.force_draw();
                bar.set_draw_target(ProgressDrawTarget::hidden());
            }
            let _ = io::stderr().write_all(bytes);
            *is_mid_line = !bytes.ends_with(b"\n");
            if !*is_mid_line && !bar.is_finished() {
                bar.set_style(shown.clone());
                bar.set_draw_target(ProgressDrawTarget::stderr());
            }
        };
        io::stderr().is_terminal().then(|| Arc::new(relay) as Relay)
    }

    /// Reports that one of several runs has ended.
    pub fn step_done(&self, label: &str, done: usize, total: usize) {
        let progress = format!("{done} of {total} runs done");
        self.bar
            .suspend(|| message::status("Ran", &format!("{label} ({progress})")));
        self.bar.set_message(progress);
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        if self
            .is_mid_line
            .lock()
            .is_ok_and(|is_mid_line| *is_mid_line)
        {
            let _ = writeln!(io::stderr());
        }
    }
}
