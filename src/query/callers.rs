//! Who causes the calls to a function?

use super::measures::Measures;
use super::options::{Cut, EventChoice, NameFilter, Order};
use super::ranked::{Ranked, Ranking, Weight};
use super::{Answer, QueryError, require_calls, require_counts_for, warnings};
use crate::analysis::groups::callers::{self, Caller, CallerGrouping};
use crate::analysis::groups::{By, Key};
use crate::analysis::{Analysis, CallCosts, FunctionId, Selector};
use crate::session::Session;

#[derive(Clone, Debug, Default)]
pub struct CallersOptions {
    pub events: EventChoice,
    pub order: Order,
    /// The threshold is a share of the function's own calls or cost, and not of the run's.
    pub cut: Cut,
    pub filter: NameFilter,
    pub grouping: CallerGrouping,
}

pub struct Callers<'a> {
    pub analysis: &'a Analysis,
    pub options: &'a CallersOptions,
    pub measures: Measures,
    /// There is at least one.
    pub callees: Vec<FunctionId>,
    pub total_calls: i64,
    pub callers: Ranked<Key, CallCosts>,
}

/// The functions that the user names. A profile without calls is refused first, whatever the name.
pub fn find_callees(session: &Session, selector: &Selector) -> Result<Vec<FunctionId>, QueryError> {
    require_calls(session.profile(), "`callers`")?;
    Ok(selector.all(session.analysis())?)
}

pub fn query<'a>(
    session: &'a Session,
    callees: Vec<FunctionId>,
    options: &'a CallersOptions,
) -> Result<Answer<Callers<'a>>, QueryError> {
    let analysis = session.analysis();
    require_calls(session.profile(), "`callers`")?;
    let callers = Callers::new(analysis, callees, options)?;

    let mut warnings = warnings::about_calls(session.profile());
    if options.grouping.mine {
        // The functions that call can be found without inline frames, but their lines cannot.
        let has_users_functions = analysis.functions.ids().any(|id| analysis.is_users(id));
        if !has_users_functions || options.grouping.by == By::Line {
            warnings.extend(warnings::about_attribution(analysis));
        }
    }
    Ok(Answer::new(callers, warnings))
}

impl<'a> Callers<'a> {
    pub fn new(
        analysis: &'a Analysis,
        callees: Vec<FunctionId>,
        options: &'a CallersOptions,
    ) -> Result<Self, QueryError> {
        if analysis.profile.has_calls() {
            require_counts_for(options.order, &analysis.profile)?;
        }
        let measures = Measures::new(&analysis.profile, &options.events)?;
        let rows = callers::of(analysis, &callees, &options.grouping);
        let total_calls = callees
            .iter()
            .map(|&callee| analysis.calls_to(callee))
            .sum::<i64>();
        let whole = if options.order.by_calls {
            total_calls.into()
        } else {
            rows.iter()
                .map(|row| i128::from(measures.sort_value(&row.figures.inclusive)))
                .sum()
        };

        let ranking = Ranking {
            cut: options.cut,
            whole,
            weigh: |caller: &Caller| {
                if !options.filter.allows_group(analysis, &caller.key) {
                    return None;
                }
                let CallCosts { inclusive, calls } = &caller.figures;
                let cost = measures.sort_value(inclusive);
                Some(Weight::in_order(options.order, cost, calls.value))
            },
            break_tie: |one: &Key, other: &Key| one.compare(other, analysis),
        };
        let callers = Ranked::new(rows, ranking);
        Ok(Self {
            analysis,
            options,
            measures,
            callees,
            total_calls,
            callers,
        })
    }
}
