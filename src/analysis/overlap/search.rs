//! Finds how much of a node runs outside some given calls, by searching up through its callers.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use ndarray::ArrayView1;

use crate::analysis::calls::propagation::{Propagation, Weights};
use crate::analysis::stacks::FlowGraph;
use crate::analysis::{Analysis, Costs};
use crate::profile::NodeId;

/// The searches for one view may follow this many calls between them. Without a limit, the time
/// would grow with the number of searches times the size of the graph.
const SHARED_STEPS: usize = 5_000_000;
/// Each node that a search starts from adds enough steps to climb the deepest stack of a heap run.
const STEPS_PER_NODE: usize = 512;

/// The share of a node's cost that is spent outside the calls.
#[derive(Clone, Copy, PartialEq)]
pub enum Outside {
    All,
    Nothing,
    /// The node may run both inside and outside. The fraction is a guess from what its callers cost.
    About(f64),
}

impl Outside {
    /// Adds this share of `costs` to `sum`.
    pub fn add_share(self, sum: &mut Costs, costs: ArrayView1<i64>) {
        match self {
            Self::All => sum.add_row(costs),
            Self::Nothing => {}
            Self::About(fraction) => {
                let share = costs.mapv(|cost| (cost as f64 * fraction).round() as i64);
                sum.add_row(share.view());
                sum.estimated = true;
            }
        }
    }
}

/// By component of the graph. Those that are not listed are wholly outside.
type Shares = BTreeMap<usize, Outside>;

pub struct Search<'a> {
    analysis: &'a Analysis,
    steps_per_search: usize,
    /// Most searches end without the graph, and so without its weights.
    weights: OnceCell<Weights>,
}

impl<'a> Search<'a> {
    pub fn new(analysis: &'a Analysis, search_count: usize) -> Self {
        Self {
            analysis,
            steps_per_search: SHARED_STEPS / search_count.max(1),
            weights: OnceCell::new(),
        }
    }

    /// Returns the share of each of the `nodes`. The `calls` are indexes of edges, sorted.
    pub fn run(
        &self,
        nodes: impl Iterator<Item = NodeId>,
        calls: &[usize],
    ) -> impl Fn(NodeId) -> Outside {
        // A call leads only to functions whose component has its callee's number or a lower one.
        let analysis = self.analysis;
        let number = |node: NodeId| analysis.graph.cycles.of[analysis.functions.of_node[node]];
        let callees = calls.iter().map(|&call| analysis.edges()[call].to);
        let highest = callees.map(number).max();
        let in_reach = nodes.filter(|&node| highest.is_some_and(|most| number(node) <= most));
        let starts: BTreeSet<usize> = in_reach.map(|node| self.component(node)).collect();

        let shares = self.shares(&starts, calls).unwrap_or_else(|| {
            let unknown = starts.iter().map(|&start| (start, Outside::About(1.0)));
            unknown.collect()
        });
        move |node| {
            if shares.is_empty() {
                return Outside::All;
            }
            *shares.get(&self.component(node)).unwrap_or(&Outside::All)
        }
    }

    /// The shares of the `starts` and their callers. `None` if that takes too many steps.
    fn shares(&self, starts: &BTreeSet<usize>, calls: &[usize]) -> Option<Shares> {
        let mut shares = Shares::new();
        if starts.is_empty() {
            return Some(shares);
        }
        let mut highest = 0;
        let mut cycles_with_a_call = BTreeSet::new();
        for edge in calls.iter().map(|&call| &self.analysis.edges()[call]) {
            let callee = self.component(edge.to);
            highest = highest.max(callee);
            if callee == self.component(edge.from) {
                cycles_with_a_call.insert(callee);
            }
        }

        let mut steps_left = self.steps_per_search + STEPS_PER_NODE * starts.len();
        let mut found = BTreeSet::new();
        let mut pending = Vec::from_iter(starts.iter().copied());
        while let Some(component) = pending.pop() {
            if component <= highest && found.insert(component) {
                let links = self.graph().calls_into(component);
                steps_left = steps_left.checked_sub(links.len())?;
                pending.extend(links.iter().map(|link| link.caller));
            }
        }

        // Callers have higher numbers, so they are settled before their callees.
        for &component in found.iter().rev() {
            let mut share = self.share_on_entry(component, calls, &shares);
            if share == Outside::All && cycles_with_a_call.contains(&component) {
                share = Outside::About(1.0);
            }
            shares.insert(component, share);
        }
        Some(shares)
    }

    /// Combines all the ways into a component, given the shares of its callers.
    fn share_on_entry(&self, component: usize, calls: &[usize], known: &Shares) -> Outside {
        let graph = self.graph();
        let weigh = || graph.weigh_by_event(self.analysis, 0);
        let weights = self.weights.get_or_init(weigh);
        let (mut outside, mut whole) = (0.0, 0.0);
        let mut first = None;
        let mut all_agree = true;
        for (link, weight) in graph.ways_into(weights, component) {
            let share = match link {
                Some(link) if calls.binary_search(&link.edge).is_ok() => Outside::Nothing,
                Some(link) => *known.get(&link.caller).unwrap_or(&Outside::All),
                None => Outside::All,
            };
            all_agree &= *first.get_or_insert(share) == share;
            // A call that costs nothing in the first event may cost something in another.
            let weight = weight.max(1) as f64;
            whole += weight;
            outside += match share {
                Outside::All => weight,
                Outside::Nothing => 0.0,
                Outside::About(fraction) => weight * fraction,
            };
        }
        if all_agree {
            return first.unwrap_or(Outside::All);
        }
        Outside::About(outside / whole)
    }

    fn component(&self, node: NodeId) -> usize {
        self.graph().components.of[node]
    }

    /// The call graph of the nodes, with each cycle as one component.
    fn graph(&self) -> &Propagation {
        &FlowGraph::of(self.analysis).propagation
    }
}
