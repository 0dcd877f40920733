//! Passes cost from callees up to their callers. This is where a figure becomes an estimate.
//!
//! Suppose that `grow` spent 90 in `malloc`, and that `push` called `grow` for 200 in all and
//! `extend` for 100. The profile does not say which of the two caused which calls of `malloc`, so
//! they get 60 and 30, as estimates. The split is exact in two cases: when the amount is all that
//! those calls cost, and when every path upwards ends in the same place.
//!
//! An amount rises until it reaches a root, or a call that was given a *bucket*. With `--mine`, the
//! calls that the user's code makes have buckets, one for each row of the report. Each cycle is
//! treated as one vertex, so that the graph can be walked in one pass, callees first.

use std::borrow::Cow;

use ndarray::ArrayView1;

use super::apportion::{apportion, wide_sum};
use super::graph::{Components, Lists};
use super::{Analysis, Figure};
use crate::profile::{Id, NodeId};

pub struct Propagation<'a> {
    analysis: &'a Analysis,
    /// For each edge, the bucket that collects what reaches it.
    buckets: Vec<Option<usize>>,
    /// The cycles among the nodes, along the edges that have no bucket.
    pub components: Cow<'a, Components>,
    /// For each component, the edges that call into it.
    incoming: Lists,
}

/// What decides the proportions in which an amount is split among callers.
pub struct Weights {
    by_edge: Vec<i64>,
    /// For each component, the part of its cost that no call accounts for.
    as_root: Vec<i64>,
    /// No amount can exceed these weights, so one that equals them can be split in only one way.
    are_upper_bounds: bool,
}

/// Where the amounts went.
pub struct Propagated {
    /// What passed through or ended at each edge.
    pub by_edge: Vec<Figure>,
    /// What stayed in each component, because no call accounts for it.
    pub at_roots: Vec<Figure>,
}

/// Where the paths upwards from a component end.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Destination {
    Root,
    Bucket(usize),
    Several,
}

impl<'a> Propagation<'a> {
    /// Takes a bucket, or none, for each of the analysis's edges.
    pub fn new(analysis: &'a Analysis, buckets: Vec<Option<usize>>) -> Self {
        let components = if buckets.iter().all(Option::is_none) {
            Cow::Borrowed(
                analysis
                    .node_components
                    .get_or_init(|| condense(analysis, &buckets)),
            )
        } else {
            Cow::Owned(condense(analysis, &buckets))
        };

        let entered = analysis.edges().iter().zip(&buckets).map(|(edge, bucket)| {
            let callee = components.of[edge.to];
            let is_internal = bucket.is_none() && components.of[edge.from] == callee;
            if is_internal { None } else { Some(callee) }
        });
        Self {
            analysis,
            incoming: Lists::new(components.len(), entered),
            components,
            buckets,
        }
    }

    /// Weighs by one event, given its self cost at each site and its cost in each call.
    pub fn weigh_by_cost(
        &self,
        site_costs: ArrayView1<i64>,
        call_costs: ArrayView1<i64>,
    ) -> Weights {
        let edges = self.analysis.edges();
        let component = &self.components.of;
        let by_edge: Vec<i64> = edges
            .iter()
            .map(|edge| call_costs[edge.row].max(0))
            .collect();

        // What a component spends or passes on, less what its callers paid.
        let mut unpaid = vec![0_i128; self.components.len()];
        for (site, &cost) in self.analysis.profile.sites.iter().zip(site_costs) {
            unpaid[component[site.node]] += i128::from(cost);
        }
        for (edge, &cost) in edges.iter().zip(&by_edge) {
            unpaid[component[edge.from]] += i128::from(cost);
            unpaid[component[edge.to]] -= i128::from(cost);
        }

        Weights {
            by_edge,
            as_root: unpaid
                .iter()
                .map(|&cost| cost.clamp(0, i64::MAX.into()) as i64)
                .collect(),
            are_upper_bounds: site_costs.iter().all(|&cost| cost >= 0),
        }
    }

