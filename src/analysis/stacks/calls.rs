//! How many calls one stack made, where the profile can tell.
//!
//! A profile counts the calls between two nodes, from whichever stacks they came. (A node is a
//! function in one recorded context: a chain of callers, or a level of recursion.) The count is
//! that of one stack only if no other stack reaches the calling node. Unlike cost, it cannot be
//! shared out by proportion: a caller with 1% of a function's cost may have made half of its calls.

use foldhash::HashSet;

use super::{Direction, Expansion, Stacks, Start};
use crate::analysis::calls::graph::{Lists, reached_from};
use crate::analysis::{Analysis, Edge, FunctionId};
use crate::profile::{Id, NodeId};

/// For each frame that `is_wanted`, the calls between it and its parent. `None` where unknown.
///
/// The parent of a wanted frame must be wanted too.
pub fn count(
    analysis: &Analysis,
    stacks: &Stacks,
    expansion: Expansion,
    is_wanted: &[bool],
) -> Vec<Option<i64>> {
    if !analysis.profile.has_call_counts() {
        return vec![None; stacks.frames.len()];
    }
    let graph = Graph::new(analysis, expansion);
    let mut entered = vec![Entered::default(); stacks.frames.len()];
    for (index, frame) in stacks.frames.iter().enumerate() {
        if !is_wanted[index] {
            continue;
        }
        let function = frame.function;
        entered[index] = match (expansion.direction, frame.parent) {
            (Direction::ToCallers, None) => Entered::by(analysis.calls_to(function)),
            (Direction::ToCallers, Some(parent)) if frame.depth == 1 => {
                graph.between(function, stacks.frames[parent].function)
            }
            // Further up, nothing says which of a function's calls went on to the root.
            (Direction::ToCallers, Some(_)) => Entered::default(),
            (Direction::ToCallees, None) => graph.start(function, expansion.start),
            (Direction::ToCallees, Some(parent)) => match &entered[parent].own_nodes {
                Some(callers) => graph.step(callers, function),
                None => Entered::default(),
            },
        };
    }
    entered.into_iter().map(|frame| frame.calls).collect()
}

fn total<'a>(edges: impl IntoIterator<Item = &'a Edge>) -> i64 {
    edges.into_iter().map(|edge| edge.count).sum()
}

/// What is known of a frame.
#[derive(Clone, Default)]
struct Entered {
    calls: Option<i64>,
    /// The nodes that the frame stands for. `None` if another stack reaches one of them too, since
    /// their calls then cannot be assigned to this stack.
    own_nodes: Option<HashSet<NodeId>>,
}

impl Entered {
    fn by(calls: i64) -> Self {
        Self {
            calls: Some(calls),
            own_nodes: None,
        }
    }
}

struct Graph<'a> {
    analysis: &'a Analysis,
    expansion: Expansion<'a>,
    nodes_by_function: Lists,
    edges_by_source: Lists,
    edges_by_target: Lists,
}

impl<'a> Graph<'a> {
    fn new(analysis: &'a Analysis, expansion: Expansion<'a>) -> Self {
        let functions = analysis.functions.of_node.iter().map(|id| Some(id.index()));
        let sources = analysis.edges().iter().map(|edge| Some(edge.from.index()));
        let targets = analysis.edges().iter().map(|edge| Some(edge.to.index()));
        Self {
            analysis,
            expansion,
            nodes_by_function: Lists::new(analysis.functions.len(), functions),
            edges_by_source: Lists::new(analysis.profile.nodes.len(), sources),
            edges_by_target: Lists::new(analysis.profile.nodes.len(), targets),
        }
    }

    fn nodes_of(&self, function: FunctionId) -> impl Iterator<Item = NodeId> {
        let nodes = self.nodes_by_function.of(function.index()).iter();
        nodes.map(|&node| NodeId::new(node))
    }

