//! Is a run's cost within its limits? A gate never passes by accident.

use serde::Serialize;

use super::diff::{Change, SharedEvent, pair_by_name};
use super::limit::{Bound, Limit};
use crate::analysis::Figure;
use crate::analysis::groups::Grouping;
use crate::analysis::groups::stable::{self, CostsByName, Rename};
use crate::analysis::pattern::matching;
use crate::notation::{separated, signed_percent};
use crate::profile::Profile;
use crate::query::QueryError;
use crate::session::Session;

/// A cost that exceeds a limit.
#[derive(Debug, Serialize)]
pub struct Violation {
    pub limit: String,
    pub event: String,
    /// A function, or `None` for the total.
    pub name: Option<String>,
    pub old: Option<i64>,
    pub new: i64,
    pub estimated: bool,
    pub message: String,
}

#[derive(Default)]
pub struct Verdict {
    pub violations: Vec<Violation>,
    pub warnings: Vec<String>,
}

/// One cost that a limit applies to.
struct Checked {
    /// A function, or `None` for the total.
    name: Option<String>,
    /// `None` without a baseline.
    old: Option<i64>,
    new: i64,
    estimated: bool,
}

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
        if limit.needs_baseline() && old.is_none() {
            let reason = format!("`{limit}` limits growth, which needs `--baseline`");
            return Err(QueryError::Unchecked(reason));
        }
        let measure = new.profile().measure(&limit.event)?;
        // A ceiling can be checked without the baseline, should that lack the event.
        let old =
            old.filter(|old| limit.needs_baseline() || old.profile().measure(&limit.event).is_ok());
        let event = SharedEvent::new(old.unwrap_or(new).profile(), measure)?;

        let costs = match &limit.pattern {
            Some(pattern) => function_costs(pattern, &event, old, new, renames)?,
            None => vec![Checked {
                name: None,
                old: old.map(|old| old.profile().total(&event.old)),
                new: new.profile().total(&event.new),
                estimated: false,
            }],
        };
        for cost in costs {
            verdict.judge(limit, event.name(), cost);
        }
    }
    Ok(verdict)
}

fn require_whole(profile: &Profile, which: &str) -> Result<(), QueryError> {
    let warnings = &profile.provenance.recording.warnings;
    if let Some(warning) = warnings.iter().find(|warning| warning.fails_gate()) {
        return Err(QueryError::Unchecked(format!(
            "in {which}, {}",
            warning.message
        )));
    }
    if profile.is_empty() {
        return Err(QueryError::Unchecked(format!(
            "{which} is empty; record it again"
        )));
    }
    Ok(())
}

fn function_costs(
    pattern: &str,
    event: &SharedEvent,
    old: Option<&Session>,
    new: &Session,
    renames: &[Rename],
) -> Result<Vec<Checked>, QueryError> {
    let inclusive = new.profile().has_calls() && old.is_none_or(|old| old.profile().has_calls());
    let grouping = Grouping {
        inclusive,
        ..Grouping::default()
    };
    let old_costs = match old {
        Some(old) => stable::costs_by_name(old.analysis(), grouping, renames),
        None => CostsByName::default(),
    };
    let mut rows = pair_by_name(
        old_costs,
        stable::costs_by_name(new.analysis(), grouping, renames),
    );
    rows.retain(|row| row.figures.new.is_some());
    rows.sort_by(|one, other| one.key.cmp(&other.key));

    let names: Vec<&str> = rows.iter().map(|row| row.key.as_str()).collect();
    let mut costs = Vec::new();
    for index in matching(pattern, &names, "function")? {
        let change: &Change = &rows[index].figures;
        costs.push(Checked {
            name: Some(names[index].to_owned()),
            old: old.map(|_| change.before(event).unwrap_or_default().value),
            new: change.after(event).unwrap_or_default().value,
            estimated: change.has_estimate(),
        });
    }
    Ok(costs)
}

impl Verdict {
    fn judge(&mut self, limit: &Limit, event: &str, cost: Checked) {
        let subject = match &cost.name {
            Some(name) => format!("{event} of {name}"),
            None => format!("total {event}"),
        };
        if let Some(collapse) = cost.describe_collapse() {
            let warning = format!("{subject} {collapse}; check that the run still does its work");
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
        if let Some(breach) = cost.describe_breach(limit.bound) {
            self.violations.push(Violation {
                limit: limit.to_string(),
                event: event.to_owned(),
                name: cost.name,
                old: cost.old,
                new: cost.new,
                estimated: cost.estimated,
                message: format!("{subject} {breach}"),
            });
        }
    }
}

impl Checked {
    fn describe_breach(&self, bound: Bound) -> Option<String> {
        let old = self.old.unwrap_or(0);
        match bound {
            Bound::Ceiling(most) if self.new > most => Some(format!(
                "is {}, above the limit of {}",
                self.spell(self.new),
                separated(most)
            )),
            Bound::Growth(most) if most.is_exceeded(old, self.new) => Some(format!(
                "went from {} to {} ({}), past the limit of {}%",
                self.spell(old),
                self.spell(self.new),
                signed_percent(old, self.new)
                    .as_deref()
                    .unwrap_or("from zero"),
                most.percent()
            )),
            _ => None,
        }
    }

    /// A cost that falls by more than half may mean that the work no longer runs.
    fn describe_collapse(&self) -> Option<String> {
        let old = self.old?;
        if old <= 0 || 2 * i128::from(self.new) >= i128::from(old) {
            return None;
        }
        Some(format!(
            "collapsed from {} to {}",
            self.spell(old),
            self.spell(self.new)
        ))
    }

    fn spell(&self, value: i64) -> String {
        Figure::new(value, self.estimated).to_string()
    }
}
