//! One event's cost as a flow through the call graph, which can be followed down or up.
//!
//! Recorded call costs do not quite add up, and count nested calls repeatedly. So the flow is made
//! anew by passing each node's self cost up to the roots. All that then enters a node leaves it
//! again or is spent there, and the frames of a tree sum to their parent.
//!
//! A cycle has no order to follow. From the node at which a flow enters one, it spreads along a
//! breadth-first tree, in which each member appears once and is reached by a real call.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use ndarray::Array1;

use super::Direction;
use crate::analysis::graph::{Components, Lists};
use crate::analysis::propagation::Propagation;
use crate::analysis::{Analysis, Figure};
use crate::profile::{Id, Measure, NodeId};

/// At the end of a run, callgrind's calls exceed their callees by up to this many instructions.
const CALL_COST_SLACK: u64 = 2;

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
    /// What ends here: self cost going down, and cost as a root going up.
    pub ending: i64,
    pub successors: Vec<Successor>,
    /// The amounts are those that were recorded for the whole flow through the node.
    pub is_exact: bool,
    pub calls_itself: bool,
}

pub struct Successor {
    pub position: Position,
    pub amount: i64,
}

/// The far end of an edge, in the direction of the flow.
pub struct Neighbour {
    pub node: NodeId,
    pub amount: Figure,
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

pub struct Flow<'a> {
    pub analysis: &'a Analysis,
    direction: Direction,
    pub components: Cow<'a, Components>,
    /// The flow through each edge. It is an estimate where it is not the recorded cost of the call.
    pub by_edge: Vec<Figure>,
    /// The self cost of each node. Negative costs cannot flow, and count as zero.
    pub own: Vec<i64>,
    /// The cost of each node that no call accounts for.
    pub as_root: Vec<i64>,
    /// For each node, the edges that lead on from it.
    onward: Lists,
    cycle_trees: HashMap<NodeId, Rc<[CycleMember]>>,
    /// How many edges have been looked at, so that a walk can bound its effort.
    pub work: usize,
}

