//! Filters rows, ranks them, cuts the list and sums the rest. Every table is made this way.

use std::cmp::Ordering;
use std::ops::AddAssign;

use super::options::{Cut, Order};
use crate::analysis::Row;

/// Unless the user sets a threshold, this many rows are shown however small they are.
const FEWEST_ROWS: usize = 5;

/// What a row is ranked by. The sign is ignored, so that a large saving in a diff ranks high too.
#[derive(Clone, Copy, Debug)]
pub struct Weight {
    /// The threshold applies to this.
    amount: i128,
    /// The row ranks by `amount / divisor`.
    divisor: i64,
}

impl Weight {
    pub fn new(amount: impl Into<i128>) -> Self {
        Self {
            amount: amount.into(),
            divisor: 1,
        }
    }

    /// The weight of a row that has a cost and calls.
    pub fn in_order(order: Order, cost: i64, calls: i64) -> Self {
        if order.by_calls {
            Self::new(calls)
        } else if order.per_call {
            Self {
                amount: cost.into(),
                divisor: calls,
            }
        } else {
            Self::new(cost)
        }
    }

    /// Orders the heavier first. It multiplies across, since dividing would round.
    pub fn heavier_first(self, other: Self) -> Ordering {
        other
            .times_divisor_of(self)
            .cmp(&self.times_divisor_of(other))
    }

    /// `None` for a row that was never called. It has no cost per call, and goes last.
    fn times_divisor_of(self, other: Self) -> Option<u128> {
        if self.divisor <= 0 {
            return None;
        }
        Some(
            self.amount
                .unsigned_abs()
                .saturating_mul(other.divisor.max(1) as u128),
        )
    }
}

/// The rules by which rows are ranked.
pub struct Ranking<W, T> {
    pub cut: Cut,
    /// What the threshold is a percentage of.
    pub whole: i128,
    /// Gives a row its weight, or `None` if a filter drops it.
    pub weigh: W,
    /// Orders the keys of rows that weigh the same, so that reports do not depend on ids.
    pub break_tie: T,
}

/// Rows divided into those to show and the rest.
pub struct Selection<K, F> {
    /// The heaviest first.
    pub shown: Vec<Row<K, F>>,
    pub rest: Vec<Row<K, F>>,
}

impl<K, F> Selection<K, F> {
    pub fn new(
        rows: Vec<Row<K, F>>,
        ranking: Ranking<impl Fn(&Row<K, F>) -> Option<Weight>, impl Fn(&K, &K) -> Ordering>,
    ) -> Self {
        let (cut, weigh, break_tie) = (ranking.cut, ranking.weigh, ranking.break_tie);
        let floor = cut.floor(ranking.whole);
        let mut large = Vec::new();
        let mut small = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            match weigh(row) {
                Some(weight) if weight.amount.abs() >= floor => large.push((weight, index)),
                Some(weight) => small.push((weight, index)),
                None => {}
            }
        }

        let order = |&(weight, index): &Candidate, &(other_weight, other): &Candidate| {
            weight
                .heavier_first(other_weight)
                .then_with(|| break_tie(&rows[index].key, &rows[other].key))
                .then(index.cmp(&other))
        };
        if cut.threshold.is_none() && large.len() < FEWEST_ROWS {
            keep_first(&mut small, FEWEST_ROWS - large.len(), order);
            large.append(&mut small);
        }
        keep_first(&mut large, cut.most_rows.unwrap_or(usize::MAX), order);
        large.sort_by(order);

        let mut unpicked: Vec<Option<Row<K, F>>> = rows.into_iter().map(Some).collect();
        let shown = large
            .iter()
            .filter_map(|&(_, index)| unpicked[index].take())
            .collect();
        Self {
            shown,
            rest: unpicked.into_iter().flatten().collect(),
        }
    }
}

/// The keys of the rows to show, for a list that does not sum up the rest.
pub fn shown_keys<K, F>(
    rows: impl IntoIterator<Item = (K, F)>,
    ranking: Ranking<impl Fn(&Row<K, F>) -> Option<Weight>, impl Fn(&K, &K) -> Ordering>,
) -> Vec<K> {
    let rows = rows.into_iter().map(|(key, figures)| Row { key, figures });
    let shown = Selection::new(rows.collect(), ranking).shown;
    shown.into_iter().map(|row| row.key).collect()
}

