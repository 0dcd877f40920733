//! How much of the cost has a stack that is known, and not shared out by proportion.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::Direction;
use super::flow::Flow;
use crate::analysis::graph::Lists;
use crate::analysis::{Analysis, FunctionId};
use crate::notation::percent;
use crate::profile::{Id, Measure};

/// The percentage of an event whose whole stack is known. `None` if the event has no cost.
pub fn exact_share(analysis: &Analysis, measure: &Measure) -> Option<f64> {
    of_flow(&Flow::new(analysis, measure, Direction::ToCallees))
}

pub(super) fn of_flow(flow: &Flow) -> Option<f64> {
    let exact = exact_cost(flow.analysis, flow);
    let total: i64 = flow.own.iter().sum();
    let share = percent(exact, total)?;
    // Rounding must never turn the share into a claim that everything is exact.
    Some(if exact < total {
        share.min(99.9)
    } else {
        share
    })
}

/// The self cost of the nodes whose flow can be divided among stacks in only one way.
fn exact_cost(analysis: &Analysis, flow: &Flow) -> i64 {
    let node_count = flow.own.len();
    let function_of = &analysis.functions.of_node;
    let mut has_callees = vec![false; node_count];
    let mut callee_of_edge = Vec::with_capacity(flow.by_edge.len());
    for (edge, amount) in analysis.edges().iter().zip(&flow.by_edge) {
        if amount.value > 0 {
            has_callees[edge.from] = true;
            callee_of_edge.push(Some(edge.to.index()));
        } else {
            callee_of_edge.push(None);
        }
    }
    let incoming = Lists::new(node_count, callee_of_edge.iter().copied());

    let mut callers_first: Vec<usize> = (0..node_count).collect();
    callers_first.sort_unstable_by_key(|&node| Reverse(flow.components.of[node]));

    let mut numbers = StackNumbers::default();
    // The one stack that leads to each node, where there is only one.
    let mut sole_stack: Vec<Option<usize>> = vec![None; node_count];
    let mut stacks = Vec::new();
    let mut exact = 0;
    'nodes: for node in callers_first {
        if flow.components.is_in_cycle(node) {
            continue;
        }
        stacks.clear();
        if flow.as_root[node] > 0 {
            stacks.push(numbers.of(None, function_of[node]));
        }
        for &edge in incoming.of(node) {
            let edge = &analysis.edges()[edge];
            let Some(above) = sole_stack[edge.from] else {
                continue 'nodes;
            };
            if edge.caller == edge.callee {
                // Direct recursion is one frame.
                stacks.push(above);
            } else {
                stacks.push(numbers.of(Some(above), edge.callee));
            }
        }

        if let Some(&first) = stacks.first()
            && stacks.iter().all(|&stack| stack == first)
        {
            sole_stack[node] = Some(first);
        }
        // A leaf is exact under several stacks too: its cost under each is the cost of that call.
        if sole_stack[node].is_some() || !has_callees[node] {
            exact += flow.own[node];
        }
    }
    exact
}

/// Numbers stacks as they are met, so that two can be compared without spelling them out.
#[derive(Default)]
struct StackNumbers(HashMap<(Option<usize>, FunctionId), usize>);

impl StackNumbers {
    fn of(&mut self, parent: Option<usize>, function: FunctionId) -> usize {
        let next = self.0.len();
        *self.0.entry((parent, function)).or_insert(next)
    }
}
