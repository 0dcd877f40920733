//! The inclusive cost of the functions that were inlined somewhere.
//!
//! Valgrind knows such a function only where it was called. The inline frames know the rest, so
//! its cost does not depend on what the compiler chose to do with it.

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::inclusive::{self, Membership};
use crate::analysis::{Analysis, Costs, NameId};

/// By name, the cost of all of a function's inlined copies and all of its calls.
pub fn inclusive_costs(analysis: &Analysis) -> IndexMap<NameId, Costs, RandomState> {
    let functions = &analysis.functions;
    let profile = &analysis.profile;
    let mut names: IndexSet<NameId, RandomState> = IndexSet::default();
    let mut memberships = Vec::new();
    for (index, site) in profile.sites.iter().enumerate() {
        for frame in profile.inlining.stack(site.frame) {
            if frame.outer.is_some() {
                let (group, _) = names.insert_full(functions.declared_name(frame.function));
                memberships.push(Membership { site: index, group });
            }
        }
    }
    if names.is_empty() {
        return IndexMap::default();
    }
    for (index, site) in profile.sites.iter().enumerate() {
        let host = functions.get(analysis.function_at(site));
        if let Some(group) = names.get_index_of(&host.name) {
            memberships.push(Membership { site: index, group });
        }
    }

    let no_self_costs = vec![Costs::default(); names.len()];
    let costs = inclusive::of_groups(analysis, memberships, &no_self_costs);
    names.into_iter().zip(costs).collect()
}
