//! Charges the cost of other people's code to the calls of the user's that caused it.

use super::propagation::Propagation;
use super::{Analysis, Costs, Figure};

/// Passes the cost of the sites that `is_charged` up the call graph, to the first edge that has a
/// bucket. Returns what each bucket collected, and then what reached none.
pub fn to_callers(
    analysis: &Analysis,
    buckets: Vec<Option<usize>>,
    bucket_count: usize,
    is_charged: impl Fn(usize) -> bool,
) -> Vec<Costs> {
    let profile = &analysis.profile;
    let propagation = Propagation::new(analysis, buckets);
    let mut collected = vec![Costs::default(); bucket_count + 1];
    for event in 0..profile.events.len() {
        let site_costs = profile.site_costs.column(event);
        let amounts = (0..profile.sites.len())
            .filter(|&site| is_charged(site))
            .map(|site| (profile.sites[site].node, Figure::exact(site_costs[site])));
        let weights = propagation.weigh_by_cost(site_costs, profile.call_costs.column(event));
        let amounts = propagation.collect(&weights, amounts, bucket_count);
        for (costs, amount) in collected.iter_mut().zip(amounts) {
            costs.add_to_event(event, amount);
        }
    }
    collected
}
