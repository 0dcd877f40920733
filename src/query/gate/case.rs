//! One thing that a gate owes a verdict on, and whether a limit can be checked on it.

use super::fairness;
use super::limit::Limit;
use super::measurement::Measurement;

pub const FAILED_IN_BASELINE: &str = "the baseline failed, so nothing is compared. If it reads a \
    file that git ignores, name that under `inputs` in `[package.metadata.profiler]`";

pub struct Case<'a> {
    pub name: CaseName,
    pub limits: &'a [Limit],
    pub old: Side<'a>,
    pub new: Side<'a>,
}

#[derive(Clone, Debug)]
pub enum CaseName {
    Whole,
    Workload(String),
    /// `label` tells it from a benchmark of the same name in another target.
    Benchmark {
        name: String,
        label: String,
    },
    /// A cargo target that gave no benchmarks.
    Target {
        name: String,
        label: String,
    },
}

impl CaseName {
    /// What reports call it.
    pub fn label(&self) -> Option<&str> {
        match self {
            Self::Whole => None,
            Self::Workload(label) | Self::Benchmark { label, .. } | Self::Target { label, .. } => {
                Some(label)
            }
        }
    }

    /// What a trailer calls it.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Whole | Self::Workload(_) => None,
            Self::Benchmark { name, .. } | Self::Target { name, .. } => Some(name),
        }
    }

    pub fn locate(&self, problem: &str) -> String {
        match self.label() {
            Some(label) => format!("in `{label}`, {problem}"),
            None => problem.to_owned(),
        }
    }
}

/// What one side has of a case.
#[derive(Clone)]
pub enum Side<'a> {
    Measured(&'a Measurement),
    Failed,
    /// It is known not to have it, or there is no such side.
    Absent,
    /// It cannot be measured, for a reason that lets it pass.
    Skipped,
    /// It lacks it, but may have had it. This says why.
    Unknown(String),
}

impl<'a> Side<'a> {
    pub fn measurement(&self) -> Option<&'a Measurement> {
        match self {
            Self::Measured(measurement) => Some(measurement),
            Self::Failed | Self::Absent | Self::Skipped | Self::Unknown(_) => None,
        }
    }
}

/// The measurements that a limit is checked on. Only [`Case::evidence`] makes one.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    /// The index of the case.
    pub case: usize,
    /// For a ceiling, it only helps to find functions.
    pub old: Option<&'a Measurement>,
    pub new: &'a Measurement,
}

impl Pair<'_> {
    /// How many iterations both sides' costs are taken for.
    pub fn batch(self) -> u32 {
        self.new.batch().max(self.old.map_or(1, Measurement::batch))
    }
}

pub(super) enum Evidence<'a> {
    Checkable(Pair<'a>),
    /// The case is new, so it cannot have grown.
    NothingToCompare,
    Lacking(String),
}

impl<'a> Case<'a> {
    pub(super) fn evidence(
        &self,
        index: usize,
        new: &'a Measurement,
        limit: &Limit,
    ) -> Evidence<'a> {
        if let Some(doubt) = new.doubt_about(&limit.event) {
            return Evidence::Lacking(match self.name {
                CaseName::Whole => format!("in the run, {doubt}"),
                _ => doubt.to_owned(),
            });
        }
        if new.is_empty() {
            return Evidence::Lacking("the run is empty; record it again".to_owned());
        }

        let old = self.old.measurement();
        let pair = Evidence::Checkable(Pair {
            case: index,
            old,
            new,
        });
        if !limit.needs_baseline() {
            return pair;
        }
        match &self.old {
            Side::Measured(old) => match fairness::why_unfair(old, new, limit) {
                Some(reason) => Evidence::Lacking(reason),
                None => pair,
            },
            Side::Absent => Evidence::NothingToCompare,
            Side::Failed | Side::Skipped => Evidence::Lacking(FAILED_IN_BASELINE.to_owned()),
            Side::Unknown(reason) => Evidence::Lacking(reason.clone()),
        }
    }
}
