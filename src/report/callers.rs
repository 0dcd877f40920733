//! `callers`: who causes the calls to a function.

use regex::Regex;
use serde::Serialize;

use super::columns::{Costs, Measures};
use super::document::{Block, Cell, Document, Reader, Table, counted, separated};
use super::location::Subject;
use super::shape::{Shape, unshown};
use super::{Body, Report, ReportError, attribution_warning, call_warnings, require_calls};
use crate::analysis::callers::Callers;
use crate::analysis::groups::By;
use crate::analysis::pattern::Selector;
use crate::analysis::{Analysis, FunctionId};

#[derive(Serialize)]
pub struct CallersOf {
    #[serde(flatten)]
    measures: Measures,
    function: Subject,
    #[serde(flatten)]
    list: CallerList,
}

#[derive(Serialize)]
pub struct CallerList {
    pub rows: Vec<Caller>,
    pub omitted: OmittedCalls,
    #[serde(skip)]
    by: By,
    #[serde(skip)]
    total_calls: i64,
    #[serde(skip)]
    per_call: bool,
}

#[derive(Serialize)]
pub struct Caller {
    #[serde(flatten)]
    subject: Subject,
    calls: i64,
    inclusive: Costs,
    estimated: bool,
}

#[derive(Serialize)]
pub struct OmittedCalls {
    pub rows: usize,
    pub calls: i64,
    pub inclusive: Costs,
    pub estimated: bool,
}

pub fn report(
    analysis: &Analysis,
    shape: &Shape,
    selector: &Selector,
    skip: Option<&Regex>,
) -> Result<Report<CallersOf>, ReportError> {
    require_calls(analysis.profile, "`callers`")?;
    let function = selector.one(analysis)?;
    let measures = Measures::new(analysis.profile, shape)?;
    let list = CallerList::new(analysis, function, shape, &measures, skip);
    let mut warnings = call_warnings(analysis.profile);
    let lacks_users = !analysis
        .functions
        .ids()
        .any(|function| shape.mine && analysis.is_users(function));
    warnings.extend(
        attribution_warning(analysis)
            .filter(|_| shape.mine && (lacks_users || list.by == By::Line)),
    );
    Ok(Report::new(
        CallersOf {
            measures,
            function: Subject::of_function(analysis, function),
            list,
        },
        warnings,
    ))
}

impl CallerList {
    /// The threshold is a share of the function's own calls or cost, not of the run's.
    pub fn new(
        analysis: &Analysis,
        function: FunctionId,
        shape: &Shape,
        measures: &Measures,
        skip: Option<&Regex>,
    ) -> Self {
        let by = shape.by.unwrap_or_default();
        let callers = Callers::new(analysis, function, by, shape.mine, |name| {
            skip.is_some_and(|skip| skip.is_match(name))
        });
        let cost = |caller: usize| measures.ranking().of(callers.costs.row(caller));
        let all = 0..callers.labels.len();
        let candidates: Vec<_> = all
            .clone()
            .map(|at| shape.candidate(&callers.labels[at].name, cost(at), callers.calls[at]))
            .collect();
        let total_calls = analysis.costs.calls[function];
        let total: i128 = if shape.sorts_by_calls() {
            total_calls.into()
        } else {
            all.map(|at| i128::from(cost(at))).sum()
        };
        let subject = |at: usize| Subject::new(analysis, &callers.labels[at]);
        let shown = shape.select(&candidates, total, subject);
        let rest = unshown(candidates.len(), &shown);
        let row = |&at: &usize| Caller {
            subject: subject(at),
            calls: callers.calls[at],
            inclusive: measures.costs(callers.costs.row(at)),
            estimated: callers.estimated[at],
        };
        let omitted = OmittedCalls {
            rows: rest.len(),
            calls: rest.iter().map(|&at| callers.calls[at]).sum(),
            inclusive: measures.sum(
                rest.iter().map(|&at| callers.costs.row(at)),
                analysis.profile.events.len(),
            ),
            estimated: rest.iter().any(|&at| callers.estimated[at]),
        };
        Self {
            rows: shown.iter().map(row).collect(),
            omitted,
            by,
            total_calls,
            per_call: shape.per_call,
        }
    }

    pub fn table(&self, measures: &Measures) -> Table {
        let OmittedCalls {
            rows,
            calls,
            inclusive,
            estimated,
        } = &self.omitted;
        let lines = self
            .rows
            .iter()
            .map(|row| (Some(&row.subject), row.calls, &row.inclusive, row.estimated));
        let lines: Vec<_> = lines
            .chain((*rows > 0).then_some((None, *calls, inclusive, *estimated)))
            .collect();
        let mut table = Table::of(&lines);
        table.column("Calls", |&(_, calls, _, estimated)| {
            Cell::count(calls, estimated)
        });
        table
            .column("Of calls", |&(_, calls, _, estimated)| {
                Cell::share(calls, self.total_calls, estimated)
            })
            .key("Calls %");
        for measure in measures.shown() {
            let (name, total) = (measures.name(measure), measures.totals[measure]);
            table.column(name, |&(.., costs, estimated)| {
                Cell::count(costs[measure], estimated)
            });
            table
                .column("Of run", |&(.., costs, estimated)| {
                    Cell::share(costs[measure], total, estimated)
                })
                .key(format!("{name} %"));
            if self.per_call {
                table.column(format!("{name}/call"), |&(_, calls, costs, estimated)| {
                    Cell::ratio(costs[measure], calls, estimated)
                });
            }
        }
        table.column("Caller", |line| {
            line.0.map_or_else(
                || Cell::faint(counted(*rows, "more", "caller")),
                Subject::cell,
            )
        });

        let reader = (self.by != By::Line).then_some(Reader::Program);
        table
            .column("Line", |line| {
                line.0
                    .map_or(Cell::Empty, |subject| subject.location.cell())
            })
            .only_for(reader);
        table.finish()
    }
}

impl Body for CallersOf {
    const NAME: &'static str = "callers";

    fn lay_out(&self, document: &mut Document) {
        let calls = self.list.total_calls;
        document.push(Block::Heading(format!(
            "Callers of {} ({} call{})",
            self.function.name,
            separated(calls),
            if calls == 1 { "" } else { "s" }
        )));
        if self.list.rows.is_empty() && self.list.omitted.rows == 0 {
            document.note("Nothing calls it: it is a root.");
        } else {
            document.table(self.list.table(&self.measures));
        }
    }
}
