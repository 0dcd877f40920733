//! How much of the cost has a stack that is known, and not shared out by proportion.

use foldhash::{HashMap, HashMapExt};

use super::FlowGraph;
use super::flow::Flow;
use crate::analysis::{Analysis, FunctionId};
use crate::notation::percent;
use crate::profile::{Id, Measure, id};

id!(StackId);

/// The percentage of an event whose whole stack is known. `None` if the event has no cost.
pub fn exact_share(analysis: &Analysis, measure: &Measure) -> Option<f64> {
    of_flow(&Flow::new(analysis, measure))
}

pub(super) fn of_flow(flow: &Flow) -> Option<f64> {
    let exact = exact_cost(flow);
    let total: i64 = flow.own.iter().sum();
    let share = percent(exact, total)?;
    // Rounding must never turn the share into a claim that everything is exact.
    if exact < total {
        return Some(share.min(99.9));
    }
    Some(share)
}

/// The self cost of the nodes whose flow can be divided among stacks in only one way.
fn exact_cost(flow: &Flow) -> i64 {
    let analysis = flow.analysis;
    let propagation = &FlowGraph::of(analysis).propagation;
    let components = &propagation.components;
    // Stacks are numbered as they are met, so that two can be compared without spelling them out.
    let mut numbers = HashMap::with_capacity(components.len());
    let mut number = |parent: Option<StackId>, function: FunctionId| {
        let next = StackId::new(numbers.len());
        *numbers.entry((parent, function)).or_insert(next)
    };
    // The one stack that leads to each component, where there is only one, and its last function.
    let mut sole_stack: Vec<Option<(StackId, FunctionId)>> = vec![None; components.len()];
    let mut has_callees = vec![false; components.len()];
    // The nodes that several stacks lead to, each of which is known.
    let mut shared = Vec::new();
    let mut stacks = Vec::new();
    let mut exact = 0;
    // Callers have higher numbers, so they are settled before their callees.
    for component in (0..components.len()).rev() {
        let calls = propagation.calls_into(component).iter();
        let calls = calls.filter(|link| flow.by_edge[link.edge].value > 0);
        let mut are_callers_known = true;
        for link in calls.clone() {
            has_callees[link.caller] = true;
            are_callers_known &= sole_stack[link.caller].is_some();
        }
        let &[node] = components.members(component) else {
            continue;
        };
        if !are_callers_known {
            continue;
        }

        let function = analysis.functions.of_node[node];
        stacks.clear();
        if flow.as_root[node] > 0 {
            stacks.push(number(None, function));
        }
        for (above, caller) in calls.filter_map(|link| sole_stack[link.caller]) {
            if caller == function {
                // Direct recursion is one frame.
                stacks.push(above);
            } else {
                stacks.push(number(Some(above), function));
            }
        }

        if let Some(&first) = stacks.first()
            && stacks.iter().all(|&stack| stack == first)
        {
            sole_stack[component] = Some((first, function));
            exact += flow.own[node];
        } else {
            shared.push(node);
        }
    }

    // A leaf is exact under several stacks too: its cost under each is the cost of that call.
    for node in shared {
        if !has_callees[components.of[node]] {
            exact += flow.own[node];
        }
    }
    exact
}
