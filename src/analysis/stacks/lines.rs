//! Turns stacks of functions into stacks of lines.
//!
//! A profile knows what each stack costs and what each line costs, but not which stack spent its
//! cost on which line. So each line's cost is a budget that the frames of its function draw on.
//! Both the stacks and the lines then keep their sums, and only their pairing is an estimate.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{StackFrame, Stacks};
use crate::analysis::apportion::apportion;
use crate::analysis::attribution::Attribution;
use crate::analysis::{Analysis, FunctionId, Place};
use crate::profile::Measure;

/// A frame with at least the total divided by this draws on all lines in proportion. A smaller one
/// draws on as few as it can, or there would be a sample for every stack times every line.
const LARGE_FRAME_DIVISOR: i64 = 1000;

/// A line of a function, or of code that was inlined into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    pub function: FunctionId,
    pub place: Place,
}

/// Calls `sample` with each stack, innermost line first, and its cost. The stacks go to callees.
pub fn for_each_sample(
    analysis: &Analysis,
    measure: &Measure,
    stacks: &Stacks,
    mut sample: impl FnMut(&[Line], i64),
) {
    let mut budgets = Budgets::new(analysis, measure, stacks);
    // For each frame, the lines of its parent that call it.
    let mut call_lines: Vec<Budget> = Vec::with_capacity(stacks.frames.len());
    for frame in &stacks.frames {
        call_lines.push(match frame.parent {
            Some(parent) => {
                let caller = stacks.frames[parent].function;
                budgets.draw(caller, Some(frame.function), frame.cost.value)
            }
            None => Budget::default(),
        });
    }

    let mut stack = Vec::new();
    for (index, frame) in stacks.frames.iter().enumerate() {
        for (place, mut left) in budgets.draw_rest(frame).0 {
            while left > 0 {
                stack.clear();
                stack.push(Line {
                    function: frame.function,
                    place,
                });
                // A sample has one line in each frame, so it ends where one of those runs out.
                let mut cost = left;
                for (child, caller) in calls_above(stacks, index) {
                    let (place, available) = call_lines[child].peek();
                    cost = cost.min(available);
                    stack.push(Line {
                        function: caller,
                        place,
                    });
                }
                for (child, _) in calls_above(stacks, index) {
                    call_lines[child].spend(cost);
                }
                sample(&stack, cost);
                left -= cost;
            }
        }
    }
}

/// From `frame` upwards, each frame that has a parent, with that parent's function.
fn calls_above(stacks: &Stacks, frame: usize) -> impl Iterator<Item = (usize, FunctionId)> {
    let frames = &stacks.frames;
    std::iter::successors(Some(frame), |&child| frames[child].parent)
        .filter_map(|child| Some((child, frames[frames[child].parent?].function)))
}

/// Lines with the cost that each has left, which is above zero.
#[derive(Default)]
struct Budget(Vec<(Place, i64)>);

impl Budget {
    /// The line to spend on next, and how much it has. An empty budget gives an unknown line with
    /// unlimited cost.
    fn peek(&self) -> (Place, i64) {
        let endless = (Place::default(), i64::MAX);
        self.0.last().copied().unwrap_or(endless)
    }

    fn spend(&mut self, cost: i64) {
        if let Some((_, left)) = self.0.last_mut() {
            *left -= cost;
            if *left == 0 {
                self.0.pop();
            }
        }
    }

    /// Takes as much of `cost` as there is, from the last lines first.
    fn take_last(&mut self, mut cost: i64) -> Self {
        let mut taken = Vec::new();
        while cost > 0
            && let Some(&(place, left)) = self.0.last()
        {
            let part = cost.min(left);
            taken.push((place, part));
            self.spend(part);
            cost -= part;
        }
        Self(taken)
    }

    /// Takes as much of `cost` as there is, from all lines in proportion.
    fn take_in_proportion(&mut self, cost: i64) -> Self {
        let weights: Vec<i64> = self.0.iter().map(|&(_, left)| left).collect();
        let mut taken = Vec::new();
        for ((place, left), part) in self.0.iter_mut().zip(apportion(cost, &weights)) {
            let part = part.min(*left);
            if part > 0 {
                taken.push((*place, part));
                *left -= part;
            }
        }
        self.0.retain(|&(_, left)| left > 0);
        Self(taken)
    }

    fn total(&self) -> i64 {
        self.0.iter().map(|&(_, cost)| cost).sum()
    }
}

/// A function, and one that it calls. Without a callee, it stands for the function's self cost.
type Spender = (FunctionId, Option<FunctionId>);

struct Budgets<'a> {
    analysis: &'a Analysis,
    by_spender: HashMap<Spender, Budget>,
    proportional_from: i64,
}

impl<'a> Budgets<'a> {
    fn new(analysis: &'a Analysis, measure: &Measure, stacks: &Stacks) -> Self {
        let mut has_frame = vec![false; analysis.functions.len()];
        for frame in &stacks.frames {
            has_frame[frame.function] = true;
        }

        let profile = &analysis.profile;
        let attribution = Attribution::through_inlining(analysis);
        let mut costs: BTreeMap<(Spender, Place), i64> = BTreeMap::new();
        for (site, row) in profile.sites.iter().zip(profile.site_costs.rows()) {
            if has_frame[analysis.function_at(site)] {
                let code = attribution.anyones_code(site);
                *costs.entry(((code.host, None), code.place)).or_default() += measure.of(row);
            }
        }
        for edge in analysis.edges() {
            if !has_frame[edge.caller] || !has_frame[edge.callee] {
                continue;
            }
            let spender = (edge.caller, Some(edge.callee));
            let place = attribution.anyones_code(&profile.sites[edge.site]).place;
            let sum = costs.entry((spender, place)).or_default();
            *sum = sum.saturating_add(measure.of(profile.call_costs.row(edge.row)));
        }

        let mut by_spender: HashMap<Spender, Budget> = HashMap::default();
        for ((spender, place), cost) in costs {
            if cost > 0 {
                by_spender.entry(spender).or_default().0.push((place, cost));
            }
        }
        Self {
            analysis,
            by_spender,
            proportional_from: stacks.total() / LARGE_FRAME_DIVISOR,
        }
    }

    /// Divides `cost` among the lines of `function`. What they have no budget for gets no line.
    fn draw(&mut self, function: FunctionId, callee: Option<FunctionId>, cost: i64) -> Budget {
        let budget = self.by_spender.entry((function, callee)).or_default();
        let mut drawn = if cost >= self.proportional_from {
            budget.take_in_proportion(cost)
        } else {
            budget.take_last(cost)
        };
        let missing = cost - drawn.total();
        if missing > 0 {
            drawn.0.push((self.no_line(function), missing));
        }
        drawn
    }

    /// Divides what no child holds: a frame's self cost, and the stacks under it that were cut off.
    fn draw_rest(&mut self, frame: &StackFrame) -> Budget {
        let own = frame.own.min(frame.rest).max(0);
        let mut drawn = self.draw(frame.function, None, own);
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
