//! Decides what is measured again. No other code does.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::measurer::Measurer;
use crate::analysis::timing::{LEAST_ROUNDS, Timing};
use crate::notation::separated;
use crate::profile::{INSTRUCTIONS, Warning};
use crate::query::gate::{BreachDetail, Doubt, Limit, Measurement, TIME, TimeOutcome, Verdict};
use crate::query::history::{History, Probe};
use crate::record::bench::{Counted, Failure, Rounds, Suspicion, Task, Way};
use crate::store::Record;

const MOST_ROUNDS: usize = 101;
/// How long the clock gets where no limit says when it knows enough.
const USUAL_TIME: Duration = Duration::from_secs(2);
/// A time that is undecided gets this long, and this many rounds however long they take.
const TIME_TO_DECIDE: Duration = Duration::from_secs(15);
const ROUNDS_TO_DECIDE: usize = 3 * LEAST_ROUNDS;

/// A program that only prints how long it took differs by less than one of these at another speed.
const HARMLESS_INSTRUCTIONS: u64 = 2000;
const HARMLESS_PERCENT: u64 = 2;

/// Counts a benchmark, and runs it again for as long as its run gives a reason to.
pub fn count<M: Measurer>(
    measurer: &M,
    worker: &mut M::Worker,
    build: &M::Build,
    task: Task,
    folder: &Path,
) -> Result<Record, Failure> {
    let mut run = |way, folder: &Path| -> Result<Counted, Failure> {
        let _ = fs::remove_dir_all(folder);
        fs::create_dir(folder)?;
        measurer.count(worker, build, Task { way, ..task }, folder)
    };
    let mut counted = run(Way::Usual, folder)?;
    // Each way leads only to the suspicions below it.
    if counted.suspicion == Some(Suspicion::OnlyFirstIterationIsSlow) {
        counted = run(Way::WarmedUp, folder)?;
    }
    if counted.suspicion == Some(Suspicion::ChildrenAreNotCounted) {
        counted = run(Way::Unpaced, folder)?;
    }
    let mut record = counted.record;
    if counted.suspicion == Some(Suspicion::ReadsTheClock) {
        let scratch = folder.join("other-speed");
        let other = run(Way::AtOtherSpeed, &scratch)?;
        fs::remove_dir_all(scratch)?;
        if let Some(warning) = follows_the_clock(&record, &other.record) {
            record.recording.warn(warning);
            record.write(folder)?;
        }
    }
    Ok(record)
}

fn follows_the_clock(usual: &Record, at_other_speed: &Record) -> Option<Warning> {
    let instructions = |run: &Record| run.totals.get(INSTRUCTIONS).copied().unwrap_or_default();
    let (count, other) = (instructions(usual), instructions(at_other_speed));
    let harmless = HARMLESS_INSTRUCTIONS.max(count.unsigned_abs() / 100 * HARMLESS_PERCENT);
    if count.abs_diff(other) <= harmless {
        return None;
    }
    Some(Warning::partial(format!(
        "the count follows the clock: it was {} instructions, and {} with valgrind at another \
             speed. Have it do a fixed amount of work, or leave it out with `--skip`",
        separated(count),
        separated(other)
    )))
}

/// The indexes of the benchmarks whose breaches must survive a second run. A time has its own
/// interval.
pub fn to_repeat(verdict: &Verdict) -> Vec<usize> {
    let on_counts = verdict
        .violations
        .iter()
        .filter(|breach| breach.event != TIME);
    Vec::from_iter(BTreeSet::from_iter(on_counts.map(|breach| breach.case)))
}

/// The same for a commit of a history, whose steps must survive a second run too.
pub fn to_repeat_at(history: &History, point: usize) -> Vec<usize> {
    let mut indexes = BTreeSet::new();
    for end in history.step_ends() {
        if end.point == point && end.counts.repeat.is_none() {
            indexes.insert(end.index);
        }
    }
    if point + 1 == history.points.len() {
        indexes.extend(unrepeated_breaches(history));
    }
    Vec::from_iter(indexes)
}

/// Counts from the index may be a step apart, though neither was one when it was made.
pub fn commit_to_revisit(history: &History) -> Option<Probe> {
    if !unrepeated_breaches(history).is_empty() {
        return Some(Probe::revisit(history.points.len() - 1));
    }
    let mut ends = history.step_ends();
    ends.retain(|end| end.counts.repeat.is_none() && end.other.repeat.is_none());
    ends.iter().map(|end| end.point).max().map(Probe::revisit)
}

/// Those of the last commit, which is judged against the first.
fn unrepeated_breaches(history: &History) -> Vec<usize> {
    let (Some(Ok(verdict)), Some(last)) =
        (history.judge(BreachDetail::None), history.points.last())
    else {
        return Vec::new();
    };
    let mut indexes = to_repeat(&verdict);
    indexes.retain(|&index| {
        let counts = last.benchmarks()[index].counts.as_ref();
        counts.is_some_and(|counts| counts.repeat.is_none())
    });
    indexes
}

pub fn needs_another_round(limits: &[Limit], rounds: &Rounds, elapsed: Duration) -> bool {
    let count = rounds.new.rounds.len();
    let timing = Timing::of(Some(&rounds.old), &rounds.new);
    let Some(timing) = timing.filter(|timing| timing.change.is_some()) else {
        return count < LEAST_ROUNDS;
    };
    if count >= MOST_ROUNDS {
        return false;
    }
    let outcomes = Vec::from_iter(limits.iter().filter_map(|limit| limit.time_outcome(timing)));
    if outcomes.is_empty() {
        return elapsed < USUAL_TIME;
    }
    let is_undecided = outcomes
        .iter()
        .any(|it| matches!(it, TimeOutcome::Undecided { .. }));
    is_undecided && (count < ROUNDS_TO_DECIDE || elapsed < TIME_TO_DECIDE)
}

pub fn note_rounds(rounds: Result<Rounds>, old: Option<&mut Measurement>, new: &mut Measurement) {
    match rounds {
        Ok(rounds) => {
            new.note_times(rounds.new);
            if let Some(old) = old {
                old.note_times(rounds.old);
            }
        }
        Err(cause) => new.note_doubt(Doubt::Inexact {
            figure: TIME.to_owned(),
            reason: format!("there is no time, because {cause}"),
        }),
    }
}
