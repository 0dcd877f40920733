//! Measures a function that is entered too often for the run to be cut at each call.
//!
//! A dump takes about 0.2 ms and 2 KB, so a million calls would take minutes and gigabytes. Nothing
//! tells beforehand how often a function will run. So every run is cut at first, and [`DumpLimit`]
//! stops one that has written too many dumps. The program then runs again under `--toggle-collect`,
//! which costs nothing but sees less. It counts only on the thread that entered the function, it
//! switches off when one instance of the function calls another, and it counts calls even while it
//! is off. [`warnings`] says which of these may have happened.
//!
//! A second run also starts from whatever the first one left. So a program that has been seen to
//! change something outside itself gets far more dumps before it is stopped.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

use super::region::Division;
use super::{MeasuredPart, OnlyFunction, incomplete};
use crate::profile::{Profile, Warning};
use crate::record::Tool;
use crate::record::tool::dumps;
use crate::record::tool::outputs::Outputs;
use crate::source::symbol::Symbol;

/// A call makes two dumps.
const USUAL_LIMIT: usize = 10_000;
/// The limit where the dumps so far show that a second run might count something else.
const HIGH_LIMIT: usize = 200_000;
/// Counting the files gets slower as they grow in number, so the pauses grow too.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const PAUSE_PER_DUMP: Duration = Duration::from_micros(20);

const REMEDY: &str = "Give `--only` a caller that runs less often";

/// Watches the folder of a run that is being cut.
pub struct DumpLimit<'a> {
    function: &'a OnlyFunction,
    folder: &'a Path,
    limit: usize,
    next_check: Instant,
    has_side_effects: bool,
}

impl<'a> DumpLimit<'a> {
    pub fn new(function: &'a OnlyFunction, folder: &'a Path) -> Self {
        Self {
            function,
            folder,
            limit: USUAL_LIMIT,
            next_check: Instant::now(),
            has_side_effects: false,
        }
    }

    /// Whether the run must be stopped. It is cheap enough to ask at any rate.
    pub fn is_exceeded(&mut self, process_id: u32) -> io::Result<bool> {
        if Instant::now() < self.next_check {
            return Ok(false);
        }
        let count = fs::read_dir(self.folder)?.count();
        self.next_check = Instant::now() + FIRST_PAUSE + PAUSE_PER_DUMP * count as u32;

        if count > self.limit
            && self.limit == USUAL_LIMIT
            && self.second_run_is_doubtful(process_id)?
        {
            self.limit = HIGH_LIMIT;
        }
        Ok(count > self.limit)
    }

    fn second_run_is_doubtful(&mut self, process_id: u32) -> io::Result<bool> {
        let outputs = Outputs::read(self.folder, Tool::Callgrind, process_id)?;
        let part = MeasuredPart::Function(self.function.clone());
        let division = Division::new(&part, &outputs.launched)?;
        self.has_side_effects = dumps::change_something(&outputs.launched.dumps)?;
        Ok(self.has_side_effects || (self.function.instances > 1 && division.has_overlap))
    }

    /// What the reader of a second run must know about the first, which has been stopped.
    pub fn warning(&self, process_id: u32) -> io::Result<Warning> {
        let name = &self.function.name;
        let start = format!(
            "`{name}` is entered too often to be followed call by call, so the program was stopped \
             and run again"
        );
        let outputs = Outputs::read(self.folder, Tool::Callgrind, process_id)?;
        if self.has_side_effects || dumps::change_something(&outputs.launched.dumps)? {
            return Ok(incomplete(format!(
                "{start}. It had already written to a file, a socket or another process, so the \
                 second run may have done other work. {REMEDY}"
            )));
        }
        Ok(Warning::notice(format!(
            "{start}, counting only on the threads that enter it; call counts are upper bounds. \
             This assumes that the first run changed nothing that the second one reads"
        )))
    }
}

pub fn options(function: &OnlyFunction) -> Vec<String> {
    // Only separate threads show which ones the toggle missed.
    let mut options = vec!["--separate-threads=yes".to_owned()];
    for name in function.patterns() {
        options.push(format!("--toggle-collect={}", dumps::pattern(&name)));
    }
    options
}

pub fn warnings(function: &OnlyFunction, profile: &Profile, has_libtest: bool) -> Vec<Warning> {
    let name = &function.name;
    let mut warnings = Vec::new();
    if function.instances > 1 {
        warnings.push(incomplete(format!(
            "`{name}` has several instances, and if one called another, that work is left out. \
             {REMEDY}"
        )));
    }
    // A thread that is woken or awaited shows as a `futex` call, which std makes with `syscall`.
    let uses_other_threads = calls_any(profile, &["pthread_create"])
        || (calls_any(profile, &["syscall", "pthread_cond_"])
            && has_missed_thread(profile, has_libtest));
    if uses_other_threads || calls_any(profile, &["posix_spawn", "fork"]) {
        warnings.push(incomplete(format!(
            "`{name}` may have handed work to other threads or processes, which is left out. \
             {REMEDY}"
        )));
    }
    warnings
}

/// Whether the profile has a function of the C library whose name starts in one of these ways.
fn calls_any(profile: &Profile, prefixes: &[&str]) -> bool {
    profile.symbols.iter().any(|symbol| {
        let name = Symbol::split(symbol).name;
        !name.contains("::") && prefixes.iter().any(|prefix| name.starts_with(prefix))
    })
}

fn has_missed_thread(profile: &Profile, has_libtest: bool) -> bool {
    let mut measured = BTreeSet::new();
    for (site, &cost) in profile.sites.iter().zip(profile.site_costs.column(0)) {
        if cost != 0 {
            measured.insert(site.thread);
        }
    }
    // Libtest's main thread only waits for the tests.
    if has_libtest {
        measured.insert(1);
    }
    let threads = &profile.provenance.threads;
    threads.iter().any(|thread| !measured.contains(thread))
}
