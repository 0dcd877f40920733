//! The inclusive cost of the functions that were inlined somewhere.
//!
//! Valgrind knows such a function only where it was called. The inline frames know the rest, so
//! its cost does not depend on what the compiler chose to do with it.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::analysis::overlap::SiteSets;
use crate::analysis::{Analysis, Costs, NameId};

/// By name, the cost of all of a function's inlined copies and all of its calls.
pub fn inclusive_costs(analysis: &Analysis) -> IndexMap<NameId, Costs, RandomState> {
    let functions = &analysis.functions;
    let profile = &analysis.profile;
    let mut sites_by_name: IndexMap<NameId, Vec<usize>, RandomState> = IndexMap::default();
    for (index, site) in profile.sites.iter().enumerate() {
        for frame in profile.inlining.stack(site.frame) {
            if frame.outer.is_some() {
                let name = functions.declared_name(frame.function);
                sites_by_name.entry(name).or_default().push(index);
            }
        }
    }
    for (index, site) in profile.sites.iter().enumerate() {
        let host = functions.get(analysis.function_at(site));
        if let Some(sites) = sites_by_name.get_mut(&host.name) {
            sites.push(index);
        }
    }

    let sets = SiteSets::new(analysis, sites_by_name.len());
    let mut costs = IndexMap::default();
    for (name, mut sites) in sites_by_name {
        sites.sort_unstable();
        sites.dedup();
        costs.insert(name, sets.inclusive_cost(&sites));
    }
    costs
}
