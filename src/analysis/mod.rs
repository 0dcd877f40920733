//! Turns a [`Profile`] into numbers. Each rule about what a number means has its home here.
//!
//! [`Analysis`] folds the profile into functions and a call graph. The other modules build on it:
//!
//! - [`groups`] sums cost by function, line, crate and so on, and charges it to the user's code.
//! - [`stacks`] expands the call graph into a tree of stacks.
//! - [`calls`] says what each call costs, and treats recursion as units.
//! - [`code`] says what each line and instruction costs, and [`breakdown`] what that is made of.
//! - [`heap`] counts allocations, and [`growth`] fits cost against the size of the input.
//! - [`advice`] finds the costs that have a known remedy.
//! - [`timing`] says what the clock has measured.
//!
//! All of them use [`calls::propagation`] to divide a cost among callers, and `overlap` to count a
//! cost once under recursion or inlining.

pub mod advice;
pub mod breakdown;
pub mod calls;
pub mod code;
mod figure;
mod functions;
pub mod groups;
pub mod growth;
pub mod heap;
mod overlap;
pub mod select;
pub mod stacks;
pub mod syscalls;
#[cfg(test)]
pub mod tests;
pub mod timing;

use std::sync::{Arc, OnceLock};
use std::{panic, thread};

use ndarray::{Array2, ArrayView1};

pub use calls::edges::Edge;
pub use code::location::{Location, Place};
pub use figure::{CallCosts, Costs, Figure, Row};
pub use functions::{FunctionId, NameId, Siblings};
pub use select::selector::{Choice, Selector};

use crate::profile::{Id, ObjectId, Profile, Site, scatter_add};
use crate::source::paths::{Origin, Owned, Paths, file_name, is_library};
use calls::edges::CallGraph;
use calls::graph::Lists;
use functions::Functions;
use functions::labels::Labels;
use stacks::FlowGraph;

/// A profile folded into functions and the calls between them.
///
/// What only some views need is computed when it is first asked for.
pub struct Analysis {
    pub profile: Arc<Profile>,
    pub functions: Functions,
    pub paths: Paths,
    siblings: Siblings,
    graph: CallGraph,
    self_costs: Array2<i64>,
    inclusive_costs: OnceLock<Array2<i64>>,
    cycle_costs: OnceLock<Array2<i64>>,
    call_counts: OnceLock<Vec<i64>>,
    sites_by_function: OnceLock<Lists>,
    edges_by_caller: OnceLock<Lists>,
    origins: OnceLock<Vec<Origin>>,
    labels: Labels,
    places: Vec<OnceLock<Place>>,
    node_costs: OnceLock<Array2<i64>>,
    flow_graph: OnceLock<FlowGraph>,
}

impl Analysis {
    pub fn new(profile: Arc<Profile>, owned: &Owned, siblings: Siblings) -> Self {
        let functions = Functions::new(&profile, siblings);
        let (graph, (self_costs, labels, paths)) = side_by_side(
            || CallGraph::new(&profile, &functions),
            || {
                let sites = profile.sites.iter();
                let function_of_site = sites.map(|site| Some(functions.of_node[site.node].index()));
                let costs = scatter_add(&profile.site_costs, functions.len(), function_of_site);
                (costs, Labels::new(&functions), Paths::new(&profile, owned))
            },
        );
        Self {
            self_costs,
            paths,
            labels,
            profile,
            places: vec![OnceLock::new(); functions.len()],
            functions,
            siblings,
            graph,
            inclusive_costs: OnceLock::new(),
            cycle_costs: OnceLock::new(),
            call_counts: OnceLock::new(),
            sites_by_function: OnceLock::new(),
            edges_by_caller: OnceLock::new(),
            origins: OnceLock::new(),
            node_costs: OnceLock::new(),
            flow_graph: OnceLock::new(),
        }
    }

    /// For a profile of which nothing else is known.
    pub fn of(profile: Profile) -> Self {
        Self::new(Arc::new(profile), &Owned::default(), Siblings::Apart)
    }

    /// Whether sibling closures are functions of their own.
    pub fn tells_closures_apart(&self) -> bool {
        self.siblings == Siblings::Apart && !self.profile.inlining.declarations.is_empty()
    }

    /// The cost of a function's own instructions, with all that was inlined into it.
    pub fn self_cost(&self, function: FunctionId) -> Costs {
        Costs::exact(self.self_costs.row(function.index()))
    }

    /// The self cost of every node, so that a pass for one event need not read all the sites.
    fn node_costs(&self) -> &Array2<i64> {
        self.node_costs.get_or_init(|| {
            let profile = &self.profile;
            let nodes = profile.sites.iter().map(|site| Some(site.node.index()));
            scatter_add(&profile.site_costs, profile.nodes.len(), nodes)
        })
    }

    /// Every call that a function received, recursive ones too.
    pub fn calls_to(&self, function: FunctionId) -> i64 {
        self.call_counts()[function.index()]
    }

    pub fn total_calls(&self) -> i64 {
        self.call_counts().iter().sum()
    }

    fn call_counts(&self) -> &[i64] {
        self.call_counts.get_or_init(|| {
            let mut counts = vec![0; self.functions.len()];
            for edge in self.edges() {
                counts[edge.callee] += edge.count;
            }
            counts
        })
    }

    pub fn edges(&self) -> &[Edge] {
        &self.graph.edges
    }

    pub fn edges_from(&self, caller: FunctionId) -> impl Iterator<Item = &Edge> {
        let by_caller = self.edges_by_caller.get_or_init(|| {
            let callers = self.edges().iter().map(|edge| Some(edge.caller.index()));
            Lists::new(self.functions.len(), callers)
        });
        let edges = by_caller.of(caller.index()).iter();
        edges.map(|&edge| &self.edges()[edge])
    }

    /// What the calls of an edge cost, with their callees.
    fn call_cost(&self, edge: &Edge) -> ArrayView1<'_, i64> {
        self.profile.call_costs.row(edge.row)
    }

    /// The function that valgrind saw at a site.
    pub fn function_at(&self, site: &Site) -> FunctionId {
        self.functions.of_node[site.node]
    }

    /// The file name of an executable or shared library, if it is known.
    pub fn object_name(&self, object: ObjectId) -> Option<&str> {
        if object == ObjectId::UNKNOWN {
            return None;
        }
        Some(file_name(self.profile.objects.get(object)))
    }

    /// Whether an object is a shared library, and not the program itself.
    pub fn is_library(&self, object: ObjectId) -> bool {
        is_library(self.profile.objects.get(object))
    }

    fn sites_of(&self, function: FunctionId) -> impl Iterator<Item = &Site> {
        let sites = &self.profile.sites;
        let by_function = self.sites_by_function.get_or_init(|| {
            let functions = sites.iter().map(|site| self.function_at(site).index());
            Lists::new(self.functions.len(), functions.map(Some))
        });
        let indexes = by_function.of(function.index()).iter();
        indexes.map(|&site| &sites[site])
    }
}

/// Does `other` on a thread of its own, if one can be started.
///
/// This runs while a session's `OnceLock` is being filled. With rayon's `join`, the waiting thread
/// could pick up a task that needs the same lock, and wait for itself.
fn side_by_side<A, B: Send>(one: impl FnOnce() -> A, other: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| {
        let thread = thread::Builder::new().spawn_scoped(scope, &other);
        let first = one();
        let second = match thread {
            Ok(thread) => thread
                .join()
                .unwrap_or_else(|payload| panic::resume_unwind(payload)),
            Err(_) => other(),
        };
        (first, second)
    })
}
