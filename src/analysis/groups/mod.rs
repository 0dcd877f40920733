//! Sums cost by function, line, file, type, module, crate, object, thread or cycle.
//!
//! It takes three steps. An [`Attribution`] names the code at each site, a `Grouper` gives that
//! code its group, and the sites' costs are summed by group. With `--mine`, some sites are in no
//! group, and their cost goes up the call graph to the first call that is in one.

pub mod callers;
mod grouper;
mod key;
pub mod nesting;
mod siblings;
pub mod stable;

use std::ops::AddAssign;

pub use key::{By, Key};

use super::calls::charges;
use super::calls::graph::Lists;
use super::code::attribution::Attribution;
use super::heap::allocations;
use super::overlap::SiteSets;
use super::{Analysis, Costs, Edge, Figure, FunctionId, Row};
use crate::profile::{Detail, Id};
use grouper::{Grouper, SharedLines};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Grouping {
    pub by: By,
    /// Charge other people's code to the code of the user's that caused it.
    pub mine: bool,
    /// Inclusive cost is wanted, even where it takes extra work.
    pub inclusive: bool,
}

impl Grouping {
    /// For self cost only.
    pub fn new(by: By, mine: bool) -> Self {
        Self {
            by,
            mine,
            inclusive: false,
        }
    }

    /// The coarsest reading of a profile that can be grouped this way.
    pub fn detail(self) -> Detail {
        if self.mine || self.by == By::Line {
            Detail::Lines
        } else {
            Detail::Functions
        }
    }

    /// Whether the groups are the functions that valgrind saw, whose costs the analysis holds.
    pub fn is_by_function(self) -> bool {
        self.by == By::Function && !self.mine
    }

    /// With `--mine` a line is one row, even if it is shared by a function and its closures.
    fn lines(self) -> SharedLines {
        if self.mine {
            SharedLines::Whole
        } else {
            SharedLines::ByFunction
        }
    }

