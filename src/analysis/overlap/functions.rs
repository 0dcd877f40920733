//! The inclusive cost of every function and every cycle, in one pass over the profile.
//!
//! Valgrind marks the inner occurrences of a function as `f'2`, so they need not be searched for.

use ndarray::Array2;

use crate::analysis::{Analysis, Costs, Edge, FunctionId};
use crate::profile::{Id, add_row};

impl Analysis {
    /// The cost while a function is on the stack.
    pub fn inclusive_cost(&self, function: FunctionId) -> Costs {
        let sums = self.inclusive_costs.get_or_init(|| sum_functions(self));
        let mut costs = Costs::exact(sums.row(function.index()));
        if self.is_in_cycle(function) {
            // Without recursion levels, the sum counts the inner calls again. The truth always lies
            // between the function's self cost and the cost of its cycle.
            costs.raise_to(&self.self_cost(function));
            costs.lower_to(&self.cycle_cost(function));
            costs.estimated = !self.functions.knows_outermost(function);
        }
        costs.cap_at_run(&self.profile);
        costs
    }

    /// The cost while `member`, or any function in a cycle with it, is on the stack.
    pub fn cycle_cost(&self, member: FunctionId) -> Costs {
        if !self.is_in_cycle(member) {
            return self.inclusive_cost(member);
        }
        let sums = self.cycle_costs.get_or_init(|| sum_cycles(self));
        let mut costs = Costs::exact(sums.row(self.graph.cycles.of[member]));
        costs.cap_at_run(&self.profile);
        costs
    }

    fn is_in_cycle(&self, function: FunctionId) -> bool {
        self.graph.cycles.is_in_cycle(function.index())
    }
}

fn sum_functions(analysis: &Analysis) -> Array2<i64> {
    let profile = &analysis.profile;
    let mut sums = analysis.self_costs.clone();
    for (row, site) in profile.sites.iter().enumerate() {
        let function = analysis.function_at(site);
        // In a cycle, the calls of the outermost activations include the inner activations.
        if analysis.functions.is_nested(site.node) && analysis.is_in_cycle(function) {
            let mut sum = sums.row_mut(function.index());
            sum.scaled_add(-1, &profile.site_costs.row(row));
        }
    }
    for edge in analysis.edges() {
        if adds_to_caller(analysis, edge) {
            add_row(&mut sums, edge.caller.index(), analysis.call_cost(edge));
        }
    }
    sums
}

fn adds_to_caller(analysis: &Analysis, edge: &Edge) -> bool {
    let calls_itself = edge.caller == edge.callee;
    if !analysis.is_in_cycle(edge.caller) {
        // Self cost covers every level of direct recursion, so only the calls that leave are added.
        return !calls_itself;
    }
    let functions = &analysis.functions;
    !functions.is_nested(edge.from) && (!calls_itself || functions.is_nested(edge.to))
}

/// A cycle costs the self cost of its members, and the calls that leave it.
fn sum_cycles(analysis: &Analysis) -> Array2<i64> {
    let cycles = &analysis.graph.cycles;
    let mut sums = Array2::zeros((cycles.len(), analysis.profile.events.len()));
    for function in analysis.functions.ids() {
        if analysis.is_in_cycle(function) {
            let costs = analysis.self_costs.row(function.index());
            add_row(&mut sums, cycles.of[function], costs);
        }
    }
    for edge in analysis.edges() {
        if analysis.is_in_cycle(edge.caller) && !edge.is_recursive {
            add_row(&mut sums, cycles.of[edge.caller], analysis.call_cost(edge));
        }
    }
    sums
}
