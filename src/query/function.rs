//! What does one function cost, who calls it, and what does it call?

use foldhash::HashMap;

use super::callers::{Callers, CallersOptions, weigh_calls};
use super::measures::Measures;
use super::ranked::{Ranked, Ranking};
use super::{Answer, QueryError, warnings};
use crate::analysis::calls::call_sites::{self, CallSite, CallSiteRow};
use crate::analysis::code::attribution::Attribution;
use crate::analysis::groups::GroupCosts;
use crate::analysis::{Analysis, CallCosts, FunctionId};
use crate::session::Session;

pub struct FunctionReport<'a> {
    pub analysis: &'a Analysis,
    pub measures: Measures,
    pub function: FunctionId,
    pub costs: GroupCosts,
    pub callers: Callers<'a>,
    /// The functions that one line calls are next to each other.
    pub call_sites: Ranked<CallSite, CallCosts>,
}

/// The options rank and cut the call sites as they do the callers.
pub fn query<'a>(
    session: &'a Session,
    function: FunctionId,
    options: &'a CallersOptions,
) -> Result<Answer<FunctionReport<'a>>, QueryError> {
    let analysis = session.analysis();
    let measures = Measures::new(session.profile(), &options.events)?;

    let mut call_sites = rank_call_sites(analysis, function, options, &measures);
    gather_by_line(&mut call_sites.rows);
    let answer = FunctionReport {
        analysis,
        measures,
        function,
        costs: GroupCosts::of_function(analysis, function),
        callers: Callers::new(analysis, vec![function], options)?,
        call_sites,
    };
    Ok(Answer::new(
        answer,
        warnings::about_calls(session.profile()),
    ))
}

fn rank_call_sites(
    analysis: &Analysis,
    function: FunctionId,
    options: &CallersOptions,
    measures: &Measures,
) -> Ranked<CallSite, CallCosts> {
    let functions = &analysis.functions;
    let rows = call_sites::of(analysis, &Attribution::through_inlining(analysis), function);
    let whole = if options.order.by_calls {
        rows.iter().map(|row| row.figures.calls.value).sum()
    } else {
        measures.sort_value(&analysis.inclusive_cost(function))
    };
    let ranking = Ranking {
        cut: options.cut,
        whole: whole.into(),
        weigh: |row: &CallSiteRow| {
            let is_allowed = options.filter.allows_function(analysis, row.key.callee);
            is_allowed.then(|| weigh_calls(options, measures, &row.figures))
        },
        break_tie: |one: &CallSite, other: &CallSite| {
            let by_name = functions.name(one.callee).cmp(functions.name(other.callee));
            by_name.then(
                analysis
                    .location(one.place)
                    .cmp(&analysis.location(other.place)),
            )
        },
    };
    Ranked::new(rows, ranking)
}

/// Moves the rows of each line up to the first of them.
fn gather_by_line(rows: &mut [CallSiteRow]) {
    let mut first_of_line = HashMap::default();
    for (index, row) in rows.iter().enumerate() {
        first_of_line.entry(row.key.place).or_insert(index);
    }
    rows.sort_by_key(|row| first_of_line[&row.key.place]);
}
