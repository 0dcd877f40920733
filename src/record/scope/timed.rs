//! Measures what a benchmark's harness times: the stretch between two of its readings of the clock.
//!
//! The benchmarked code may read the clock too, and the harness does so for other ends, so only
//! these readings count:
//!
//! | Harness | Starts in | Ends in |
//! |---|---|---|
//! | criterion | `Measurement::start` | `Measurement::end` |
//! | divan | `UntaggedTimestamp::start` in `sample_recorder` | `UntaggedTimestamp::end` there |
//! | libtest | `Instant::now` in `ns_iter_inner` | `Instant::elapsed` there |
//!
//! With criterion's `iter_custom`, the benchmark keeps the time itself, and its own readings count.
//!
//! Most runs are led by `record::pace`. Any other has one iteration, and is cut after every reading.

use std::io;
use std::ops::RangeInclusive;

use super::children;
use super::readings::{self, ClockReading, Program};
use crate::profile::Warning;
use crate::record::tool::dumps;
use crate::record::tool::outputs::{CountedDumps, Outputs};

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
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
    /// Divan and libtest do all their set-up before the reading that opens a turn.
    pub fn sets_up_within_turns(self) -> bool {
        self == Self::Criterion
    }

    pub fn mark(self, reading: &ClockReading) -> Option<Mark> {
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
    start.place + 1..=end.place
}

/// Picks the dumps of the timed region. There are none if it cannot be found.
pub(super) fn count<'a>(
    timer: Timer,
    outputs: &'a Outputs,
    program: Program,
    children_are_traced: bool,
) -> io::Result<CountedDumps<'a>> {
    let all = &outputs.launched.dumps;
    let readings = readings::find(all, program)?;
    let mut counted = CountedDumps {
        is_cut: true,
        ..CountedDumps::default()
    };
    let stretches = match harness_stretch(timer, &readings) {
        Some(stretch) => vec![stretch],
        None => {
            let regions = custom_regions(&readings);
            if regions
                .iter()
                .any(|(start, _)| start.is_criterions_bencher())
            {
                counted.warnings.push(times_nothing());
            }
            regions
                .iter()
                .map(|(start, end)| between(start, end))
                .collect()
        }
    };
    for stretch in stretches {
        counted
            .launched
            .extend(all.get(stretch).unwrap_or_default());
    }
    if dumps::start_a_process(&counted.launched)? {
        children::count_whole(outputs, children_are_traced, &mut counted)?;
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

type Region<'a> = (&'a ClockReading, &'a ClockReading);

pub fn times_nothing() -> Warning {
    Warning::notice(
        "`iter_custom` was not seen to time anything with `Instant`, so all of its closure is \
         counted",
    )
}

/// What the closure of an `iter_custom` times, or else all of it.
pub fn custom_regions(readings: &[ClockReading]) -> Vec<Region<'_>> {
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
        .filter(|reading| reading.is_users && closure.contains(&reading.place))
        .collect();

    // The closure ends by returning the time, so the last reader is the one that keeps it.
    let Some(last) = inner.last() else {
        return vec![(start, end)];
    };
    let keeper = &last.readers[0];
    let own: Vec<&ClockReading> = inner
        .iter()
        .copied()
        .filter(|reading| reading.readers[0] == *keeper)
        .collect();
    match own[..] {
        [start, end] => vec![(start, end)],
        _ => outermost_pairs(&own).unwrap_or_default(),
    }
}

fn is_iter_custom(reading: &ClockReading) -> bool {
    reading.is_criterions_bencher() && reading.readers[0].contains("iter_custom")
}

/// Pairs each `now` with an `elapsed`, as brackets pair. `None` if they do not balance.
fn outermost_pairs<'a>(readings: &[&'a ClockReading]) -> Option<Vec<Region<'a>>> {
    let mut regions = Vec::new();
    let mut open = Vec::new();
    for &reading in readings {
        if mark_by_method(reading) == Mark::Start {
            open.push(reading);
            continue;
        }
        let start = open.pop()?;
        if open.is_empty() {
            regions.push((start, reading));
        }
    }
    open.is_empty().then_some(regions)
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = "<WallTime as criterion::measurement::Measurement>::start";
    const END: &str = "<WallTime as criterion::measurement::Measurement>::end";
    const CUSTOM: &str = "criterion::bencher::Bencher<M>::iter_custom";

    /// One reading for each dump. A `+` before the reader marks an `elapsed`.
    fn readings(readers: &[&str]) -> Vec<ClockReading> {
        let reading = |(place, reader): (usize, &&str)| ClockReading {
            place,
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
        let regions = custom_regions(&readings);
        let stretches: Vec<_> = regions
            .iter()
            .map(|(start, end)| between(start, end))
            .collect();
        assert_eq!(stretches, [2..=3, 5..=5]);
    }
}
