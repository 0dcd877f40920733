//! Cost, calls and branches by source line, for listings.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::attribution::{Attribution, Code};
use crate::analysis::calls::call_sites::{self, CallsTo};
use crate::analysis::calls::graph::Lists;
use crate::analysis::calls::under_way::{charged_calls, is_under_way};
use crate::analysis::overlap::SiteSets;
use crate::analysis::{Analysis, Costs, Edge, FunctionId, Place};
use crate::profile::{Branch, Site};

/// How often a conditional jump ran, and how often it jumped.
#[derive(Clone, Copy, Debug, Default)]
pub struct BranchCounts {
    pub taken: i64,
    pub executed: i64,
}

#[derive(Default)]
pub struct LineCosts {
    pub own: Costs,
    pub calls: BTreeMap<FunctionId, CallsTo>,
    /// What the calls add to `own`. Code of this line that runs inside them is not counted again.
    pub callees: Costs,
    /// By the jump's address and the line that it jumps to.
    pub branches: BTreeMap<(u64, u32), BranchCounts>,
}

impl LineCosts {
    fn is_empty(&self) -> bool {
        self.own.is_zero() && self.calls.is_empty() && self.branches.is_empty()
    }

    fn add_branch(&mut self, site: &Site, branch: &Branch) {
        let jump = (branch.address, branch.target_line);
        let counts = self.branches.entry(jump).or_default();
        counts.taken = counts.taken.saturating_add(branch.taken);
        if site.frame.is_some() {
            // Where addresses were resolved, each site has the executions of all sites already.
            counts.executed = counts.executed.max(branch.executed);
        } else {
            counts.executed = counts.executed.saturating_add(branch.executed);
        }
    }
}

pub type CostsByLine = BTreeMap<Place, LineCosts>;

/// Sums the profile by line, into `set_count` separate sets of lines.
///
/// `set_of` chooses the set for the code at each site, or leaves the site out.
pub fn collect(
    analysis: &Analysis,
    attribution: &Attribution,
    set_count: usize,
    set_of: impl Fn(&Site, Code) -> Option<usize>,
) -> Vec<CostsByLine> {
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
    let is_counted = |edge: &Edge| !is_under_way(analysis, edge);
    let counted = analysis.edges().iter().filter(|edge| is_counted(edge));
    let calls = call_sites::by_callee(analysis, counted, |edge| line_of_site[edge.site]);
    for ((line, callee), calls) in calls {
        lines[line].calls.insert(callee, calls);
    }
    let sites_by_line = Lists::new(lines.len(), line_of_site.iter().copied());
    let site_sets = SiteSets::with_calls(analysis, lines.len(), is_counted);
    for (index, line) in lines.values_mut().enumerate() {
        if !line.calls.is_empty() {
            line.callees = site_sets.callees_cost(sites_by_line.of(index));
        }
    }
    for (edge, charge) in charged_calls(analysis) {
        if let Some(line) = line_of_site[edge.site] {
            let line = &mut lines[line];
            line.callees += &charge;
            line.calls.entry(edge.callee).or_default().figures.inclusive += &charge;
        }
    }
    for branch in &profile.branches {
        if let Some(line) = line_of_site[branch.site] {
            lines[line].add_branch(&profile.sites[branch.site], branch);
        }
    }
    if profile.provenance.recording.is_part() {
        // These lines only waited for a call that was under way.
        lines.retain(|_, line| !line.is_empty());
    }

    let mut sets = Vec::new();
    sets.resize_with(set_count, CostsByLine::new);
    for ((set, place), costs) in lines {
        sets[set].insert(place, costs);
    }
    sets
}

/// The lines that have code which never ran, in functions that did. Only `--jumps` records them.
pub fn never_ran(analysis: &Analysis) -> BTreeSet<Place> {
    let inlining = &analysis.profile.inlining;
    let lines = inlining.code_lines.iter();
    let mut places: BTreeSet<Place> = lines.map(|&(file, line)| Place::new(file, line)).collect();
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
