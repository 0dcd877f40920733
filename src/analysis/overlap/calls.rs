//! The cost of calls that can lead back to the code that made them.

use foldhash::HashSet;
use ndarray::ArrayView1;

use crate::analysis::calls::apportion::apportion;
use crate::analysis::calls::graph::reached_from;
use crate::analysis::{Analysis, CallCosts, Costs, Edge, Figure, FunctionId};
use crate::profile::Id;

/// Adds `count` of an edge's calls, which cost `costs`, to other calls of the same caller.
pub fn add_calls(
    analysis: &Analysis,
    sum: &mut CallCosts,
    edge: &Edge,
    count: i64,
    costs: ArrayView1<i64>,
) {
    sum.calls.value += count;
    if !edge.is_reentrant {
        sum.inclusive.add_row(costs);
    }
    if edge.is_recursive && !analysis.profile.capabilities().whole_stacks {
        // Without recursion levels, the inner calls are in the sum and can push it past the truth.
        sum.inclusive
            .lower_to(&analysis.inclusive_cost(edge.caller));
        sum.inclusive.estimated = true;
    }
    sum.inclusive.cap_at_run(&analysis.profile);
}

/// Says what a call to one of the `members` adds to the cost of them all. If `realloc` and `malloc`
/// are both members, a call from one to the other adds nothing. A call from a function that
/// `realloc` only may have led to is an estimate.
pub fn cost_of_entering(
    analysis: &Analysis,
    members: &HashSet<FunctionId>,
) -> impl Fn(&Edge, Figure) -> Figure {
    let callees = |function| analysis.edges_from(function).map(|edge| edge.callee);
    let mut below = HashSet::default();
    if members.len() > 1 {
        below = reached_from(members, callees);
    }
    move |edge, cost| {
        if !edge.enters_callee || members.contains(&edge.caller) {
            return Figure::exact(0);
        }
        cost.marked(below.contains(&edge.caller))
    }
}

/// For each function, whether it is one of the `targets` or can lead to one.
pub fn leading_to(analysis: &Analysis, targets: impl Iterator<Item = FunctionId>) -> Vec<bool> {
    let cycles = &analysis.graph.cycles;
    let mut leads = vec![false; cycles.len()];
    for target in targets {
        leads[cycles.of[target]] = true;
    }
    // Callees have lower numbers, so they are settled before their callers.
    for component in 0..cycles.len() {
        for &member in cycles.members(component) {
            for edge in analysis.edges_from(FunctionId::new(member)) {
                leads[component] |= leads[cycles.of[edge.callee]];
            }
        }
    }
    let components = cycles.of.iter();
    components.map(|&component| leads[component]).collect()
}

/// Makes the costs of some `calls` add up to `amount`, where they overlap and so come to more.
pub fn divide_among_calls(analysis: &Analysis, amount: &Costs, calls: &mut [&mut Costs]) {
    let mut overlap = Costs::default();
    for call in calls.iter() {
        overlap += call;
    }
    overlap -= amount;
    if overlap.is_zero() && !overlap.estimated {
        return;
    }

    let is_guess = amount.estimated || calls.len() > 1;
    let mut shares = vec![Costs::default(); calls.len()];
    for column in 0..analysis.profile.events.len() {
        let event = &analysis.profile.events.column(column);
        let weights = calls.iter().map(|call| call.of(event).value.max(1));
        let parts = apportion(amount.of(event).value.max(0), &weights.collect::<Vec<_>>());
        for (share, part) in shares.iter_mut().zip(parts) {
            share.add_to_event(column, Figure::new(part, is_guess));
        }
    }
    for (call, share) in calls.iter_mut().zip(shares) {
        **call = share;
    }
}
