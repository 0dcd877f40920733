//! Is a run's cost within its limits? A gate never passes by accident.

use foldhash::HashSet;
use indexmap::IndexMap;

use super::diff::{Change, SharedEvent};
use super::functions::{self, Function, Naming};
use super::limit::{ALLOCATIONS, Limit};
use super::verdict::{Cost, Verdict};
use crate::analysis::allocations;
use crate::analysis::groups::stable::Rename;
use crate::notation::counted;
use crate::profile::{CUT_STACK, Detail, Profile};
use crate::query::{QueryError, require_same_kind, warnings};
use crate::session::Session;
use crate::session::workloads::{self, Pairing, Workload};

/// One run that a limit is checked on, with its baseline.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    /// A workload's or a benchmark's.
    pub name: Option<&'a str>,
    pub old: Option<&'a Session>,
    pub new: &'a Session,
}

pub fn check(
    limits: &[Limit],
    old: Option<&Session>,
    new: &Session,
    renames: &[Rename],
) -> Result<Verdict, QueryError> {
    if let Some(old) = old {
        require_same_kind(old, new)?;
        require_complete(old.profile(), "the baseline")?;
    }
    require_complete(new.profile(), "the run")?;

    let mut workloads = None;
    if let Some(limit) = limits.iter().find(|limit| limit.needs_baseline()) {
        workloads = open_workloads(require_baseline(limit, old, new)?, new)?;
    }

    let mut verdict = Verdict::default();
    for limit in limits {
        // Growth is checked for each workload, and a ceiling for their sum.
        let cases = match &workloads {
            Some(workloads) if limit.needs_baseline() => {
                workloads.iter().map(Opened::case).collect()
            }
            _ => vec![Case {
                name: None,
                old,
                new,
            }],
        };
        check_cases(limit, &cases, renames, &mut verdict)?;
    }
    Ok(verdict)
}

pub fn cannot_check(reason: impl Into<String>) -> QueryError {
    QueryError::Unchecked(reason.into())
}

pub fn require_complete(profile: &Profile, which: &str) -> Result<(), QueryError> {
    let warnings = &profile.provenance.recording.warnings;
    if let Some(warning) = warnings.iter().find(|warning| warning.fails_gate()) {
        return Err(cannot_check(format!("in {which}, {}", warning.message)));
    }
    if profile.is_empty() {
        return Err(cannot_check(format!("{which} is empty; record it again")));
    }
    Ok(())
}

fn require_baseline<'a>(
    limit: &Limit,
    old: Option<&'a Session>,
    new: &Session,
) -> Result<&'a Session, QueryError> {
    let Some(old) = old else {
        return Err(cannot_check(format!(
            "`{limit}` limits growth, which needs a baseline"
        )));
    };
    if old.is_same_run(new) && (old.is_latest() || new.is_latest()) {
        return Err(cannot_check(
            "the baseline is the latest run, so nothing newer was saved; record the change first",
        ));
    }
    if let Some(found) = old.saved_run().filter(|found| found.is_last_resort) {
        return Err(cannot_check(format!(
            "no earlier run is comparable; to check against run {0} all the same, name it as `{0}`",
            found.run.id
        )));
    }
    Ok(old)
}

/// A workload that both sides have.
struct Opened {
    name: String,
    old: Session,
    new: Session,
}

impl Opened {
    fn case(&self) -> Case<'_> {
        Case {
            name: Some(&self.name),
            old: Some(&self.old),
            new: &self.new,
        }
    }
}

/// `None` where the two sides are compared as wholes.
fn open_workloads(old: &Session, new: &Session) -> Result<Option<Vec<Opened>>, QueryError> {
    let Pairing::Each(pairs) = workloads::pair(old, new) else {
        return Ok(None);
    };
    let mut opened = Vec::new();
    for pair in pairs {
        match (&pair.old, &pair.new) {
            (Some(old), Some(new)) => opened.push(Opened {
                old: open(old)?,
                new: open(new)?,
                name: pair.name,
            }),
            // A suite lists its failures, so a benchmark that is missing from it was removed.
            (Some(old), None) if old.recording().benchmark.is_none() => {
                return Err(cannot_check(format!(
                    "the baseline has the workload `{}`, and the run does not; \
                     record it, or remove it from the baseline",
                    pair.name
                )));
            }
            // A workload that only one side has cannot grow, and the diff warns of it.
            _ => {}
        }
    }
    if opened.is_empty() {
        return Err(cannot_check("the two sides have no workload in common"));
    }
    Ok(Some(opened))
}

fn open(workload: &Workload) -> Result<Session, QueryError> {
    Session::open(&workload.inputs(), Detail::Lines, |file| file).map_err(|error| {
        cannot_check(format!(
            "`{}` cannot be read again: {error}",
            workload.name()
        ))
    })
}

