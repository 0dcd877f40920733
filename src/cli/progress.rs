//! Shows that work is going on: as a bar on a terminal, and elsewhere as a line now and then.

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle, WeakProgressBar};

use super::message;
use crate::job::{Progress, Tally};
use crate::platform;
use crate::record::Relay;
use crate::render::printable;
use crate::session::Reader;

const READING: &str = "{prefix:>12.cyan.bold} [{bar:30}] {bytes} of {total_bytes}";
const BENCHMARKS: &str = "{prefix:>12.cyan.bold} [{bar:30}] {pos}/{len} {elapsed} {wide_msg}";
const RUNNING: &str = "{prefix:>12.cyan.bold} {spinner} {elapsed} {wide_msg}";
/// Reading that takes less than this gets no bar.
const READING_DELAY: Duration = Duration::from_millis(500);
const BETWEEN_LINES: Duration = Duration::from_secs(10);
const TICK: Duration = Duration::from_millis(100);

/// Shows the progress of a job on standard error.
pub struct Terminal;

impl Progress for Terminal {
    fn status(&self, verb: &str, text: &str) {
        message::status(verb, text);
    }

    fn warning(&self, text: &str) {
        message::warning(text);
    }

    fn hint(&self, text: &str) {
        message::hint(text);
    }

    fn running(&self, what: String) -> Arc<dyn Relay> {
        Arc::new(Running::start(what))
    }

    fn measuring(&self, benchmarks: usize) -> Box<dyn Tally> {
        let bar = hidden_bar(BENCHMARKS).with_prefix("Measuring");
        bar.set_length(benchmarks as u64);
        if io::stderr().is_terminal() {
            bar.set_draw_target(ProgressDrawTarget::stderr());
            bar.enable_steady_tick(TICK);
        } else {
            log_now_and_then(bar.downgrade());
        }
        let running = Mutex::default();
        Box::new(Measuring { bar, running })
    }

    fn reading(&self, bytes: u64) -> Box<dyn Fn(Reader) -> Reader> {
        let bar = reading();
        bar.set_length(bytes);
        Box::new(move |file| Box::new(bar.wrap_read(file)))
    }
}

/// A bar that names the benchmarks that are running, so that one that hangs can be told.
struct Measuring {
    bar: ProgressBar,
    running: Mutex<Vec<String>>,
}

impl Measuring {
    fn update(&self, change: impl FnOnce(&mut Vec<String>)) {
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut running);
        self.bar
            .set_message(printable::line(&running.join(", ")).into_owned());
    }
}

impl Tally for Measuring {
    fn started(&self, name: &str) {
        self.update(|running| running.push(name.to_owned()));
    }

    fn ended(&self, name: &str, output: Option<&str>) {
        if let Some(output) = output {
            self.bar
                .suspend(|| message::error(format!("`{name}` failed\n{output}").trim_end()));
        }
        self.update(|running| running.retain(|other| other != name));
        self.bar.inc(1);
    }
}

fn log_now_and_then(bar: WeakProgressBar) {
    // Without the thread there are no lines, which is no reason to fail.
    let _ = thread::Builder::new().spawn(move || {
        loop {
            thread::sleep(BETWEEN_LINES);
            let Some(bar) = bar.upgrade() else { return };
            let (done, all) = (bar.position(), bar.length().unwrap_or(0));
            let seconds = bar.elapsed().as_secs();
            message::status(
                "Measuring",
                &format!(
                    "{done} of {all} done after {seconds} s; running {}",
                    bar.message()
                ),
            );
        }
    });
}

fn style(template: &str) -> ProgressStyle {
    let style = ProgressStyle::with_template(template).expect("a valid template");
    style.progress_chars("=> ")
}

fn hidden_bar(template: &str) -> ProgressBar {
    ProgressBar::with_draw_target(Some(0), ProgressDrawTarget::hidden())
        .with_style(style(template))
        .with_finish(ProgressFinish::AndClear)
}

/// A bar of bytes, which appears only if reading turns out to be slow.
fn reading() -> ProgressBar {
    let bar = hidden_bar(READING).with_prefix("Reading");
    if !io::stderr().is_terminal() {
        return bar;
    }

    let weak_bar = bar.downgrade();
    // Without the thread there is no bar, which is no reason to fail.
    let _ = thread::Builder::new().spawn(move || {
        thread::sleep(READING_DELAY);
        if let Some(bar) = weak_bar.upgrade()
            && !bar.is_finished()
        {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
    });
    bar
}

/// A spinner under the profiled program's own output.
pub struct Running {
    spinner: Arc<Mutex<Spinner>>,
}

impl Running {
    pub fn start(text: String) -> Self {
        let bar = hidden_bar(RUNNING).with_prefix("Profiling");
        let spinner = Arc::new(Mutex::new(Spinner {
            bar: bar.with_message(text),
            is_mid_line: false,
            is_stopped: false,
        }));
        if io::stderr().is_terminal() {
            let weak_spinner = Arc::downgrade(&spinner);
            let _ = thread::Builder::new().spawn(move || animate(&weak_spinner));
        }
        Self { spinner }
    }

    /// Reports that one of several runs has ended.
    pub fn step_done(&self, label: &str, done: usize, total: usize) {
        let progress = format!("{done} of {total} runs done");
        let spinner = lock(&self.spinner);
        spinner.hide();
        message::status("Ran", &format!("{label} ({progress})"));
        spinner.bar.set_message(progress);
    }
}

/// The program's output passes through here, so that the spinner keeps out of its way.
impl Relay for Running {
    fn takes_output(&self) -> bool {
        io::stderr().is_terminal()
    }

    fn output(&self, bytes: &[u8]) {
        lock(&self.spinner).print(bytes);
    }

    fn hint(&self, text: &str) {
        let spinner = lock(&self.spinner);
        spinner.hide();
        message::hint(text);
        spinner.bar.set_message(printable::line(text).into_owned());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let mut spinner = lock(&self.spinner);
        spinner.stop();
        if spinner.is_mid_line {
            let _ = writeln!(io::stderr());
        }
    }
}

struct Spinner {
    bar: ProgressBar,
    /// The program has left a line unfinished, as a prompt does, and the spinner keeps off it.
    is_mid_line: bool,
    is_stopped: bool,
}

impl Spinner {
    fn tick(&mut self) {
        // The terminal echoes typing on the spinner's line, where each redraw would erase it.
        if platform::child_awaits_typing() {
            self.stop();
        }
        if self.is_stopped || self.is_mid_line {
            return;
        }
        if self.bar.is_hidden() {
            self.bar.set_style(style(RUNNING));
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.tick();
    }

    fn print(&mut self, bytes: &[u8]) {
        self.hide();
        let _ = io::stderr().write_all(bytes);
        self.is_mid_line = !bytes.ends_with(b"\n");
    }

    fn hide(&self) {
        if self.bar.is_hidden() {
            return;
        }
        // Drawing nothing clears the spinner's line.
        self.bar.set_style(style(""));
        self.bar.force_draw();
        self.bar.set_draw_target(ProgressDrawTarget::hidden());
    }

    fn stop(&mut self) {
        self.hide();
        self.is_stopped = true;
    }
}

fn animate(spinner: &Weak<Mutex<Spinner>>) {
    while let Some(spinner) = spinner.upgrade() {
        lock(&spinner).tick();
        thread::sleep(TICK);
    }
}

fn lock(spinner: &Mutex<Spinner>) -> MutexGuard<'_, Spinner> {
    spinner.lock().unwrap_or_else(PoisonError::into_inner)
}
