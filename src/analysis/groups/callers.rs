//! Who causes the calls to a function, looking through wrappers.

use foldhash::{HashMap, HashSet};
use regex::Regex;

use super::grouper::Grouper;
use super::{By, Grouping, Key};
use crate::analysis::calls::propagation::{Propagation, Weights};
use crate::analysis::{Analysis, CallCosts, Costs, Edge, Figure, FunctionId, Row, overlap};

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
        Grouping::new(self.by, self.mine)
    }
}

pub type Caller = Row<Key, CallCosts>;

/// One row for each caller of the `callees`. The calls sum to all that they received, and the costs
/// to their inclusive cost, since only the calls that start an outermost activation bring any.
pub fn of(analysis: &Analysis, callees: &[FunctionId], grouping: &CallerGrouping) -> Vec<Caller> {
    let members = callees.iter().copied().collect();
    let calls = Calls::new(analysis, &members, grouping);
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
    let entering = overlap::cost_of_entering(analysis, &members);
    for event in 0..analysis.profile.events.len() {
        let call_costs = analysis.profile.call_costs.column(event);
        let costs = calls.distribute(
            |propagation| propagation.weigh_by_event(analysis, event),
            |edge| entering(edge, Figure::new(call_costs[edge.row], whole.estimated)),
        );
        for (caller, cost) in figures.iter_mut().zip(costs) {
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

/// The calls to some functions, and the groups that they can be charged to.
struct Calls<'a> {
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
    fn new(
        analysis: &'a Analysis,
        callees: &HashSet<FunctionId>,
        grouping: &CallerGrouping,
    ) -> Self {
        let attribution = grouping.groups().attribution(analysis);
        let mut grouper = Grouper::new(analysis, grouping.by, grouping.groups().lines());
        // Matching is too slow to repeat for each call.
        let mut skipped = HashMap::default();
        let mut is_skipped = |name| {
            let matches = |skip: &Regex| {
                skip.is_match(analysis.functions.text(name))
                    || skip.is_match(analysis.label_of(name))
            };
            let known = skipped.entry(name);
            *known.or_insert_with(|| grouping.skip.as_ref().is_some_and(matches))
        };
        // The group that made a call, unless the caller is one to look through.
        let mut group_of = |edge: &Edge| {
            let site = &analysis.profile.sites[edge.site];
            let mut stack = attribution.inline_stack(site);
            Some(grouper.group(site, stack.find(|code| !is_skipped(code.name))?))
        };

        let edges = analysis.edges().iter();
        let mut direct = Vec::new();
        let mut indirect = Vec::new();
        for edge in edges.clone().filter(|edge| callees.contains(&edge.callee)) {
            match group_of(edge) {
                Some(group) => direct.push((edge, group)),
                None => indirect.push(edge),
            }
        }
        let mut propagation = None;
        if !indirect.is_empty() {
            let buckets: Vec<Option<usize>> = edges.map(group_of).collect();
            propagation = Some(Propagation::new(analysis, &buckets));
        }

        let mut keys = grouper.into_keys();
        keys.push(if grouping.mine {
            Key::NotMine
        } else {
            Key::NoCaller
        });
        Self {
            keys,
            direct,
            indirect,
            propagation,
        }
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
