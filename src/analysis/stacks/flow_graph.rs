//! What the flows of all events share: the cycles among the nodes, and the ways on from each node.

use std::sync::OnceLock;

use super::Direction;
use crate::analysis::Analysis;
use crate::analysis::calls::graph::Lists;
use crate::analysis::calls::propagation::Propagation;
use crate::profile::{Id, NodeId};

pub struct FlowGraph {
    /// No call is set to catch cost on its way up, so all cost reaches the roots.
    pub propagation: Propagation,
    to_callees: OnceLock<Steps>,
    to_callers: OnceLock<Steps>,
}

/// For each node, the edges that lead on from it in one direction.
pub struct Steps {
    /// Those that leave the node's component.
    pub out: Lists<Step>,
    /// Where the other edges lead: back to the node itself, or to another member of its cycle.
    pub inside: Lists<NodeId>,
}

#[derive(Clone, Copy, Default)]
pub struct Step {
    pub edge: usize,
    /// The node that the edge leads to, in the direction of the walk.
    pub node: NodeId,
}

impl FlowGraph {
    pub fn of(analysis: &Analysis) -> &Self {
        analysis.flow_graph.get_or_init(|| Self {
            propagation: Propagation::new(analysis, &vec![None; analysis.edges().len()]),
            to_callees: OnceLock::new(),
            to_callers: OnceLock::new(),
        })
    }

    pub fn steps(&self, analysis: &Analysis, direction: Direction) -> &Steps {
        let steps = match direction {
            Direction::ToCallees => &self.to_callees,
            Direction::ToCallers => &self.to_callers,
        };
        steps.get_or_init(|| self.find_steps(analysis, direction))
    }

    fn find_steps(&self, analysis: &Analysis, direction: Direction) -> Steps {
        let component = &self.propagation.components.of;
        let (mut out, mut inside) = (Vec::new(), Vec::new());
        for (index, edge) in analysis.edges().iter().enumerate() {
            let (near, node) = direction.ends(edge);
            if component[near] == component[node] {
                inside.push((near.index(), node));
            } else {
                out.push((near.index(), Step { edge: index, node }));
            }
        }
        Steps {
            out: Lists::of_pairs(component.len(), out.iter().copied()),
            inside: Lists::of_pairs(component.len(), inside.iter().copied()),
        }
    }
}
