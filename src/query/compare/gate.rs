//! Is a run's cost within its limits? A gate never passes by accident.

use foldhash::HashSet;
use indexmap::IndexMap;

use super::case::{Case, CaseName, cannot_check, why_not_new};
use super::diff::{Change, SharedEvent};
use super::functions::{self, FunctionChange, MatchBy};
use super::limit::{ALLOCATIONS, Limit};
use super::verdict::{Cost, Verdict};
use super::violation;
use crate::analysis::groups::stable::Rename;
use crate::analysis::heap::allocations;
use crate::notation::counted;
use crate::profile::{CUT_STACK, Detail};
use crate::query::{QueryError, require_call_counts, warnings};
use crate::session::Session;
use crate::session::workloads::{self, Pairing, Workload};
use crate::store::Counts;

/// The gate's verdict, or why there can be none.
pub type Judgement = Result<Verdict, QueryError>;

/// The limits of a command, and how the names of its two sides are matched.
#[derive(Clone, Default)]
pub struct Gate {
    pub limits: Vec<Limit>,
    pub renames: Vec<Rename>,
    /// Each breach is to name the lines behind it.
    pub explains: bool,
}

impl Gate {
    /// The coarsest reading of a profile that serves the limits, and a report that needs `least`.
    pub fn detail(&self, least: Detail) -> Detail {
        if self.explains && !self.limits.is_empty() {
            return least.max(Detail::Lines);
        }
        self.limits.iter().map(Limit::detail).fold(least, Ord::max)
    }

    /// `None` if there are no limits.
    pub fn check(&self, old: Option<&Session>, new: &Session) -> Option<Judgement> {
        (!self.limits.is_empty()).then(|| check(self, old, new))
    }
}

/// A limit, and all that it is checked on.
pub struct Trial<'a> {
    pub limit: &'a Limit,
    pub cases: Vec<Case<'a>>,
}

/// Every verdict comes from here, whether on a diff, a run or a suite.
pub fn judge(trials: &[Trial], renames: &[Rename]) -> Judgement {
    let mut verdict = Verdict::default();
    for Trial { limit, cases } in trials {
        let Some(first) = cases.first() else {
            continue;
        };
        // A file may record an event of that name itself.
        if limit.is_on_allocations() && first.run().profile().measure(&limit.event).is_err() {
            verdict.judge(limit, ALLOCATIONS, allocation_counts(limit, cases)?);
            continue;
        }

        let cases = cases.iter().map(|&case| Measured::new(limit, case));
        let cases = cases.collect::<Result<Vec<Measured>, QueryError>>()?;
        let mut costs_by = |pattern, by| function_costs(pattern, &cases, renames, by, &mut verdict);
        let costs = match &limit.pattern {
            None => cases.iter().map(Measured::total).collect(),
            Some(pattern) => match costs_by(pattern, MatchBy::Name) {
                Err(QueryError::Pattern(_)) => costs_by(pattern, MatchBy::Label)?,
                by_name => by_name?,
            },
        };
        verdict.judge(limit, cases[0].event.name(), costs);
    }
    Ok(verdict)
}

/// Judges a profile, which may be the sum of several workloads.
pub fn check(gate: &Gate, old: Option<&Session>, new: &Session) -> Judgement {
    let Gate {
        limits, renames, ..
    } = gate;
    let mut trials = Vec::new();
    for limit in limits {
        let cases = vec![Case::checked(limit, CaseName::Whole, old, new)?];
        trials.push(Trial { limit, cases });
    }

    // Growth is checked for each workload, and a ceiling for their sum.
    let workloads = match old {
        Some(old) if limits.iter().any(Limit::needs_baseline) => open_workloads(old, new, renames)?,
        _ => None,
    };
    for trial in &mut trials {
        if let Some(workloads) = &workloads
            && trial.limit.needs_baseline()
        {
            let cases = workloads.iter().map(|each| each.case(trial.limit));
            trial.cases = cases.collect::<Result<_, _>>()?;
        }
    }
    let mut verdict = judge(&trials, renames)?;
    if gate.explains {
        violation::explain(&mut verdict.violations, &trials);
    }
    Ok(verdict)
}

/// A benchmark at the two ends of a history. The index holds only whole counts, and gives them
/// only for one set of circumstances, so they are comparable.
pub struct IndexedCase<'a> {
    pub name: CaseName<'a>,
    pub old: Option<&'a Counts>,
    pub new: &'a Counts,
}

