//! How did each benchmark's cost move over a range of commits, and which commits moved it?
//!
//! `search` says which commit to measure next, and `report` what the measured ones show.

mod report;
mod search;

use super::gate::{
    Acceptance, BreachDetail, Judgement, Limit, Results, SuiteCases, SuiteLimits, outweighs_spread,
};
use crate::analysis::select::Rename;
use crate::profile::INSTRUCTIONS;
use crate::query::QueryError;
use crate::session::pairing;
use crate::store::{Benchmark, Counts, IndexEntry, IndexedBenchmark};
pub use report::{HistoryReport, Step, query};
pub use search::Probe;

/// Without a limit, a step is a change of more than this.
const LEAST_STEP: &str = "1%";

pub struct History {
    /// Oldest first.
    pub points: Vec<Point>,
    pub search: Search,
    /// The trailers of the commits after the first.
    pub acceptances: Vec<Acceptance>,
}

#[derive(Clone, Debug)]
pub struct LoggedCommit {
    pub id: String,
    pub subject: String,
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
    /// The user gave the limits, so the last commit is also judged against the first.
    is_gated: bool,
    pub renames: Vec<Rename>,
    pub bisects: bool,
}

impl Search {
    pub fn new(mut limits: Vec<Limit>, renames: Vec<Rename>, bisects: bool) -> Self {
        let is_gated = !limits.is_empty();
        if !is_gated {
            limits.extend(format!("{INSTRUCTIONS}={LEAST_STEP}").parse());
        }
        Self {
            limits,
            is_gated,
            renames,
            bisects,
        }
    }

    /// The first event in which two counts of a series are a step apart, and its two values.
    fn step_between<'a>(
        &self,
        series: &Series,
        old: &Counts,
        new: &'a Counts,
    ) -> Option<(&'a str, i64, i64)> {
        self.limits.iter().find_map(|limit| {
            let (_, old) = old.totals.get(&limit.event)?;
            let (event, new) = new.totals.get(&limit.event)?;
            let is_step = limit.separates(old, new)
                && outweighs_spread(old.abs_diff(new).into(), series.spread(event));
            is_step.then_some((event, old, new))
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
    /// The points at which it has a count of this event.
    pub fn values(&self, event: &str) -> Vec<(usize, i64)> {
        let counted = self.counted().into_iter();
        counted
            .filter_map(|(point, counts)| Some((point, counts.totals.get(event)?.1)))
            .collect()
    }

    /// The most that two runs of one commit have differed by.
    fn spread(&self, event: &str) -> u64 {
        let mut spread = 0;
        for (_, counts) in self.counted() {
            if let (Some(repeat), Some((_, first))) = (&counts.repeat, counts.totals.get(event)) {
                let second = repeat.get(event).map_or(0, |(_, second)| second);
                spread = spread.max(first.abs_diff(second));
            }
        }
        spread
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
    /// The gate's verdict on the last commit, against the first. `None` without limits.
    pub fn judge(&self, detail: BreachDetail) -> Option<Judgement> {
        if !self.search.is_gated {
            return None;
        }
        let (first, last) = (self.points.first()?, self.points.last()?);
        let needs_first = self.search.limits.iter().any(Limit::needs_baseline);
        if !last.is_built() || (needs_first && !first.is_built()) {
            let reason = "a commit at an end of the range does not build";
            return Some(Err(QueryError::Unchecked(reason.to_owned())));
        }
        let mut old = None;
        if needs_first {
            old = first.entry.as_ref().map(Results::indexed);
        }
        let new = Results::indexed(last.entry.as_ref()?);
        let limits = SuiteLimits::for_all(self.search.limits.clone());
        let cases = SuiteCases::new(old.as_ref(), &new, &limits, &self.search.renames);
        Some(cases.judge(&self.acceptances, detail))
    }

    /// The batch of a benchmark's earliest count. All of its counts must have the same.
    pub fn batch_of(&self, benchmark: &Benchmark) -> Option<u32> {
        self.points.iter().find_map(|point| {
            let listed = Vec::from_iter(point.benchmarks().iter().map(|it| &it.benchmark));
            let renames = &self.search.renames;
            let earlier = pairing::pair(&listed, &[benchmark], renames)[0];
            let later = || {
                pairing::pair(&[benchmark], &listed, renames)
                    .iter()
                    .position(Option::is_some)
            };
            point.benchmarks()[earlier.or_else(later)?]
                .counts
                .as_ref()?
                .batch()
        })
    }

    /// Walks over other ranges may have left such counts in the index.
    pub fn forget_other_batches(&mut self) {
        for point in 0..self.points.len() {
            let Some(mut entry) = self.points[point].entry.take() else {
                continue;
            };
            for IndexedBenchmark { benchmark, counts } in &mut entry.benchmarks {
                if let Some(batch) = self.batch_of(benchmark) {
                    counts.take_if(|counts| counts.batch().is_some_and(|own| own != batch));
                }
            }
            self.points[point].entry = Some(entry);
        }
    }

    fn series(&self) -> Vec<Series<'_>> {
        let mut all: Vec<Series> = Vec::new();
        for (index, point) in self.points.iter().enumerate() {
            let earlier: Vec<&Benchmark> = all.iter().map(|series| series.benchmark).collect();
            let later: Vec<&Benchmark> =
                point.benchmarks().iter().map(|it| &it.benchmark).collect();
            let partners = pairing::pair(&earlier, &later, &self.search.renames);
            for (found, partner) in point.benchmarks().iter().zip(partners) {
                let series = match partner {
                    Some(partner) => &mut all[partner],
                    None => all.push_mut(Series {
                        benchmark: &found.benchmark,
                        label: String::new(),
                        at: vec![None; self.points.len()],
                    }),
                };
                series.at[index] = Some(found);
                series.benchmark = &found.benchmark;
            }
        }

        let benchmarks: Vec<&Benchmark> = all.iter().map(|series| series.benchmark).collect();
        for series in &mut all {
            series.label = series.benchmark.label_among(&benchmarks);
        }
        all
    }
}
