//! Passes cost from callees up to their callers, until a call that catches it or a root.
//!
//! Cycles are condensed, and a load is split among the calls into a component in proportion to
//! their cost. That is exact when the load is all that those calls cost, or when every way up
//! ends in the same place.

use std::borrow::Cow;

use ndarray::ArrayView1;

use super::Analysis;
use super::apportion::{apportion, wide_sum};
use super::functions::Edge;
use super::graph::{Components, Lists};
use crate::profile::Id;

pub struct Ascent<'a> {
    analysis: &'a Analysis<'a>,
    /// By edge: the bucket in which it catches what reaches it.
    catches: Vec<Option<usize>>,
    /// Of the nodes, joined by the edges that catch nothing.
    pub components: Cow<'a, Components>,
    /// By component: the edges through which load leaves it.
    ways_up: Lists,
}

/// What decides the proportions.
pub struct Weights {
    by_edge: Vec<i64>,
    /// By component: the part of its cost that no call accounts for.
    as_root: Vec<i64>,
    /// No load can exceed these weights, so one that equals them has only one way to be split.
    are_bounds: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    pub amount: i64,
    pub estimated: bool,
}

impl Load {
    pub fn add(&mut self, other: Self) {
        self.amount = self.amount.saturating_add(other.amount);
        self.estimated |= other.estimated;
    }
}

pub struct Carried {
    pub by_edge: Vec<Load>,
    /// By component.
    pub at_roots: Vec<Load>,
}

/// Where the ways up from a component end.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Root,
    Bucket(usize),
    Several,
}

impl<'a> Ascent<'a> {
    pub fn new(analysis: &'a Analysis<'a>, catches: Vec<Option<usize>>) -> Self {
        let edges = || analysis.edges.iter().zip(&catches);
        let open = edges()
            .filter(|(_, catch)| catch.is_none())
            .map(|(edge, _)| (edge.from.index(), edge.to.index()));
        let condense = || Components::new(analysis.profile.nodes.len(), open);
        let components = match catches.iter().all(Option::is_none) {
            true => Cow::Borrowed(analysis.node_components.get_or_init(condense)),
            false => Cow::Owned(condense()),
        };
        let leaves = |edge: &Edge, catch: &Option<usize>| {
            catch.is_some() || components.of[edge.from] != components.of[edge.to]
        };
        let ways_up =
            edges().map(|(edge, catch)| leaves(edge, catch).then_some(components.of[edge.to]));
        Self {
            analysis,
            ways_up: Lists::new(components.len(), ways_up),
            components,
            catches,
        }
    }

    /// Weighs by one event, given its self cost by site and its inclusive cost by call.
    pub fn by_cost(&self, site_costs: ArrayView1<i64>, call_costs: ArrayView1<i64>) -> Weights {
        let (edges, of) = (&self.analysis.edges, &self.components.of);
        let by_edge: Vec<i64> = edges
            .iter()
            .map(|edge| call_costs[edge.row].max(0))
            .collect();
        let mut balance = vec![0_i128; self.components.len()];
        for (site, &cost) in self.analysis.profile.sites.iter().zip(site_costs) {
            balance[of[site.node]] += i128::from(cost);
        }
        for (edge, &cost) in edges.iter().zip(&by_edge) {
            balance[of[edge.from]] += i128::from(cost);
            balance[of[edge.to]] -= i128::from(cost);
        }
        let as_root = balance
            .into_iter()
            .map(|rest| rest.clamp(0, i64::MAX.into()) as i64)
            .collect();
        Weights {
            by_edge,
            as_root,
            are_bounds: site_costs.iter().all(|&cost| cost >= 0),
        }
    }

    pub fn by_calls(&self) -> Weights {
        // A call that was active when counting began has a count of zero.
        let by_edge = self
            .analysis
            .edges
            .iter()
            .map(|edge| edge.count.max(1))
            .collect();
        Weights {
            by_edge,
            as_root: vec![0; self.components.len()],
            are_bounds: false,
        }
    }

    /// Carries up the loads that start at the given nodes.
    pub fn carry(&self, weights: &Weights, loads: impl Iterator<Item = (usize, Load)>) -> Carried {
        let fates = self.fates(weights);
        let mut pending = vec![Load::default(); self.components.len()];
        loads.for_each(|(node, load)| pending[self.components.of[node]].add(load));
        let mut by_edge = vec![Load::default(); self.catches.len()];
        let mut shares = Vec::new();
        for component in 0..pending.len() {
            let (load, ways) = (pending[component], self.ways_up.of(component));
            if load.amount == 0 && !load.estimated {
                continue;
            }
            shares.clear();
            shares.extend(ways.iter().map(|&edge| weights.by_edge[edge]));
            if wide_sum(&shares) == 0 {
                continue;
            }
            shares.push(weights.as_root[component]);
            let is_whole = weights.are_bounds && wide_sum(&shares) == i128::from(load.amount);
            let estimated = load.estimated || !(is_whole || fates[component] != Fate::Several);
            let parts = apportion(load.amount, &shares);
            let part = |way: usize| Load {
                amount: parts[way],
                estimated: estimated && shares[way] > 0,
            };
            pending[component] = part(ways.len());
            for (way, &edge) in ways.iter().enumerate() {
                by_edge[edge] = part(way);
                if self.catches[edge].is_none() {
                    pending[self.components.of[self.analysis.edges[edge].from]].add(part(way));
                }
            }
        }
        Carried {
            by_edge,
            at_roots: pending,
        }
    }

    /// Like [`Self::carry`], but sums what each of `buckets` catches. One more holds the rest.
    pub fn collect(
        &self,
        weights: &Weights,
        loads: impl Iterator<Item = (usize, Load)>,
        buckets: usize,
    ) -> Vec<Load> {
        let carried = self.carry(weights, loads);
        let mut caught = vec![Load::default(); buckets + 1];
        for (catch, load) in self.catches.iter().zip(carried.by_edge) {
            if let Some(bucket) = *catch {
                caught[bucket].add(load);
            }
        }
        carried
            .at_roots
            .into_iter()
            .for_each(|load| caught[buckets].add(load));
        caught
    }

    fn fates(&self, weights: &Weights) -> Vec<Fate> {
        let mut fates = vec![Fate::Root; self.components.len()];
        for component in (0..fates.len()).rev() {
            let ways = self
                .ways_up
                .of(component)
                .iter()
                .filter(|&&edge| weights.by_edge[edge] > 0);
            let above = |edge: usize| fates[self.components.of[self.analysis.edges[edge].from]];
            let ends =
                ways.map(|&edge| self.catches[edge].map_or_else(|| above(edge), Fate::Bucket));
            let ends = ends.chain((weights.as_root[component] > 0).then_some(Fate::Root));
            let fate = ends.reduce(|one, other| if one == other { one } else { Fate::Several });
            fates[component] = fate.unwrap_or(Fate::Root);
        }
        fates
    }
}
