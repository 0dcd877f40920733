//! The calls that a function makes, by the line that makes them.

use std::hash::Hash;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::under_way::{charged_calls, is_under_way};
use crate::analysis::code::attribution::Attribution;
use crate::analysis::{Analysis, CallCosts, Edge, FunctionId, Place, Row, overlap};

/// A line, and one function that it calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallSite {
    pub place: Place,
    pub callee: FunctionId,
    /// The call can lead back to its caller, so its cost overlaps that of the caller's other sites.
    pub is_recursive: bool,
}

pub type CallSiteRow = Row<CallSite, CallCosts>;

/// One row for each line of `caller` and each function that the line calls. As in a listing, a call
/// that was under way has only what `--mine` charges to it.
pub fn of(analysis: &Analysis, attribution: &Attribution, caller: FunctionId) -> Vec<CallSiteRow> {
    let place_of = |edge: &Edge| place_of_call(analysis, attribution, edge);
    let (under_way, counted): (Vec<&Edge>, Vec<&Edge>) = analysis
        .edges_from(caller)
        .partition(|edge| is_under_way(analysis, edge));
    let mut sums = by_callee(analysis, counted, |edge| Some(place_of(edge)));
    if !under_way.is_empty() {
        for edge in under_way {
            sums.entry((place_of(edge), edge.callee)).or_default();
        }
        for (edge, charge) in charged_calls(analysis) {
            if edge.caller == caller {
                sums[&(place_of(edge), edge.callee)].figures.inclusive += &charge;
            }
        }
    }
    let whole = analysis.inclusive_cost(caller);
    let mut rows = Vec::with_capacity(sums.len());
    for ((place, callee), calls) in sums {
        let key = CallSite {
            place,
            callee,
            is_recursive: calls.is_recursive,
        };
        let mut figures = calls.figures;
        figures.inclusive.lower_to(&whole);
        rows.push(Row { key, figures });
    }
    rows.sort_by_key(|row| row.key);
    rows
}

pub fn place_of_call(analysis: &Analysis, attribution: &Attribution, edge: &Edge) -> Place {
    let site = &analysis.profile.sites[edge.site];
    let place = attribution.anyones_code(site).place;
    if place.has_line() {
        place
    } else {
        Place::of_site(site)
    }
}

/// The calls from some sites to one function.
#[derive(Clone, Default)]
pub struct CallsTo {
    pub figures: CallCosts,
    pub is_recursive: bool,
}

/// Sums calls by their callee, and by the group that `group_of` puts them in. A group may span
/// several callers, as a line of inlined code does.
pub fn by_callee<'a, G: Copy + Hash + Eq>(
    analysis: &Analysis,
    edges: impl IntoIterator<Item = &'a Edge>,
    group_of: impl Fn(&Edge) -> Option<G>,
) -> IndexMap<(G, FunctionId), CallsTo, RandomState> {
    // Each caller's calls are summed apart first, since a caller's cost bounds only its own calls.
    let mut by_caller: IndexMap<_, CallsTo, RandomState> = IndexMap::default();
    for edge in edges {
        if let Some(group) = group_of(edge) {
            let key = (group, edge.callee, edge.caller);
            let calls = by_caller.entry(key).or_default();
            add_call(analysis, &mut calls.figures, edge);
            calls.is_recursive = edge.is_recursive;
        }
    }

    let mut sums: IndexMap<_, CallsTo, RandomState> = IndexMap::default();
    for ((group, callee, _), calls) in by_caller {
        let sum = sums.entry((group, callee)).or_default();
        sum.figures += &calls.figures;
        sum.figures.inclusive.cap_at_run(&analysis.profile);
        sum.is_recursive |= calls.is_recursive;
    }
    sums
}

/// Adds all of an edge's calls to other calls of the same caller.
pub fn add_call(analysis: &Analysis, sum: &mut CallCosts, edge: &Edge) {
    overlap::add_calls(analysis, sum, edge, edge.count, analysis.call_cost(edge));
}
