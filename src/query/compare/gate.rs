//! Is a run's cost within its limits? A gate never passes by accident.

use foldhash::HashSet;

use super::diff::{Change, SharedEvent};
use super::functions::{self, Function, Matches};
use super::limit::Limit;
use super::verdict::{Checked, Verdict};
use crate::analysis::groups::stable::Rename;
use crate::notation::counted;
use crate::profile::{Detail, Profile};
use crate::query::QueryError;
use crate::session::Session;
use crate::session::workloads::{self, Pair, Workload};

pub fn check(
    limits: &[Limit],
    old: Option<&Session>,
    new: &Session,
    renames: &[Rename],
) -> Result<Verdict, QueryError> {
    if let Some(old) = old {
        require_whole(old.profile(), "the baseline")?;
    }
    require_whole(new.profile(), "the run")?;

    let mut verdict = Verdict::default();
    for limit in limits {
        let sides = Sides::new(limit, old, new, renames)?;
        let workloads = sides.workloads(limit)?;
        let costs = match &limit.pattern {
            None => sides.totals(&workloads),
            Some(pattern) => sides.matching(pattern, &workloads, &mut verdict)?,
        };
        verdict.judge(limit, sides.event.name(), costs);
    }
    Ok(verdict)
}

fn unchecked(reason: impl Into<String>) -> QueryError {
    QueryError::Unchecked(reason.into())
}

fn require_whole(profile: &Profile, which: &str) -> Result<(), QueryError> {
    let warnings = &profile.provenance.recording.warnings;
    if let Some(warning) = warnings.iter().find(|warning| warning.fails_gate()) {
        return Err(unchecked(format!("in {which}, {}", warning.message)));
    }
    if profile.is_empty() {
        return Err(unchecked(format!("{which} is empty; record it again")));
    }
    Ok(())
}

/// The profiles that one limit is checked on.
struct Sides<'a> {
    old: Option<&'a Session>,
    new: &'a Session,
    event: SharedEvent,
    renames: &'a [Rename],
}

impl<'a> Sides<'a> {
    fn new(
        limit: &Limit,
        mut old: Option<&'a Session>,
        new: &'a Session,
        renames: &'a [Rename],
    ) -> Result<Self, QueryError> {
        if limit.needs_baseline() {
            require_baseline(limit, old, new)?;
        } else if old.is_some_and(|old| old.profile().measure(&limit.event).is_err()) {
            // A ceiling can be checked without a baseline that lacks the event.
            old = None;
        }
        let measure = new.profile().measure(&limit.event)?;
        Ok(Self {
            old,
            new,
            event: SharedEvent::new(old.unwrap_or(new).profile(), measure)?,
            renames,
        })
    }

    /// The workloads whose growth is checked one by one. A ceiling applies to their sum.
    fn workloads(&self, limit: &Limit) -> Result<Vec<Pair<'a>>, QueryError> {
        let (Some(old), true) = (self.old, limit.needs_baseline()) else {
            return Ok(Vec::new());
        };
        let mut pairs = workloads::pair(old, self.new);
        if let Some(missing) = pairs.iter().find(|pair| pair.new.is_none()) {
            return Err(unchecked(format!(
                "the baseline has the workload `{}`, and the run does not; \
                 record it, or remove it from the baseline",
                missing.name
            )));
        }
        // A new workload has a warning of its own.
        pairs.retain(|pair| pair.old.is_some());
        Ok(pairs)
    }

    fn totals(&self, workloads: &[Pair]) -> Vec<Checked> {
        if workloads.is_empty() {
            let old = self.old.unwrap_or(self.new);
            let change = Change::of_totals(old.profile(), self.new.profile());
            return vec![self.checked(None, None, &change)];
        }
        let mut costs = Vec::new();
        for pair in workloads {
            costs.push(self.checked(Some(&pair.name), None, &Change::of_workload(pair)));
        }
        costs
    }

    fn matching(
        &self,
        pattern: &str,
        workloads: &[Pair],
        verdict: &mut Verdict,
    ) -> Result<Vec<Checked>, QueryError> {
        let all = functions::costs(self.old, self.new, self.renames);
        let matches = functions::find(pattern, &all)?;
        for warning in self.doubts(pattern, &matches) {
            verdict.warn(warning);
        }

        let mut costs = Vec::new();
        if workloads.is_empty() {
            for function in &matches.functions {
                costs.push(self.checked(None, Some(&function.key), &function.figures));
            }
        }
        let names: HashSet<&str> = matches.functions.iter().map(|row| &*row.key).collect();
        for pair in workloads {
            costs.extend(self.functions_in(pair, &names)?);
        }
        Ok(costs)
    }

    fn functions_in(&self, pair: &Pair, names: &HashSet<&str>) -> Result<Vec<Checked>, QueryError> {
        let (Some(old), Some(new)) = (&pair.old, &pair.new) else {
            return Ok(Vec::new());
        };
        let (old, new) = (open(old)?, open(new)?);
        // A workload's own profile may have its events in other columns than the sum has.
        let measure = new.profile().measure(self.event.name())?;
        let sides = Sides {
            old: Some(&old),
            new: &new,
            event: SharedEvent::new(old.profile(), measure)?,
            renames: self.renames,
        };

        let mut costs = Vec::new();
        for Function { key, figures } in functions::costs(sides.old, sides.new, self.renames) {
            if names.contains(key.as_str()) {
                costs.push(sides.checked(Some(&pair.name), Some(&key), &figures));
            }
        }
        Ok(costs)
    }

    /// Functions that only one side has may have been inlined where no frame shows it.
    fn doubts(&self, pattern: &str, matches: &Matches) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some(first) = matches.gone.first() {
            warnings.push(format!(
                "`{pattern}` matches {} that only the baseline has, such as `{first}`",
                counted(matches.gone.len(), "function")
            ));
        }
        let mut functions = matches.functions.iter();
        if self.old.is_some_and(|old| !old.profile().has_frames())
            && let Some(fresh) = functions.find(|function| function.figures.old.is_none())
        {
            warnings.push(format!(
                "`{}` counts as new, but may have been inlined before; \
                 only a baseline from `cargo profiler callgrind` can show that",
                fresh.key
            ));
        }
        warnings
    }

    fn checked(&self, workload: Option<&str>, name: Option<&str>, change: &Change) -> Checked {
        let old = change.before(&self.event).unwrap_or_default();
        Checked {
            workload: workload.map(str::to_owned),
            name: name.map(str::to_owned),
            old: self.old.is_some().then_some(old.value),
            new: change.after(&self.event).unwrap_or_default().value,
            estimated: change.has_estimate(),
        }
    }
}

fn require_baseline(limit: &Limit, old: Option<&Session>, new: &Session) -> Result<(), QueryError> {
    match old {
        None => Err(unchecked(format!(
            "`{limit}` limits growth, which needs a baseline"
        ))),
        Some(old) if old.is_latest_again(new) => Err(unchecked(
            "the baseline is the latest run, so nothing newer was saved; record the change first",
        )),
        Some(_) => Ok(()),
    }
}

fn open(workload: &Workload) -> Result<Session, QueryError> {
    Session::open(&workload.inputs(), Detail::Lines, |file| file).map_err(|error| {
        unchecked(format!(
            "`{}` cannot be read again: {error}",
            workload.name()
        ))
    })
}
