//! Turns stacks of functions into stacks of lines.
//!
//! A profile knows what each stack costs and what each line costs, but not which stack spent its
//! cost on which line. So each line's cost is a budget that the frames of its function draw on.
//! Both the stacks and the lines then keep their sums, and only their pairing is an estimate.

use super::Stacks;
pub use super::line_budgets::LineSpending;
use super::line_budgets::{Budget, Budgets};
use crate::analysis::{Analysis, FunctionId, Place};
use crate::profile::{Id, Measure, id};

id!(StackId);

/// A line of a function, or of code that was inlined into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    pub function: FunctionId,
    pub place: Place,
}

/// A stack as its innermost line, and the stack that calls that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LineStack {
    pub above: Option<StackId>,
    pub line: Line,
}

#[derive(Default)]
pub struct LineStacks {
    /// Each comes after the one above it. The same stack can come more than once.
    pub stacks: Vec<LineStack>,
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
        let mut budgets = Budgets::new(analysis, spending, measure, stacks.total());
        let mut all = Self::default();
        // For each frame, how its cost divides among the stacks of lines that lead to it.
        let mut above: Vec<Budget<Option<StackId>>> = Vec::with_capacity(stacks.frames.len());
        for frame in &stacks.frames {
            let Some(parent) = frame.parent else {
                above.push(Budget::of(None, frame.cost.value));
                continue;
            };
            let caller = stacks.frames[parent].function;
            let lines = budgets.draw((caller, Some(frame.function)), frame.cost.value);
            let calling = all.extend(&mut above[parent], caller, lines);
            above.push(calling);
        }

        for (frame, above) in stacks.frames.iter().zip(&mut above) {
            let ending = all.extend(above, frame.function, budgets.draw_rest(frame));
            for (stack, cost) in ending.0 {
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
        lines: Budget<Place>,
    ) -> Budget<Option<StackId>> {
        let mut longer = Budget::empty();
        for (place, cost) in lines.0 {
            let line = Line { function, place };
            for (above, part) in above.take_last(cost).0 {
                longer.0.push((Some(StackId::new(self.stacks.len())), part));
                self.stacks.push(LineStack { above, line });
            }
        }
        longer
    }
}
