//! Follows a flow from one node to the next, down or up.
//!
//! A cycle has no order to follow. From the node at which a flow enters one, it spreads along a
//! breadth-first tree, in which each member appears once and is reached by a real call.

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::Direction;
use super::flow::Flow;
use super::flow_graph::{FlowGraph, Steps};
use crate::analysis::Figure;
use crate::analysis::calls::apportion::Parts;
use crate::analysis::calls::graph::Components;
use crate::profile::{Id, NodeId};

/// A node as a flow reaches it. Positions sort in the order in which a flow passes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// The place of the node's component in the direction of the flow.
    order: usize,
    /// Where the flow entered the node's cycle. Outside a cycle, it is the node itself.
    entry: NodeId,
    /// The node's index in the tree that spreads from `entry`.
    index_in_cycle: usize,
    pub node: NodeId,
}

/// How the flow at a position divides.
pub struct Split {
    /// The flow that goes no further. On the way to callees that is the node's self cost, and on
    /// the way to callers it is the cost that no caller accounts for.
    pub ending: i64,
    /// The next positions, without those that get none of the flow.
    pub successors: SmallVec<[Position; 4]>,
    /// The flow to each of them.
    pub amounts: Parts,
    /// Every successor's amount is the recorded cost of a call, and none is an estimate.
    pub is_exact: bool,
    pub calls_itself: bool,
}

/// A member of a cycle, in the breadth-first tree from one entry.
struct CycleMember {
    node: NodeId,
    /// All that ends or leaves the cycle here or further along.
    amount: i64,
    children: Range<usize>,
}

impl CycleMember {
    fn new(node: NodeId) -> Self {
        Self {
            node,
            amount: 0,
            children: 0..0,
        }
    }
}

pub struct Walk<'a> {
    flow: &'a Flow<'a>,
    direction: Direction,
    components: &'a Components,
    steps: &'a Steps,
    cycle_trees: HashMap<NodeId, Rc<[CycleMember]>>,
    /// For each node, the entry of the last tree that it was put in.
    in_tree_from: Vec<Option<NodeId>>,
    /// How many edges have been looked at, so that a walk can bound its effort.
    pub work: usize,
}

impl<'a> Walk<'a> {
    pub fn new(flow: &'a Flow, direction: Direction) -> Self {
        let graph = FlowGraph::of(flow.analysis);
        Self {
            flow,
            direction,
            components: &graph.propagation.components,
            steps: graph.steps(flow.analysis, direction),
            cycle_trees: HashMap::default(),
            in_tree_from: vec![None; flow.own.len()],
            work: 0,
        }
    }

    /// The position of a flow that enters the component of `node` there.
    pub fn enter(&self, node: NodeId) -> Position {
        let component = self.components.of[node];
        let order = match self.direction {
            Direction::ToCallers => component,
            Direction::ToCallees => self.components.len() - component,
        };
        Position {
            order,
            entry: node,
            index_in_cycle: 0,
            node,
        }
    }

    /// The far end of each edge from `node`, and the flow to there. Nothing flows along the edges
    /// inside a cycle, so these are only the ones outside it.
    pub fn neighbours(&self, node: NodeId) -> impl Iterator<Item = (NodeId, Figure)> {
        let steps = self.steps.out.of(node.index()).iter();
        steps.map(|step| (step.node, self.flow.by_edge[step.edge]))
    }

    pub fn split(&mut self, position: Position) -> Split {
        let node = position.node;
        let inside = self.steps.inside.of(node.index());
        let is_in_cycle = inside.iter().any(|&other| other != node);
        let mut split = Split {
            ending: self.ending(node),
            successors: SmallVec::new(),
            amounts: Parts::new(),
            is_exact: !is_in_cycle,
            calls_itself: inside.contains(&node),
        };

        for (node, amount) in self.neighbours(node) {
            split.is_exact &= !amount.estimated;
            if amount.value > 0 {
                split.successors.push(self.enter(node));
                split.amounts.push(amount.value);
            }
        }
        self.count_work(node);

        if is_in_cycle {
            let tree = self.cycle_tree(position.entry);
            for index_in_cycle in tree[position.index_in_cycle].children.clone() {
                let CycleMember { node, amount, .. } = tree[index_in_cycle];
                let position = Position {
                    index_in_cycle,
                    node,
                    ..position
                };
                if amount > 0 {
                    split.successors.push(position);
                    split.amounts.push(amount);
                }
            }
        }
        split
    }

    fn ending(&self, node: NodeId) -> i64 {
        match self.direction {
            Direction::ToCallees => self.flow.own[node],
            Direction::ToCallers => self.flow.as_root[node],
        }
    }

    fn count_work(&mut self, node: NodeId) {
        let Steps { out, inside } = self.steps;
        self.work += 1 + out.of(node.index()).len() + inside.of(node.index()).len();
    }

    fn cycle_tree(&mut self, entry: NodeId) -> Rc<[CycleMember]> {
        if let Some(tree) = self.cycle_trees.get(&entry) {
            return Rc::clone(tree);
        }

        let mut tree = vec![CycleMember::new(entry)];
        self.in_tree_from[entry] = Some(entry);
        let mut parent = 0;
        while parent < tree.len() {
            let node = tree[parent].node;
            let first_child = tree.len();
            for &member in self.steps.inside.of(node.index()) {
                if self.in_tree_from[member].replace(entry) != Some(entry) {
                    tree.push(CycleMember::new(member));
                }
            }
            let leaving: i64 = self.neighbours(node).map(|(_, amount)| amount.value).sum();
            tree[parent].amount = self.ending(node) + leaving;
            tree[parent].children = first_child..tree.len();
            self.count_work(node);
            parent += 1;
        }

        for parent in (0..tree.len()).rev() {
            for child in tree[parent].children.clone() {
                tree[parent].amount += tree[child].amount;
            }
        }
        let tree: Rc<[CycleMember]> = tree.into();
        self.cycle_trees.insert(entry, Rc::clone(&tree));
        tree
    }
}
