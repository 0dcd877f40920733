//! Finds the calls of a line that may run inside another of its calls.
//!
//! In `v.sort_by(|a, b| compare(a, b))`, the line calls both `sort_by` and `compare`, but the cost
//! of `sort_by` holds that of `compare`. The inner call is made by a function that one of the line's
//! callees leads to.

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::call_sites::Calls;
use super::graph::Lists;
use super::{Analysis, Edge, FunctionId};
use crate::profile::Id;

/// The search for one line follows no more calls than this, so that the time for all lines grows
/// with their number, and not with that times the size of the graph.
const MAX_FOLLOWED_CALLS: usize = 2000;

/// Those callers on a line that may run inside one of its `calls`. It is never all of them.
pub fn inner_callers(analysis: &Analysis, calls: &[Calls]) -> HashSet<FunctionId> {
    // A function leads only to those whose component has the same number or a lower one.
    let component = &analysis.graph.cycles.of;
    let callers = calls.iter().map(|calls| calls.edge.caller);
    let lowest_caller = callers.clone().map(|caller| component[caller]).min();
    let may_lead_to_caller = |function: &FunctionId| Some(component[*function]) >= lowest_caller;

    let onward = calls.iter().filter(|calls| !calls.edge.is_recursive());
    let callees = onward.map(|calls| calls.edge.callee);
    let mut pending: Vec<FunctionId> = callees.filter(may_lead_to_caller).collect();
    let Some(highest_callee) = pending.iter().map(|&callee| component[callee]).max() else {
        return HashSet::default();
    };

    let mut reached = HashSet::default();
    let mut followed = 0;
    while let Some(function) = pending.pop() {
        if !reached.insert(function) {
            continue;
        }
        let callees = analysis.distinct_callees(function);
        followed += callees.len();
        if followed > MAX_FOLLOWED_CALLS {
            let unproven = callers.filter(|&caller| component[caller] <= highest_callee);
            return unproven.collect();
        }
        pending.extend(callees.iter().copied().filter(may_lead_to_caller));
    }
    callers.filter(|caller| reached.contains(caller)).collect()
}

impl Analysis {
    fn distinct_callees(&self, caller: FunctionId) -> &[FunctionId] {
        let by_caller = self.callees_by_caller.get_or_init(|| {
            let ends = |edge: &Edge| (edge.caller.index(), edge.callee);
            let pairs: IndexSet<_, RandomState> = self.edges().iter().map(ends).collect();
            Lists::of_pairs(self.functions.len(), pairs.iter().copied())
        });
        by_caller.of(caller.index())
    }
}
