//! Self cost, inclusive cost and calls of every function. `docs/numbers.md` gives the rules.

use ndarray::{Array2, ArrayView1, ArrayViewMut1, Zip};

use super::functions::{Edge, FunctionId, Functions};
use super::graph::Components;
use crate::profile::{Id, Profile, add_row, scatter_add};

/// One row a function.
pub struct FunctionCosts {
    pub own: Array2<i64>,
    pub inclusive: Array2<i64>,
    pub calls: Vec<i64>,
    /// Whether `inclusive` is an estimate.
    pub estimated: Vec<bool>,
    pub cycles: Components,
    /// One row a component of `cycles`, filled in for those with several members.
    cycle_costs: Array2<i64>,
}

impl FunctionCosts {
    pub fn new(profile: &Profile, functions: &Functions, edges: &[Edge]) -> Self {
        let function_of_site = profile
            .sites
            .iter()
            .map(|site| Some(functions.of_node[site.node].index()));
        let own = scatter_add(&profile.site_costs, functions.len(), function_of_site);
        let cycles = Components::new(
            functions.len(),
            edges
                .iter()
                .map(|edge| (edge.caller.index(), edge.callee.index())),
        );
        let cycle_of =
            |function: usize| cycles.is_in_cycle(function).then_some(cycles.of[function]);
        let mut cycle_costs = scatter_add(&own, cycles.len(), (0..functions.len()).map(cycle_of));

        // In a cycle, the outermost activations hold the nested ones.
        let counts = |node, function| !(functions.is_nested[node] && cycles.is_in_cycle(function));
        let mut inclusive = own.clone();
        for (row, site) in profile.sites.iter().enumerate() {
            let function = functions.of_node[site.node].index();
            if !counts(site.node, function) {
                inclusive
                    .row_mut(function)
                    .scaled_add(-1, &profile.site_costs.row(row));
            }
        }
        let mut calls = vec![0; functions.len()];
        for edge in edges {
            let (caller, cost) = (edge.caller.index(), profile.call_costs.row(edge.row));
            calls[edge.callee] += edge.count;
            if counts(edge.from, caller) && (edge.caller != edge.callee || !counts(edge.to, caller))
            {
                add_row(&mut inclusive, caller, cost);
            }
            if let Some(cycle) = cycle_of(caller).filter(|&cycle| cycle != cycles.of[edge.callee]) {
                add_row(&mut cycle_costs, cycle, cost);
            }
        }

        let mut estimated = vec![false; functions.len()];
        for (function, mut row) in inclusive.rows_mut().into_iter().enumerate() {
            if cycles.is_in_cycle(function) {
                estimated[function] = !functions.has_levels || functions.is_merged[function];
                cap(cycle_costs.row_mut(cycles.of[function]), profile);
                Zip::from(&mut row)
                    .and(own.row(function))
                    .and(cycle_costs.row(cycles.of[function]))
                    .for_each(|cost, &own, &cycle| *cost = (*cost).min(cycle).max(own.min(cycle)));
            }
            cap(row, profile);
        }
        Self {
            own,
            inclusive,
            calls,
            estimated,
            cycles,
            cycle_costs,
        }
    }

    /// The self cost of `member` and of all functions in a cycle with it, and the calls that leave them.
    pub fn of_cycle(&self, member: FunctionId) -> ArrayView1<'_, i64> {
        let member = member.index();
        if self.cycles.is_in_cycle(member) {
            self.cycle_costs.row(self.cycles.of[member])
        } else {
            self.inclusive.row(member)
        }
    }
}

/// Keeps a sum of call costs within the run. Valgrind's own can exceed it by an instruction or two.
pub fn cap(mut costs: ArrayViewMut1<i64>, profile: &Profile) {
    costs.zip_mut_with(&profile.magnitudes, |cost, &most| {
        *cost = (*cost).clamp(-most, most)
    });
}
