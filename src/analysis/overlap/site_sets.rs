//! The cost while any of a set of sites is on the stack.
//!
//! It is the self cost of the sites and the cost of the calls that leave the set, without the sites
//! that run inside one of those calls. When a module calls `sort`, and `sort` calls the module's
//! `compare`, the cost of `compare` is in that of `sort` already.

use foldhash::{HashMap, HashSet};

use super::search::{Outside, Search};
use crate::analysis::calls::graph::Lists;
use crate::analysis::{Analysis, Costs, Edge, FunctionId};
use crate::profile::{Id, NodeId};

pub struct SiteSets<'a> {
    analysis: &'a Analysis,
    edges_by_site: Lists,
    /// How many sites each node has.
    site_counts: Vec<usize>,
    search: Search<'a>,
}

impl<'a> SiteSets<'a> {
    /// `set_count` says how many sets will be asked about, since they share a limit on the work.
    pub fn new(analysis: &'a Analysis, set_count: usize) -> Self {
        Self::with_calls(analysis, set_count, |_| true)
    }

    /// Like [`Self::new`], but only the calls that are `counted` add to the cost of a set.
    pub fn with_calls(
        analysis: &'a Analysis,
        set_count: usize,
        counted: impl Fn(&Edge) -> bool,
    ) -> Self {
        let profile = &analysis.profile;
        let mut site_counts = vec![0; profile.nodes.len()];
        for site in &profile.sites {
            site_counts[site.node] += 1;
        }
        let edges = analysis.edges().iter().enumerate();
        let edges = edges.filter(|(_, edge)| counted(edge));
        let pairs = edges.map(|(index, edge)| (edge.site.index(), index));
        Self {
            analysis,
            edges_by_site: Lists::of_pairs(profile.sites.len(), pairs),
            site_counts,
            search: Search::new(analysis, set_count),
        }
    }

    /// The cost while any of the `sites` is on the stack. No site may be listed twice.
    pub fn inclusive_cost(&self, sites: &[usize]) -> Costs {
        let mut costs = self.count_once(sites);
        costs.cap_at_run(&self.analysis.profile);
        costs
    }

    /// What the calls at the `sites` add to their self cost.
    pub fn callees_cost(&self, sites: &[usize]) -> Costs {
        let mut costs = self.count_once(sites);
        costs -= &self.self_cost(sites);
        costs.cap_at_run(&self.analysis.profile);
        costs
    }

    fn count_once(&self, sites: &[usize]) -> Costs {
        let profile = &self.analysis.profile;
        let leaving = self.leaving_edges(sites);
        let nodes = sites.iter().map(|&site| profile.sites[site].node);
        let outside = self.search.run(nodes, &leaving);

        let mut sum = Costs::default();
        for &site in sites {
            outside(profile.sites[site].node).add_share(&mut sum, profile.site_costs.row(site));
        }
        for &edge in &leaving {
            let edge = &self.analysis.edges()[edge];
            let share = outside(edge.from);
            // A reentrant call holds the same work once for each level, which no share can undo.
            if share == Outside::All || !edge.is_reentrant {
                share.add_share(&mut sum, self.analysis.call_cost(edge));
            }
        }
        if sum.estimated {
            sum.lower_to(&self.cost_of_hosts(sites));
            sum.raise_to(&self.self_cost(sites));
        }
        sum
    }

    /// The indexes of the edges that leave the set, sorted. A call to a node that lies wholly in
    /// the set does not leave it, since the sites of that node account for the call's cost.
    fn leaving_edges(&self, sites: &[usize]) -> Vec<usize> {
        let mut sites_in_set: HashMap<NodeId, usize> = HashMap::default();
        let mut edges = Vec::new();
        for &site in sites {
            let node = self.analysis.profile.sites[site].node;
            *sites_in_set.entry(node).or_default() += 1;
            edges.extend_from_slice(self.edges_by_site.of(site));
        }
        edges.retain(|&edge| {
            let callee = self.analysis.edges()[edge].to;
            sites_in_set.get(&callee) != Some(&self.site_counts[callee])
        });
        edges.sort_unstable();
        edges
    }

    fn self_cost(&self, sites: &[usize]) -> Costs {
        let mut sum = Costs::default();
        for &site in sites {
            sum.add_row(self.analysis.profile.site_costs.row(site));
        }
        sum
    }

    /// A set cannot cost more than the functions that hold it.
    fn cost_of_hosts(&self, sites: &[usize]) -> Costs {
        let analysis = self.analysis;
        let host = |&site: &usize| analysis.function_at(&analysis.profile.sites[site]);
        let hosts: HashSet<FunctionId> = sites.iter().map(host).collect();
        let mut sum = Costs::default();
        for host in hosts {
            sum += &analysis.inclusive_cost(host);
        }
        sum
    }
}
