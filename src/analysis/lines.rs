//! Cost, calls and branches by source line, for listings.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::attribution::{Attribution, Code};
use super::call_sites::{self, Calls};
use super::nested_calls::inner_callers;
use super::{Analysis, CallCosts, Costs, FunctionId, Place};
use crate::profile::{Branch, Site};

/// The calls from one line to one function.
#[derive(Default)]
pub struct LineCall {
    pub figures: CallCosts,
    pub is_recursive: bool,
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
    /// The cost of the calls, without those that may run inside another of them. It is an estimate
    /// if one was left out or is recursive.
    pub callees: Costs,
    /// By the jump's address and the line that it jumps to.
    pub branches: BTreeMap<(u64, u32), BranchCounts>,
}

impl LineCosts {
    fn set_calls(&mut self, analysis: &Analysis, all_calls: &[Calls]) {
        let inner_callers = inner_callers(analysis, all_calls);
        let mut outer = CallCosts::default();
        for calls in all_calls {
            let edge = calls.edge;
            let call = self.calls.entry(edge.callee).or_insert_with(|| LineCall {
                is_recursive: edge.is_recursive(),
                ..LineCall::default()
            });
            calls.add_to(analysis, &mut call.figures);
            if !inner_callers.contains(&edge.caller) {
                calls.add_to(analysis, &mut outer);
            }
        }
        self.callees = outer.inclusive;
        self.callees.estimated |= !inner_callers.is_empty();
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
    let mut calls_by_line: IndexMap<usize, Vec<Calls>, RandomState> = IndexMap::default();
    for (line, calls) in call_sites::by_caller(analysis, |edge| line_of_site[edge.site]) {
        calls_by_line.entry(line).or_default().push(calls);
    }
    for (line, calls) in calls_by_line {
        lines[line].set_calls(analysis, &calls);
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
