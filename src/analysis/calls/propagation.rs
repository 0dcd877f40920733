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

use ndarray::ArrayView1;

use super::apportion::{apportion, wide_sum};
use super::graph::{Components, Lists};
use crate::analysis::{Analysis, Figure};
use crate::profile::{Id, NodeId};

pub struct Propagation {
    /// The cycles among the nodes, along the edges that have no bucket.
    pub components: Components,
    /// For each component, the calls into it.
    incoming: Lists<Link>,
}

/// An edge that an amount can rise through. It copies what a pass needs, to save looking it up.
#[derive(Clone, Copy, Default)]
pub struct Link {
    /// Its index among the analysis's edges.
    pub edge: usize,
    /// Its row in the profile's `call_costs`.
    row: usize,
    /// The caller's component.
    pub caller: usize,
    /// What collects the amounts that reach it.
    bucket: Option<usize>,
}

/// What decides the proportions in which an amount is split among callers.
pub struct Weights {
    by_link: Vec<i64>,
    /// For each component, the part of its cost that no call accounts for.
    as_root: Vec<i64>,
    /// No amount can exceed these weights, so one that equals them can be split in only one way.
    are_upper_bounds: bool,
}

/// Where the paths upwards from a component end.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Destination {
    Root,
    Bucket(usize),
    Several,
}

impl Propagation {
    /// Takes a bucket, or none, for each of the analysis's edges.
    pub fn new(analysis: &Analysis, buckets: &[Option<usize>]) -> Self {
        let edges = analysis.edges().iter().zip(buckets.iter().copied());
        // Nothing passes an edge that has a bucket, so such an edge closes no cycle.
        let open_edges = edges.clone().filter(|(_, bucket)| bucket.is_none());
        let ends = open_edges.map(|(edge, _)| (edge.from.index(), edge.to.index()));
        let components = Components::new(analysis.profile.nodes.len(), ends);
        let links = edges.enumerate().filter_map(|(index, (edge, bucket))| {
            let (caller, callee) = (components.of[edge.from], components.of[edge.to]);
            let link = Link {
                edge: index,
                row: edge.row,
                caller,
                bucket,
            };
            if bucket.is_none() && caller == callee {
                return None;
            }
            Some((callee, link))
        });
        Self {
            incoming: Lists::of_pairs(components.len(), links),
            components,
        }
    }

    pub fn calls_into(&self, component: usize) -> &[Link] {
        self.incoming.of(component)
    }

    /// Each call into a component with its weight. `None` stands for the part of the component's
    /// cost that no call accounts for, if there is any.
    pub fn ways_into(
        &self,
        weights: &Weights,
        component: usize,
    ) -> impl Iterator<Item = (Option<&Link>, i64)> {
        let links = self.calls_into(component).iter().map(Some);
        let by_link = &weights.by_link[self.incoming.range(component)];
        let as_root = weights.as_root[component];
        let calls = links.zip(by_link.iter().copied());
        calls.chain((as_root > 0).then_some((None, as_root)))
    }

    /// Weighs by the recorded event in the given column.
    pub fn weigh_by_event(&self, analysis: &Analysis, event: usize) -> Weights {
        let profile = &analysis.profile;
        let node_costs = analysis.node_costs().column(event);
        let site_costs = profile.site_costs.column(event);
        // The first test is much the faster, and settles nearly every profile.
        let has_signs = profile.totals[event] != profile.magnitudes[event];
        let has_negative_site = has_signs && site_costs.iter().any(|&cost| cost < 0);
        Weights {
            are_upper_bounds: !has_negative_site,
            ..self.weigh_by_cost(node_costs, profile.call_costs.column(event))
        }
    }

    /// Weighs by any measure, given its self cost in each node and its cost in each call.
    pub fn weigh_by_cost(
        &self,
        node_costs: ArrayView1<i64>,
        call_costs: ArrayView1<i64>,
    ) -> Weights {
        let links = self.incoming.all();
        let weight = |link: &Link| call_costs[link.row].max(0);
        let by_link: Vec<i64> = links.iter().map(weight).collect();

        // What a component spends or passes on, less what its callers paid.
        let mut unpaid = vec![0_i128; self.components.len()];
        for (&component, &cost) in self.components.of.iter().zip(node_costs) {
            unpaid[component] += i128::from(cost);
        }
        for (link, &cost) in links.iter().zip(&by_link) {
            unpaid[link.caller] += i128::from(cost);
        }
        let mut as_root = Vec::with_capacity(unpaid.len());
        for (component, cost) in unpaid.into_iter().enumerate() {
            let paid = wide_sum(&by_link[self.incoming.range(component)]);
            as_root.push((cost - paid).clamp(0, i64::MAX.into()) as i64);
        }

        Weights {
            by_link,
            as_root,
            are_upper_bounds: false,
        }
    }

