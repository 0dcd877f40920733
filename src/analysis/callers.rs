//! Who causes the calls to a function, looking through wrappers.

use ndarray::Array2;

use super::ascent::{Ascent, Load, Weights};
use super::attribution::Viewpoint;
use super::groups::{By, Grouper, Label, NOT_MINE};
use super::inclusive::cap;
use super::{Analysis, Edge, FunctionId};
use crate::profile::Id;

/// One row a caller.
pub struct Callers<'a> {
    pub labels: Vec<Label<'a>>,
    pub calls: Vec<i64>,
    /// Of outermost activations only, so that the rows sum to the function's inclusive cost.
    pub costs: Array2<i64>,
    pub estimated: Vec<bool>,
}

impl<'a> Callers<'a> {
    /// Looks through callers whose name `is_skipped`, and with `mine` through all but the user's.
    pub fn new(
        analysis: &'a Analysis<'a>,
        callee: FunctionId,
        by: By,
        mine: bool,
        is_skipped: impl Fn(&str) -> bool,
    ) -> Self {
        let profile = analysis.profile;
        let (viewpoint, mut grouper) = (
            Viewpoint::by(analysis, mine, by),
            Grouper::new(analysis, by),
        );
        let mut skipped: foldhash::HashMap<&str, bool> = Default::default();
        let mut catcher = |edge: &Edge| {
            let site = &profile.sites[edge.site];
            let code = viewpoint.stack(site).find(|code| {
                !*skipped
                    .entry(code.name)
                    .or_insert_with(|| is_skipped(code.name))
            })?;
            Some(grouper.group(site, code))
        };
        let direct: Vec<(&Edge, Option<usize>)> = analysis
            .edges
            .iter()
            .filter(|edge| edge.callee == callee)
            .map(|edge| (edge, catcher(edge)))
            .collect();
        let looks_through = direct.iter().any(|(_, catch)| catch.is_none());
        let ascent = looks_through
            .then(|| Ascent::new(analysis, analysis.edges.iter().map(catcher).collect()));
        let mut labels: Vec<Label> = grouper.finish();
        let groups = labels.len();
        labels.push(Label::named(if mine {
            NOT_MINE
        } else {
            "(no caller outside the skipped ones)"
        }));

        let gather = |weights: &dyn Fn(&Ascent) -> Weights, load: &dyn Fn(&Edge) -> Load| {
            let loose = direct.iter().filter(|(_, catch)| catch.is_none());
            let loose = loose.map(|(edge, _)| (edge.from.index(), load(edge)));
            let mut caught = match &ascent {
                Some(ascent) => ascent.collect(&weights(ascent), loose, groups),
                None => vec![Load::default(); groups + 1],
            };
            for (edge, group) in direct
                .iter()
                .filter_map(|&(edge, catch)| Some((edge, catch?)))
            {
                caught[group].add(load(edge));
            }
            caught
        };
        let calls = gather(&|ascent| ascent.by_calls(), &|edge| Load {
            amount: edge.count,
            estimated: false,
        });
        let mut estimated: Vec<bool> = calls.iter().map(|load| load.estimated).collect();
        let mut costs = Array2::zeros((groups + 1, profile.events.len()));
        for (event, mut column) in costs.columns_mut().into_iter().enumerate() {
            let call_costs = profile.call_costs.column(event);
            let cost = |edge: &Edge| Load {
                amount: if analysis.is_entry(edge) {
                    call_costs[edge.row]
                } else {
                    0
                },
                estimated: analysis.is_entry(edge) && analysis.costs.estimated[callee],
            };
            let caught = gather(
                &|ascent| ascent.by_cost(profile.site_costs.column(event), call_costs),
                &cost,
            );
            let most = analysis.costs.inclusive[[callee.index(), event]];
            for (group, load) in caught.into_iter().enumerate() {
                column[group] = if most >= 0 {
                    load.amount.min(most)
                } else {
                    load.amount
                };
                estimated[group] |= load.estimated;
            }
        }
        costs
            .rows_mut()
            .into_iter()
            .for_each(|row| cap(row, profile));

        let is_caller = |&group: &usize| {
            calls[group].amount != 0 || costs.row(group).iter().any(|&cost| cost != 0)
        };
        let kept: Vec<usize> = (0..=groups).filter(is_caller).collect();
        Self {
            labels: kept.iter().map(|&group| labels[group].clone()).collect(),
            calls: kept.iter().map(|&group| calls[group].amount).collect(),
            estimated: kept.iter().map(|&group| estimated[group]).collect(),
            costs: costs.select(ndarray::Axis(0), &kept),
        }
    }
}
