//! Self cost, inclusive cost and calls of every function. `docs/numbers.md` gives the rules.

use std::sync::OnceLock;

use ndarray::Array2;

use super::edges::CallGraph;
use super::functions::{FunctionId, Functions};
use super::{Analysis, Costs};
use crate::profile::{Id, Profile, add_row, scatter_add};

/// Each matrix has one column for each event.
pub struct FunctionCosts {
    /// One row a function.
    own: Array2<i64>,
    with_calls: OnceLock<WithCalls>,
}

/// The figures that need the call graph.
struct WithCalls {
    /// One row a function, before it is capped.
    inclusive: Array2<i64>,
    calls: Vec<i64>,
    /// One row a component of the call graph, filled in for cycles of several functions.
    cycles: Array2<i64>,
}

impl FunctionCosts {
    pub fn new(profile: &Profile, functions: &Functions) -> Self {
        let function_of_site = profile
            .sites
            .iter()
            .map(|site| Some(functions.of_node[site.node].index()));
        Self {
            own: scatter_add(&profile.site_costs, functions.len(), function_of_site),
            with_calls: OnceLock::new(),
        }
    }
}

impl WithCalls {
    fn new(profile: &Profile, functions: &Functions, graph: &CallGraph, own: &Array2<i64>) -> Self {
        let mut calls = vec![0; functions.len()];
        for edge in &graph.edges {
            calls[edge.callee] += edge.count;
        }
        Self {
            inclusive: inclusive_costs(profile, functions, graph, own),
            cycles: cycle_costs(profile, graph, own),
            calls,
        }
    }
}

fn inclusive_costs(
    profile: &Profile,
    functions: &Functions,
    graph: &CallGraph,
    own: &Array2<i64>,
) -> Array2<i64> {
    let mut inclusive = own.clone();
    for (row, site) in profile.sites.iter().enumerate() {
        if graph.is_inside_own_call(functions, site.node) {
            let function = functions.of_node[site.node].index();
            inclusive
                .row_mut(function)
                .scaled_add(-1, &profile.site_costs.row(row));
        }
    }
    for edge in &graph.edges {
        if edge.adds_to_caller {
            add_row(
                &mut inclusive,
                edge.caller.index(),
                profile.call_costs.row(edge.row),
            );
        }
    }
    inclusive
}

/// A cycle costs the self cost of its members, and the calls that leave it.
fn cycle_costs(profile: &Profile, graph: &CallGraph, own: &Array2<i64>) -> Array2<i64> {
    let cycles = &graph.cycles;
    let mut costs = Array2::zeros((cycles.len(), own.ncols()));
    for function in 0..own.nrows() {
        if cycles.is_in_cycle(function) {
            add_row(&mut costs, cycles.of[function], own.row(function));
        }
    }
    for edge in &graph.edges {
        if cycles.is_in_cycle(edge.caller.index()) && !edge.is_recursive() {
            add_row(
                &mut costs,
                cycles.of[edge.caller],
                profile.call_costs.row(edge.row),
            );
        }
    }
    costs
}

impl Analysis {
    /// The cost of a function's own instructions, with all that was inlined into it.
    pub fn self_cost(&self, function: FunctionId) -> Costs {
        Costs::exact(self.costs.own.row(function.index()))
    }

    /// The cost while a function is on the stack, counted once.
    pub fn inclusive_cost(&self, function: FunctionId) -> Costs {
        let mut costs = Costs::exact(self.with_calls().inclusive.row(function.index()));
        if self.graph.cycles.is_in_cycle(function.index()) {
            // Without recursion levels, the sum counts nested calls again. Whatever it says, the
            // truth lies between the function's self cost and the cost of its cycle.
            costs.raise_to(&self.self_cost(function));
            costs.lower_to(&self.cycle_cost(function));
            costs.estimated = !self.functions.knows_outermost(function);
        }
        costs.cap_at_run(&self.profile);
        costs
    }

    /// The cost while `member`, or any function in a cycle with it, is on the stack.
    pub fn cycle_cost(&self, member: FunctionId) -> Costs {
        let cycles = &self.graph.cycles;
        let mut costs = if cycles.is_in_cycle(member.index()) {
            Costs::exact(self.with_calls().cycles.row(cycles.of[member]))
        } else {
            Costs::exact(self.with_calls().inclusive.row(member.index()))
        };
        costs.cap_at_run(&self.profile);
        costs
    }

    /// Every call that a function received, recursive ones too.
    pub fn calls_to(&self, function: FunctionId) -> i64 {
        self.with_calls().calls[function]
    }

    pub fn total_calls(&self) -> i64 {
        self.with_calls().calls.iter().sum()
    }

    fn with_calls(&self) -> &WithCalls {
        let FunctionCosts { own, with_calls } = &self.costs;
        with_calls.get_or_init(|| WithCalls::new(&self.profile, &self.functions, &self.graph, own))
    }
}