    pub fn weigh_by_calls(&self) -> Weights {
        Weights {
            // A call that was under way when counting began has a count of zero.
            by_edge: self
                .analysis
                .edges()
                .iter()
                .map(|edge| edge.count.max(1))
                .collect(),
            as_root: vec![0; self.components.len()],
            are_upper_bounds: false,
        }
    }

    /// Passes up the amounts that start at the given nodes.
    pub fn propagate(
        &self,
        weights: &Weights,
        amounts: impl IntoIterator<Item = (NodeId, Figure)>,
    ) -> Propagated {
        let mut pending = vec![Figure::default(); self.components.len()];
        for (node, amount) in amounts {
            pending[self.components.of[node]] += amount;
        }

        let destinations = self.destinations(weights);
        let mut by_edge = vec![Figure::default(); self.buckets.len()];
        let mut shares = Vec::new();
        for component in 0..pending.len() {
            let amount = pending[component];
            if amount == Figure::default() {
                continue;
            }
            let incoming = self.incoming.of(component);
            shares.clear();
            shares.extend(incoming.iter().map(|&edge| weights.by_edge[edge]));
            if wide_sum(&shares) == 0 {
                continue;
            }
            shares.push(weights.as_root[component]);

            let is_everything =
                weights.are_upper_bounds && wide_sum(&shares) == i128::from(amount.value);
            let is_guess = !is_everything && destinations[component] == Destination::Several;
            let estimated = amount.estimated || is_guess;

            let parts = apportion(amount.value, &shares).into_iter().zip(&shares);
            let mut parts = parts.map(|(part, &share)| Figure::new(part, estimated && share > 0));
            for (&edge, part) in incoming.iter().zip(&mut parts) {
                by_edge[edge] = part;
                if self.buckets[edge].is_none() {
                    pending[self.caller_component(edge)] += part;
                }
            }
            pending[component] = parts.next().unwrap_or_default();
        }
        Propagated {
            by_edge,
            at_roots: pending,
        }
    }

    /// Passes the amounts up, and returns what each bucket collected. One more figure, at the end,
    /// holds what reached a root.
    pub fn collect(
        &self,
        weights: &Weights,
        amounts: impl IntoIterator<Item = (NodeId, Figure)>,
        bucket_count: usize,
    ) -> Vec<Figure> {
        let propagated = self.propagate(weights, amounts);
        let mut collected = vec![Figure::default(); bucket_count + 1];
        for (bucket, amount) in self.buckets.iter().zip(propagated.by_edge) {
            if let Some(bucket) = *bucket {
                collected[bucket] += amount;
            }
        }
        for amount in propagated.at_roots {
            collected[bucket_count] += amount;
        }
        collected
    }

    fn caller_component(&self, edge: usize) -> usize {
        self.components.of[self.analysis.edges()[edge].from]
    }

    fn destinations(&self, weights: &Weights) -> Vec<Destination> {
        let mut destinations = vec![Destination::Root; self.components.len()];
        // Callers have higher numbers, so they are settled before their callees.
        for component in (0..destinations.len()).rev() {
            let mut found = None;
            if weights.as_root[component] > 0 {
                found = Some(Destination::Root);
            }
            for &edge in self.incoming.of(component) {
                if weights.by_edge[edge] == 0 {
                    continue;
                }
                let destination = match self.buckets[edge] {
                    Some(bucket) => Destination::Bucket(bucket),
                    None => destinations[self.caller_component(edge)],
                };
                found = match found {
                    Some(other) if other != destination => Some(Destination::Several),
                    _ => Some(destination),
                };
            }
            destinations[component] = found.unwrap_or(Destination::Root);
        }
        destinations
    }
}

/// Nothing passes an edge that has a bucket, so such an edge closes no cycle.
fn condense(analysis: &Analysis, buckets: &[Option<usize>]) -> Components {
    let open_edges = analysis
        .edges()
        .iter()
        .zip(buckets)
        .filter(|(_, bucket)| bucket.is_none())
        .map(|(edge, _)| (edge.from.index(), edge.to.index()));
    Components::new(analysis.profile.nodes.len(), open_edges)
}
