//! One event's cost as a flow through the call graph, which can be followed up or down.
//!
//! Recorded call costs do not quite add up, and count nested calls repeatedly. In a flow, all that
//! enters a component leaves it again or is spent there.

use std::borrow::Cow;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::ascent::{Ascent, Load};
use super::graph::{Components, Lists};
use super::{Analysis, FunctionId};
use crate::profile::{Id, Measure, NodeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    ToCallees,
    ToCallers,
}

/// A node on one way through its component. The order is that in which a flow passes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stop {
    rank: usize,
    entry: NodeId,
    /// In the route from `entry`.
    step: usize,
    pub node: NodeId,
}

/// How the flow at a stop divides.
pub struct Fork {
    /// What ends here: self cost going down, cost as a root going up.
    pub ending: i64,
    pub ways: Vec<Way>,
    /// The proportions hold for the whole flow through the stop, without guesswork.
    pub is_exact: bool,
    pub calls_itself: bool,
}

pub struct Way {
    pub to: Stop,
    pub amount: i64,
    pub calls: i64,
}

/// A step of a breadth-first tree over a cycle: every member once, reached by a real call.
struct Step {
    node: NodeId,
    calls: i64,
    /// All that leaves the cycle from here or further along.
    amount: i64,
    next: std::ops::Range<usize>,
}

pub struct Flow<'a> {
    analysis: &'a Analysis<'a>,
    direction: Direction,
    components: Cow<'a, Components>,
    by_edge: Vec<Load>,
    /// By node. Negative costs cannot flow, and count as zero.
    pub own: Vec<i64>,
    pub as_root: Vec<i64>,
    onward: Lists,
    routes: HashMap<NodeId, Rc<[Step]>>,
    /// Edges looked at so far, which callers use to bound their effort.
    pub work: usize,
}

impl<'a> Flow<'a> {
    pub fn new(analysis: &'a Analysis<'a>, measure: &Measure, direction: Direction) -> Self {
        let (profile, edges) = (analysis.profile, &analysis.edges);
        let site_costs = measure.of_rows(&profile.site_costs);
        let call_costs = profile
            .call_costs
            .rows()
            .into_iter()
            .map(|row| measure.of(row))
            .collect::<ndarray::Array1<_>>();
        let mut own = vec![0; profile.nodes.len()];
        profile
            .sites
            .iter()
            .zip(&site_costs)
            .for_each(|(site, cost)| own[site.node] += cost);
        own.iter_mut().for_each(|cost| *cost = (*cost).max(0));

        let ascent = Ascent::new(analysis, vec![None; edges.len()]);
        let loads = own
            .iter()
            .map(|&amount| Load {
                amount,
                estimated: false,
            })
            .enumerate();
        let carried = ascent.carry(&ascent.by_cost(site_costs.view(), call_costs.view()), loads);
        let components = ascent.components;

        // A cycle that is a root starts at the member whose cost its callers explain least.
        let mut unexplained: Vec<i128> = own.iter().copied().map(i128::from).collect();
        for edge in edges {
            unexplained[edge.from] += i128::from(call_costs[edge.row]);
            unexplained[edge.to] -= i128::from(call_costs[edge.row]);
        }
        let members = Lists::new(components.len(), components.of.iter().copied().map(Some));
        let mut as_root = vec![0; own.len()];
        for (component, load) in carried.at_roots.iter().enumerate() {
            if let Some(&start) = members
                .of(component)
                .iter()
                .min_by_key(|&&node| -unexplained[node])
            {
                as_root[start] = load.amount;
            }
        }

        let mut by_edge = carried.by_edge;
        for (load, edge) in by_edge.iter_mut().zip(edges) {
            // Callgrind's calls exceed their callees by up to two instructions at the exit.
            load.estimated = load.amount.abs_diff(call_costs[edge.row]) > 2;
        }
        let start = |edge: &super::Edge| {
            if direction == Direction::ToCallees {
                edge.from
            } else {
                edge.to
            }
        };
        let onward = Lists::new(
            own.len(),
            edges.iter().map(|edge| Some(start(edge).index())),
        );
        Self {
            analysis,
            direction,
            components,
            by_edge,
            own,
            as_root,
            onward,
            routes: HashMap::default(),
            work: 0,
        }
    }

    /// The stop at which a flow enters the component of `node`.
    pub fn enter(&self, node: NodeId) -> Stop {
        let component = self.components.of[node];
        let rank = if self.direction == Direction::ToCallers {
            component
        } else {
            self.components.len() - component
        };
        Stop {
            rank,
            entry: node,
            step: 0,
            node,
        }
    }

    fn ending(&self, node: NodeId) -> i64 {
        if self.direction == Direction::ToCallees {
            self.own[node]
        } else {
            self.as_root[node]
        }
    }

    /// The far end, flow and call count of each edge that leads on from `node`.
    pub fn neighbours(&self, node: NodeId) -> impl Iterator<Item = (NodeId, Load, i64)> {
        self.onward.of(node.index()).iter().map(|&index| {
            let edge = &self.analysis.edges[index];
            let end = if self.direction == Direction::ToCallees {
                edge.to
            } else {
                edge.from
            };
            (end, self.by_edge[index], edge.count)
        })
    }

