//! The inclusive cost of any group of sites, such as a line or a module.
//!
//! It is the self cost of the group's sites and the cost of the calls that leave the group. That
//! is exact unless such a call can lead back into the group, as when a module calls `sort` and
//! `sort` calls the module's `compare`: then `compare` is counted twice, and the sum is marked.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::whole_stacks;
use crate::analysis::graph::{Components, Lists};
use crate::analysis::{Analysis, Costs, Edge};
use crate::profile::{Id, NodeId};

/// Says that a site is in a group. Through inlining, a site can be in several.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Membership {
    pub site: usize,
    pub group: usize,
}

/// The inclusive cost of each group, given its self cost.
pub fn of_groups(
    analysis: &Analysis,
    mut memberships: Vec<Membership>,
    own: &[Costs],
) -> Vec<Costs> {
    let profile = &analysis.profile;
    memberships.sort_unstable();
    memberships.dedup();
    if profile.kind().is_dhat()
        && let Some(costs) = whole_stacks::inclusive_costs(analysis, &memberships, own)
    {
        return costs;
    }
    let boundaries = Boundaries::new(analysis, &memberships);
    let is_reentered = boundaries.reentered_groups(&memberships, own.len());

    let mut sums: Vec<Option<Costs>> = vec![None; own.len()];
    for &membership in &memberships {
        let sum = sums[membership.group].get_or_insert_default();
        let node = profile.sites[membership.site].node;
        // The call that led back into the group holds this activation's cost already.
        if is_reentered[membership.group] && analysis.functions.is_nested(node) {
            continue;
        }
        sum.add_row(profile.site_costs.row(membership.site));
        for edge in boundaries.leaving(membership) {
            sum.add_row(profile.call_costs.row(edge.row));
        }
    }

    let mut inclusive = Vec::with_capacity(own.len());
    for (group, sum) in sums.into_iter().enumerate() {
        // A group without sites holds only what was charged to it.
        let mut costs = sum.unwrap_or_else(|| own[group].clone());
        if is_reentered[group] {
            costs.raise_to(&own[group]);
            costs.estimated = true;
        }
        costs.cap_at_run(profile);
        inclusive.push(costs);
    }
    inclusive
}

/// Knows which calls leave a group.
struct Boundaries<'a> {
    analysis: &'a Analysis,
    edges_by_site: Lists,
    /// How many sites each node has.
    site_count: Vec<usize>,
    /// How many of a node's sites are in a group.
    sites_in_group: IndexMap<(NodeId, usize), usize, RandomState>,
}

impl<'a> Boundaries<'a> {
    fn new(analysis: &'a Analysis, memberships: &[Membership]) -> Self {
        let profile = &analysis.profile;
        let mut site_count = vec![0; profile.nodes.len()];
        for site in &profile.sites {
            site_count[site.node] += 1;
        }
        let mut sites_in_group = IndexMap::default();
        for membership in memberships {
            let node = profile.sites[membership.site].node;
            *sites_in_group.entry((node, membership.group)).or_default() += 1;
        }
        let sites = analysis.edges().iter().map(|edge| Some(edge.site.index()));
        Self {
            analysis,
            edges_by_site: Lists::new(profile.sites.len(), sites),
            site_count,
            sites_in_group,
        }
    }

    /// The calls at a site that leave its group. A call to a node that lies wholly in the group
    /// does not, since that node's own sites account for it.
    fn leaving(&self, membership: Membership) -> impl Iterator<Item = &Edge> {
        let edges = self.edges_by_site.of(membership.site).iter();
        edges
            .map(|&edge| &self.analysis.edges()[edge])
            .filter(move |edge| {
                let inside = self.sites_in_group.get(&(edge.to, membership.group));
                inside != Some(&self.site_count[edge.to])
            })
    }

    /// For each group, whether a call that leaves it can lead back in.
    ///
    /// The groups join the call graph as vertices, with an edge from each node that has a site in
    /// them and to each node that they call. A way back in is then a cycle.
    fn reentered_groups(&self, memberships: &[Membership], group_count: usize) -> Vec<bool> {
        let first_node = group_count;
        let mut edges = Vec::new();
        for edge in self.analysis.edges() {
            edges.push((first_node + edge.from.index(), first_node + edge.to.index()));
        }
        for &(node, group) in self.sites_in_group.keys() {
            edges.push((first_node + node.index(), group));
        }
        for &membership in memberships {
            for edge in self.leaving(membership) {
                edges.push((membership.group, first_node + edge.to.index()));
            }
        }

        let vertex_count = first_node + self.analysis.profile.nodes.len();
        let components = Components::new(vertex_count, edges.into_iter());
        (0..group_count)
            .map(|group| components.is_in_cycle(group))
            .collect()
    }
}
