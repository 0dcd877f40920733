//! The self cost of every node, so that a pass for one event need not read all the sites.

use ndarray::Array2;

use crate::analysis::Analysis;
use crate::profile::{Id, Profile, scatter_add};

pub struct NodeCosts {
    /// One row a node, and one column an event.
    pub own: Array2<i64>,
    /// For each event, whether any site has a negative cost.
    pub has_negative_site: Vec<bool>,
}

impl NodeCosts {
    fn new(profile: &Profile) -> Self {
        let nodes = profile.sites.iter().map(|site| Some(site.node.index()));
        let own = scatter_add(&profile.site_costs, profile.nodes.len(), nodes);
        let mut has_negative_site = Vec::new();
        for (event, costs) in profile.site_costs.columns().into_iter().enumerate() {
            // The first test is much the faster, and settles nearly every profile.
            let has_signs = profile.totals[event] != profile.magnitudes[event];
            has_negative_site.push(has_signs && costs.iter().any(|&cost| cost < 0));
        }
        Self {
            own,
            has_negative_site,
        }
    }
}

impl Analysis {
    pub fn node_costs(&self) -> &NodeCosts {
        self.node_costs
            .get_or_init(|| NodeCosts::new(&self.profile))
    }
}