    fn leaving(&self, node: NodeId) -> impl Iterator<Item = &'a Edge> {
        let edges = self.edges_by_source.of(node.index()).iter();
        edges.map(|&edge| &self.analysis.edges()[edge])
    }

    fn entering(&self, node: NodeId) -> impl Iterator<Item = &'a Edge> {
        let edges = self.edges_by_target.of(node.index()).iter();
        edges.map(|&edge| &self.analysis.edges()[edge])
    }

    fn start(&self, function: FunctionId, start: Start) -> Entered {
        let starts_here = |edge: &Edge| match start {
            Start::Everywhere => false,
            Start::Function(_) => !edge.is_recursive,
            Start::Below(runtime) => runtime.contains(edge.from) && !runtime.contains(edge.to),
        };
        let mut calls = 0;
        let mut nodes = HashSet::default();
        for node in self.nodes_of(function) {
            if self.entering(node).next().is_none() || self.entering(node).any(starts_here) {
                calls += total(self.entering(node).filter(|edge| starts_here(edge)));
                nodes.insert(node);
            }
        }
        // A tree from one function starts with all of its calls, as `function` counts them.
        if matches!(start, Start::Function(_)) {
            calls = self.analysis.calls_to(function);
        }
        Entered {
            calls: Some(calls),
            own_nodes: self.exclusive(nodes, starts_here),
        }
    }

    fn is_folded(&self, function: FunctionId) -> bool {
        self.expansion.folds(self.analysis, function)
    }

    /// The calls from one function to another, on any stack. Those through a shim are not known.
    fn between(&self, caller: FunctionId, callee: FunctionId) -> Entered {
        let mut entering = self.nodes_of(callee).flat_map(|node| self.entering(node));
        let leaving = || self.analysis.edges_from(caller);
        if leaving().any(|edge| self.is_folded(edge.callee))
            && entering.any(|edge| self.is_folded(edge.caller))
        {
            return Entered::default();
        }
        Entered::by(total(leaving().filter(|edge| edge.callee == callee)))
    }

    fn step(&self, callers: &HashSet<NodeId>, callee: FunctionId) -> Entered {
        let mut callers = callers.clone();
        // These nodes are folded into the frame of the callers.
        let shims = reached_from(&callers, |node| {
            let is_to_shim = |edge: &&Edge| self.is_folded(edge.callee);
            self.leaving(node).filter(is_to_shim).map(|edge| edge.to)
        });
        let mut leaving_shims = shims.iter().flat_map(|&shim| self.leaving(shim));
        if leaving_shims.any(|edge| edge.callee == callee) {
            let Some(shims) = self.exclusive(shims, |edge| callers.contains(&edge.from)) else {
                return Entered::default();
            };
            callers.extend(shims);
        }

        let leaving = callers.iter().flat_map(|&node| self.leaving(node));
        let edges: Vec<&Edge> = leaving.filter(|edge| edge.callee == callee).collect();
        let nodes = edges.iter().map(|edge| edge.to).collect();
        Entered {
            calls: Some(total(edges)),
            own_nodes: self.exclusive(nodes, |edge| callers.contains(&edge.from)),
        }
    }

    /// Adds the nodes that direct recursion leads to. Gives `None` if any of them is also entered
    /// by a call that is not `on_stack`.
    fn exclusive(
        &self,
        mut nodes: HashSet<NodeId>,
        on_stack: impl Fn(&Edge) -> bool,
    ) -> Option<HashSet<NodeId>> {
        nodes.extend(reached_from(&nodes, |node| {
            let to_itself = self.leaving(node).filter(|edge| edge.callee == edge.caller);
            to_itself.map(|edge| edge.to)
        }));
        let is_other_stacks = |edge: &Edge| !on_stack(edge) && !nodes.contains(&edge.from);
        let is_shared = |&node: &NodeId| self.entering(node).any(is_other_stacks);
        if nodes.is_empty() || nodes.iter().any(is_shared) {
            return None;
        }
        Some(nodes)
    }
}
