//! Measures what a benchmark's harness times: the stretch between two of its readings of the clock.
//!
//! The run is cut after every reading, and `readings` says who made each. The benchmarked code may
//! read the clock too, and the harness does so for other ends, so only these count:
//!
//! | Harness | Starts in | Ends in |
//! |---|---|---|
//! | criterion | `Measurement::start` | `Measurement::end` |
//! | divan | `UntaggedTimestamp::start` in `sample_recorder` | `UntaggedTimestamp::end` there |
//! | libtest | `Instant::now` in `ns_iter_inner` | `Instant::elapsed` there |
//!
//! With criterion's `iter_custom`, the benchmark keeps the time itself, and its own readings count.

use std::io;
use std::ops::RangeInclusive;

use super::children;
use super::readings::{self, ClockReading, Program};
use crate::profile::Warning;
use crate::record::tool::dumps;
use crate::record::tool::outputs::{Counted, Outputs};

pub const NOT_FOUND: &str = "the timed region was not found; a benchmark must call one `iter` or \
     `bench` method once, and be timed with `std::time::Instant`. In `iter_custom`, each \
     `Instant::now` needs its `elapsed`";

/// Whose readings mark the region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timer {
    Criterion,
    Divan,
    Libtest,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Start,
    End,
}

pub fn valgrind_options() -> Vec<String> {
    vec![
        "--combine-dumps=no".to_owned(),
        format!("--dump-after={}", readings::CLOCK_PATTERN),
    ]
}

impl Timer {
    fn mark(self, reading: &ClockReading) -> Option<Mark> {
        let reader = &reading.readers[0];
        let is_own = match self {
            Self::Criterion => reader.contains("::measurement::Measurement"),
            Self::Divan => {
                // Divan reads the clock in the same way to calibrate itself.
                let mut readers = reading.readers.iter();
                reader.contains("UntaggedTimestamp")
                    && readers.any(|outer| outer.contains("sample_recorder"))
            }
            Self::Libtest if reader.starts_with("test::bench::ns_iter_inner") => {
                return Some(mark_by_method(reading));
            }
            Self::Libtest => false,
        };
        match reader.rsplit("::").next() {
            Some("start") if is_own => Some(Mark::Start),
            Some("end") if is_own => Some(Mark::End),
            _ => None,
        }
    }
}

fn mark_by_method(reading: &ClockReading) -> Mark {
    if reading.is_elapsed {
        Mark::End
    } else {
        Mark::Start
    }
}

/// The dumps between two readings, by index.
type Stretch = RangeInclusive<usize>;

fn between(start: &ClockReading, end: &ClockReading) -> Stretch {
    start.dump + 1..=end.dump
}

/// Picks the dumps of the timed region. There are none if it cannot be found.
pub(super) fn count<'a>(
    timer: Timer,
    outputs: &'a Outputs,
    program: Program,
    children_are_traced: bool,
) -> io::Result<Counted<'a>> {
    let all = &outputs.launched.dumps;
    let readings = readings::find(all, program)?;
    let mut counted = Counted {
        is_cut: true,
        ..Counted::default()
    };
    let stretches = match harness_stretch(timer, &readings) {
        Some(stretch) => vec![stretch],
        None => custom_stretches(&readings, &mut counted.warnings),
    };
    for stretch in stretches {
        counted
            .launched
            .extend(all.get(stretch).unwrap_or_default());
    }
    if dumps::start_a_process(&counted.launched)? {
        children::count_whole(outputs, children_are_traced, &mut counted);
    }
    Ok(counted)
}

/// `None` unless the harness timed exactly one stretch.
fn harness_stretch(timer: Timer, readings: &[ClockReading]) -> Option<Stretch> {
    let marked: Vec<(Mark, &ClockReading)> = readings
        .iter()
        .filter_map(|reading| Some((timer.mark(reading)?, reading)))
        .collect();
    match marked[..] {
        [(Mark::Start, start), (Mark::End, end)] => Some(between(start, end)),
        _ => None,
    }
}

/// What the closure of an `iter_custom` times.
fn custom_stretches(readings: &[ClockReading], warnings: &mut Vec<Warning>) -> Vec<Stretch> {
    let outer: Vec<&ClockReading> = readings
        .iter()
        .filter(|reading| is_iter_custom(reading))
        .collect();
    let [start, end] = outer[..] else {
        return Vec::new();
    };
    let closure = between(start, end);
    let inner: Vec<&ClockReading> = readings
        .iter()
        .filter(|reading| reading.is_users && closure.contains(&reading.dump))
        .collect();

    // The closure ends by returning the time, so the last reader is the one that keeps it.
    let Some(last) = inner.last() else {
        warnings.push(Warning::notice(
            "`iter_custom` was not seen to time anything with `Instant`, so all of its closure \
             is counted",
        ));
        return vec![closure];
    };
    let keeper = &last.readers[0];
    let own: Vec<&ClockReading> = inner
        .iter()
        .copied()
        .filter(|reading| reading.readers[0] == *keeper)
        .collect();
    match own[..] {
        [start, end] => vec![between(start, end)],
        _ => outermost_pairs(&own).unwrap_or_default(),
    }
}

fn is_iter_custom(reading: &ClockReading) -> bool {
    let reader = &reading.readers[0];
    reader.contains("criterion") && reader.contains("::bencher::") && reader.contains("iter_custom")
}

/// Pairs each `now` with an `elapsed`, as brackets pair. `None` if they do not balance.
fn outermost_pairs(readings: &[&ClockReading]) -> Option<Vec<Stretch>> {
    let mut stretches = Vec::new();
    let mut open = Vec::new();
    for &reading in readings {
        if mark_by_method(reading) == Mark::Start {
            open.push(reading);
            continue;
        }
        let start = open.pop()?;
        if open.is_empty() {
            stretches.push(between(start, reading));
        }
    }
    open.is_empty().then_some(stretches)
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = "<WallTime as criterion::measurement::Measurement>::start";
    const END: &str = "<WallTime as criterion::measurement::Measurement>::end";
    const CUSTOM: &str = "criterion::bencher::Bencher<M>::iter_custom";

    /// One reading for each dump. A `+` before the reader marks an `elapsed`.
    fn readings(readers: &[&str]) -> Vec<ClockReading> {
        let reading = |(dump, reader): (usize, &&str)| ClockReading {
            dump,
            is_elapsed: reader.starts_with('+'),
            readers: vec![reader.trim_start_matches('+').to_owned()],
            is_users: reader.contains("app::"),
        };
        readers.iter().enumerate().map(reading).collect()
    }

    #[test]
    fn the_benchmarks_own_readings_do_not_end_the_region() {
        let readings = readings(&["app::setup", START, "app::work", "+app::work", END]);
        assert_eq!(harness_stretch(Timer::Criterion, &readings), Some(2..=4));
    }

    #[test]
    fn two_regions_are_none() {
        let readings = readings(&[START, END, START, END]);
        assert_eq!(harness_stretch(Timer::Criterion, &readings), None);
    }

    #[test]
    fn a_custom_closure_counts_what_its_last_reader_times() {
        let (now, elapsed) = ("app::bench", "+app::bench");
        let readings = readings(&[CUSTOM, now, "app::work", elapsed, now, elapsed, CUSTOM]);
        assert_eq!(custom_stretches(&readings, &mut Vec::new()), [2..=3, 5..=5]);
    }
}
