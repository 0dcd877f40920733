//! Charges the cost of other people's code to the calls of the user's that caused it.

use rayon::iter::{IntoParallelIterator, ParallelIterator};

use super::propagation::Propagation;
use crate::analysis::{Analysis, Costs, Figure};
use crate::profile::{Id, NodeId, scatter_add};

/// Passes the cost of the sites that `is_charged` up the call graph, to the first edge that has a
/// bucket. Returns what each bucket collected, and then what reached none.
pub fn to_callers(
    analysis: &Analysis,
    buckets: &[Option<usize>],
    bucket_count: usize,
    is_charged: impl Fn(usize) -> bool + Sync,
) -> Vec<Costs> {
    let profile = &analysis.profile;
    let charged_nodes = profile.sites.iter().enumerate();
    let charged_nodes = charged_nodes.map(|(row, site)| is_charged(row).then(|| site.node.index()));
    let (charged, (propagation, _)) = rayon::join(
        || scatter_add(&profile.site_costs, profile.nodes.len(), charged_nodes),
        || (Propagation::new(analysis, buckets), analysis.node_costs()),
    );

    let pass_up = |event| {
        let costs = charged.column(event).into_iter().copied();
        let amounts = (0..).map(NodeId::new).zip(costs.map(Figure::exact));
        let weights = propagation.weigh_by_event(analysis, event);
        propagation.collect(&weights, amounts, bucket_count)
    };
    let events = (0..profile.events.len()).into_par_iter();
    let by_event: Vec<Vec<Figure>> = events.map(pass_up).collect();

    let mut collected = vec![Costs::default(); bucket_count + 1];
    for (event, amounts) in by_event.into_iter().enumerate() {
        for (costs, amount) in collected.iter_mut().zip(amounts) {
            costs.add_to_event(event, amount);
        }
    }
    collected
}
