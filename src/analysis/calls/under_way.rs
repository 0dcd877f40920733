//! The calls that had begun before a part of a run was counted.

use super::charges;
use crate::analysis::code::attribution::Attribution;
use crate::analysis::{Analysis, Costs, Edge};

/// Whether a call was already under way when a part of a run began to be counted.
///
/// Such a call has a count of zero, and holds all that was counted. Taken at face value, it would
/// put a benchmark's whole cost on the line that started the harness, and on each line in between.
pub fn is_under_way(analysis: &Analysis, edge: &Edge) -> bool {
    means_under_way(analysis, edge.count)
}

/// The same for a sum of calls, given their count.
pub fn means_under_way(analysis: &Analysis, calls: i64) -> bool {
    calls == 0 && analysis.profile.provenance.recording.is_part()
}

/// The calls under way to which `--mine` charges something, each with that charge: the cost of
/// other people's code below it, with no line of the user's in between.
pub fn charged_calls(analysis: &Analysis) -> Vec<(&Edge, Costs)> {
    let edges = analysis.edges();
    if !edges.iter().any(|edge| is_under_way(analysis, edge)) {
        return Vec::new();
    }
    let attribution = Attribution::to_users_lines(analysis);
    let sites = analysis.profile.sites.iter();
    let is_users: Vec<bool> = sites.map(|site| attribution.code(site).is_some()).collect();

    // Bucket 0 stands for all the user's other calls.
    let mut calls = Vec::new();
    let mut buckets = Vec::with_capacity(edges.len());
    for edge in edges {
        if is_users[edge.site] && is_under_way(analysis, edge) {
            calls.push(edge);
            buckets.push(Some(calls.len()));
        } else if is_users[edge.site] {
            buckets.push(Some(0));
        } else {
            buckets.push(None);
        }
    }
    let charges = charges::to_callers(analysis, &buckets, calls.len() + 1, |site| !is_users[site]);
    let charged = calls.into_iter().zip(charges.into_iter().skip(1));
    charged.filter(|(_, charge)| !charge.is_zero()).collect()
}
