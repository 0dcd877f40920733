//! Each line's cost as a budget that the frames of its function draw on.

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use ndarray::Array2;
use smallvec::{SmallVec, smallvec};

use super::StackFrame;
use crate::analysis::apportion::{Parts, apportion};
use crate::analysis::attribution::Attribution;
use crate::analysis::graph::Lists;
use crate::analysis::{Analysis, FunctionId, Place};
use crate::profile::{Measure, add_row, zero_sums};

/// A frame with at least the total divided by this draws on all lines in proportion. A smaller one
/// draws on as few as it can, or there would be a sample for every stack times every line.
const LARGE_FRAME_DIVISOR: i64 = 1000;

/// Items, such as lines, with the cost that each has left, which is above zero.
#[derive(Clone)]
pub struct Budget<T>(pub SmallVec<[(T, i64); 1]>);

impl<T: Copy> Budget<T> {
    pub fn empty() -> Self {
        Self(SmallVec::new())
    }

    pub fn of(item: T, cost: i64) -> Self {
        Self(smallvec![(item, cost)])
    }

    /// Takes as much of `cost` as there is, from the last items first.
    pub fn take_last(&mut self, mut cost: i64) -> Self {
        let mut taken = Self::empty();
        while cost > 0
            && let Some((item, left)) = self.0.last_mut()
        {
            let part = cost.min(*left);
            taken.0.push((*item, part));
            cost -= part;
            *left -= part;
            if *left == 0 {
                self.0.pop();
            }
        }
        taken
    }

    /// Takes as much of `cost` as there is, from all items in proportion.
    fn take_in_proportion(&mut self, cost: i64) -> Self {
        let weights: Parts = self.0.iter().map(|&(_, left)| left).collect();
        let mut taken = Self::empty();
        for ((item, left), part) in self.0.iter_mut().zip(apportion(cost, &weights)) {
            let part = part.min(*left);
            if part > 0 {
                taken.0.push((*item, part));
                *left -= part;
            }
        }
        self.0.retain(|&mut (_, left)| left > 0);
        taken
    }

    fn total(&self) -> i64 {
        self.0.iter().map(|&(_, cost)| cost).sum()
    }
}

/// A function, and one that it calls. Without a callee, it stands for the function's self cost.
type Spender = (FunctionId, Option<FunctionId>);

/// What each line spends itself and on each callee, in every event.
pub struct LineSpending {
    spenders: IndexSet<Spender, RandomState>,
    /// The lines of each spender, with their rows in `costs`.
    lines: Lists<(Place, usize)>,
    costs: Array2<i64>,
}

impl LineSpending {
    pub fn new(analysis: &Analysis) -> Self {
        let profile = &analysis.profile;
        let attribution = Attribution::through_inlining(analysis);
        let mut keys: IndexSet<(Spender, Place), RandomState> = IndexSet::default();
        let mut row_of = |site, callee| {
            let code = attribution.anyones_code(site);
            keys.insert_full(((code.host, callee), code.place)).0
        };
        let site_rows: Vec<usize> = profile
            .sites
            .iter()
            .map(|site| row_of(site, None))
            .collect();
        let edge_rows: Vec<usize> = analysis
            .edges()
            .iter()
            .map(|edge| row_of(&profile.sites[edge.site], Some(edge.callee)))
            .collect();

        let mut costs = zero_sums(keys.len(), profile.events.len());
        for (row, site_costs) in site_rows.into_iter().zip(profile.site_costs.rows()) {
            add_row(&mut costs, row, site_costs);
        }
        for (row, edge) in edge_rows.into_iter().zip(analysis.edges()) {
            add_row(&mut costs, row, profile.call_costs.row(edge.row));
        }

        let mut spenders = IndexSet::default();
        let mut lines = Vec::with_capacity(keys.len());
        for (row, (spender, place)) in keys.into_iter().enumerate() {
            lines.push((spenders.insert_full(spender).0, (place, row)));
        }
        Self {
            lines: Lists::of_pairs(spenders.len(), lines.iter().copied()),
            spenders,
            costs,
        }
    }

    fn budget(&self, spender: usize, measure: &Measure) -> Budget<Place> {
        let mut budget = Budget::empty();
        for &(place, row) in self.lines.of(spender) {
            let cost = measure.of(self.costs.row(row));
            if cost > 0 {
                budget.0.push((place, cost));
            }
        }
        budget.0.sort_unstable();
        budget
    }
}

/// What the lines have left of one event.
pub struct Budgets<'a> {
    analysis: &'a Analysis,
    spending: &'a LineSpending,
    measure: &'a Measure,
    /// Each is made when it is first drawn on.
    by_spender: Vec<Option<Budget<Place>>>,
    proportional_from: i64,
}

impl<'a> Budgets<'a> {
    pub fn new(
        analysis: &'a Analysis,
        spending: &'a LineSpending,
        measure: &'a Measure,
        total: i64,
    ) -> Self {
        Self {
            analysis,
            spending,
            measure,
            by_spender: vec![None; spending.spenders.len()],
            proportional_from: total / LARGE_FRAME_DIVISOR,
        }
    }

    /// Divides `cost` among the lines of a spender. What they have no budget for gets no line.
    pub fn draw(&mut self, spender: Spender, cost: i64) -> Budget<Place> {
        let mut drawn = Budget::empty();
        if let Some(index) = self.spending.spenders.get_index_of(&spender) {
            let budget = self.by_spender[index]
                .get_or_insert_with(|| self.spending.budget(index, self.measure));
            drawn = if cost >= self.proportional_from {
                budget.take_in_proportion(cost)
            } else {
                budget.take_last(cost)
            };
        }
        let missing = cost - drawn.total();
        if missing > 0 {
            drawn.0.push((self.no_line(spender.0), missing));
        }
        drawn
    }

    /// Divides what no child holds: a frame's self cost, and the stacks under it that were cut off.
    pub fn draw_rest(&mut self, frame: &StackFrame) -> Budget<Place> {
        let own = frame.own.min(frame.rest).max(0);
        let mut drawn = self.draw((frame.function, None), own);
        if frame.rest > own {
            drawn
                .0
                .push((self.no_line(frame.function), frame.rest - own));
        }
        drawn
    }

    fn no_line(&self, function: FunctionId) -> Place {
        Place::new(self.analysis.place(function).file, 0)
    }
}
