//! Ranks the groups that a report could show, and copies only those that it does.

use std::borrow::Cow;

use super::TopOptions;
use crate::analysis::groups::{Group, GroupCosts, Key};
use crate::analysis::{Analysis, Costs, FunctionId, Row};
use crate::profile::Id;
use crate::query::measures::Measures;
use crate::query::ranked::{Omitted, Ranked, Ranking, Selection, Weight};

#[derive(Clone, Copy)]
pub enum Candidates<'a> {
    /// Every function. Their figures are read from the analysis, and are not gathered first.
    Functions(&'a Analysis),
    Groups(&'a [Group]),
}

impl<'a> Candidates<'a> {
    pub fn rank(
        self,
        analysis: &Analysis,
        options: &TopOptions,
        measures: &Measures,
    ) -> Ranked<Key, GroupCosts> {
        let inclusive = options.grouping.inclusive;
        // The profile of a part names the functions that led to it, though none of their work is in it.
        let drops_idle = analysis.profile.provenance.recording.is_part() && !inclusive;
        let rows = (0..self.len())
            .filter(|&index| !(drops_idle && self.cost(index, false).is_zero()))
            .map(|key| Row { key, figures: () });

        let ranking = Ranking {
            cut: options.cut,
            whole: measures.whole_run(analysis, options.order).into(),
            weigh: |row: &Row<usize, ()>| {
                if !options.filter.allows_group(analysis, &self.key(row.key)) {
                    return None;
                }
                let cost = measures.sort_value(&self.cost(row.key, inclusive));
                Some(Weight::in_order(options.order, cost, self.calls(row.key)))
            },
            break_tie: |&one: &usize, &other: &usize| {
                self.key(one).compare(&self.key(other), analysis)
            },
        };
        let selection = Selection::new(rows.collect(), ranking);

        let mut omitted = Omitted::<GroupCosts>::default();
        for row in selection.rest {
            omitted.rows += 1;
            omitted.sum.own += &self.cost(row.key, false);
        }
        let shown = selection.shown.iter().map(|row| self.group(row.key));
        Ranked {
            rows: shown.collect(),
            omitted,
        }
    }

    fn len(self) -> usize {
        match self {
            Self::Functions(analysis) => analysis.functions.len(),
            Self::Groups(groups) => groups.len(),
        }
    }

    fn key(self, index: usize) -> Cow<'a, Key> {
        match self {
            Self::Functions(_) => Cow::Owned(Key::Function(FunctionId::new(index))),
            Self::Groups(groups) => Cow::Borrowed(&groups[index].key),
        }
    }

    fn cost(self, index: usize, inclusive: bool) -> Cow<'a, Costs> {
        match self {
            Self::Functions(analysis) if inclusive => {
                Cow::Owned(analysis.inclusive_cost(FunctionId::new(index)))
            }
            Self::Functions(analysis) => Cow::Owned(analysis.self_cost(FunctionId::new(index))),
            Self::Groups(groups) => Cow::Borrowed(groups[index].figures.cost(inclusive)),
        }
    }

    fn calls(self, index: usize) -> i64 {
        match self {
            Self::Functions(analysis) => analysis.calls_to(FunctionId::new(index)),
            Self::Groups(groups) => groups[index].figures.calls.unwrap_or(0),
        }
    }

    fn group(self, index: usize) -> Group {
        match self {
            Self::Functions(analysis) => Row {
                key: self.key(index).into_owned(),
                figures: GroupCosts::of_function(analysis, FunctionId::new(index)),
            },
            Self::Groups(groups) => groups[index].clone(),
        }
    }
}
