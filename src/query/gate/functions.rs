//! The functions that a limit's pattern means, and what they cost on each side.

use crate::analysis::Row;
use crate::analysis::groups::Grouping;
use crate::analysis::groups::stable::{CostsByName, Side};
use crate::analysis::select::Rename;
use crate::analysis::select::pattern::{is_named, is_named_loosely, matching};
use crate::query::QueryError;
use crate::query::compare::{Change, diff::pair_by_name};
use crate::session::Session;

pub type FunctionChange = Row<String, Change>;

/// What a pattern is held against.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MatchBy {
    /// A name stands for all the closures that share it.
    Name,
    Label,
}

/// Every function of either side. The costs are inclusive if both sides have calls.
pub fn costs(
    old: Option<&Session>,
    new: &Session,
    renames: &[Rename],
    by: MatchBy,
) -> Vec<FunctionChange> {
    let baseline = old.unwrap_or(new);
    let sides = [baseline.profile(), new.profile()];
    let shared = Shared {
        has_calls: sides.iter().all(|profile| profile.has_calls()),
        has_frames: sides.iter().all(|profile| profile.has_frames()),
    };
    let (old_analysis, new_analysis) = match by {
        MatchBy::Name => (baseline.analysis_by_name(), new.analysis_by_name()),
        MatchBy::Label => new.analyses_since(baseline),
    };
    let (old_side, new_side) = Side::pair(old_analysis, new_analysis, renames);

    let old_costs = match old {
        Some(_) => costs_of_side(&old_side, shared),
        None => CostsByName::default(),
    };
    let new_costs = costs_of_side(&new_side, shared);
    let mut functions = Vec::new();
    for Row { key, figures } in pair_by_name(old_costs, new_costs) {
        let key = match by {
            MatchBy::Name => key.name,
            MatchBy::Label => key.label,
        };
        functions.push(FunctionChange { key, figures });
    }
    functions.sort_by(|one, other| one.key.cmp(&other.key));
    functions
}

/// What both profiles record.
#[derive(Clone, Copy)]
struct Shared {
    has_calls: bool,
    has_frames: bool,
}

fn costs_of_side(side: &Side, shared: Shared) -> CostsByName {
    let mut costs = CostsByName::default();
    if shared.has_calls && side.analysis.profile.has_frames() {
        costs = side.costs_through_inlining();
    }
    // If one side cannot see a called function's inlined copies, the other must not count them.
    if !(shared.has_calls && shared.has_frames) {
        let grouping = Grouping {
            inclusive: shared.has_calls,
            ..Grouping::default()
        };
        costs.extend(side.costs_by_name(grouping));
    }
    costs
}

pub struct Matches<'a> {
    /// All of them are in the new run, and there is at least one.
    pub functions: Vec<&'a FunctionChange>,
    /// The names that match only in the baseline, though the pattern does not spell them out.
    pub gone: Vec<&'a str>,
}

/// Reads `pattern` once for both sides, so that it cannot come to mean other functions.
pub fn find<'a>(pattern: &str, functions: &'a [FunctionChange]) -> Result<Matches<'a>, QueryError> {
    let mut found = read(pattern, functions)?;
    // A name means what it meant in the baseline, even if a namesake has appeared since.
    if found
        .iter()
        .any(|function| is_old_and_named(function, pattern))
    {
        found
            .retain(|function| function.figures.old.is_some() || !is_named(&function.key, pattern));
    }

    let mut matches = Matches {
        functions: Vec::new(),
        gone: Vec::new(),
    };
    for function in found {
        if function.figures.new.is_some() {
            matches.functions.push(function);
        } else if is_named_loosely(&function.key, pattern) {
            return Err(gone_error(&function.key));
        } else {
            matches.gone.push(&function.key);
        }
    }
    if matches.functions.is_empty() {
        return Err(gone_error(matches.gone[0]));
    }
    Ok(matches)
}

fn read<'a>(
    pattern: &str,
    functions: &'a [FunctionChange],
) -> Result<Vec<&'a FunctionChange>, QueryError> {
    let names: Vec<&str> = functions.iter().map(|row| row.key.as_str()).collect();
    let indexes = matching(pattern, &names, "function")?;
    Ok(indexes.into_iter().map(|index| &functions[index]).collect())
}

fn is_old_and_named(function: &FunctionChange, pattern: &str) -> bool {
    function.figures.old.is_some() && is_named(&function.key, pattern)
}

fn gone_error(name: &str) -> QueryError {
    QueryError::Unchecked(format!(
        "`{name}` is in the baseline but not in the run; if it was renamed, pass `--rename`, and \
         if it was inlined, mark it `#[inline(never)]` or limit its caller"
    ))
}
