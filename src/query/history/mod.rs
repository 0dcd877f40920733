//! How did each benchmark's cost move over a range of commits, and which commits moved it?
//!
//! `search` says which commit to measure next, and `report` what the measured ones show.

mod report;
mod search;

use super::compare::limit::Limit;
use crate::analysis::groups::stable::Rename;
use crate::record::{INSTRUCTIONS, LoggedCommit};
use crate::store::{Benchmark, Counts, IndexEntry, IndexedBenchmark};
pub use report::{HistoryReport, Step, judge, query};
pub use search::Probe;

/// Without a limit, a step is a change of more than this.
const LEAST_STEP: &str = "1%";

pub struct History {
    /// Oldest first.
    pub points: Vec<Point>,
    pub search: Search,
    pub warnings: Vec<String>,
}

pub struct Point {
    pub commit: LoggedCommit,
    /// `None` if the commit has not been tried.
    pub entry: Option<IndexEntry>,
}

/// What is looked for, and how.
pub struct Search {
    /// A step crosses one of these. There is at least one.
    limits: Vec<Limit>,
    pub renames: Vec<Rename>,
    pub bisects: bool,
}

impl Search {
    pub fn new(mut limits: Vec<Limit>, renames: Vec<Rename>, bisects: bool) -> Self {
        if limits.is_empty() {
            limits.extend(format!("{INSTRUCTIONS}={LEAST_STEP}").parse());
        }
        Self {
            limits,
            renames,
            bisects,
        }
    }

    /// The first event in which two counts are a step apart, and its two values.
    fn step_between<'a>(&self, old: &Counts, new: &'a Counts) -> Option<(&'a str, i64, i64)> {
        self.limits.iter().find_map(|limit| {
            let ((_, old), (event, new)) = (old.of(&limit.event)?, new.of(&limit.event)?);
            limit.separates(old, new).then_some((event, old, new))
        })
    }
}

/// One benchmark through the range.
pub struct Series<'a> {
    /// As its latest commit has it.
    pub benchmark: &'a Benchmark,
    /// Its name, with its target if another benchmark has the same name.
    pub label: String,
    /// One for each point. `None` where the commit lacks it, or has not been tried.
    pub at: Vec<Option<&'a IndexedBenchmark>>,
}

impl<'a> Series<'a> {
    fn add(&mut self, point: usize, found: &'a IndexedBenchmark) {
        self.at[point] = Some(found);
        self.benchmark = &found.benchmark;
    }

    /// The points at which it has a count of this event.
    pub fn values(&self, event: &str) -> Vec<(usize, i64)> {
        let counted = self.counted().into_iter();
        counted
            .filter_map(|(point, counts)| Some((point, counts.of(event)?.1)))
            .collect()
    }

    /// The points at which it has counts.
    pub fn counted(&self) -> Vec<(usize, &'a Counts)> {
        let at = self.at.iter().enumerate();
        at.filter_map(|(point, &found)| Some((point, found?.counts.as_ref()?)))
            .collect()
    }
}

impl Point {
    pub fn is_built(&self) -> bool {
        self.entry
            .as_ref()
            .is_some_and(|entry| entry.error.is_none())
    }

    pub fn benchmarks(&self) -> &[IndexedBenchmark] {
        self.entry.as_ref().map_or(&[], |entry| &entry.benchmarks)
    }
}

impl History {
    fn series(&self) -> Vec<Series<'_>> {
        let mut all: Vec<Series> = Vec::new();
        for (index, point) in self.points.iter().enumerate() {
            // A benchmark that has kept its name goes first, so that no rename can take its series.
            let mut unplaced = Vec::from_iter(point.benchmarks());
            for renames in [&[][..], &self.search.renames] {
                unplaced.retain(|&found| {
                    let mut free = all.iter_mut().filter(|series| series.at[index].is_none());
                    let own =
                        free.find(|it| it.benchmark.is_earlier_form_of(&found.benchmark, renames));
                    own.map(|series| series.add(index, found)).is_none()
                });
            }
            for found in unplaced {
                let series = all.push_mut(Series {
                    benchmark: &found.benchmark,
                    label: String::new(),
                    at: vec![None; self.points.len()],
                });
                series.add(index, found);
            }
        }

        let benchmarks: Vec<&Benchmark> = all.iter().map(|series| series.benchmark).collect();
        for series in &mut all {
            series.label = series.benchmark.label_among(benchmarks.iter().copied());
        }
        all
    }
}
