//! What does one function cost, who calls it, and what does it call?

use foldhash::HashMap;

use super::callers::{Callers, CallersOptions};
use super::measures::Measures;
use super::ranked::{Ranked, Ranking, Weight};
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
    let (analysis, profile) = (session.analysis(), session.profile());
    let measures = Measures::new(profile, &options.events)?;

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
    Ok(Answer::new(answer, warnings::about_calls(profile)))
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
    let name_and_line =
        |site: &CallSite| (functions.name(site.callee), analysis.location(site.place));
    let ranking = Ranking {
        cut: options.cut,
        whole: whole.into(),
        weigh: |row: &CallSiteRow| {
            if !options.filter.allows_function(analysis, row.key.callee) {
                return None;
            }
            let cost = measures.sort_value(&row.figures.inclusive);
            Some(Weight::in_order(
                options.order,
                cost,
                row.figures.calls.value,
            ))
        },
        break_tie: |one: &CallSite, other: &CallSite| name_and_line(one).cmp(&name_and_line(other)),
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
