//! The callers and the call sites of each function on the page.

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};

use crate::analysis::calls::call_sites::{self, CallSite, CallSiteRow};
use crate::analysis::code::attribution::Attribution;
use crate::analysis::{Analysis, CallCosts, FunctionId, Row};
use crate::query::measures::Measures;
use crate::query::options::Cut;
use crate::query::ranked::{Ranked, Ranking, Weight};

const MOST_ROWS: usize = 40;

pub struct Calls {
    pub sites: Ranked<CallSite, CallCosts>,
    /// Here a site's `callee` is the function at the other end, and so the caller.
    pub callers: Ranked<CallSite, CallCosts>,
}

pub fn of_each(
    analysis: &Analysis,
    measures: &Measures,
    included: &IndexSet<FunctionId>,
) -> IndexMap<FunctionId, Calls> {
    let attribution = Attribution::through_inlining(analysis);
    let rank = |rows| {
        let ranking = Ranking {
            cut: Cut {
                threshold: Some(0.0),
                most_rows: Some(MOST_ROWS),
            },
            whole: 0,
            weigh: |row: &CallSiteRow| {
                Some(Weight::new(measures.sort_value(&row.figures.inclusive)))
            },
            break_tie: CallSite::cmp,
        };
        Ranked::new(rows, ranking)
    };

    let edges = analysis
        .edges()
        .iter()
        .filter(|edge| included.contains(&edge.callee));
    let sums = call_sites::by_callee(analysis, edges, |edge| {
        Some((
            edge.caller,
            call_sites::place_of_call(analysis, &attribution, edge),
        ))
    });
    let mut callers: HashMap<FunctionId, Vec<CallSiteRow>> = HashMap::default();
    for (((caller, place), callee), calls) in sums {
        let key = CallSite {
            place,
            callee: caller,
            is_recursive: calls.is_recursive,
        };
        callers.entry(callee).or_default().push(Row {
            key,
            figures: calls.figures,
        });
    }

    let mut functions = IndexMap::with_capacity(included.len());
    for &function in included {
        let calls = Calls {
            sites: rank(call_sites::of(analysis, &attribution, function)),
            callers: rank(callers.remove(&function).unwrap_or_default()),
        };
        functions.insert(function, calls);
    }
    functions
}