    pub fn weigh_by_calls(&self, analysis: &Analysis) -> Weights {
        // A call that was under way when counting began has a count of zero.
        let weight = |link: &Link| analysis.edges()[link.edge].count.max(1);
        Weights {
            by_link: self.incoming.all().iter().map(weight).collect(),
            as_root: vec![0; self.components.len()],
            are_upper_bounds: false,
        }
    }

    /// Passes up the amounts that start at the given nodes, and tells `reach` what comes to each
    /// call. Returns what stayed in each component, because no call accounts for it.
    pub fn propagate(
        &self,
        weights: &Weights,
        amounts: impl IntoIterator<Item = (NodeId, Figure)>,
        mut reach: impl FnMut(&Link, Figure),
    ) -> Vec<Figure> {
        self.propagate_while(weights, amounts, |link, amount| {
            reach(link, amount);
            true
        })
    }

    /// The same, but an amount rises past a call only if `reach` returns true.
    pub fn propagate_while(
        &self,
        weights: &Weights,
        amounts: impl IntoIterator<Item = (NodeId, Figure)>,
        mut reach: impl FnMut(&Link, Figure) -> bool,
    ) -> Vec<Figure> {
        let mut pending = vec![Figure::default(); self.components.len()];
        for (node, amount) in amounts {
            pending[self.components.of[node]] += amount;
        }

        let destinations = self.destinations(weights);
        let mut shares = Vec::new();
        for component in 0..pending.len() {
            let amount = pending[component];
            let calls = &weights.by_link[self.incoming.range(component)];
            if amount == Figure::default() || wide_sum(calls) == 0 {
                continue;
            }
            shares.clear();
            shares.extend(calls);
            shares.push(weights.as_root[component]);

            let is_everything =
                weights.are_upper_bounds && wide_sum(&shares) == i128::from(amount.value);
            let is_guess = !is_everything && destinations[component] == Destination::Several;
            let estimated = amount.estimated || is_guess;

            let parts = apportion(amount.value, &shares);
            let part = |index: usize| Figure::new(parts[index], estimated && shares[index] > 0);
            for (index, link) in self.calls_into(component).iter().enumerate() {
                if reach(link, part(index)) && link.bucket.is_none() {
                    pending[link.caller] += part(index);
                }
            }
            pending[component] = part(calls.len());
        }
        pending
    }

    /// Passes the amounts up, and returns what each bucket collected. One more figure, at the end,
    /// holds what reached a root.
    pub fn collect(
        &self,
        weights: &Weights,
        amounts: impl IntoIterator<Item = (NodeId, Figure)>,
        bucket_count: usize,
    ) -> Vec<Figure> {
        let mut collected = vec![Figure::default(); bucket_count + 1];
        let at_roots = self.propagate(weights, amounts, |link, amount| {
            if let Some(bucket) = link.bucket {
                collected[bucket] += amount;
            }
        });
        for amount in at_roots {
            collected[bucket_count] += amount;
        }
        collected
    }

    fn destinations(&self, weights: &Weights) -> Vec<Destination> {
        let mut destinations = vec![Destination::Root; self.components.len()];
        // Callers have higher numbers, so they are settled before their callees.
        for component in (0..destinations.len()).rev() {
            let mut found = None;
            for (link, weight) in self.ways_into(weights, component) {
                if weight == 0 {
                    continue;
                }
                let destination = match link {
                    Some(link) => match link.bucket {
                        Some(bucket) => Destination::Bucket(bucket),
                        None => destinations[link.caller],
                    },
                    None => Destination::Root,
                };
                if *found.get_or_insert(destination) != destination {
                    found = Some(Destination::Several);
                }
            }
            destinations[component] = found.unwrap_or(Destination::Root);
        }
        destinations
    }
}
