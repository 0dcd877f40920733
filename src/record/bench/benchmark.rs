//! Measures one benchmark, and finds out whether its count can be gated.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::harness;
use crate::notation::separated;
use crate::profile::{Iteration, Warning, WarningKind};
use crate::record::error::cannot;
use crate::record::pace::Pace;
use crate::record::process::supervise::Supervisor;
use crate::record::recorder::Made;
use crate::record::scope::children_not_counted;
use crate::record::{INSTRUCTIONS, Interrupts, Invocation, RecordError, Recorder};
use crate::store::Record;

/// A program that only prints how long it took differs by less than one of these at another speed.
const HARMLESS_INSTRUCTIONS: u64 = 2000;
const HARMLESS_PERCENT: u64 = 2;

const NO_WARM_UP: &str = "the first iteration is counted, with no warm-up. That happens if it \
    starts a process, or if a preloaded library cannot follow its readings of the clock";

const TOO_SLOW: &str = "the first iteration is counted, with no warm-up. It takes over a \
    millisecond, and libtest can run only one, or over 300";

pub fn measure(
    recorder: &Recorder,
    invocation: &Invocation,
    iteration: Iteration,
    folder: &Path,
    supervisor: &Supervisor,
) -> Result<Record, RecordError> {
    let made = record(recorder, invocation, iteration, folder, supervisor)?;
    let mut record = made.record;
    if let Some(doubt) = record.recording.doubt() {
        return Err(RecordError::BenchmarkFailed(doubt.to_owned()));
    }

    // The benchmark ran well, but what follows may keep its count from passing a gate.
    let warnings = &mut record.recording.warnings;
    if let Some(warning) = warnings
        .iter_mut()
        .find(|each| **each == children_not_counted())
    {
        warning.kind = WarningKind::Partial;
    }
    // A harness that times a region always reads the clock, and is told to run that region once.
    if made.reads_the_clock && invocation.timer.is_none() {
        let scratch = TempDir::new_in(folder).map_err(cannot("make a folder in the store"))?;
        let probe = Invocation {
            at_other_speed: true,
            ..invocation.clone()
        };
        let other = recorder.record_in(scratch.path(), &probe, supervisor.clone())?;
        let doubt = follows_the_clock(instructions(&record), instructions(&other.record));
        record.recording.warnings.extend(doubt);
    }

    if invocation.timer.is_some()
        && iteration != Iteration::Tested
        && record.recording.iteration.is_none()
    {
        record.recording.warn(Warning::notice(NO_WARM_UP));
    }

    if iteration == Iteration::Steady && record.recording.iteration == Some(Iteration::First) {
        record.recording.warn(Warning::notice(TOO_SLOW));
    }

    if !record.recording.warnings.is_empty() {
        record
            .write(folder)
            .map_err(cannot("save the benchmark's run"))?;
    }
    Ok(record)
}

/// A benchmark whose pace cannot be set is run once, as a test.
fn record(
    recorder: &Recorder,
    invocation: &Invocation,
    iteration: Iteration,
    folder: &Path,
    supervisor: &Supervisor,
) -> Result<Made, RecordError> {
    if let Some(mut paced) = paced(recorder, invocation, iteration, supervisor.interrupts)? {
        let mut made = recorder.record_in(folder, &paced, supervisor.clone())?;
        if let Some(pace) = paced.pace.take_if(|pace| pace.is_test) {
            let mut script = pace.script;
            script.nanoseconds = (script.nanoseconds as f64 * (1.0 - made.lazy_share)) as u64;
            if iteration == Iteration::Steady && !script.is_too_slow_to_repeat() {
                empty(folder)?;
                paced.pace = Some(Pace::steady(script));
                made = recorder.record_in(folder, &paced, supervisor.clone())?;
            }
        }
        let warnings = &made.record.recording.warnings;
        if !recorder.traces_children() || !warnings.contains(&children_not_counted()) {
            return Ok(made);
        }
        empty(folder)?;
    }
    recorder.record_in(folder, invocation, supervisor.clone())
}

fn empty(folder: &Path) -> Result<(), RecordError> {
    let emptied = fs::remove_dir_all(folder).and_then(|()| fs::create_dir(folder));
    emptied.map_err(cannot("empty a folder in the store"))
}

fn paced(
    recorder: &Recorder,
    invocation: &Invocation,
    iteration: Iteration,
    interrupts: &Interrupts,
) -> Result<Option<Invocation>, RecordError> {
    if iteration == Iteration::Tested || invocation.timer.is_none() {
        return Ok(None);
    }
    for mut candidate in harness::shortcut(invocation)
        .into_iter()
        .chain([invocation.clone()])
    {
        if let Some(script) = recorder.rehearse(&candidate, interrupts)? {
            candidate.pace = Some(match iteration {
                Iteration::Steady if !script.is_too_slow_to_repeat() => Pace::steady(script),
                _ => Pace::first_iteration(script),
            });
            return Ok(Some(candidate));
        }
    }
    Ok(None)
}

fn instructions(record: &Record) -> i64 {
    record.totals.get(INSTRUCTIONS).copied().unwrap_or_default()
}

fn follows_the_clock(count: i64, at_other_speed: i64) -> Option<Warning> {
    let harmless = HARMLESS_INSTRUCTIONS.max(count.unsigned_abs() / 100 * HARMLESS_PERCENT);
    if count.abs_diff(at_other_speed) <= harmless {
        return None;
    }
    Some(Warning {
        kind: WarningKind::Partial,
        message: format!(
            "the count follows the clock: it was {} instructions, and {} with valgrind at another \
             speed. Have it do a fixed amount of work, or leave it out with `--skip`",
            separated(count),
            separated(at_other_speed)
        ),
    })
}
