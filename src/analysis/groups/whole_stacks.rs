//! The inclusive cost of groups where every node is one whole stack, which makes it exact.
//!
//! The call graph is then a tree. A site counts for a group, with all its calls, unless a site
//! above it is in that group too.

use super::inclusive::Membership;
use crate::analysis::graph::Lists;
use crate::analysis::{Analysis, Costs};
use crate::profile::Id;

enum Visit {
    Enter(usize),
    Leave(usize),
}

/// `None` if the call graph is not a tree, as in a sum of exports.
pub fn inclusive_costs(
    analysis: &Analysis,
    memberships: &[Membership],
    own: &[Costs],
) -> Option<Vec<Costs>> {
    let profile = &analysis.profile;
    let edges = analysis.edges();
    let mut is_called = vec![false; profile.nodes.len()];
    for edge in edges {
        if std::mem::replace(&mut is_called[edge.to], true) {
            return None;
        }
    }

    let site_count = profile.sites.len();
    let groups_of = Lists::new(
        site_count,
        memberships.iter().map(|member| Some(member.site)),
    );
    let edges_of = Lists::new(site_count, edges.iter().map(|edge| Some(edge.site.index())));
    let sites_of = Lists::new(
        is_called.len(),
        profile.sites.iter().map(|site| Some(site.node.index())),
    );

    let mut sums: Vec<Option<Costs>> = vec![None; own.len()];
    // For each group, how many of the sites above the current one are in it.
    let mut open = vec![0_usize; own.len()];
    let roots = (0..site_count).filter(|&site| !is_called[profile.sites[site].node]);
    let mut pending: Vec<Visit> = roots.map(Visit::Enter).collect();
    while let Some(visit) = pending.pop() {
        let (Visit::Enter(site) | Visit::Leave(site)) = visit;
        let groups = groups_of
            .of(site)
            .iter()
            .map(|&index| memberships[index].group);
        if let Visit::Leave(_) = visit {
            for group in groups {
                open[group] -= 1;
            }
            continue;
        }
        for group in groups {
            open[group] += 1;
            if open[group] == 1 {
                let sum = sums[group].get_or_insert_default();
                sum.add_row(profile.site_costs.row(site));
                for &edge in edges_of.of(site) {
                    sum.add_row(profile.call_costs.row(edges[edge].row));
                }
            }
        }
        pending.push(Visit::Leave(site));
        for &edge in edges_of.of(site) {
            pending.extend(
                sites_of
                    .of(edges[edge].to.index())
                    .iter()
                    .copied()
                    .map(Visit::Enter),
            );
        }
    }

    // A group without sites holds only what was charged to it.
    let sums = sums.into_iter().zip(own);
    Some(
        sums.map(|(sum, own)| sum.unwrap_or_else(|| own.clone()))
            .collect(),
    )
}