/// The `count` heaviest items. `weigh` and `break_tie` are those of a [`Ranking`].
pub fn heaviest<K>(
    items: impl IntoIterator<Item = K>,
    count: usize,
    weigh: impl Fn(&K) -> Option<Weight>,
    break_tie: impl Fn(&K, &K) -> Ordering,
) -> Vec<K> {
    let ranking = Ranking {
        cut: Cut {
            threshold: Some(0.0),
            most_rows: Some(count),
        },
        whole: 0,
        weigh: |row: &Row<K, ()>| weigh(&row.key),
        break_tie,
    };
    shown_keys(items.into_iter().map(|key| (key, ())), ranking)
}

/// A row's weight and its index.
type Candidate = (Weight, usize);

/// Keeps the `count` candidates that come first, without the time that it takes to sort them all.
fn keep_first(
    candidates: &mut Vec<Candidate>,
    count: usize,
    order: impl Fn(&Candidate, &Candidate) -> Ordering,
) {
    if count < candidates.len() {
        candidates.select_nth_unstable_by(count, order);
        candidates.truncate(count);
    }
}

/// The rows to show, and the sum of all others, so that a table always adds up.
pub struct Ranked<K, F> {
    pub rows: Vec<Row<K, F>>,
    pub omitted: Omitted<F>,
}

impl<K, F: Default + for<'a> AddAssign<&'a F>> Ranked<K, F> {
    pub fn new(
        rows: Vec<Row<K, F>>,
        ranking: Ranking<impl Fn(&Row<K, F>) -> Option<Weight>, impl Fn(&K, &K) -> Ordering>,
    ) -> Self {
        Self::from_selection(Selection::new(rows, ranking))
    }

    pub fn from_selection(selection: Selection<K, F>) -> Self {
        Self {
            rows: selection.shown,
            omitted: Omitted::sum(selection.rest.iter().map(|row| &row.figures)),
        }
    }

    /// Whether there were no rows at all, shown or not.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.omitted.rows == 0
    }
}

/// The rows that are not shown.
#[derive(Clone, Debug, Default)]
pub struct Omitted<F> {
    pub rows: usize,
    pub sum: F,
}

impl<F: Default + for<'a> AddAssign<&'a F>> Omitted<F> {
    pub fn sum<'a>(rows: impl IntoIterator<Item = &'a F>) -> Self
    where
        F: 'a,
    {
        let mut omitted = Self::default();
        for figures in rows {
            omitted.add(figures);
        }
        omitted
    }

    pub fn add(&mut self, figures: &F) {
        self.rows += 1;
        self.sum += figures;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The keys of the rows shown, the number omitted, and their sum.
    fn rank(
        costs: &[i64],
        threshold: Option<f64>,
        most_rows: Option<usize>,
    ) -> (Vec<usize>, usize, i64) {
        let rows = costs
            .iter()
            .enumerate()
            .map(|(key, &figures)| Row { key, figures })
            .collect();
        let ranking = Ranking {
            cut: Cut {
                threshold,
                most_rows,
            },
            whole: 1000,
            weigh: |row: &Row<usize, i64>| (row.figures != 13).then(|| Weight::new(row.figures)),
            break_tie: |one: &usize, other: &usize| other.cmp(one),
        };
        let ranked = Ranked::new(rows, ranking);
        let keys = ranked.rows.iter().map(|row| row.key).collect();
        (keys, ranked.omitted.rows, ranked.omitted.sum)
    }

    #[test]
    fn a_row_on_the_threshold_is_kept_and_filtered_rows_are_summed() {
        assert_eq!(
            rank(&[9, 10, 13, -500], Some(1.0), None),
            (vec![3, 1], 2, 22)
        );
    }

    #[test]
    fn without_a_threshold_a_few_small_rows_are_shown() {
        assert_eq!(
            rank(&[1, 1, 1, 1, 1, 1, 900], None, None),
            (vec![6, 5, 4, 3, 2], 2, 2)
        );
    }

    #[test]
    fn the_heaviest_items_leave_out_the_filtered_ones_and_break_ties() {
        let weigh = |word: &&str| (*word != "hidden").then(|| Weight::new(word.len() as i64));
        let words = ["b", "hidden", "dd", "cc", "a"];
        assert_eq!(heaviest(words, 3, weigh, Ord::cmp), ["cc", "dd", "a"]);
    }

    #[test]
    fn a_number_of_rows_replaces_the_default_threshold() {
        assert_eq!(rank(&[1, 2, 3], None, Some(2)), (vec![2, 1], 1, 1));
    }
}
