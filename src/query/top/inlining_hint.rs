//! Tells the user how to find their own lines, when a profile without inline frames hides them.

use super::Top;
use crate::analysis::groups::By;
use crate::analysis::{Analysis, Costs};
use crate::notation::percent;
use crate::profile::{Measure, Profile};
use crate::source::paths::Origin;

/// The hint is given when at least this much of the cost is hidden.
const LEAST_PERCENT: f64 = 10.0;

pub fn find(top: &Top) -> Option<String> {
    let grouping = top.options.grouping;
    let looks_at_code = matches!(grouping.by, By::Function | By::Line | By::File);
    let is_overview = looks_at_code && !grouping.mine && top.options.within.is_none();
    if !is_overview {
        return None;
    }
    for_events(top.analysis, std::slice::from_ref(&top.measures.sort)).pop()?
}

/// The hint for each of the measures, if it needs one.
pub fn for_events(analysis: &Analysis, measures: &[Measure]) -> Vec<Option<String>> {
    let profile = &analysis.profile;
    if !profile.inlining.frames.is_empty() || profile.capabilities().whole_stacks {
        return vec![None; measures.len()];
    }
    let hidden = hidden_costs(analysis);
    measures
        .iter()
        .map(|measure| hint(profile, measure, hidden.of(measure).value))
        .collect()
}

fn hint(profile: &Profile, measure: &Measure, hidden: i64) -> Option<String> {
    let share = percent(hidden, profile.total(measure))?;
    if !(LEAST_PERCENT..=100.0).contains(&share) {
        return None;
    }
    let mut command = "cargo profiler callgrind --mine --by line".to_owned();
    if profile.events.has_cache() {
        command += &format!(" --cache-sim --sort {}", measure.name);
    }
    Some(format!(
        "{share:.0}% of {} is in std code inlined into yours; `{command}` finds your lines",
        measure.name
    ))
}

/// The cost of std's lines in the functions that also have a line of the user's.
fn hidden_costs(analysis: &Analysis) -> Costs {
    let profile = &analysis.profile;
    let mut has_users_line = vec![false; analysis.functions.len()];
    for site in &profile.sites {
        if analysis.paths.is_users(site.file) {
            has_users_line[analysis.function_at(site)] = true;
        }
    }

    let mut hidden = Costs::default();
    for (site, costs) in profile.sites.iter().zip(profile.site_costs.rows()) {
        let is_std = analysis.paths.origin(site.file) == Origin::Std;
        if is_std && has_users_line[analysis.function_at(site)] {
            hidden.add_row(costs);
        }
    }
    hidden
}
