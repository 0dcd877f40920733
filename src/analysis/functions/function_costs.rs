//! The self cost of every function, and how often it was called. `overlap` has its inclusive cost.

use ndarray::Array2;

use super::{FunctionId, Functions};
use crate::analysis::{Analysis, Costs};
use crate::profile::{Id, Profile, scatter_add};

/// One row a function, and one column an event.
pub fn self_costs(profile: &Profile, functions: &Functions) -> Array2<i64> {
    let sites = profile.sites.iter();
    let function_of_site = sites.map(|site| Some(functions.of_node[site.node].index()));
    scatter_add(&profile.site_costs, functions.len(), function_of_site)
}

impl Analysis {
    /// The cost of a function's own instructions, with all that was inlined into it.
    pub fn self_cost(&self, function: FunctionId) -> Costs {
        Costs::exact(self.self_costs.row(function.index()))
    }

    /// Every call that a function received, recursive ones too.
    pub fn calls_to(&self, function: FunctionId) -> i64 {
        self.call_counts()[function.index()]
    }

    pub fn total_calls(&self) -> i64 {
        self.call_counts().iter().sum()
    }

    fn call_counts(&self) -> &[i64] {
        self.call_counts.get_or_init(|| {
            let mut counts = vec![0; self.functions.len()];
            for edge in self.edges() {
                counts[edge.callee] += edge.count;
            }
            counts
        })
    }
}
