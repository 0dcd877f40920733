//! Cost, calls and branches by source line, for listings.

use std::collections::BTreeMap;

use ndarray::Array1;

use super::attribution::{Code, Viewpoint};
use super::inclusive::cap;
use super::{Analysis, FunctionId, Place};
use crate::profile::{Branch, Id, Site};

/// The calls from one line to one function.
pub struct LineCall {
    pub count: i64,
    /// Of the calls that do not lead back to the caller, which would count its cost twice.
    pub cost: Array1<i64>,
    pub is_recursive: bool,
    /// Where its caller stands in the call graph: callees have lower numbers than their callers.
    caller_rank: usize,
}

pub struct LineCosts {
    pub own: Array1<i64>,
    pub calls: BTreeMap<FunctionId, LineCall>,
    /// Taken and executed, by address and target line.
    pub branches: BTreeMap<(u64, u32), (i64, i64)>,
}

impl LineCosts {
    /// Leaves out calls that may lie within another: those of a closure that this line passes on.
    pub fn outer_calls(&self, analysis: &Analysis) -> impl Iterator<Item = &LineCall> {
        let onward = self.calls.iter().filter(|(_, call)| !call.is_recursive);
        let highest = onward
            .map(|(&callee, _)| analysis.costs.cycles.of[callee])
            .max();
        self.calls
            .values()
            .filter(move |call| Some(call.caller_rank) > highest)
    }

    pub fn callees(&self, analysis: &Analysis) -> Array1<i64> {
        let mut sum = Array1::zeros(self.own.len());
        self.outer_calls(analysis)
            .for_each(|call| add(&mut sum, call.cost.view(), analysis));
        sum
    }

    /// Whether `callees` may be too low.
    pub fn is_estimate(&self, analysis: &Analysis) -> bool {
        self.outer_calls(analysis)
            .filter(|call| !call.is_recursive)
            .count()
            < self.calls.len()
    }
}

fn add(sum: &mut Array1<i64>, cost: ndarray::ArrayView1<i64>, analysis: &Analysis) {
    sum.zip_mut_with(&cost, |sum, &cost| *sum = sum.saturating_add(cost));
    cap(sum.view_mut(), analysis.profile);
}

pub type Lines = BTreeMap<Place, LineCosts>;

/// Collects lines into the sets that `set_of` chooses for the code at each site.
pub fn collect<'a, K: Ord>(
    analysis: &'a Analysis<'a>,
    viewpoint: &Viewpoint<'a>,
    mut set_of: impl FnMut(&Site, Code<'a>) -> Option<K>,
) -> BTreeMap<K, Lines> {
    let profile = analysis.profile;
    let zeros = || Array1::zeros(profile.events.len());
    let plain = Viewpoint::new(analysis, false);
    let mut sets: BTreeMap<K, Lines> = BTreeMap::new();
    let mut update = |site: &Site, change: &mut dyn FnMut(&mut LineCosts)| {
        if let Some(code) = viewpoint.code(site).or_else(|| plain.code(site))
            && let Some(set) = set_of(site, code)
        {
            let empty = || LineCosts {
                own: zeros(),
                calls: BTreeMap::new(),
                branches: BTreeMap::new(),
            };
            change(
                sets.entry(set)
                    .or_default()
                    .entry(code.place)
                    .or_insert_with(empty),
            );
        }
    };
    for (site, cost) in profile.sites.iter().zip(profile.site_costs.rows()) {
        update(site, &mut |line| line.own += &cost);
    }
    for edge in &analysis.edges {
        let cycle = &analysis.costs.cycles.of;
        let is_recursive = cycle[edge.caller] == cycle[edge.callee];
        // With levels, the calls of outermost activations never overlap.
        let is_outermost =
            analysis.functions.has_levels && !analysis.functions.is_nested[edge.from];
        let in_cycle = analysis.costs.cycles.is_in_cycle(edge.caller.index());
        let counts = if is_recursive {
            in_cycle && is_outermost && edge.caller != edge.callee
        } else {
            true
        };
        update(&profile.sites[edge.site], &mut |line| {
            let call = line.calls.entry(edge.callee).or_insert_with(|| LineCall {
                count: 0,
                cost: zeros(),
                is_recursive,
                caller_rank: 0,
            });
            call.count += edge.count;
            call.caller_rank = call.caller_rank.max(cycle[edge.caller]);
            if counts {
                add(&mut call.cost, profile.call_costs.row(edge.row), analysis);
            }
        });
    }
    for &Branch {
        site,
        address,
        target_line,
        taken,
        executed,
    } in &profile.branches
    {
        update(&profile.sites[site], &mut |line| {
            let counts = line.branches.entry((address, target_line)).or_default();
            // A resolved address's executions are counted over all sites at once.
            let is_counted = profile.sites[site].frame.is_some();
            *counts = (
                counts.0.saturating_add(taken),
                if is_counted {
                    counts.1.max(executed)
                } else {
                    counts.1.saturating_add(executed)
                },
            );
        });
    }
    sets
}