    fn attribution(self, analysis: &Analysis) -> Attribution<'_> {
        if !self.mine {
            Attribution::as_recorded(analysis)
        } else if matches!(self.by, By::Line | By::File) {
            Attribution::to_users_lines(analysis)
        } else {
            Attribution::to_users_functions(analysis)
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct GroupCosts {
    pub own: Costs,
    /// `None` in a profile without calls, and where it was not asked for and takes extra work.
    pub inclusive: Option<Costs>,
    /// `None` for all but functions that are really called.
    pub calls: Option<i64>,
}

impl GroupCosts {
    pub fn of_function(analysis: &Analysis, function: FunctionId) -> Self {
        let profile = &analysis.profile;
        let inclusive = || analysis.inclusive_cost(function);
        let calls = || analysis.calls_to(function);
        Self {
            own: analysis.self_cost(function),
            inclusive: profile.has_calls().then(inclusive),
            calls: profile.has_call_counts().then(calls),
        }
    }

    /// The inclusive cost if that is wanted and known, and else the self cost.
    pub fn cost(&self, inclusive: bool) -> &Costs {
        match &self.inclusive {
            Some(costs) if inclusive => costs,
            _ => &self.own,
        }
    }

    pub fn has_estimate(&self) -> bool {
        self.own.estimated || self.cost(true).estimated
    }
}

/// Only self costs add up, since one group can call another.
impl AddAssign<&Self> for GroupCosts {
    fn add_assign(&mut self, other: &Self) {
        self.own += &other.own;
    }
}

pub type Group = Row<Key, GroupCosts>;

/// Every group of the profile. Their self costs sum to the total.
pub fn all(analysis: &Analysis, grouping: Grouping) -> Vec<Group> {
    all_with(analysis, grouping, grouping.lines())
}

fn all_with(analysis: &Analysis, grouping: Grouping, lines: SharedLines) -> Vec<Group> {
    if grouping.is_by_function() {
        let functions = analysis.functions.ids().map(|function| Row {
            key: Key::Function(function),
            figures: GroupCosts::of_function(analysis, function),
        });
        return functions.collect();
    }
    let assignment = Assignment::new(analysis, grouping, lines, |_| true);
    assignment.sum(analysis, grouping)
}

/// The user's lines, each with the allocations that it causes if the profile shows those.
pub fn users_lines(analysis: &Analysis) -> Vec<(Group, Option<Figure>)> {
    let grouping = Grouping {
        inclusive: true,
        ..Grouping::new(By::Line, true)
    };
    let assignment = Assignment::new(analysis, grouping, grouping.lines(), |_| true);
    let buckets = assignment.buckets(analysis);
    let counts = allocations::by_bucket(analysis, &buckets, assignment.keys.len() + 1);

    let groups = assignment.sum(analysis, grouping).into_iter().enumerate();
    groups
        .map(|(index, group)| (group, counts.as_ref().map(|counts| counts[index])))
        .collect()
}

/// The part of the profile that lies in some groups of kind `container`, such as one crate, broken
/// down as `grouping` says.
pub fn within(
    analysis: &Analysis,
    grouping: Grouping,
    container: By,
    is_wanted: impl Fn(&Key) -> bool,
) -> Vec<Group> {
    let containers = Grouping::new(container, grouping.mine);
    let lines = grouping.lines();
    let containers = Assignment::new(analysis, containers, lines, |_| true);
    let is_wanted: Vec<bool> = containers.keys.iter().map(is_wanted).collect();

    let is_inside = |site: usize| match containers.of_site[site] {
        Assigned::Group(container) => is_wanted[container],
        Assigned::Unwanted | Assigned::ToCaller => false,
    };
    let assignment = Assignment::new(analysis, grouping, lines, is_inside);
    let mut groups = assignment.sum(analysis, grouping);
    groups.retain(|group| group.key != Key::NotMine);
    groups
}

/// Where the cost of one site goes.
#[derive(Clone, Copy)]
enum Assigned {
    Group(usize),
    /// It stays out of the answer, and so does the cost that its calls cause.
    Unwanted,
    /// The site is not the user's, so its cost goes up the call graph.
    ToCaller,
}

/// The groups, and which sites are in them.
struct Assignment {
    keys: Vec<Key>,
    of_site: Vec<Assigned>,
    /// Pairs of a group and a site, for inclusive cost. A site is in its own group, and in the group
    /// of every line that it was inlined at.
    memberships: Vec<(usize, usize)>,
}

impl Assignment {
    fn new(
        analysis: &Analysis,
        grouping: Grouping,
        lines: SharedLines,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Self {
        let attribution = grouping.attribution(analysis);
        let mut grouper = Grouper::new(analysis, grouping.by, lines);
        let mut of_site = Vec::with_capacity(analysis.profile.sites.len());
        let mut memberships = Vec::new();

        for (index, site) in analysis.profile.sites.iter().enumerate() {
            let Some(code) = attribution.code(site) else {
                of_site.push(Assigned::ToCaller);
                continue;
            };
            if !is_wanted(index) {
                of_site.push(Assigned::Unwanted);
                continue;
            }
            of_site.push(Assigned::Group(grouper.group(site, code)));
            if grouping.inclusive {
                let first = memberships.len();
                for code in attribution.inline_stack(site) {
                    let membership = (grouper.group(site, code), index);
                    if !memberships[first..].contains(&membership) {
                        memberships.push(membership);
                    }
                }
            }
        }
        Self {
            keys: grouper.into_keys(),
            of_site,
            memberships,
        }
    }

    fn sum(mut self, analysis: &Analysis, grouping: Grouping) -> Vec<Group> {
        let mut own = vec![Costs::default(); self.keys.len()];
        for (assigned, costs) in self.of_site.iter().zip(analysis.profile.site_costs.rows()) {
            if let Assigned::Group(group) = *assigned {
                own[group].add_row(costs);
            }
        }
        if grouping.mine {
            let not_mine = self.charge_to_callers(analysis, &mut own);
            if !not_mine.is_zero() {
                self.keys.push(Key::NotMine);
                own.push(not_mine);
            }
        }

        let mut inclusive = Vec::new();
        if grouping.inclusive && analysis.profile.has_calls() {
            inclusive = self.inclusive_costs(analysis, &own);
        }
        let mut inclusive = inclusive.into_iter();

        let mut groups = Vec::with_capacity(own.len());
        for (key, own) in self.keys.into_iter().zip(own) {
            let calls = match key {
                Key::Function(function) if analysis.profile.has_call_counts() => {
                    Some(analysis.calls_to(function))
                }
                _ => None,
            };
            let figures = GroupCosts {
                own,
                inclusive: inclusive.next(),
                calls,
            };
            groups.push(Row { key, figures });
        }
        groups
    }

    /// The inclusive cost of each group, given its self cost.
    fn inclusive_costs(&self, analysis: &Analysis, own: &[Costs]) -> Vec<Costs> {
        let sites_by_group = Lists::of_pairs(own.len(), self.memberships.iter().copied());
        let site_sets = SiteSets::new(analysis, own.len());
        let mut inclusive = Vec::with_capacity(own.len());
        for (group, (key, own)) in self.keys.iter().zip(own).enumerate() {
            // No call leaves a thread, and `NotMine` has no sites that could make one.
            if matches!(key, Key::Thread(_) | Key::NotMine) {
                inclusive.push(own.clone());
                continue;
            }
            let mut costs = site_sets.inclusive_cost(sites_by_group.of(group));
            if costs.estimated {
                // With `--mine`, the self cost includes what was charged to the group.
                costs.raise_to(own);
            }
            inclusive.push(costs);
        }
        inclusive
    }

    /// The group that makes each call. One more bucket stands for all the unwanted sites.
    fn buckets(&self, analysis: &Analysis) -> Vec<Option<usize>> {
        let bucket = |edge: &Edge| match self.of_site[edge.site.index()] {
            Assigned::Group(group) => Some(group),
            Assigned::Unwanted => Some(self.keys.len()),
            Assigned::ToCaller => None,
        };
        analysis.edges().iter().map(bucket).collect()
    }

    /// Adds the cost of the sites that are in no group to the groups whose calls led there. Returns
    /// the cost that no group led to.
    fn charge_to_callers(&self, analysis: &Analysis, own: &mut [Costs]) -> Costs {
        let buckets = self.buckets(analysis);
        let mut charged = charges::to_callers(analysis, &buckets, own.len() + 1, |site| {
            matches!(self.of_site[site], Assigned::ToCaller)
        });
        for (costs, charged) in own.iter_mut().zip(&charged) {
            *costs += charged;
        }
        charged.pop().unwrap_or_default()
    }
}
