//! The counts that a limit applies to: a total, the allocations, or the costs of some functions.

use foldhash::HashSet;
use indexmap::IndexMap;

use super::case::Pair;
use super::functions::{self, FunctionChange, MatchBy};
use super::limit::Limit;
use super::measurement::Measurement;
use crate::analysis::heap::allocations;
use crate::analysis::select::Rename;
use crate::analysis::syscalls;
use crate::notation::{Mean, counted};
use crate::profile::{ALLOCATIONS, CUT_STACK, SYSCALLS};
use crate::query::compare::{Change, SharedEvent};
use crate::query::{QueryError, require_call_counts, warnings};
use crate::session::Session;

/// Its figures are sums over the pair's batch.
pub struct Cost<'a> {
    pub pair: Pair<'a>,
    /// In its true spelling.
    pub event: String,
    /// `None` for the total.
    pub function: Option<String>,
    /// `None` without a baseline.
    pub old: Option<i64>,
    pub new: i64,
    pub estimated: bool,
}

/// An error is a fault of the limit, or of the kind of profile.
pub fn of<'a>(
    limit: &Limit,
    pairs: &[Pair<'a>],
    renames: &[Rename],
    warnings: &mut Vec<String>,
) -> Result<Vec<Cost<'a>>, QueryError> {
    let Some(pattern) = &limit.pattern else {
        return pairs.iter().map(|&pair| total_cost(limit, pair)).collect();
    };
    limit.check()?;
    let mut profiles = Vec::new();
    for &pair in pairs {
        profiles.push(Profiles::of(limit, pair)?);
    }
    match function_costs(pattern, &profiles, renames, MatchBy::Name, warnings) {
        Err(QueryError::Pattern(_)) => {
            function_costs(pattern, &profiles, renames, MatchBy::Label, warnings)
        }
        by_name => by_name,
    }
}

fn total_cost<'a>(limit: &Limit, pair: Pair<'a>) -> Result<Cost<'a>, QueryError> {
    let (event, new) = total(pair.new, limit)?;
    let old = match pair.old.map(|old| total(old, limit)) {
        Some(Ok((_, old))) => Some(old),
        // A ceiling can be checked without a baseline that lacks the event.
        Some(Err(_)) if !limit.needs_baseline() => None,
        Some(Err(QueryError::Event(error))) => return Err(QueryError::BaselineEvent(error)),
        Some(Err(error)) => return Err(error),
        None => None,
    };
    Ok(Cost {
        pair,
        event,
        function: None,
        old: old.map(|old| old.times(pair.batch())),
        new: new.times(pair.batch()),
        estimated: false,
    })
}

/// The true spelling of the limit's event, and its total.
fn total(side: &Measurement, limit: &Limit) -> Result<(String, Mean), QueryError> {
    let Some(session) = side.session() else {
        let totals = side.totals();
        let lacks = || QueryError::Unchecked(format!("a commit has no count of `{}`", limit.event));
        let (event, mean) = totals.mean(&limit.event).ok_or_else(lacks)?;
        return Ok((event.to_owned(), mean));
    };
    let profile = session.profile();
    let (event, sum) = match profile.measure(&limit.event) {
        Ok(event) if event.name == SYSCALLS => {
            (event.name, syscalls::count(session.analysis()).unwrap_or(0))
        }
        // A file may record an event called `allocations` itself.
        Ok(event) => (event.name.clone(), profile.total(&event)),
        Err(_) if limit.is_on_allocations() => {
            (ALLOCATIONS.to_owned(), exact_allocations(session)?)
        }
        Err(error) => return Err(error.into()),
    };
    Ok((
        event,
        Mean {
            sum,
            batch: side.batch(),
        },
    ))
}

