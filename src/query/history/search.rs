//! Decides which commit to measure next, from what is known so far.

use std::ops::Range;
use std::ptr;

use super::{History, Point, Series};
use crate::analysis::select::Rename;
use crate::query::gate::BreachDetail;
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

impl Probe {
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
    /// `None` once there is nothing more to learn.
    pub fn next_probe(&self) -> Option<Probe> {
        self.next_to_count().or_else(|| self.next_to_repeat())
    }

    /// The indexes of a point's benchmarks that take a step there, and have run only once.
    pub fn to_repeat(&self, point: usize) -> Vec<usize> {
        let mut indexes = self.unrepeated(&self.series(), point, |_| true);
        indexes.extend(self.unrepeated_breaches(point));
        indexes.sort_unstable();
        indexes.dedup();
        indexes
    }

    /// Counts from the index may be a step apart, though neither was one when it was made.
    fn next_to_repeat(&self) -> Option<Probe> {
        let series = self.series();
        let point = (0..self.points.len()).rfind(|&point| {
            !self
                .unrepeated(&series, point, |other| other.repeat.is_none())
                .is_empty()
                || !self.unrepeated_breaches(point).is_empty()
        })?;
        Some(Probe {
            point,
            benchmarks: Some(Vec::new()),
            left: 1,
        })
    }

    fn unrepeated(
        &self,
        all: &[Series],
        point: usize,
        matters: impl Fn(&Counts) -> bool,
    ) -> Vec<usize> {
        let mut indexes = Vec::new();
        for series in all {
            let counted = series.counted();
            let Some(place) = counted.iter().position(|&(at, _)| at == point) else {
                continue;
            };
            let (_, counts) = counted[place];
            let mut neighbours = counted.iter().take(place + 2).skip(place.saturating_sub(1));
            let is_step = |&(_, other): &(usize, &Counts)| {
                matters(other) && self.search.step_between(series, other, counts).is_some()
            };
            if counts.repeat.is_none() && neighbours.any(is_step) {
                let mut listed = self.points[point].benchmarks().iter();
                indexes.extend(
                    listed.position(|it| series.at[point].is_some_and(|own| ptr::eq(own, it))),
                );
            }
        }
        indexes
    }

    fn unrepeated_breaches(&self, point: usize) -> Vec<usize> {
        let mut indexes = Vec::new();
        if point + 1 == self.points.len()
            && let Some(Ok(verdict)) = self.judge(BreachDetail::None)
        {
            let listed = self.points[point].benchmarks();
            for breach in verdict.violations {
                if listed[breach.case]
                    .counts
                    .as_ref()
                    .is_some_and(|it| it.repeat.is_none())
                {
                    indexes.push(breach.case);
                }
            }
        }
        indexes
    }

    fn next_to_count(&self) -> Option<Probe> {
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
