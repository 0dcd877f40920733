//! Inclusive cost of any group of sites: exact unless a call from the group can lead back into it.

use ndarray::Array2;

use super::Analysis;
use super::attribution::Charged;
use super::graph::{Components, Lists};
use super::inclusive::cap;
use crate::profile::{Id, add_row};

/// `members` pairs a site with each group that it is in. `own` has one row a group.
pub fn inclusive(
    analysis: &Analysis,
    mut members: Vec<(usize, usize)>,
    own: &Array2<i64>,
    own_estimated: &[bool],
) -> Charged {
    let (profile, edges, groups) = (analysis.profile, &analysis.edges, own.nrows());
    members.sort_unstable();
    members.dedup();
    let calls_at = Lists::new(
        profile.sites.len(),
        edges.iter().map(|edge| Some(edge.site.index())),
    );

    // A call to a node that lies wholly in the group adds nothing that its sites do not.
    let mut outside = vec![0_usize; profile.nodes.len()];
    profile
        .sites
        .iter()
        .for_each(|site| outside[site.node] += 1);
    let mut inside: indexmap::IndexMap<(usize, usize), usize, foldhash::fast::RandomState> =
        Default::default();
    members.iter().for_each(|&(site, group)| {
        *inside
            .entry((profile.sites[site].node.index(), group))
            .or_default() += 1
    });
    let leaving = |site: usize, group: usize| {
        let (inside, outside) = (&inside, &outside);
        let calls = calls_at.of(site).iter().map(|&edge| &edges[edge]);
        calls.filter(move |edge| inside.get(&(edge.to.index(), group)) != Some(&outside[edge.to]))
    };

    // Vertices are groups and then nodes. A path from a group to itself is a way back in.
    let node = |node: usize| groups + node;
    let calls = edges
        .iter()
        .map(|edge| (node(edge.from.index()), node(edge.to.index())));
    let entries = inside.keys().map(|&(from, group)| (node(from), group));
    let exits = members.iter().flat_map(|&(site, group)| {
        leaving(site, group).map(move |edge| (group, node(edge.to.index())))
    });
    let components = Components::new(node(profile.nodes.len()), calls.chain(entries).chain(exits));

    let mut costs = Array2::zeros(own.raw_dim());
    let mut has_sites = vec![false; groups];
    for &(site, group) in &members {
        has_sites[group] = true;
        let is_repeated =
            components.is_in_cycle(group) && analysis.functions.is_nested[profile.sites[site].node];
        if !is_repeated {
            add_row(&mut costs, group, profile.site_costs.row(site));
            leaving(site, group)
                .for_each(|edge| add_row(&mut costs, group, profile.call_costs.row(edge.row)));
        }
    }
    let mut estimated = vec![false; groups];
    for (group, mut row) in costs.rows_mut().into_iter().enumerate() {
        if components.is_in_cycle(group) || !has_sites[group] {
            estimated[group] = has_sites[group] || own_estimated[group];
            row.zip_mut_with(&own.row(group), |cost, &own| *cost = (*cost).max(own));
        }
        cap(row, profile);
    }
    Charged { costs, estimated }
}
