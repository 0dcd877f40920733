//! Measures a part of a run by cutting the run wherever the part is entered or left.
//!
//! At each cut, callgrind writes out its counters as a *dump*, and resets them.
//! The dumps are read in order, while counting how many activations are open. Say that `total`
//! calls another instance of itself:
//!
//! ```text
//! ended by       entry  entry  exit   exit   end of process
//! open during    0      1      2      1      0
//! counts         no     yes    yes    yes    no
//! ```
//!
//! A dump holds every thread, so whatever runs while the part is active is counted. Where threads
//! are told apart, each has its own sequence of dumps, and one that never enters the part cannot be
//! cut. It counts whole, unless it is the main thread. That suits tests: libtest waits on the main
//! thread, and all others are the tests' own.

use std::collections::BTreeMap;
use std::io;

use super::{MeasuredPart, children};
use crate::notation::separated;
use crate::profile::Warning;
use crate::record::tool::dumps::{self, Dump, Trigger};
use crate::record::tool::outputs::{CountedDumps, Outputs, ProcessFiles};

const MAIN_THREAD: u32 = 1;
/// Threads that have done their work take fewer instructions than this to end.
const THREAD_TEARDOWN: i64 = 100_000;

/// The dumps of one process, divided by whether the part was active.
#[derive(Default)]
struct Division<'a> {
    inside: Vec<&'a Dump>,
    outside: Vec<&'a Dump>,
    /// For each thread that entered the part, how many activations were still open at the end.
    /// The only key is `None` unless threads were told apart.
    open: BTreeMap<Option<u32>, usize>,
}

impl<'a> Division<'a> {
    fn new(part: &MeasuredPart, process: &'a ProcessFiles) -> io::Result<Self> {
        let mut division = Self::default();
        for dump in &process.dumps {
            let depth = division.open.get(&dump.thread).copied().unwrap_or(0);
            if depth > 0 || division.counts_whole(dump) {
                division.inside.push(dump);
            } else {
                division.outside.push(dump);
            }

            match dump.trigger()? {
                Trigger::Entered(name) if part.starts_at(&name) => {
                    division.open.insert(dump.thread, depth + 1);
                }
                // A forked process can leave a function that its parent entered.
                Trigger::Left(name) if part.starts_at(&name) && depth > 0 => {
                    division.open.insert(dump.thread, depth - 1);
                }
                _ => {}
            }
        }
        Ok(division)
    }

    /// Whether this is the last dump of a spawned thread that never entered the part, although
    /// another thread did.
    fn counts_whole(&self, dump: &Dump) -> bool {
        dump.number.is_none()
            && dump.thread.is_some_and(|thread| thread != MAIN_THREAD)
            && !self.open.is_empty()
            && !self.open.contains_key(&dump.thread)
    }

    fn is_unfinished(&self) -> bool {
        self.open.values().any(|&depth| depth > 0)
    }

    /// What is wrong with the figures of a function, if the run's threads were told apart.
    fn separate_threads_warning(&self, part: &MeasuredPart, has_libtest: bool) -> Option<Warning> {
        if self.open.is_empty() || self.open.contains_key(&None) {
            return None;
        }

        let name = part.name();
        let remedy = "without `--separate-threads`, all threads count while it is active";
        let only_main_entered = self.open.keys().eq([&Some(MAIN_THREAD)]);
        let only_a_test_entered = has_libtest && self.open.len() == 1;
        if !only_main_entered && !only_a_test_entered {
            return Some(Warning::partial(format!(
                "on the main thread and those that entered `{name}`, work outside it is left out, \
                 even if `{name}` waited for that work; {remedy}"
            )));
        }
        if self.inside.iter().any(|dump| self.counts_whole(dump)) {
            return Some(Warning::notice(format!(
                "threads that never entered `{name}` are counted whole; {remedy}"
            )));
        }
        None
    }
}

/// Picks the dumps in which `part` was active, and the children that it started.
pub(super) fn count<'a>(
    part: &MeasuredPart,
    outputs: &'a Outputs,
    has_libtest: bool,
    children_are_traced: bool,
) -> io::Result<CountedDumps<'a>> {
    let division = Division::new(part, &outputs.launched)?;
    let mut counted = CountedDumps {
        launched: division.inside.clone(),
        is_cut: true,
        ..CountedDumps::default()
    };
    if division.is_unfinished() {
        counted.warnings.push(Warning::partial(format!(
            "valgrind did not see {} end, so work after it may be counted too",
            part.name()
        )));
    }
    if let MeasuredPart::Function(_) = part
        && let Some(warning) = division.separate_threads_warning(part, has_libtest)
    {
        counted.warnings.push(warning);
    }

    if let MeasuredPart::Function(function) = part
        && dumps::start_a_thread(&division.inside)?
        && let Some(warning) = later_work_warning(&function.name, &division)?
    {
        counted.warnings.push(warning);
    }

    if !outputs.children.is_empty() {
        count_children(part, outputs, &division, children_are_traced, &mut counted)?;
    }
    Ok(counted)
}

/// Says so if spawned threads did real work after the last activation of a part that started some.
fn later_work_warning(name: &str, division: &Division) -> io::Result<Option<Warning>> {
    let Some(last) = division.outside.last().filter(|dump| dump.number.is_none()) else {
        return Ok(None);
    };
    let cost = dumps::cost_of_spawned_threads(last)?;
    Ok((cost > THREAD_TEARDOWN).then(|| {
        Warning::notice(format!(
            "`{name}` started threads, and threads ran {} more instructions after it returned; \
             those are not counted, so measure a caller that waits for them",
            separated(cost)
        ))
    }))
}

/// Valgrind does not say when a child was started. So if any was started inside the part, all
/// count.
fn count_children<'a>(
    part: &MeasuredPart,
    outputs: &'a Outputs,
    launched: &Division,
    are_traced: bool,
    counted: &mut CountedDumps<'a>,
) -> io::Result<()> {
    let name = part.name();
    let started_inside = dumps::start_a_process(&launched.inside)?;
    let started_outside = dumps::start_a_process(&launched.outside)?;

    // A program that starts its children in an unknown way gets them counted.
    if started_inside || !started_outside {
        children::count_whole(outputs, are_traced, counted)?;
        if are_traced && started_outside {
            counted.warnings.push(Warning::notice(format!(
                "children that were started outside {name} cannot be told from those inside, and \
                 are counted too"
            )));
        }
        return Ok(());
    }

    let mut message = format!("children that were started outside {name} were not counted");
    if are_traced {
        message += ", except where they ran it themselves";
        for child in &outputs.children {
            let inside = Division::new(part, child)?.inside;
            if !inside.is_empty() {
                counted.children.push(inside);
            }
        }
    }
    counted.warnings.push(Warning::notice(message));
    Ok(())
}
