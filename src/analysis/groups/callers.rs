//! Who causes the calls to a function, looking through wrappers.

use foldhash::{HashMap, HashSet};
use regex::Regex;

use super::grouper::Grouper;
use super::{By, Grouping, Key};
use crate::analysis::calls::propagation::{Propagation, Weights};
use crate::analysis::code::attribution::Attribution;
use crate::analysis::{Analysis, CallCosts, Costs, Edge, Figure, FunctionId, NameId, Row};

/// What counts as a caller.
#[derive(Clone, Debug, Default)]
pub struct CallerGrouping {
    pub by: By,
    /// Look through all code but the user's.
    pub mine: bool,
    /// Look through the functions that match.
    pub skip: Option<Regex>,
}

impl CallerGrouping {
    pub fn groups(&self) -> Grouping {
        Grouping {
            by: self.by,
            mine: self.mine,
            inclusive: false,
        }
    }
}

pub type Caller = Row<Key, CallCosts>;

/// One row for each caller of the `callees`. The calls sum to all that they received, and the costs
/// to their inclusive cost, since only the calls that start an outermost activation bring any.
pub fn of(analysis: &Analysis, callees: &[FunctionId], grouping: &CallerGrouping) -> Vec<Caller> {
    let calls = Calls::new(analysis, Callees::new(analysis, callees), grouping);
    let mut figures = vec![CallCosts::default(); calls.keys.len()];

    let counts = calls.distribute(
        |propagation| propagation.weigh_by_calls(analysis),
        |edge| Figure::exact(edge.count),
    );
    for (caller, count) in figures.iter_mut().zip(counts) {
        caller.calls = count;
    }
    let mut whole = Costs::default();
    for &callee in callees {
        whole += &analysis.inclusive_cost(callee);
    }
    for event in 0..analysis.profile.events.len() {
        for (caller, cost) in figures.iter_mut().zip(calls.costs(event, whole.estimated)) {
            caller.inclusive.add_to_event(event, cost);
        }
    }

    let mut callers = Vec::new();
    for (key, mut figures) in calls.keys.into_iter().zip(figures) {
        figures.inclusive.lower_to(&whole);
        figures.inclusive.cap_at_run(&analysis.profile);
        // A report has one mark for a row, so the count and the cost share it.
        figures.calls.estimated |= figures.inclusive.estimated;
        figures.inclusive.estimated = figures.calls.estimated;
        if figures.calls.value != 0 || !figures.inclusive.is_zero() {
            callers.push(Row { key, figures });
        }
    }
    callers
}

/// The functions whose callers are wanted.
struct Callees {
    members: HashSet<FunctionId>,
    /// With several members, the functions that one of them can lead to.
    below: HashSet<FunctionId>,
}

impl Callees {
    fn new(analysis: &Analysis, members: &[FunctionId]) -> Self {
        let mut below = HashSet::default();
        let mut pending = Vec::new();
        if members.len() > 1 {
            pending.extend(members);
        }
        while let Some(function) = pending.pop() {
            for edge in analysis.edges_from(function) {
                if below.insert(edge.callee) {
                    pending.push(edge.callee);
                }
            }
        }
        Self {
            members: members.iter().copied().collect(),
            below,
        }
    }

    /// What a call adds to the cost of all the members. If `realloc` and `malloc` are both members,
    /// a call from one to the other adds nothing. A call from a function that `realloc` only may
    /// have led to is an estimate.
    fn entering(&self, edge: &Edge, cost: Figure) -> Figure {
        if !edge.enters_callee || self.members.contains(&edge.caller) {
            return Figure::exact(0);
        }
        Figure::new(
            cost.value,
            cost.estimated || self.below.contains(&edge.caller),
        )
    }
}

/// The calls to some functions, and the groups that they can be charged to.
struct Calls<'a> {
    analysis: &'a Analysis,
    callees: Callees,
    /// The last key stands for no caller.
    keys: Vec<Key>,
    /// The calls that a group made itself, with that group.
    direct: Vec<(&'a Edge, usize)>,
    /// The calls that a function made which is looked through.
    indirect: Vec<&'a Edge>,
    /// Only if there are indirect calls, since it takes a pass over the whole graph.
    propagation: Option<Propagation>,
}

impl<'a> Calls<'a> {
    fn new(analysis: &'a Analysis, callees: Callees, grouping: &CallerGrouping) -> Self {
        let mut finder = CallerFinder::new(analysis, grouping);
        let mut direct = Vec::new();
        let mut indirect = Vec::new();
        for edge in analysis.edges() {
            if !callees.members.contains(&edge.callee) {
                continue;
            }
            match finder.group(edge) {
                Some(group) => direct.push((edge, group)),
                None => indirect.push(edge),
            }
        }

        let mut propagation = None;
        if !indirect.is_empty() {
            let buckets: Vec<Option<usize>> = analysis
                .edges()
                .iter()
                .map(|edge| finder.group(edge))
                .collect();
            propagation = Some(Propagation::new(analysis, &buckets));
        }
        let mut keys = finder.grouper.into_keys();
        keys.push(if grouping.mine {
            Key::NotMine
        } else {
            Key::NoCaller
        });
        Self {
            analysis,
            callees,
            keys,
            direct,
            indirect,
            propagation,
        }
    }

    /// Each group's cost in the event of the given column.
    fn costs(&self, event: usize, estimated: bool) -> Vec<Figure> {
        let call_costs = self.analysis.profile.call_costs.column(event);
        self.distribute(
            |propagation| propagation.weigh_by_event(self.analysis, event),
            |edge| {
                let cost = Figure::new(call_costs[edge.row], estimated);
                self.callees.entering(edge, cost)
            },
        )
    }

    /// Gives each group the `amount` of its own calls, and its share of the indirect ones.
    fn distribute(
        &self,
        weigh: impl Fn(&Propagation) -> Weights,
        amount: impl Fn(&Edge) -> Figure,
    ) -> Vec<Figure> {
        let mut sums = match &self.propagation {
            Some(propagation) => {
                let amounts = self.indirect.iter().map(|edge| (edge.from, amount(edge)));
                propagation.collect(&weigh(propagation), amounts, self.keys.len() - 1)
            }
            None => vec![Figure::default(); self.keys.len()],
        };
        for &(edge, group) in &self.direct {
            sums[group] += amount(edge);
        }
        sums
    }
}

/// Finds the group that made a call, unless the caller is one to look through.
struct CallerFinder<'a> {
    analysis: &'a Analysis,
    attribution: Attribution<'a>,
    grouper: Grouper<'a>,
    skip: Option<&'a Regex>,
    /// Matching is too slow to repeat for each call.
    is_skipped: HashMap<NameId, bool>,
}

impl<'a> CallerFinder<'a> {
    fn new(analysis: &'a Analysis, grouping: &'a CallerGrouping) -> Self {
        Self {
            analysis,
            attribution: grouping.groups().attribution(analysis),
            grouper: Grouper::new(analysis, grouping.by, grouping.groups().lines()),
            skip: grouping.skip.as_ref(),
            is_skipped: HashMap::default(),
        }
    }

    fn group(&mut self, edge: &Edge) -> Option<usize> {
        let site = &self.analysis.profile.sites[edge.site];
        for code in self.attribution.inline_stack(site) {
            let is_skipped = *self.is_skipped.entry(code.name).or_insert_with(|| {
                self.skip.is_some_and(|skip| {
                    skip.is_match(self.analysis.functions.text(code.name))
                        || skip.is_match(self.analysis.label_of(code.name))
                })
            });
            if !is_skipped {
                return Some(self.grouper.group(site, code));
            }
        }
        None
    }
}