impl<'a> Flow<'a> {
    pub fn new(analysis: &'a Analysis, measure: &Measure, direction: Direction) -> Self {
        let profile = &analysis.profile;
        let edges = analysis.edges();
        let site_costs = measure.of_rows(&profile.site_costs);
        let call_costs: Array1<i64> = profile
            .call_costs
            .rows()
            .into_iter()
            .map(|row| measure.of(row))
            .collect();
        let own = self_cost_by_node(analysis, &site_costs);

        let propagation = Propagation::new(analysis, vec![None; edges.len()]);
        let weights = propagation.weigh_by_cost(site_costs.view(), call_costs.view());
        let amounts = (0..)
            .map(NodeId::new)
            .zip(own.iter().copied().map(Figure::exact));
        let propagated = propagation.propagate(&weights, amounts);
        let components = propagation.components;

        let mut as_root = vec![0; own.len()];
        let starts = start_of_components(analysis, &components, &own, &call_costs);
        for (start, amount) in starts.into_iter().zip(propagated.at_roots) {
            as_root[start] = amount.value;
        }

        let mut by_edge = propagated.by_edge;
        for (flow, edge) in by_edge.iter_mut().zip(edges) {
            flow.estimated = flow.value.abs_diff(call_costs[edge.row]) > CALL_COST_SLACK;
        }

        let near_ends = edges
            .iter()
            .map(|edge| Some(direction.ends(edge).0.index()));
        Self {
            analysis,
            direction,
            components,
            by_edge,
            onward: Lists::new(own.len(), near_ends),
            own,
            as_root,
            cycle_trees: HashMap::default(),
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

    pub fn neighbours(&self, node: NodeId) -> impl Iterator<Item = Neighbour> {
        self.onward.of(node.index()).iter().map(|&index| {
            let edge = &self.analysis.edges()[index];
            Neighbour {
                node: self.direction.ends(edge).1,
                amount: self.by_edge[index],
            }
        })
    }

    pub fn split(&mut self, position: Position) -> Split {
        let node = position.node;
        let is_in_cycle = self.components.is_in_cycle(node.index());
        let mut split = Split {
            ending: self.ending(node),
            successors: Vec::new(),
            is_exact: !is_in_cycle,
            calls_itself: false,
        };

        for neighbour in self.neighbours(node) {
            if self.components.of[neighbour.node] == self.components.of[node] {
                split.calls_itself |= neighbour.node == node;
                continue;
            }
            split.is_exact &= !neighbour.amount.estimated;
            split.successors.push(Successor {
                position: self.enter(neighbour.node),
                amount: neighbour.amount.value,
            });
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
                split.successors.push(Successor { position, amount });
            }
        }
        split
    }

    fn ending(&self, node: NodeId) -> i64 {
        match self.direction {
            Direction::ToCallees => self.own[node],
            Direction::ToCallers => self.as_root[node],
        }
    }

    fn count_work(&mut self, node: NodeId) {
        self.work += 1 + self.onward.of(node.index()).len();
    }

    fn cycle_tree(&mut self, entry: NodeId) -> Rc<[CycleMember]> {
        if let Some(tree) = self.cycle_trees.get(&entry) {
            return Rc::clone(tree);
        }
        let tree: Rc<[CycleMember]> = self.build_cycle_tree(entry).into();
        self.cycle_trees.insert(entry, Rc::clone(&tree));
        tree
    }

    fn build_cycle_tree(&mut self, entry: NodeId) -> Vec<CycleMember> {
        let mut tree = vec![CycleMember::new(entry)];
        let mut seen = HashSet::from_iter([entry]);
        let mut parent = 0;
        while parent < tree.len() {
            let node = tree[parent].node;
            let first_child = tree.len();
            let mut amount = self.ending(node);
            for neighbour in self.neighbours(node) {
                // Nothing flows along the edges inside a cycle, so this adds only what leaves it.
                amount += neighbour.amount.value;
                if self.components.of[neighbour.node] != self.components.of[entry] {
                    continue;
                }
                if seen.insert(neighbour.node) {
                    tree.push(CycleMember::new(neighbour.node));
                }
            }
            tree[parent].amount = amount;
            tree[parent].children = first_child..tree.len();
            self.count_work(node);
            parent += 1;
        }

        for parent in (0..tree.len()).rev() {
            for child in tree[parent].children.clone() {
                tree[parent].amount += tree[child].amount;
            }
        }
        tree
    }
}

fn self_cost_by_node(analysis: &Analysis, site_costs: &Array1<i64>) -> Vec<i64> {
    let mut own = vec![0; analysis.profile.nodes.len()];
    for (site, cost) in analysis.profile.sites.iter().zip(site_costs) {
        own[site.node] += cost;
    }
    for cost in &mut own {
        *cost = (*cost).max(0);
    }
    own
}

/// For each component, the node at which its stacks start if it is a root. In a cycle, that is the
/// member whose cost its callers explain least.
fn start_of_components(
    analysis: &Analysis,
    components: &Components,
    own: &[i64],
    call_costs: &Array1<i64>,
) -> Vec<usize> {
    let mut unexplained: Vec<i128> = own.iter().copied().map(i128::from).collect();
    for edge in analysis.edges() {
        unexplained[edge.from] += i128::from(call_costs[edge.row]);
        unexplained[edge.to] -= i128::from(call_costs[edge.row]);
    }

    let members = Lists::new(components.len(), components.of.iter().copied().map(Some));
    let mut starts = Vec::with_capacity(components.len());
    for component in 0..components.len() {
        let members = members.of(component).iter().copied();
        starts.push(
            members
                .min_by_key(|&node| Reverse(unexplained[node]))
                .unwrap_or_default(),
        );
    }
    starts
}
