//! Recursion: each set of functions that call one another, as a unit.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::AddAssign;

use super::graph::Lists;
use crate::analysis::{Analysis, Costs, Edge, FunctionId, Row};
use crate::profile::Measure;

/// How many callers to name on the way into a cycle.
const CHAIN_LENGTH: usize = 6;

#[derive(Clone, Debug, Default)]
pub struct Members {
    /// The member that is entered most comes first. There is at least one.
    pub members: Vec<FunctionId>,
    /// An activation can make more than one recursive call.
    pub is_branching: bool,
}

impl Members {
    pub fn kind(&self) -> CycleKind {
        CycleKind {
            is_mutual: self.members.len() > 1,
            is_branching: self.is_branching,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CycleKind {
    /// Several functions call one another, as against one that calls itself.
    pub is_mutual: bool,
    pub is_branching: bool,
}

#[derive(Clone, Debug, Default)]
pub struct CycleCosts {
    pub own: Costs,
    pub inclusive: Costs,
    /// The calls from outside the cycle.
    pub entries: i64,
    /// The calls from one member to another, or to itself.
    pub recursive_calls: i64,
}

/// Only self costs add up, since one cycle can call another.
impl AddAssign<&Self> for CycleCosts {
    fn add_assign(&mut self, other: &Self) {
        self.own += &other.own;
    }
}

pub type Cycle = Row<Members, CycleCosts>;

/// Every cycle, callees first.
pub fn find(analysis: &Analysis) -> Vec<Cycle> {
    let functions = &analysis.functions;
    let component = &analysis.graph.cycles.of;

    let mut cycles: BTreeMap<usize, Cycle> = BTreeMap::new();
    let edges = analysis.edges().iter();
    for edge in edges.filter(|edge| proves_recursion(analysis, edge)) {
        cycles.entry(component[edge.caller]).or_insert_with(|| Row {
            key: Members::default(),
            figures: CycleCosts {
                inclusive: analysis.cycle_cost(edge.caller),
                ..CycleCosts::default()
            },
        });
    }

    let mut entries_by_function = vec![0; functions.len()];
    let mut made_by_node = vec![0; functions.of_node.len()];
    let mut received_by_node = vec![0; functions.of_node.len()];
    for edge in analysis.edges() {
        let Some(cycle) = cycles.get_mut(&component[edge.callee]) else {
            continue;
        };
        received_by_node[edge.to] += edge.count;
        if edge.is_recursive {
            cycle.figures.recursive_calls += edge.count;
            made_by_node[edge.from] += edge.count;
        } else {
            cycle.figures.entries += edge.count;
            entries_by_function[edge.callee] += edge.count;
        }
    }

    for (node, &function) in functions.of_node.iter().enumerate() {
        if let Some(cycle) = cycles.get_mut(&component[function]) {
            // A root received no call, but it ran once.
            cycle.key.is_branching |= made_by_node[node] > received_by_node[node].max(1);
        }
    }
    for function in functions.ids() {
        if let Some(cycle) = cycles.get_mut(&component[function]) {
            cycle.key.members.push(function);
            cycle.figures.own += &analysis.self_cost(function);
        }
    }
    for cycle in cycles.values_mut() {
        let members = &mut cycle.key.members;
        members
            .sort_by_key(|&member| (Reverse(entries_by_function[member]), functions.name(member)));
    }
    cycles.into_values().collect()
}

/// A loop in the graph need not be recursion: `a` may call `b` at one time and `b` call `a` at
/// another. With recursion levels, true recursion shows as a call to a nested node.
fn proves_recursion(analysis: &Analysis, edge: &Edge) -> bool {
    let functions = &analysis.functions;
    let may_nest =
        !functions.has_recursion_levels() || functions.is_nested(edge.to) || edge.from == edge.to;
    edge.is_recursive && may_nest
}

/// Finds the costliest chain of callers that leads into a cycle.
pub struct CallerChains<'a> {
    analysis: &'a Analysis,
    /// For each component of the call graph, its costliest caller outside it.
    costliest_caller: Vec<Option<FunctionId>>,
}

impl<'a> CallerChains<'a> {
    pub fn new(analysis: &'a Analysis, measure: &Measure) -> Self {
        let components = &analysis.graph.cycles;
        let edges = analysis.edges().iter().enumerate();
        let entering = edges.filter(|(_, edge)| !edge.is_recursive);
        let pairs = entering.map(|(index, edge)| (components.of[edge.callee], index));
        let incoming = Lists::of_pairs(components.len(), pairs);
        let costliest_caller = (0..components.len())
            .map(|component| costliest_caller(analysis, measure, incoming.of(component)))
            .collect();
        Self {
            analysis,
            costliest_caller,
        }
    }

    /// The callers above `member`, outermost first. The chain starts at `main` if it meets one.
    pub fn leading_to(&self, member: FunctionId) -> Vec<FunctionId> {
        let mut chain = Vec::new();
        let mut current = member;
        while let Some(caller) = self.costliest_caller[self.analysis.graph.cycles.of[current]] {
            chain.push(caller);
            if chain.len() == CHAIN_LENGTH || self.analysis.functions.is_main(caller) {
                break;
            }
            current = caller;
        }
        chain.reverse();
        chain
    }
}

fn costliest_caller(analysis: &Analysis, measure: &Measure, edges: &[usize]) -> Option<FunctionId> {
    let mut costs: BTreeMap<FunctionId, i128> = BTreeMap::new();
    for &edge in edges {
        let edge = &analysis.edges()[edge];
        let cost = measure.of(analysis.call_cost(edge));
        *costs.entry(edge.caller).or_default() += i128::from(cost);
    }
    let rank = |&caller: &FunctionId| (Reverse(costs[&caller]), analysis.functions.name(caller));
    costs.keys().copied().min_by_key(rank)
}
