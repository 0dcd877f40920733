//! `--limit`: whether a run's cost is allowed. A gate never passes by accident.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use super::ReportError;
use super::document::{separated, signed_percent};
use crate::analysis::Analysis;
use crate::analysis::difference::{Keyed, Rename};
use crate::analysis::groups::Grouping;
use crate::analysis::pattern::matching;
use crate::profile::Measure;

/// Percentages are held in millionths, so that a cost exactly on the limit passes.
const SCALE: f64 = 1e6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Bound {
    Growth(i64),
    Ceiling(i64),
}

#[derive(Clone, Debug)]
pub struct Limit {
    text: String,
    event: String,
    bound: Bound,
    pattern: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("write a limit as EVENT=2% or EVENT=5000000, optionally followed by @PATTERN")]
pub struct LimitError;

impl FromStr for Limit {
    type Err = LimitError;

    fn from_str(text: &str) -> Result<Self, LimitError> {
        let (event, rest) = text
            .split_once('=')
            .filter(|(event, _)| !event.is_empty())
            .ok_or(LimitError)?;
        let (amount, pattern) = rest
            .split_once('@')
            .map_or((rest, None), |(amount, pattern)| (amount, Some(pattern)));
        let bound = match amount.strip_suffix('%') {
            Some(share) => share
                .parse()
                .ok()
                .filter(|share: &f64| share.abs() < 1e9)
                .map(|share| Bound::Growth((share * SCALE).round() as i64)),
            None => amount.replace('_', "").parse().ok().map(Bound::Ceiling),
        };
        let bound = bound.filter(|_| pattern != Some("")).ok_or(LimitError)?;
        Ok(Self {
            text: text.to_owned(),
            event: event.to_owned(),
            bound,
            pattern: pattern.map(str::to_owned),
        })
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Limit {
    pub fn needs_baseline(&self) -> bool {
        matches!(self.bound, Bound::Growth(_))
    }
}

#[derive(Debug, Serialize)]
pub struct Violation {
    limit: String,
    event: String,
    /// A function, or `None` for the total.
    name: Option<String>,
    old: Option<i64>,
    new: i64,
    estimated: bool,
    pub message: String,
}

#[derive(Default)]
pub struct Verdict {
    pub violations: Vec<Violation>,
    pub warnings: Vec<String>,
}

/// One cost that a limit applies to.
struct Measured {
    name: Option<String>,
    old: Option<i64>,
    new: i64,
    estimated: bool,
}

pub fn check(
    limits: &[Limit],
    old: Option<&Analysis>,
    new: &Analysis,
    renames: &[Rename],
) -> Result<Verdict, ReportError> {
    let mut verdict = Verdict::default();
    for limit in limits {
        old.iter()
            .try_for_each(|old| require_whole(old, "the baseline"))?;
        require_whole(new, "the run")?;
        if limit.needs_baseline() && old.is_none() {
            return Err(ReportError::Gate(format!(
                "`{limit}` limits growth, which needs `--baseline`"
            )));
        }
        let measure = new.profile.measure(&limit.event)?;
        let old =
            old.filter(|old| limit.needs_baseline() || old.profile.measure(&limit.event).is_ok());
        let old = old
            .map(|old| {
                Ok::<_, ReportError>((
                    old,
                    old.profile
                        .measure(&limit.event)
                        .map_err(ReportError::BaselineEvent)?,
                ))
            })
            .transpose()?;
        for measured in measure_all(limit, old, (new, &measure), renames)? {
            verdict.judge(limit, &measure.name, measured);
        }
    }
    Ok(verdict)
}

fn require_whole(analysis: &Analysis, which: &str) -> Result<(), ReportError> {
    let profile = analysis.profile;
    match profile
        .provenance
        .recording
        .warnings
        .iter()
        .find(|warning| warning.fails_gate())
    {
        Some(warning) => Err(ReportError::Gate(format!(
            "in {which}, {}",
            warning.message
        ))),
        None if profile.is_empty() => Err(ReportError::Gate(format!(
            "{which} is empty; record it again"
        ))),
        None => Ok(()),
    }
}

fn measure_all(
    limit: &Limit,
    old: Option<(&Analysis, Measure)>,
    new: (&Analysis, &Measure),
    renames: &[Rename],
) -> Result<Vec<Measured>, ReportError> {
    let Some(pattern) = &limit.pattern else {
        let old = old.map(|(old, measure)| old.profile.total(&measure));
        return Ok(vec![Measured {
            name: None,
            old,
            new: new.0.profile.total(new.1),
            estimated: false,
        }]);
    };
    let inclusive =
        new.0.profile.has_calls() && old.as_ref().is_none_or(|(old, _)| old.profile.has_calls());
    let keyed = |analysis, measure: &Measure| {
        Keyed::new(
            analysis,
            Grouping {
                inclusive,
                ..Grouping::default()
            },
            std::slice::from_ref(measure),
            renames,
        )
    };
    let (old, new) = (
        old.map(|(old, measure)| keyed(old, &measure)),
        keyed(new.0, new.1),
    );
    let names: Vec<&str> = new.names.iter().map(String::as_str).collect();
    let mut found = matching(pattern, &names, "function")?;
    found.sort_by_key(|&row| names[row]);
    let measured = |row: usize| {
        let before = old.as_ref().map(|old| {
            old.names
                .get_index_of(names[row])
                .map_or((0, false), |row| (old.costs[[row, 0]], old.estimated[row]))
        });
        let estimated = new.estimated[row] || before.is_some_and(|(_, estimated)| estimated);
        Measured {
            name: Some(names[row].to_owned()),
            old: before.map(|(cost, _)| cost),
            new: new.costs[[row, 0]],
            estimated,
        }
    };
    Ok(found.into_iter().map(measured).collect())
}

impl Verdict {
    fn judge(
        &mut self,
        limit: &Limit,
        event: &str,
        Measured {
            name,
            old,
            new,
            estimated,
        }: Measured,
    ) {
        let subject = name.as_ref().map_or_else(
            || format!("total {event}"),
            |name| format!("{event} of {name}"),
        );
        let count =
            |value: i64| format!("{}{}", if estimated { "~" } else { "" }, separated(value));
        let (before, after) = (i128::from(old.unwrap_or(0)), i128::from(new));
        let breach = match limit.bound {
            Bound::Ceiling(most) => (new > most).then(|| {
                format!(
                    "{subject} is {}, above the limit of {}",
                    count(new),
                    separated(most)
                )
            }),
            Bound::Growth(most) => ((after - before) * 100 * SCALE as i128
                > i128::from(most) * before.abs())
            .then(|| {
                let old = old.unwrap_or(0);
                let change = signed_percent(old, new).unwrap_or_else(|| "from zero".to_owned());
                format!(
                    "{subject} went from {} to {} ({change}), past the limit of {}%",
                    count(old),
                    count(new),
                    most as f64 / SCALE
                )
            }),
        };
        if let Some(old) = old.filter(|_| before > 0 && after * 2 < before) {
            let warning = format!(
                "{subject} collapsed from {} to {}; check that the run still does its work",
                count(old),
                count(new)
            );
            self.warnings
                .extend(Some(warning).filter(|warning| !self.warnings.contains(warning)));
        }
        let violation = |message| Violation {
            limit: limit.to_string(),
            event: event.to_owned(),
            name,
            old,
            new,
            estimated,
            message,
        };
        self.violations.extend(breach.map(violation));
    }
}
