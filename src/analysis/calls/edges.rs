//! The call graph's edges, and which of them are recursive.
//!
//! A call's cost includes all that happens below it, so recursion counts cost again at each level.
//! Take `main → f → f'2 → f'2`, where `f'2` is valgrind's node for every nested activation of `f`:
//!
//! | Call | Kind | Its cost |
//! |---|---|---|
//! | `main → f` | ordinary | is all of `f`'s |
//! | `f → f'2` | recursive | is true, but overlaps `f`'s self cost and other calls |
//! | `f'2 → f'2` | recursive and reentrant | repeats that of the call above, once for each level |

use super::graph::Components;
use crate::analysis::functions::{FunctionId, Functions};
use crate::profile::{Id, NodeId, Profile, SiteId};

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
    /// The call can lead back to its caller, so that its cost overlaps the caller's own.
    pub is_recursive: bool,
    /// The call runs inside another recursive call, whose cost includes this one's.
    pub is_reentrant: bool,
    /// It starts an outermost activation of the callee. The costs of these calls sum to the
    /// callee's inclusive cost.
    pub enters_callee: bool,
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
            let from = profile.sites[call.site].node;
            let (caller, callee) = (functions.of_node[from], functions.of_node[call.callee]);
            // A thread is a root, so the step from `clone` to its first function is no call.
            if starts_threads[callee] && functions.name(caller).contains("clone") {
                continue;
            }
            edges.push(Edge {
                row,
                site: call.site,
                from,
                to: call.callee,
                caller,
                callee,
                count: call.count,
                // These two are filled in below, once the cycles are known.
                is_recursive: false,
                is_reentrant: false,
                enters_callee: caller != callee && !functions.is_nested(call.callee),
            });
        }

        let ends = edges
            .iter()
            .map(|edge| (edge.caller.index(), edge.callee.index()));
        let cycles = Components::new(functions.len(), ends);
        for edge in &mut edges {
            edge.is_recursive = cycles.of[edge.caller] == cycles.of[edge.callee];
            // A node that calls itself has all its levels in one call, which counts them repeatedly.
            edge.is_reentrant =
                edge.is_recursive && (functions.is_nested(edge.from) || edge.from == edge.to);
        }
        Self { edges, cycles }
    }
}
