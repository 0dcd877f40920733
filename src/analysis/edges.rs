//! The call graph's edges, and the one place that decides which recursive calls count.
//!
//! A call's cost includes all that happens below it, so recursion counts cost again at each level.
//! Take `main → f → f'2 → f'2`, where `f'2` is valgrind's node for every nested activation of `f`:
//!
//! | Call | Kind | Its cost |
//! |---|---|---|
//! | `main → f` | [`EdgeKind::Ordinary`] | is all of `f`'s |
//! | `f → f'2` | [`EdgeKind::Recursive`] | is true, but overlaps `f`'s self cost and other calls |
//! | `f'2 → f'2` | [`EdgeKind::Reentrant`] | repeats that of the call above, once for each level |
//!
//! Every view reads these decisions from the [`Edge`], and makes none of its own.

use super::functions::{FunctionId, Functions};
use super::graph::Components;
use crate::profile::{Call, Id, NodeId, Profile, SiteId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdgeKind {
    /// The callee cannot lead back to the caller.
    Ordinary,
    /// The callee is the caller or can lead back to it, and the caller's outermost activation made
    /// the call.
    Recursive,
    /// A recursive call made by a nested activation, inside another recursive call.
    Reentrant,
}

/// A call with both ends looked up.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// Its row in the profile's `call_costs`.
    pub row: usize,
    pub site: SiteId,
    pub from: NodeId,
    pub to: NodeId,
    pub caller: FunctionId,
    pub callee: FunctionId,
    pub count: i64,
    pub kind: EdgeKind,
    /// It starts an outermost activation of the callee. The costs of these calls sum to the
    /// callee's inclusive cost.
    pub enters_callee: bool,
    /// Its cost is to be added to the caller's self cost to get the caller's inclusive cost.
    pub adds_to_caller: bool,
}

impl Edge {
    /// Whether the call can lead back to its caller, so that its cost overlaps the caller's own.
    pub fn is_recursive(&self) -> bool {
        matches!(self.kind, EdgeKind::Recursive | EdgeKind::Reentrant)
    }

    /// Whether a view of the call's site shows its cost. No cost is shown twice for one site.
    pub fn counts_at_site(&self) -> bool {
        self.kind != EdgeKind::Reentrant
    }
}

pub struct CallGraph {
    pub edges: Vec<Edge>,
    /// The functions, condensed into cycles.
    pub cycles: Components,
}

impl CallGraph {
    pub fn new(profile: &Profile, functions: &Functions) -> Self {
        let mut edges = Vec::with_capacity(profile.calls.len());
        let ids = functions.ids();
        let starts_threads: Vec<bool> =
            ids.map(|id| functions.name(id) == "start_thread").collect();
        for (row, call) in profile.calls.iter().enumerate() {
            let edge = look_up(profile, functions, row, call);
            // A thread is a root, so the step from `clone` to its first function is no call.
            if !(starts_threads[edge.callee] && functions.name(edge.caller).contains("clone")) {
                edges.push(edge);
            }
        }

        let ends = edges
            .iter()
            .map(|edge| (edge.caller.index(), edge.callee.index()));
        let cycles = Components::new(functions.len(), ends);
        for edge in &mut edges {
            edge.kind = recursion_kind(edge, functions, &cycles);
            edge.enters_callee = edge.caller != edge.callee && !functions.is_nested(edge.to);
            edge.adds_to_caller = adds_to_caller(edge, functions, &cycles);
        }
        Self { edges, cycles }
    }

    /// Whether a node's self cost is already part of a call that adds to its function's inclusive
    /// cost. That is so for nested activations in a cycle of several functions.
    pub fn is_inside_own_call(&self, functions: &Functions, node: NodeId) -> bool {
        functions.is_nested(node) && self.cycles.is_in_cycle(functions.of_node[node].index())
    }
}

/// What recursion decides is filled in once the cycles are known.
fn look_up(profile: &Profile, functions: &Functions, row: usize, call: &Call) -> Edge {
    let from = profile.sites[call.site].node;
    let caller = functions.of_node[from];
    let callee = functions.of_node[call.callee];
    Edge {
        row,
        site: call.site,
        from,
        to: call.callee,
        caller,
        callee,
        count: call.count,
        kind: EdgeKind::Ordinary,
        enters_callee: false,
        adds_to_caller: false,
    }
}

fn recursion_kind(edge: &Edge, functions: &Functions, cycles: &Components) -> EdgeKind {
    if cycles.of[edge.caller] != cycles.of[edge.callee] {
        return EdgeKind::Ordinary;
    }
    // A node that calls itself has all its levels in one call, which counts them repeatedly.
    if functions.is_nested(edge.from) || edge.from == edge.to {
        EdgeKind::Reentrant
    } else {
        EdgeKind::Recursive
    }
}

fn adds_to_caller(edge: &Edge, functions: &Functions, cycles: &Components) -> bool {
    let calls_itself = edge.caller == edge.callee;
    if !cycles.is_in_cycle(edge.caller.index()) {
        // Self cost covers every level of direct recursion, so only the calls that leave are added.
        return !calls_itself;
    }
    // In a cycle, the calls of the outermost activations hold all the nested ones.
    !functions.is_nested(edge.from) && (!calls_itself || functions.is_nested(edge.to))
}
