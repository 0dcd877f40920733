//! Cost, calls and branches by source line, for listings.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::attribution::{Attribution, Code};
use super::call_sites::{self, Calls};
use super::{Analysis, CallCosts, Costs, FunctionId, Place};
use crate::profile::{Branch, Site};

/// The calls from one line to one function.
#[derive(Default)]
pub struct LineCall {
    pub figures: CallCosts,
    pub is_recursive: bool,
    /// The caller's component in the call graph. Callers have higher numbers than their callees.
    caller_component: usize,
    callee_component: usize,
}

/// How often a conditional jump ran, and how often it jumped.
#[derive(Clone, Copy, Debug, Default)]
pub struct BranchCounts {
    pub taken: i64,
    pub executed: i64,
}

#[derive(Default)]
pub struct LineCosts {
    pub own: Costs,
    pub calls: BTreeMap<FunctionId, LineCall>,
    /// By the jump's address and the line that it jumps to.
    pub branches: BTreeMap<(u64, u32), BranchCounts>,
}

impl LineCosts {
    /// The calls that cannot lie inside another call of this line.
    ///
    /// In `v.sort_by(|a, b| compare(a, b))`, the line calls both `sort_by` and `compare`, but the
    /// cost of `sort_by` holds that of `compare`. Such a call is made by a function that lies below
    /// one of the line's callees in the call graph.
    pub fn outer_calls(&self) -> impl Iterator<Item = &LineCall> {
        let onward = self.calls.values().filter(|call| !call.is_recursive);
        let highest_callee = onward.map(|call| call.callee_component).max();
        self.calls
            .values()
            .filter(move |call| Some(call.caller_component) > highest_callee)
    }

    /// The cost of the line's calls. It is an estimate if one of them was left out or is recursive.
    pub fn callees(&self, analysis: &Analysis) -> Costs {
        let mut sum = Costs::default();
        for call in self.outer_calls() {
            sum += &call.figures.inclusive;
        }
        sum.estimated |= self.outer_calls().count() < self.calls.len();
        sum.cap_at_run(&analysis.profile);
        sum
    }

    fn add_calls(&mut self, analysis: &Analysis, calls: &Calls) {
        let edge = calls.edge;
        let component = &analysis.graph.cycles.of;
        let call = self.calls.entry(edge.callee).or_insert_with(|| LineCall {
            is_recursive: edge.is_recursive(),
            callee_component: component[edge.callee],
            ..LineCall::default()
        });
        call.caller_component = call.caller_component.max(component[edge.caller]);
        calls.add_to(analysis, &mut call.figures);
    }

    fn add_branch(&mut self, site: &Site, branch: &Branch) {
        let counts = self
            .branches
            .entry((branch.address, branch.target_line))
            .or_default();
        counts.taken = counts.taken.saturating_add(branch.taken);
        if site.frame.is_some() {
            // Where addresses were resolved, each site has the executions of all sites already.
            counts.executed = counts.executed.max(branch.executed);
        } else {
            counts.executed = counts.executed.saturating_add(branch.executed);
        }
    }
}

pub type Lines = BTreeMap<Place, LineCosts>;

/// Sums the profile by line, into `set_count` separate sets of lines.
///
/// `set_of` chooses the set for the code at each site, or leaves the site out.
pub fn collect(
    analysis: &Analysis,
    attribution: &Attribution,
    set_count: usize,
    set_of: impl Fn(&Site, Code) -> Option<usize>,
) -> Vec<Lines> {
    let profile = &analysis.profile;
    // Sites far outnumber lines, and a hash finds a line faster than the sorted map would.
    let mut lines: IndexMap<(usize, Place), LineCosts, RandomState> = IndexMap::default();

    let mut line_of_site = Vec::with_capacity(profile.sites.len());
    for (site, costs) in profile.sites.iter().zip(profile.site_costs.rows()) {
        let code = attribution.anyones_code(site);
        let Some(set) = set_of(site, code) else {
            line_of_site.push(None);
            continue;
        };
        let entry = lines.entry((set, code.place));
        line_of_site.push(Some(entry.index()));
        entry.or_default().own.add_row(costs);
    }
    for (line, calls) in call_sites::by_caller(analysis, |edge| line_of_site[edge.site]) {
        lines[line].add_calls(analysis, &calls);
    }
    for branch in &profile.branches {
        if let Some(line) = line_of_site[branch.site] {
            lines[line].add_branch(&profile.sites[branch.site], branch);
        }
    }

    let mut sets: Vec<Lines> = std::iter::repeat_with(Lines::new).take(set_count).collect();
    for ((set, place), costs) in lines {
        sets[set].insert(place, costs);
    }
    sets
}

/// The lines that have code which never ran, in functions that did. Only `--jumps` records them.
pub fn never_ran(analysis: &Analysis) -> BTreeSet<Place> {
    let inlining = &analysis.profile.inlining;
    let mut places: BTreeSet<Place> = inlining
        .code_lines
        .iter()
        .map(|&(file, line)| Place::new(file, line))
        .collect();
    if places.is_empty() {
        return places;
    }
    for site in &analysis.profile.sites {
        for frame in inlining.stack(site.frame) {
            places.remove(&Place::new(frame.file, frame.line));
        }
    }
    places
}