    pub fn fork(&mut self, stop: Stop) -> Fork {
        let is_in_cycle = self.components.is_in_cycle(stop.node.index());
        let mut fork = Fork {
            ending: self.ending(stop.node),
            ways: Vec::new(),
            is_exact: !is_in_cycle,
            calls_itself: false,
        };
        for (end, load, calls) in self.neighbours(stop.node) {
            if self.components.of[end] == self.components.of[stop.node] {
                fork.calls_itself |= end == stop.node;
            } else {
                fork.is_exact &= !load.estimated;
                fork.ways.push(Way {
                    to: self.enter(end),
                    amount: load.amount,
                    calls,
                });
            }
        }
        self.work += 1 + self.onward.of(stop.node.index()).len();
        if is_in_cycle {
            let route = self.route(stop.entry);
            fork.ways.extend(route[stop.step].next.clone().map(|step| {
                let Step {
                    node,
                    calls,
                    amount,
                    ..
                } = route[step];
                Way {
                    to: Stop { step, node, ..stop },
                    amount,
                    calls,
                }
            }));
        }
        fork
    }

    /// The self cost of the nodes whose flow divides among stacks in only one way.
    pub fn exact_cost(&self) -> i64 {
        let (edges, of) = (&self.analysis.edges, &self.components.of);
        let is_used = |edge: usize| self.by_edge[edge].amount > 0;
        let entries = Lists::new(
            self.own.len(),
            (0..edges.len()).map(|edge| is_used(edge).then_some(edges[edge].to.index())),
        );
        let exits = Lists::new(
            self.own.len(),
            (0..edges.len()).map(|edge| is_used(edge).then_some(edges[edge].from.index())),
        );
        let mut callers_first: Vec<usize> = (0..self.own.len()).collect();
        callers_first.sort_unstable_by_key(|&node| std::cmp::Reverse(of[node]));
        // Stacks are numbered as they are met. Direct recursion stays on its caller's stack.
        let of_node = &self.analysis.functions.of_node;
        let mut numbers: HashMap<(Option<usize>, FunctionId), usize> = HashMap::default();
        let mut sole_stack: Vec<Option<usize>> = vec![None; self.own.len()];
        let mut exact = 0;
        for node in callers_first
            .into_iter()
            .filter(|&node| !self.components.is_in_cycle(node))
        {
            let mut under = |parent: Option<usize>| {
                let next = numbers.len();
                *numbers.entry((parent, of_node[node])).or_insert(next)
            };
            let as_root = (self.as_root[node] > 0).then(|| Some(under(None)));
            let callers = entries.of(node).iter().map(|&edge| edges[edge].from);
            let via = |caller: NodeId| {
                sole_stack[caller].map(|stack| {
                    if of_node[caller] == of_node[node] {
                        stack
                    } else {
                        under(Some(stack))
                    }
                })
            };
            let Some(stacks) = callers
                .map(via)
                .chain(as_root)
                .collect::<Option<Vec<usize>>>()
            else {
                continue;
            };
            sole_stack[node] = stacks
                .first()
                .copied()
                .filter(|first| stacks.iter().all(|stack| stack == first));
            // A leaf's cost under each caller is the cost of that call.
            if sole_stack[node].is_some() || exits.of(node).is_empty() {
                exact += self.own[node];
            }
        }
        exact
    }

    fn route(&mut self, entry: NodeId) -> Rc<[Step]> {
        if let Some(route) = self.routes.get(&entry) {
            return Rc::clone(route);
        }
        let mut steps = vec![Step {
            node: entry,
            calls: 0,
            amount: 0,
            next: 0..0,
        }];
        let mut seen = HashSet::from_iter([entry]);
        let mut at = 0;
        while let Some(&Step { node, .. }) = steps.get(at) {
            let (first, mut amount) = (steps.len(), self.ending(node));
            let mut calls_to: HashMap<NodeId, i64> = HashMap::default();
            for (end, load, calls) in self.neighbours(node) {
                amount += load.amount;
                if self.components.of[end] == self.components.of[entry] {
                    *calls_to.entry(end).or_default() += calls;
                    steps.extend(seen.insert(end).then_some(Step {
                        node: end,
                        calls: 0,
                        amount: 0,
                        next: 0..0,
                    }));
                }
            }
            steps[first..]
                .iter_mut()
                .for_each(|step| step.calls = calls_to[&step.node]);
            (steps[at].amount, steps[at].next) = (amount, first..steps.len());
            self.work += 1 + self.onward.of(node.index()).len();
            at += 1;
        }
        for at in (0..steps.len()).rev() {
            steps[at].amount += steps[steps[at].next.clone()]
                .iter()
                .map(|step| step.amount)
                .sum::<i64>();
        }
        Rc::clone(self.routes.entry(entry).or_insert(steps.into()))
    }
}
