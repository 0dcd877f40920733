//! What does recursion cost? Each cycle is one row.

use std::collections::BTreeMap;

use super::measures::Measures;
use super::options::{Cut, EventChoice, NameFilter, Order};
use super::ranked::{Ranked, Ranking, Weight};
use super::{Answer, QueryError, require_call_counts, warnings};
use crate::analysis::calls::cycles::{self, CallerChains, Cycle, CycleCosts, CycleKind, Members};
use crate::analysis::{Analysis, Costs, FunctionId};
use crate::session::Session;

#[derive(Clone, Debug, Default)]
pub struct CyclesOptions {
    pub events: EventChoice,
    pub order: Order,
    pub cut: Cut,
    pub filter: NameFilter,
    /// Keep only the cycles that have a member of the user's.
    pub mine: bool,
}

pub struct Cycles<'a> {
    pub analysis: &'a Analysis,
    pub measures: Measures,
    pub cycles: Ranked<Members, CycleCosts>,
    pub caller_chains: CallerChains<'a>,
    /// The totals of all cycles, shown or not.
    pub by_kind: Vec<KindTotal>,
}

pub struct KindTotal {
    pub kind: CycleKind,
    pub cycles: usize,
    /// Inclusive costs would not add up, since one cycle can call another.
    pub own: Costs,
}

pub fn query<'a>(
    session: &'a Session,
    options: &CyclesOptions,
) -> Result<Answer<Cycles<'a>>, QueryError> {
    let (analysis, profile) = (session.analysis(), session.profile());
    require_call_counts(profile, "`cycles`")?;
    let measures = Measures::new(profile, &options.events)?;
    let all = cycles::find(analysis);
    let by_kind = totals_by_kind(&all);

    let name = |cycle: &Members| analysis.functions.name(cycle.members[0]);
    let ranking = Ranking {
        cut: options.cut,
        whole: measures.whole_run(analysis, options.order).into(),
        weigh: |cycle: &Cycle| {
            if !is_wanted(analysis, options, &cycle.key.members) {
                return None;
            }
            Some(weigh(&cycle.figures, options.order, &measures))
        },
        break_tie: |one: &Members, other: &Members| name(one).cmp(name(other)),
    };
    let cycles = Cycles {
        analysis,
        cycles: Ranked::new(all, ranking),
        caller_chains: CallerChains::new(analysis, &measures.sort),
        measures,
        by_kind,
    };
    Ok(Answer::new(cycles, warnings::about_calls(profile)))
}

fn is_wanted(analysis: &Analysis, options: &CyclesOptions, members: &[FunctionId]) -> bool {
    if options.mine && !members.iter().any(|&member| analysis.is_users(member)) {
        return false;
    }
    let names: Vec<&str> = members
        .iter()
        .flat_map(|&member| analysis.name_and_label(analysis.functions.get(member).name))
        .collect();
    options.filter.allows(&names)
}

/// A cost per call is one per entry into the cycle.
fn weigh(costs: &CycleCosts, order: Order, measures: &Measures) -> Weight {
    let mut calls = costs.entries;
    if !order.per_call {
        calls += costs.recursive_calls;
    }
    Weight::in_order(order, measures.sort_value(&costs.inclusive), calls)
}

fn totals_by_kind(cycles: &[Cycle]) -> Vec<KindTotal> {
    let mut totals: BTreeMap<CycleKind, KindTotal> = BTreeMap::new();
    for cycle in cycles {
        let kind = cycle.key.kind();
        let total = totals.entry(kind).or_insert(KindTotal {
            kind,
            cycles: 0,
            own: Costs::default(),
        });
        total.cycles += 1;
        total.own += &cycle.figures.own;
    }
    totals.into_values().collect()
}
