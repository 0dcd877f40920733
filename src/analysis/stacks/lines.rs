//! Turns stacks of functions into stacks of lines.
//!
//! A profile knows what each stack costs and what each line costs, but not which stack spent its
//! cost on which line. So each line's cost is a budget that the frames of its function draw on.
//! Both the stacks and the lines then keep their sums, and only their pairing is an estimate.

use std::collections::BTreeMap;

use foldhash::HashMap;
use smallvec::{SmallVec, smallvec};

use super::Stacks;
use crate::analysis::calls::apportion::{Parts, apportion};
use crate::analysis::code::attribution::Attribution;
use crate::analysis::{Analysis, Costs, FunctionId, Place};
use crate::profile::{Id, Measure, id};

/// A frame with at least the total divided by this draws on all lines in proportion. A smaller one
/// draws on as few as it can, or there would be a sample for every stack times every line.
const LARGE_FRAME_DIVISOR: i64 = 1000;

id!(StackId);

/// A line of a function, or of code that was inlined into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    pub function: FunctionId,
    pub place: Place,
}

/// A function, and one that it calls. Without a callee, it stands for the function's self cost.
type Spender = (FunctionId, Option<FunctionId>);

/// What each line spends itself and on each callee.
pub struct LineSpending(HashMap<Spender, BTreeMap<Place, Costs>>);

impl LineSpending {
    pub fn new(analysis: &Analysis) -> Self {
        let profile = &analysis.profile;
        let attribution = Attribution::through_inlining(analysis);
        let mut spending = Self(HashMap::default());
        let mut add = |site, callee, costs| {
            let code = attribution.anyones_code(site);
            let lines = spending.0.entry((code.host, callee)).or_default();
            lines.entry(code.place).or_default().add_row(costs);
        };
        for (site, costs) in profile.sites.iter().zip(profile.site_costs.rows()) {
            add(site, None, costs);
        }
        for edge in analysis.edges() {
            let costs = analysis.call_cost(edge);
            add(&profile.sites[edge.site], Some(edge.callee), costs);
        }
        spending
    }

    fn budget(&self, spender: Spender, measure: &Measure) -> Budget<Place> {
        let lines = self.0.get(&spender).into_iter().flatten();
        let costs = lines.map(|(&place, costs)| (place, costs.of(measure).value));
        costs.filter(|&(_, cost)| cost > 0).collect()
    }
}

#[derive(Default)]
pub struct LineStacks {
    /// Each stack as the one that calls it, which comes earlier, and its own innermost line. The
    /// same stack can come more than once.
    pub stacks: Vec<(Option<StackId>, Line)>,
    /// The cost that is spent at the end of a stack.
    pub samples: Vec<(StackId, i64)>,
}

impl LineStacks {
    /// Takes stacks that go to callees.
    pub fn new(
        analysis: &Analysis,
        spending: &LineSpending,
        measure: &Measure,
        stacks: &Stacks,
    ) -> Self {
        let no_line = |function| Place::new(analysis.place(function).file, 0);
        let large_frame = stacks.total() / LARGE_FRAME_DIVISOR;
        let mut budgets: HashMap<Spender, Budget<Place>> = HashMap::default();
        // Divides a cost among a spender's lines. What they have no budget for gets no line.
        let mut draw = |spender: Spender, cost: i64| {
            let budget = budgets
                .entry(spender)
                .or_insert_with(|| spending.budget(spender, measure));
            let mut drawn = if cost >= large_frame {
                take_in_proportion(budget, cost)
            } else {
                take_last(budget, cost)
            };
            let missing = cost - drawn.iter().map(|&(_, part)| part).sum::<i64>();
            drawn.push((no_line(spender.0), missing));
            drawn
        };

        let mut all = Self::default();
        // For each frame, how its cost divides among the stacks of lines that lead to it.
        let mut above: Vec<Budget<Option<StackId>>> = Vec::with_capacity(stacks.frames.len());
        for frame in &stacks.frames {
            let Some(parent) = frame.parent else {
                above.push(smallvec![(None, frame.cost.value)]);
                continue;
            };
            let caller = stacks.frames[parent].function;
            let lines = draw((caller, Some(frame.function)), frame.cost.value);
            let calling = all.extend(&mut above[parent], caller, &lines);
            above.push(calling);
        }

        for (frame, above) in stacks.frames.iter().zip(&mut above) {
            let own = frame.own.min(frame.rest).max(0);
            let mut lines = draw((frame.function, None), own);
            // The stacks that were too small to keep have no line either.
            lines.push((no_line(frame.function), frame.rest - own));
            for (stack, cost) in all.extend(above, frame.function, &lines) {
                all.samples.extend(stack.map(|stack| (stack, cost)));
            }
        }
        all
    }

    /// Pairs the `lines` of a function with as much of the stacks `above` as they cost.
    fn extend(
        &mut self,
        above: &mut Budget<Option<StackId>>,
        function: FunctionId,
        lines: &[(Place, i64)],
    ) -> Budget<Option<StackId>> {
        let mut longer = Budget::new();
        for &(place, cost) in lines {
            for (above, part) in take_last(above, cost) {
                longer.push((Some(StackId::new(self.stacks.len())), part));
                self.stacks.push((above, Line { function, place }));
            }
        }
        longer
    }
}

/// Lines or stacks, with the cost that each has left.
type Budget<T> = SmallVec<[(T, i64); 3]>;

/// Takes as much of `cost` as there is, from the last items first.
fn take_last<T: Copy>(budget: &mut Budget<T>, mut cost: i64) -> Budget<T> {
    let mut taken = Budget::new();
    while cost > 0
        && let Some((item, left)) = budget.last_mut()
    {
        let part = cost.min(*left);
        taken.push((*item, part));
        cost -= part;
        *left -= part;
        if *left == 0 {
            budget.pop();
        }
    }
    taken
}

/// Takes as much of `cost` as there is, from all lines in proportion.
fn take_in_proportion(budget: &mut Budget<Place>, cost: i64) -> Budget<Place> {
    let weights: Parts = budget.iter().map(|&(_, left)| left).collect();
    let mut taken = Budget::new();
    for ((line, left), part) in budget.iter_mut().zip(apportion(cost, &weights)) {
        let part = part.clamp(0, *left);
        taken.push((*line, part));
        *left -= part;
    }
    budget.retain(|&mut (_, left)| left > 0);
    taken
}
