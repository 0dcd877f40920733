//! One file a report: options and an analysis in, plain data that stands without the profile out.
//!
//! A report serialises to its JSON, and lays itself out once as a [`Document`] for all other formats.

pub mod annotate;
pub mod callers;
pub mod columns;
pub mod cycles;
pub mod diff;
pub mod document;
pub mod flame;
pub mod flat;
mod flat_layout;
pub mod function;
mod function_source;
pub mod gate;
mod listing;
mod location;
pub mod page;
pub mod runs;
pub mod shape;
pub mod sweep;
mod totals;
pub mod tree;

use serde::Serialize;

use crate::analysis::Analysis;
use crate::analysis::pattern::PatternError;
use crate::profile::{EventError, Profile, meta_key};
use crate::source::finder::Sources;
use document::{Block, Document};
use gate::Violation;

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error(transparent)]
    Event(#[from] EventError),
    #[error(transparent)]
    Pattern(#[from] PatternError),
    #[error(
        "{0} needs calls, and this profile has none (cachegrind does not record them); \
         record one with `cargo profiler callgrind`"
    )]
    NoCalls(&'static str),
    #[error("{0}")]
    Unsupported(&'static str),
    #[error("the two profiles have no event in common; record both with the same tool and options")]
    NoCommonEvent,
    #[error("in the baseline, {0}")]
    BaselineEvent(EventError),
    #[error("the limits cannot be checked: {0}")]
    Gate(String),
    #[error(
        "a sweep needs successful runs at two or more sizes, and found {0}; `cargo profiler runs` shows the runs and their keys"
    )]
    TooFewSizes(usize),
}

/// The part of a report that differs from command to command.
pub trait Body: Serialize {
    /// The `report` field of the JSON.
    const NAME: &'static str;

    fn lay_out(&self, document: &mut Document);
}

#[derive(Serialize)]
pub struct Report<B> {
    schema: u32,
    report: &'static str,
    #[serde(flatten)]
    pub body: B,
    /// `None` where no limit can apply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub violations: Option<Vec<Violation>>,
    /// What bears on the numbers.
    pub warnings: Vec<String>,
}

impl<B: Body> Report<B> {
    pub fn new(body: B, warnings: Vec<String>) -> Self {
        Self {
            schema: 1,
            report: B::NAME,
            body,
            violations: None,
            warnings,
        }
    }

    pub fn document(&self) -> Document {
        let mut document = Document::default();
        self.warnings
            .iter()
            .for_each(|warning| document.push(Block::Warning(warning.clone())));
        self.body.lay_out(&mut document);
        self.violations
            .iter()
            .flatten()
            .for_each(|violation| document.push(Block::Breach(violation.message.clone())));
        document
    }
}

/// What every report of this profile warns about.
pub fn warnings(profile: &Profile) -> Vec<String> {
    let recorded = &profile.provenance.recording.warnings;
    let empty = profile.is_empty().then(|| {
        "nothing was collected: every count is zero. A `--toggle-collect` that matches no function does this".to_owned()
    });
    recorded
        .iter()
        .map(|warning| warning.message.clone())
        .chain(empty)
        .collect()
}

/// Valgrind stops counting cost outside a toggled function, but not calls.
fn calls_caveat(profile: &Profile) -> Option<String> {
    let part = profile
        .provenance
        .recording
        .meta
        .get(meta_key::ONLY)
        .filter(|part| !part.is_empty() && profile.has_calls())?;
    Some(format!(
        "costs are those of {part} alone, but call counts are upper bounds: they can include calls from outside"
    ))
}

/// What a report that is about calls warns about.
fn call_warnings(profile: &Profile) -> Vec<String> {
    warnings(profile)
        .into_iter()
        .chain(calls_caveat(profile))
        .collect()
}

/// What `--mine` and listings cannot do well with this profile.
fn attribution_warning(analysis: &Analysis) -> Option<String> {
    let has_users_files = analysis
        .profile
        .sites
        .iter()
        .any(|site| analysis.paths.is_users(site.file));
    let message = if analysis.profile.has_frames()
        && analysis
            .paths
            .files()
            .any(|file| analysis.paths.is_users(file))
    {
        return None;
    } else if !has_users_files {
        "no source file of yours is in this profile; build with debug info, or say where your code is with `--root`"
    } else if analysis.profile.has_calls() {
        "this profile has no resolved addresses, so code inlined from elsewhere is charged to your function but not \
         to a line; `cargo profiler callgrind` records them"
    } else {
        "this profile has no calls or addresses, so only cost inside your own functions is charged to them; \
         `cargo profiler callgrind --cache-sim` records both"
    };
    Some(message.to_owned())
}

/// About the source files that a report has read.
fn source_warnings(analysis: &Analysis, sources: &Sources) -> Vec<String> {
    sources
        .doubts()
        .into_iter()
        .map(|(file, doubt)| format!("{} {doubt}", analysis.paths.short(file)))
        .collect()
}

fn require_calls(profile: &Profile, what: &'static str) -> Result<(), ReportError> {
    if profile.has_calls() {
        Ok(())
    } else {
        Err(ReportError::NoCalls(what))
    }
}
