//! Decides which commit to measure next, from what is known so far.

use std::ops::Range;

use super::{History, Point, Series};
use crate::analysis::select::Rename;
use crate::session::pairing;
use crate::store::{Benchmark, Counts, IndexEntry};

/// A commit to measure.
pub struct Probe {
    pub point: usize,
    /// `None` is all of them. Each is named as a later commit has it.
    benchmarks: Option<Vec<Benchmark>>,
    /// About how many commits are still to be measured, with this one.
    pub left: usize,
}

/// A count that is a step apart from the one before it, or from the one after it.
pub struct StepEnd<'a> {
    pub point: usize,
    /// Of the benchmark, among those of the point.
    pub index: usize,
    pub counts: &'a Counts,
    pub other: &'a Counts,
}

impl Probe {
    /// A return to a commit, for none of the counts that it lacks.
    pub fn revisit(point: usize) -> Self {
        Self {
            point,
            benchmarks: Some(Vec::new()),
            left: 1,
        }
    }

    /// The indexes of the benchmarks that are wanted, and that the entry lacks.
    pub fn needed_in(&self, entry: &IndexEntry, renames: &[Rename]) -> Vec<usize> {
        let mut needed = Vec::from_iter(0..entry.benchmarks.len());
        if let Some(wanted) = &self.benchmarks {
            let listed: Vec<&Benchmark> = entry.benchmarks.iter().map(|it| &it.benchmark).collect();
            needed = pairing::pair(&listed, wanted, renames)
                .into_iter()
                .flatten()
                .collect();
        }
        needed.retain(|&index| !entry.benchmarks[index].was_tried());
        needed
    }
}

impl Point {
    pub(super) fn is_done(&self) -> bool {
        self.entry.is_some() && self.benchmarks().iter().all(|it| it.was_tried())
    }

    fn has_counts(&self) -> bool {
        self.benchmarks().iter().any(|it| it.counts.is_some())
    }
}

impl History {
    /// Both ends of every step.
    pub fn step_ends(&self) -> Vec<StepEnd<'_>> {
        let mut ends = Vec::new();
        for series in self.series() {
            for &[earlier, later] in series.counted().array_windows() {
                for ((point, counts), (_, other)) in [(earlier, later), (later, earlier)] {
                    if self.search.step_between(&series, other, counts).is_some()
                        && let Some(own) = series.at[point]
                        && let Some(index) = self.points[point].benchmarks().element_offset(own)
                    {
                        ends.push(StepEnd {
                            point,
                            index,
                            counts,
                            other,
                        });
                    }
                }
            }
        }
        ends
    }

    /// `None` once every count that the search needs is known.
    pub fn next_probe(&self) -> Option<Probe> {
        let whole = |point, left| Probe {
            point,
            benchmarks: None,
            left,
        };
        let all = 0..self.points.len();
        if !self.search.bisects {
            let open: Vec<usize> = all.filter(|&point| !self.points[point].is_done()).collect();
            return Some(whole(*open.first()?, open.len()));
        }

        // An end that has no counts gives way to its neighbour.
        let may_serve =
            |&point: &usize| !self.points[point].is_done() || self.points[point].has_counts();
        let mut ends = vec![all.clone().find(may_serve)?, all.clone().rfind(may_serve)?];
        ends.retain(|&point| !self.points[point].is_done());
        match ends.first() {
            Some(&end) => Some(whole(end, ends.len() + halvings(all.len() - 2))),
            None => self.next_in_between(),
        }
    }

    fn next_in_between(&self) -> Option<Probe> {
        let series = self.series();
        let mut stretches: Vec<(Range<usize>, Vec<usize>, &Series)> = Vec::new();
        for series in &series {
            for stretch in self.stretches_with_a_change(series) {
                let untried = self.untried(series, stretch.clone());
                if !untried.is_empty() {
                    stretches.push((stretch, untried, series));
                }
            }
        }

        let (stretch, untried, _) = stretches.first()?;
        let middle = stretch.start.midpoint(stretch.end - 1);
        let point = *untried.iter().min_by_key(|point| point.abs_diff(middle))?;
        let wanting = stretches
            .iter()
            .filter(|(_, untried, _)| untried.contains(&point));
        let benchmarks = wanting.map(|(_, _, series)| series.next_form_after(point));

        let mut distinct: Vec<&Vec<usize>> =
            stretches.iter().map(|(_, untried, _)| untried).collect();
        distinct.sort();
        distinct.dedup();
        Some(Probe {
            point,
            benchmarks: Some(benchmarks.cloned().collect()),
            left: distinct.iter().map(|untried| halvings(untried.len())).sum(),
        })
    }

    /// The points between which a benchmark takes a step, gets its first count, or has its last.
    fn stretches_with_a_change(&self, series: &Series) -> Vec<Range<usize>> {
        let counted = series.counted();
        let (Some(&(first, _)), Some(&(last, _))) = (counted.first(), counted.last()) else {
            return Vec::new();
        };
        let mut stretches = Vec::new();
        for pair in counted.windows(2) {
            let [(from, old), (to, new)] = [pair[0], pair[1]];
            if self.search.step_between(series, old, new).is_some() {
                stretches.push(from + 1..to);
            }
        }
        let is_tried = |&point: &usize| self.untried(series, point..point + 1).is_empty();
        stretches.extend((0..first).rfind(is_tried).map(|lacking| lacking + 1..first));
        stretches.extend(
            (last + 1..self.points.len())
                .find(is_tried)
                .map(|lacking| last + 1..lacking),
        );
        stretches
    }

    /// The points at which a benchmark may have a count that is not known.
    fn untried(&self, series: &Series, points: Range<usize>) -> Vec<usize> {
        let is_untried = |&point: &usize| match series.at[point] {
            Some(found) => !found.was_tried(),
            None => self.points[point].entry.is_none(),
        };
        points.filter(is_untried).collect()
    }
}

impl Series<'_> {
    /// The benchmark as this point has it, if that is known, or else the next that does, or the last.
    fn next_form_after(&self, point: usize) -> &Benchmark {
        let next = self.at[point..].iter().flatten().next();
        next.map_or(self.benchmark, |found| &found.benchmark)
    }
}

/// How many of this many commits must be measured to find one step among them.
fn halvings(commits: usize) -> usize {
    commits
        .checked_ilog2()
        .map_or(0, |power| power as usize + 1)
}