pub fn judge_indexed(limits: &[Limit], cases: &[IndexedCase]) -> Verdict {
    let mut verdict = Verdict::default();
    for limit in limits {
        for case in cases
            .iter()
            .filter(|it| it.old.is_some() || !limit.needs_baseline())
        {
            let label = case.name.label().unwrap_or_default();
            let old = case.old.filter(|_| limit.needs_baseline());
            let before = old.map(|old| {
                old.of(&limit.event)
                    .filter(|_| old.iteration == case.new.iteration)
            });
            let (Some((event, new)), None | Some(Some(_))) = (case.new.of(&limit.event), before)
            else {
                let reason = format!(
                    "the two ends have no count of `{}` that is alike",
                    limit.event
                );
                verdict.leave_unchecked(label, reason);
                continue;
            };
            let cost = Cost {
                case: case.name,
                function: None,
                old: before.flatten().map(|(_, count)| count),
                new,
                estimated: false,
            };
            let known = verdict.violations.len();
            verdict.judge(limit, event, vec![cost]);
            if let Some(breach) = verdict.violations.get_mut(known) {
                breach.explain(old.map(|old| &old.lines), &case.new.lines);
            }
        }
    }
    verdict
}

/// A workload that both sides have.
struct OpenWorkload {
    name: String,
    old: Session,
    new: Session,
}

impl OpenWorkload {
    fn case(&self, limit: &Limit) -> Result<Case<'_>, QueryError> {
        let name = CaseName::Workload(&self.name);
        Case::checked(limit, name, Some(&self.old), &self.new)
    }
}

/// `None` where the two sides are compared as wholes.
fn open_workloads(
    old: &Session,
    new: &Session,
    renames: &[Rename],
) -> Result<Option<Vec<OpenWorkload>>, QueryError> {
    let Pairing::Each(pairs) = workloads::pair(old, new, renames) else {
        return Ok(None);
    };
    let why_not_new = old
        .suite()
        .zip(new.suite())
        .and_then(|(old, new)| why_not_new(old, new));
    let mut opened = Vec::new();
    for pair in pairs {
        match (&pair.old, &pair.new) {
            (Some(old), Some(new)) => opened.push(OpenWorkload {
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
            (None, Some(_)) if let Some(reason) = &why_not_new => {
                return Err(cannot_check(format!("in `{}`, {reason}", pair.name)));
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

fn allocation_counts<'a>(limit: &Limit, cases: &[Case<'a>]) -> Result<Vec<Cost<'a>>, QueryError> {
    if limit.pattern.is_some() {
        return Err(cannot_check(format!(
            "allocations are counted for a whole run, so `{limit}` cannot have a pattern; \
             record the function with `--only`"
        )));
    }
    let mut costs = Vec::new();
    for case in cases {
        let old = case.baseline().filter(|_| limit.needs_baseline());
        costs.push(Cost {
            case: case.name(),
            function: None,
            old: old.map(exact_allocations).transpose()?,
            new: exact_allocations(case.run())?,
            estimated: false,
        });
    }
    Ok(costs)
}

fn exact_allocations(session: &Session) -> Result<i64, QueryError> {
    const WHAT: &str = "a limit on allocations";
    if let Some(caveat) = warnings::calls_caveat(session.profile()) {
        return Err(cannot_check(caveat));
    }
    require_call_counts(session.profile(), WHAT)?;
    allocations::count(session.analysis()).ok_or(QueryError::NoCalls(WHAT))
}

/// A case, and the limit's event as each of its sides records it.
struct Measured<'a> {
    case: Case<'a>,
    event: SharedEvent,
}

impl<'a> Measured<'a> {
    fn new(limit: &Limit, case: Case<'a>) -> Result<Self, QueryError> {
        let measure = case.run().profile().measure(&limit.event)?;
        let old = case.baseline().unwrap_or(case.run());
        let event = SharedEvent::new(old.profile(), measure)?;
        Ok(Self { case, event })
    }

    fn total(&self) -> Cost<'a> {
        let new = self.case.run();
        let old = self.case.baseline().unwrap_or(new);
        self.cost_of(None, &Change::of_totals(old.profile(), new.profile()))
    }

    fn cost_of(&self, function: Option<&str>, change: &Change) -> Cost<'a> {
        let old = change.before(&self.event).unwrap_or_default();
        Cost {
            case: self.case.name(),
            function: function.map(str::to_owned),
            old: self.case.baseline().map(|_| old.value),
            new: change.after(&self.event).unwrap_or_default().value,
            estimated: change.has_estimate(),
        }
    }
}

/// The pattern is read once, on the functions of all the cases together.
fn function_costs<'a>(
    pattern: &str,
    cases: &[Measured<'a>],
    renames: &[Rename],
    by: MatchBy,
    verdict: &mut Verdict,
) -> Result<Vec<Cost<'a>>, QueryError> {
    let mut by_case = Vec::new();
    let mut sums: IndexMap<String, Change> = IndexMap::new();
    for Measured { case, .. } in cases {
        let mut sides = case.baseline().into_iter().chain([case.run()]);
        if sides.any(|side| side.profile().symbols.iter().any(|name| name == CUT_STACK)) {
            return Err(cannot_check(
                "some stacks were cut short, so a function's cost may be too low",
            ));
        }
        let functions = functions::costs(case.baseline(), case.run(), renames, by);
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
        verdict.warn(format!(
            "`{pattern}` matches {} that only the baseline has, such as `{first}`",
            counted(matches.gone.len(), "function")
        ));
    }
    let mut baselines = cases.iter().filter_map(|measured| measured.case.baseline());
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
