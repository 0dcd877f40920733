//! The calls that a function makes, by the line that makes them.

use std::collections::BTreeMap;
use std::hash::Hash;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use ndarray::ArrayView1;

use super::attribution::Attribution;
use super::{Analysis, CallCosts, Edge, FunctionId, Place, Row};

/// A line, and one function that it calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallSite {
    pub place: Place,
    pub callee: FunctionId,
    /// The call can lead back to its caller, so its cost overlaps that of the caller's other sites.
    pub is_recursive: bool,
}

pub type CallSiteRow = Row<CallSite, CallCosts>;

/// One row for each line of `caller` and each function that the line calls.
pub fn of(analysis: &Analysis, attribution: &Attribution, caller: FunctionId) -> Vec<CallSiteRow> {
    let mut sites: BTreeMap<CallSite, CallCosts> = BTreeMap::new();
    for edge in analysis.edges_from(caller) {
        let site = &analysis.profile.sites[edge.site];
        let mut place = attribution.anyones_code(site).place;
        if !place.has_line() {
            place = Place::of_site(site);
        }
        let key = CallSite {
            place,
            callee: edge.callee,
            is_recursive: edge.is_recursive(),
        };
        add_call(analysis, sites.entry(key).or_default(), edge);
    }

    let whole = analysis.inclusive_cost(caller);
    let mut rows = Vec::with_capacity(sites.len());
    for (key, mut figures) in sites {
        figures.inclusive.lower_to(&whole);
        rows.push(Row { key, figures });
    }
    rows
}

/// The calls between two functions at one site.
pub struct Calls<'a> {
    /// The first of them, for what they have in common.
    pub edge: &'a Edge,
    figures: CallCosts,
}

impl Calls<'_> {
    pub fn add_to(&self, analysis: &Analysis, sum: &mut CallCosts) {
        *sum += &self.figures;
        sum.inclusive.cap_at_run(&analysis.profile);
    }
}

/// Sums the calls at sites that several functions may hold, such as the lines of inlined code.
///
/// Each caller's calls are summed apart, since a caller's cost bounds only its own.
pub fn by_caller<'a, S: Hash + Eq>(
    analysis: &'a Analysis,
    site_of: impl Fn(&Edge) -> Option<S>,
) -> impl Iterator<Item = (S, Calls<'a>)> {
    let mut sums: IndexMap<_, Calls, RandomState> = IndexMap::default();
    for edge in analysis.edges() {
        let Some(site) = site_of(edge) else {
            continue;
        };
        let sum = sums.entry((site, edge.caller, edge.callee));
        let sum = sum.or_insert_with(|| Calls {
            edge,
            figures: CallCosts::default(),
        });
        add_call(analysis, &mut sum.figures, edge);
    }
    sums.into_iter().map(|((site, ..), calls)| (site, calls))
}

/// Adds a call to those that its caller makes at one site. Every view sums a call's cost here.
pub fn add_call(analysis: &Analysis, sum: &mut CallCosts, edge: &Edge) {
    let costs = analysis.profile.call_costs.row(edge.row);
    add_part_of_call(analysis, sum, edge, edge.count, costs);
}

/// Adds `count` of an edge's calls, which cost `costs`.
pub fn add_part_of_call(
    analysis: &Analysis,
    sum: &mut CallCosts,
    edge: &Edge,
    count: i64,
    costs: ArrayView1<i64>,
) {
    sum.calls.value += count;
    if edge.counts_at_site() {
        sum.inclusive.add_row(costs);
    }
    if edge.is_recursive() && analysis.profile.kind().is_instructions() {
        // Without recursion levels, nested calls are in the sum, and can push it past the truth.
        sum.inclusive
            .lower_to(&analysis.inclusive_cost(edge.caller));
        sum.inclusive.estimated = true;
    }
    sum.inclusive.cap_at_run(&analysis.profile);
}