fn exact_allocations(session: &Session) -> Result<i64, QueryError> {
    const WHAT: &str = "a limit on allocations";
    if let Some(caveat) = warnings::calls_caveat(session.profile()) {
        return Err(QueryError::Unchecked(caveat));
    }
    require_call_counts(session.profile(), WHAT)?;
    allocations::count(session.analysis()).ok_or(QueryError::NoCalls(WHAT))
}

/// The profiles of a pair, and the limit's event as each of them records it.
struct Profiles<'a> {
    pair: Pair<'a>,
    old: Option<&'a Session>,
    new: &'a Session,
    event: SharedEvent,
}

impl<'a> Profiles<'a> {
    fn of(limit: &Limit, pair: Pair<'a>) -> Result<Self, QueryError> {
        let cannot_check = |reason: &str| QueryError::Unchecked(reason.to_owned());
        let Some(new) = pair.new.session() else {
            return Err(cannot_check("the index of `history` has no functions"));
        };
        let mut old = pair.old.and_then(Measurement::session);
        if !limit.needs_baseline() {
            old.take_if(|old| old.profile().measure(&limit.event).is_err());
        }
        for side in old.into_iter().chain([new]) {
            if side.profile().symbols.iter().any(|name| name == CUT_STACK) {
                return Err(cannot_check(
                    "some stacks were cut short, so a function's cost may be too low",
                ));
            }
        }
        let measure = new.profile().measure(&limit.event)?;
        let event = SharedEvent::new(old.unwrap_or(new).profile(), measure)?;
        Ok(Self {
            pair,
            old,
            new,
            event,
        })
    }

    fn cost_of(&self, function: FunctionChange) -> Cost<'a> {
        let change = &function.figures;
        let old = change.before(&self.event).unwrap_or_default();
        let over_batch = |sum, side: &Session| {
            Mean {
                sum,
                batch: side.batch(),
            }
            .times(self.pair.batch())
        };
        Cost {
            pair: self.pair,
            event: self.event.name().to_owned(),
            old: self.old.map(|side| over_batch(old.value, side)),
            new: over_batch(
                change.after(&self.event).unwrap_or_default().value,
                self.new,
            ),
            estimated: change.has_estimate(),
            function: Some(function.key),
        }
    }
}

/// The pattern is read once, on the functions of all the cases together.
fn function_costs<'a>(
    pattern: &str,
    cases: &[Profiles<'a>],
    renames: &[Rename],
    by: MatchBy,
    warnings: &mut Vec<String>,
) -> Result<Vec<Cost<'a>>, QueryError> {
    let mut by_case = Vec::new();
    let mut sums: IndexMap<String, Change> = IndexMap::new();
    for case in cases {
        let functions = functions::costs(case.old, case.new, renames, by);
        for function in &functions {
            *sums.entry(function.key.clone()).or_default() += &function.figures;
        }
        by_case.push(functions);
    }
    let all: Vec<FunctionChange> = sums
        .into_iter()
        .map(|(key, figures)| FunctionChange { key, figures })
        .collect();
    let matches = functions::find(pattern, &all)?;

    if let Some(first) = matches.gone.first() {
        warnings.push(format!(
            "`{pattern}` matches {} that only the baseline has, such as `{first}`",
            counted(matches.gone.len(), "function")
        ));
    }
    let mut baselines = cases.iter().filter_map(|case| case.old);
    let fresh = matches
        .functions
        .iter()
        .find(|row| row.figures.old.is_none());
    if let Some(fresh) = fresh
        && baselines.any(|old| !old.profile().sees_through_inlining())
    {
        warnings.push(format!(
            "`{}` counts as new, but may have been inlined before; \
             only a baseline from `cargo profiler callgrind` can show that",
            fresh.key
        ));
    }

    let names: HashSet<&str> = matches.functions.iter().map(|row| &*row.key).collect();
    let mut costs = Vec::new();
    for (case, functions) in cases.iter().zip(by_case) {
        for function in functions {
            if names.contains(&*function.key) {
                costs.push(case.cost_of(function));
            }
        }
    }
    Ok(costs)
}
