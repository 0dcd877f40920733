//! The functions that were inlined, so that a search finds them too.

use foldhash::HashMap;

use crate::analysis::breakdown::CostPart;
use crate::analysis::{Analysis, FunctionId};
use crate::profile::Measure;
use crate::query::ranked::{Weight, heaviest};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InlinedCopy {
    pub function: CostPart,
    pub host: FunctionId,
}

pub fn costliest(analysis: &Analysis, event: &Measure, count: usize) -> Vec<InlinedCopy> {
    let profile = &analysis.profile;
    let mut costs: HashMap<InlinedCopy, i128> = HashMap::default();
    for (site, row) in profile.sites.iter().zip(profile.site_costs.rows()) {
        let host = analysis.function_at(site);
        for function in CostPart::inlined_at(analysis, site) {
            *costs.entry(InlinedCopy { function, host }).or_default() += i128::from(event.of(row));
        }
    }
    // All of the user's own come first, since those are the names that they search for.
    let weigh = |copy: &InlinedCopy| {
        let is_stds = matches!(copy.function, CostPart::InlinedStd(_));
        Some(Weight::new(
            costs[copy] + if is_stds { 0 } else { i128::from(i64::MAX) },
        ))
    };
    heaviest(costs.keys().copied(), count, weigh, InlinedCopy::cmp)
}