/// Adds what one limit finds in some cases to `verdict`, and returns the case of each breach.
pub fn check_cases(
    limit: &Limit,
    cases: &[Case],
    renames: &[Rename],
    verdict: &mut Verdict,
) -> Result<Vec<usize>, QueryError> {
    let Some(first) = cases.first() else {
        return Ok(Vec::new());
    };
    // A file may record an event of that name itself.
    if limit.is_on_allocations() && first.new.profile().measure(&limit.event).is_err() {
        return Ok(verdict.judge(limit, ALLOCATIONS, allocation_counts(limit, cases)?));
    }

    let cases = cases.iter().enumerate();
    let cases = cases.map(|(index, &case)| Measured::new(limit, index, case));
    let cases = cases.collect::<Result<Vec<Measured>, QueryError>>()?;
    let costs = match &limit.pattern {
        None => cases.iter().map(Measured::total).collect(),
        Some(pattern) => match function_costs(pattern, &cases, renames, Naming::Names, verdict) {
            Err(QueryError::Pattern(_)) => {
                function_costs(pattern, &cases, renames, Naming::Labels, verdict)?
            }
            by_name => by_name?,
        },
    };
    Ok(verdict.judge(limit, cases[0].event.name(), costs))
}

fn allocation_counts(limit: &Limit, cases: &[Case]) -> Result<Vec<Cost>, QueryError> {
    if limit.pattern.is_some() {
        return Err(cannot_check(format!(
            "allocations are counted for a whole run, so `{limit}` cannot have a pattern; \
             record the function with `--only`"
        )));
    }
    let mut costs = Vec::new();
    for (index, case) in cases.iter().enumerate() {
        let old = case.old.filter(|_| limit.needs_baseline());
        costs.push(Cost {
            case: index,
            workload: case.name.map(str::to_owned),
            name: None,
            old: old.map(exact_allocations).transpose()?,
            new: exact_allocations(case.new)?,
            estimated: false,
        });
    }
    Ok(costs)
}

fn exact_allocations(session: &Session) -> Result<i64, QueryError> {
    if let Some(caveat) = warnings::calls_caveat(session.profile()) {
        return Err(cannot_check(caveat));
    }
    if session.profile().kind().is_dhat() {
        return Err(QueryError::NoCallCounts("a limit on allocations"));
    }
    allocations::count(session.analysis()).ok_or(QueryError::NoCalls("a limit on allocations"))
}

/// A case, and the limit's event as each of its sides records it.
struct Measured<'a> {
    index: usize,
    case: Case<'a>,
    event: SharedEvent,
}

impl<'a> Measured<'a> {
    fn new(limit: &Limit, index: usize, mut case: Case<'a>) -> Result<Self, QueryError> {
        // A ceiling can be checked without a baseline that lacks the event.
        if !limit.needs_baseline()
            && case
                .old
                .is_some_and(|old| old.profile().measure(&limit.event).is_err())
        {
            case.old = None;
        }
        let measure = case.new.profile().measure(&limit.event)?;
        let event = SharedEvent::new(case.old.unwrap_or(case.new).profile(), measure)?;
        Ok(Self { index, case, event })
    }

    fn total(&self) -> Cost {
        let Case { old, new, .. } = self.case;
        self.cost_of(
            None,
            &Change::of_totals(old.unwrap_or(new).profile(), new.profile()),
        )
    }

    fn cost_of(&self, function: Option<&str>, change: &Change) -> Cost {
        let old = change.before(&self.event).unwrap_or_default();
        Cost {
            case: self.index,
            workload: self.case.name.map(str::to_owned),
            name: function.map(str::to_owned),
            old: self.case.old.is_some().then_some(old.value),
            new: change.after(&self.event).unwrap_or_default().value,
            estimated: change.has_estimate(),
        }
    }
}

/// The pattern is read once, on the functions of all the cases together.
fn function_costs(
    pattern: &str,
    cases: &[Measured],
    renames: &[Rename],
    naming: Naming,
    verdict: &mut Verdict,
) -> Result<Vec<Cost>, QueryError> {
    let mut by_case = Vec::new();
    let mut sums: IndexMap<String, Change> = IndexMap::new();
    for Measured { case, .. } in cases {
        let mut sides = case.old.into_iter().chain([case.new]);
        if sides.any(|side| side.profile().symbols.iter().any(|name| name == CUT_STACK)) {
            return Err(cannot_check(
                "some stacks were cut short, so a function's cost may be too low",
            ));
        }
        let functions = functions::costs(case.old, case.new, renames, naming);
        for function in &functions {
            *sums.entry(function.key.clone()).or_default() += &function.figures;
        }
        by_case.push(functions);
    }
    let all: Vec<Function> = sums
        .into_iter()
        .map(|(key, figures)| Function { key, figures })
        .collect();
    let matches = functions::find(pattern, &all)?;

    if let Some(first) = matches.gone.first() {
        verdict.warn(format!(
            "`{pattern}` matches {} that only the baseline has, such as `{first}`",
            counted(matches.gone.len(), "function")
        ));
    }
    let mut baselines = cases.iter().filter_map(|measured| measured.case.old);
    if baselines.any(|old| !old.profile().sees_through_inlining())
        && let Some(fresh) = matches
            .functions
            .iter()
            .find(|row| row.figures.old.is_none())
    {
        verdict.warn(format!(
            "`{}` counts as new, but may have been inlined before; \
             only a baseline from `cargo profiler callgrind` can show that",
            fresh.key
        ));
    }

    let names: HashSet<&str> = matches.functions.iter().map(|row| &*row.key).collect();
    let mut costs = Vec::new();
    for (case, functions) in cases.iter().zip(by_case) {
        for function in functions.iter().filter(|row| names.contains(&*row.key)) {
            costs.push(case.cost_of(Some(&function.key), &function.figures));
        }
    }
    Ok(costs)
}
