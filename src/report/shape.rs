//! The options that every report shares, and the cutting and ranking of rows that they ask for.

use std::cmp::Ordering;

use regex::Regex;

use crate::analysis::groups::{By, Grouping};

const DEFAULT_THRESHOLD: f64 = 0.5;
const FEWEST_ROWS: usize = 5;

#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// An event, or `calls`.
    pub sort: Option<String>,
    pub show: Vec<String>,
    /// In percent.
    pub threshold: Option<f64>,
    pub rows: Option<usize>,
    pub filter: Option<Regex>,
    pub hide: Option<Regex>,
    pub inclusive: bool,
    pub per_call: bool,
    pub by: Option<By>,
    pub mine: bool,
}

/// A row that may be shown.
pub struct Candidate<'a> {
    pub name: &'a str,
    /// The threshold applies to its size, and it ranks once divided by `divisor`.
    pub weight: i128,
    pub divisor: i64,
}

impl<'a> Candidate<'a> {
    pub fn new(name: &'a str, weight: impl Into<i128>) -> Self {
        Self {
            name,
            weight: weight.into(),
            divisor: 1,
        }
    }

    fn rank(&self, other: &Self) -> Ordering {
        // A row that was never called has no cost per call, and goes last.
        let scaled = |row: &Self, by: &Self| {
            (row.divisor > 0).then(|| {
                row.weight
                    .unsigned_abs()
                    .saturating_mul(by.divisor.max(1) as u128)
            })
        };
        scaled(other, self)
            .cmp(&scaled(self, other))
            .then_with(|| self.name.cmp(other.name))
    }
}

impl Shape {
    pub fn sorts_by_calls(&self) -> bool {
        self.sort
            .as_ref()
            .is_some_and(|sort| sort.eq_ignore_ascii_case("calls"))
    }

    pub fn sort_event(&self) -> Option<&str> {
        self.sort.as_deref().filter(|_| !self.sorts_by_calls())
    }

    pub fn grouping(&self) -> Grouping {
        Grouping {
            by: self.by.unwrap_or_default(),
            mine: self.mine,
            inclusive: self.inclusive,
        }
    }

    /// A row with a cost and calls, weighed as the options say.
    pub fn candidate<'a>(&self, name: &'a str, cost: i64, calls: i64) -> Candidate<'a> {
        match (self.sorts_by_calls(), self.per_call) {
            (true, _) => Candidate::new(name, calls),
            (false, true) => Candidate {
                divisor: calls,
                ..Candidate::new(name, cost)
            },
            (false, false) => Candidate::new(name, cost),
        }
    }

    /// For a report that has applied `filter` and `hide` in its own way.
    pub fn unfiltered(&self) -> Self {
        Self {
            filter: None,
            hide: None,
            ..self.clone()
        }
    }

    pub fn keeps(&self, name: &str) -> bool {
        self.filter
            .as_ref()
            .is_none_or(|filter| filter.is_match(name))
            && !self.hide.as_ref().is_some_and(|hide| hide.is_match(name))
    }

    /// The least weight that passes the threshold.
    pub fn floor(&self, total: impl Into<i128>) -> i128 {
        let threshold = self.threshold.unwrap_or(if self.rows.is_some() {
            0.0
        } else {
            DEFAULT_THRESHOLD
        });
        // In millionths of a percent, so that a row exactly on the threshold is kept.
        let scaled = total
            .into()
            .unsigned_abs()
            .saturating_mul((threshold * 1e6).round() as u128);
        scaled.div_ceil(100_000_000) as i128
    }

    /// The indexes of the rows to show, in order. `tie` orders equal rows of equal name.
    pub fn select<K: Ord>(
        &self,
        candidates: &[Candidate],
        total: impl Into<i128>,
        tie: impl Fn(usize) -> K,
    ) -> Vec<usize> {
        let floor = self.floor(total);
        let order = |&one: &usize, &other: &usize| {
            candidates[one]
                .rank(&candidates[other])
                .then_with(|| tie(one).cmp(&tie(other)))
        };
        let kept = (0..candidates.len()).filter(|&index| self.keeps(candidates[index].name));
        let (mut shown, mut small): (Vec<usize>, Vec<usize>) =
            kept.partition(|&index| candidates[index].weight.abs() >= floor);
        if self.threshold.is_none() && shown.len() < FEWEST_ROWS {
            keep_first(&mut small, FEWEST_ROWS - shown.len(), order);
            shown.append(&mut small);
        }
        keep_first(&mut shown, self.rows.unwrap_or(usize::MAX), order);
        shown.sort_by(order);
        shown
    }
}

fn keep_first(indexes: &mut Vec<usize>, count: usize, order: impl Fn(&usize, &usize) -> Ordering) {
    if count < indexes.len() {
        indexes.select_nth_unstable_by(count, order);
        indexes.truncate(count);
    }
}

/// The indexes below `count` that are not in `shown`.
pub fn unshown(count: usize, shown: &[usize]) -> Vec<usize> {
    let mut is_shown = vec![false; count];
    shown.iter().for_each(|&index| is_shown[index] = true);
    (0..count).filter(|&index| !is_shown[index]).collect()
}
