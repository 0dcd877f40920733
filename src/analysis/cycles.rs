//! Recursion: each group of functions that call one another, as a unit.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use ndarray::Array1;

use super::graph::Lists;
use super::{Analysis, Edge, FunctionId};
use crate::profile::{Id, Measure};

/// How many callers to name on the way into a cycle.
const CHAIN_LENGTH: usize = 6;

pub struct Cycle {
    /// The member that is entered most comes first.
    pub members: Vec<FunctionId>,
    pub own: Array1<i64>,
    pub inclusive: Array1<i64>,
    pub entries: i64,
    pub recursive_calls: i64,
    /// An activation can make more than one recursive call.
    pub is_branching: bool,
}

/// Every cycle, by its component in [`super::FunctionCosts::cycles`].
pub fn find(analysis: &Analysis) -> BTreeMap<usize, Cycle> {
    let Analysis {
        functions,
        costs,
        edges,
        profile,
        ..
    } = analysis;
    let of = &costs.cycles.of;
    let is_internal = |edge: &Edge| of[edge.caller] == of[edge.callee];
    // With levels, A calling B at one time and B calling A at another is known not to be recursion.
    let recurses = |edge: &&Edge| {
        is_internal(edge)
            && (!functions.has_levels || functions.is_nested[edge.to] || edge.from == edge.to)
    };
    let empty = |member: FunctionId| Cycle {
        members: Vec::new(),
        own: Array1::zeros(profile.events.len()),
        inclusive: costs.of_cycle(member).to_owned(),
        entries: 0,
        recursive_calls: 0,
        is_branching: false,
    };
    let recursive: BTreeMap<usize, FunctionId> = edges
        .iter()
        .filter(recurses)
        .map(|edge| (of[edge.caller], edge.caller))
        .collect();
    let mut cycles: BTreeMap<usize, Cycle> = recursive
        .into_iter()
        .map(|(component, member)| (component, empty(member)))
        .collect();

    let mut entered = vec![0; functions.len()];
    let mut made = vec![0; profile.nodes.len()];
    let mut received = vec![0; profile.nodes.len()];
    for edge in edges {
        let Some(cycle) = cycles.get_mut(&of[edge.callee]) else {
            continue;
        };
        received[edge.to] += edge.count;
        if is_internal(edge) {
            cycle.recursive_calls += edge.count;
            made[edge.from] += edge.count;
        } else {
            cycle.entries += edge.count;
            entered[edge.callee] += edge.count;
        }
    }
    for (node, &function) in functions.of_node.iter().enumerate() {
        if let Some(cycle) = cycles.get_mut(&of[function]) {
            cycle.is_branching |= made[node] > received[node].max(1);
        }
    }
    for function in functions.ids() {
        if let Some(cycle) = cycles.get_mut(&of[function]) {
            cycle.members.push(function);
            cycle.own += &costs.own.row(function.index());
        }
    }
    for cycle in cycles.values_mut() {
        cycle
            .members
            .sort_by_key(|&member| (Reverse(entered[member]), functions.name(member)));
    }
    cycles
}

/// A name for each cycle of several functions, by component.
pub fn names(analysis: &Analysis) -> HashMap<usize, String> {
    let mutual = find(analysis)
        .into_iter()
        .filter(|(_, cycle)| cycle.members.len() > 1);
    let name = |cycle: &Cycle| {
        format!(
            "cycle of {} and {} more",
            analysis.functions.name(cycle.members[0]),
            cycle.members.len() - 1
        )
    };
    mutual
        .map(|(component, cycle)| (component, name(&cycle)))
        .collect()
}

/// Finds the costliest chain of callers into a component.
pub struct Approaches<'a> {
    analysis: &'a Analysis<'a>,
    /// By component: its costliest caller outside it.
    callers: Vec<Option<FunctionId>>,
}

impl<'a> Approaches<'a> {
    pub fn new(analysis: &'a Analysis<'a>, measure: &Measure) -> Self {
        let (edges, components) = (&analysis.edges, &analysis.costs.cycles);
        let entered = |edge: &Edge| {
            Some(components.of[edge.callee]).filter(|&callee| callee != components.of[edge.caller])
        };
        let entries = Lists::new(components.len(), edges.iter().map(entered));
        let costliest = |component: usize| {
            let mut costs: BTreeMap<FunctionId, i128> = BTreeMap::new();
            for edge in entries.of(component).iter().map(|&edge| &edges[edge]) {
                *costs.entry(edge.caller).or_default() +=
                    i128::from(measure.of(analysis.profile.call_costs.row(edge.row)));
            }
            let best = costs
                .into_iter()
                .min_by_key(|&(caller, cost)| (-cost, analysis.functions.name(caller)));
            best.map(|(caller, _)| caller)
        };
        Self {
            analysis,
            callers: (0..components.len()).map(costliest).collect(),
        }
    }

    /// Outermost first. It starts at a `main` if it meets one.
    pub fn chain(&self, member: FunctionId) -> Vec<FunctionId> {
        let caller = |function: FunctionId| self.callers[self.analysis.costs.cycles.of[function]];
        let above =
            |&function: &FunctionId| caller(function).filter(|_| !self.analysis.is_main(function));
        let mut chain: Vec<FunctionId> = std::iter::successors(caller(member), above)
            .take(CHAIN_LENGTH)
            .collect();
        chain.reverse();
        chain
    }
}

impl Analysis<'_> {
    pub fn is_main(&self, function: FunctionId) -> bool {
        let name = self.functions.name(function);
        name == "main"
            || name == "{main}"
            || name
                .strip_suffix("::main")
                .is_some_and(|krate| !krate.contains(':'))
    }
}
