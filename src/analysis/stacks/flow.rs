//! One event's cost as a flow through the call graph, which can be followed down or up.
//!
//! Recorded call costs do not quite add up, and count nested calls repeatedly. So the flow is made
//! anew by passing each node's self cost up to the roots. All that then enters a node leaves it
//! again or is spent there, and the frames of a tree sum to their parent.

use std::cell::LazyCell;
use std::cmp::Reverse;

use ndarray::Array1;

use super::flow_graph::FlowGraph;
use crate::analysis::{Analysis, Figure};
use crate::profile::{Id, Measure, NodeId};

/// At the end of a run, callgrind's calls exceed their callees by up to this many instructions.
const CALL_COST_SLACK: u64 = 2;

pub struct Flow<'a> {
    pub analysis: &'a Analysis,
    /// The flow through each edge. It is an estimate where it is not the recorded cost of the call.
    pub by_edge: Vec<Figure>,
    /// The self cost of each node. Negative costs cannot flow, and count as zero.
    pub own: Vec<i64>,
    /// The cost of each node that no call accounts for.
    pub as_root: Vec<i64>,
}

impl<'a> Flow<'a> {
    pub fn new(analysis: &'a Analysis, measure: &Measure) -> Self {
        let (graph, (node_costs, call_costs)) = rayon::join(
            || FlowGraph::of(analysis),
            || {
                let calls = analysis.profile.call_costs.rows().into_iter();
                let call_costs: Array1<i64> = calls.map(|row| measure.of(row)).collect();
                (measure.of_rows(analysis.node_costs()), call_costs)
            },
        );
        let propagation = &graph.propagation;
        let own: Vec<i64> = node_costs.iter().map(|&cost| cost.max(0)).collect();

        let weights = propagation.weigh_by_cost(node_costs.view(), call_costs.view());
        let amounts = (0..)
            .map(NodeId::new)
            .zip(own.iter().copied().map(Figure::exact));
        let mut by_edge = vec![Figure::default(); analysis.edges().len()];
        let at_roots = propagation.propagate(&weights, amounts, |link, amount| {
            by_edge[link.edge] = amount;
        });
        for (flow, edge) in by_edge.iter_mut().zip(analysis.edges()) {
            flow.estimated = flow.value.abs_diff(call_costs[edge.row]) > CALL_COST_SLACK;
        }

        Self {
            analysis,
            by_edge,
            as_root: place_roots(analysis, &at_roots, &own, &call_costs),
            own,
        }
    }
}

/// Gives the cost that stayed in each component to the node at which its stacks start. In a cycle,
/// that is the member whose cost its callers explain least.
fn place_roots(
    analysis: &Analysis,
    by_component: &[Figure],
    own: &[i64],
    call_costs: &Array1<i64>,
) -> Vec<i64> {
    let components = &FlowGraph::of(analysis).propagation.components;
    let unexplained = LazyCell::new(|| unexplained_costs(analysis, own, call_costs));
    let mut by_node = vec![0; own.len()];
    for (component, amount) in by_component.iter().enumerate() {
        if amount.value == 0 {
            continue;
        }
        let members = components.members(component).iter().copied();
        let start = members.min_by(|&one, &other| {
            (Reverse(unexplained[one]), one).cmp(&(Reverse(unexplained[other]), other))
        });
        if let Some(start) = start {
            by_node[start] = amount.value;
        }
    }
    by_node
}

/// What each node spends or passes on, less what its callers paid.
fn unexplained_costs(analysis: &Analysis, own: &[i64], call_costs: &Array1<i64>) -> Vec<i128> {
    let mut unexplained: Vec<i128> = own.iter().copied().map(i128::from).collect();
    for edge in analysis.edges() {
        unexplained[edge.from] += i128::from(call_costs[edge.row]);
        unexplained[edge.to] -= i128::from(call_costs[edge.row]);
    }
    unexplained
}
