//! A [`Profile`] to numbers: functions, groups, cycles, stacks, attribution, differences, growth.

mod apportion;
mod ascent;
pub mod attribution;
pub mod callers;
pub mod cycles;
pub mod difference;
mod flow;
mod functions;
mod graph;
pub mod groups;
pub mod growth;
mod inclusive;
pub mod line_costs;
mod ownership;
pub mod pattern;
mod reentry;
pub mod runtime;
pub mod stacks;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;

pub use flow::Direction;
pub use functions::{Edge, FunctionId, Functions};
use graph::{Components, Lists};
pub use inclusive::FunctionCosts;
pub use ownership::Place;

use crate::profile::{Id, ObjectId, Profile};
use crate::source::paths::{Origin, Paths, file_name, is_library};

/// A profile folded into functions: what every view starts from.
pub struct Analysis<'p> {
    pub profile: &'p Profile,
    pub functions: Functions<'p>,
    pub edges: Vec<Edge>,
    pub costs: FunctionCosts,
    pub paths: Paths,
    /// Where the user's code lives; empty if that is left to inference.
    pub roots: Vec<String>,
    sites_by_function: OnceCell<Lists>,
    edges_by_caller: OnceCell<Lists>,
    origins: OnceCell<Vec<Origin>>,
    /// Of the whole unfolded graph.
    node_components: OnceCell<Components>,
}

impl<'p> Analysis<'p> {
    /// `root` overrules the workspace that the profile was recorded in.
    pub fn new(profile: &'p Profile, root: Option<&str>) -> Self {
        let roots = root.map_or_else(
            || profile.provenance.recording.roots.clone(),
            |root| vec![root.to_owned()],
        );
        let functions = Functions::new(profile);
        let edges = functions.edges();
        Self {
            profile,
            costs: FunctionCosts::new(profile, &functions, &edges),
            paths: Paths::new(profile, &roots),
            functions,
            edges,
            roots,
            sites_by_function: OnceCell::new(),
            edges_by_caller: OnceCell::new(),
            origins: OnceCell::new(),
            node_components: OnceCell::new(),
        }
    }

    pub fn origin(&self, function: FunctionId) -> Origin {
        self.origins.get_or_init(|| self.find_origins())[function]
    }

    pub fn is_users(&self, function: FunctionId) -> bool {
        self.origin(function) == Origin::User
    }

    pub fn object_name(&self, object: ObjectId) -> Option<&'p str> {
        (object != ObjectId::UNKNOWN).then(|| file_name(self.profile.objects.get(object)))
    }

    /// Whether an object is a shared library, and not the program itself.
    pub fn is_library(&self, object: ObjectId) -> bool {
        is_library(self.profile.objects.get(object))
    }

    /// Whether a call starts an outermost activation. The cost of any other is counted in one.
    pub fn is_entry(&self, edge: &Edge) -> bool {
        edge.caller != edge.callee && !self.functions.is_nested[edge.to]
    }

    pub fn calls_from(&self, function: FunctionId) -> impl Iterator<Item = &Edge> {
        let callers = || self.edges.iter().map(|edge| Some(edge.caller.index()));
        let lists = self
            .edges_by_caller
            .get_or_init(|| Lists::new(self.functions.len(), callers()));
        lists
            .of(function.index())
            .iter()
            .map(|&edge| &self.edges[edge])
    }

    fn sites_by_function(&self) -> &Lists {
        let functions = || {
            self.profile
                .sites
                .iter()
                .map(|site| Some(self.functions.of_node[site.node].index()))
        };
        self.sites_by_function
            .get_or_init(|| Lists::new(self.functions.len(), functions()))
    }
}
