//! Self cost, inclusive cost and calls of every function. `docs/numbers.md` gives the rules.

use ndarray::{Array2, ArrayViewMut1, Zip};

use super::functions::{Edge, Functions};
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
    /// One row a component of `cycles`: its members' self cost and the calls that leave it.
    pub cycle_costs: Array2<i64>,
}

impl FunctionCosts {
    pub fn new(profile: &Profile, functions: &Functions, edges: &[Edge]) -> Self {
        let function_of_site = || profile.sites.iter().map(|site| (site.node, functions.of_node[site.node].index()));
        let own = scatter_add(&profile.site_costs, functions.len(), function_of_site().map(|site| Some(site.1)));
        let cycles =
            Components::new(functions.len(), edges.iter().map(|edge| (edge.caller.index(), edge.callee.index())));
        let mut cycle_costs = scatter_add(&own, cycles.len(), cycles.of.iter().copied().map(Some));

        // In a cycle, the outermost activations hold the nested ones.
        let counts = |node, function| !(cycles.is_in_cycle(function) && functions.is_nested[node]);
        let outermost = function_of_site().map(|(node, function)| counts(node, function).then_some(function));
        let mut inclusive = scatter_add(&profile.site_costs, functions.len(), outermost);
        let mut calls = vec![0; functions.len()];
        for edge in edges {
            let (caller, cost) = (edge.caller.index(), profile.call_costs.row(edge.row));
            calls[edge.callee] += edge.count;
            if counts(edge.from, caller) && (edge.caller != edge.callee || !counts(edge.to, caller)) {
                add_row(&mut inclusive, caller, cost);
            }
            if cycles.of[caller] != cycles.of[edge.callee] {
                add_row(&mut cycle_costs, cycles.of[caller], cost);
            }
        }
        cycle_costs.rows_mut().into_iter().for_each(|row| cap(row, profile));

        let mut estimated = vec![false; functions.len()];
        for (function, mut row) in inclusive.rows_mut().into_iter().enumerate() {
            if cycles.is_in_cycle(function) {
                estimated[function] = !functions.has_levels || functions.is_merged[function];
                Zip::from(&mut row)
                    .and(own.row(function))
                    .and(cycle_costs.row(cycles.of[function]))
                    .for_each(|cost, &own, &cycle| *cost = (*cost).min(cycle).max(own.min(cycle)));
            }
            cap(row, profile);
        }
        Self { own, inclusive, calls, estimated, cycles, cycle_costs }
    }
}

/// Keeps a sum of call costs within the run. Valgrind's own can exceed it by an instruction or two.
pub fn cap(mut costs: ArrayViewMut1<i64>, profile: &Profile) {
    costs.zip_mut_with(&profile.magnitudes, |cost, &most| *cost = (*cost).clamp(-most, most));
}
