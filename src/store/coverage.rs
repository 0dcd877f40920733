//! What a suite knows of the benchmarks that it lacks. A gate must not take those for removed.

use serde::{Deserialize, Serialize};

use super::{Benchmark, TargetName};
use crate::profile::Selected;

#[derive(Clone, Default)]
pub struct Coverage {
    /// `None` where both sides are known to have the same.
    pub selection: Option<Selected>,
    pub targets: Vec<SuiteTarget>,
}

/// A target of the workspace that could have benchmarks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SuiteTarget {
    pub name: TargetName,
    pub package: String,
    pub state: TargetState,
    /// The names that it lists, and that are not measured: tests, and what a filter leaves out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TargetState {
    Listed,
    /// Its harness is not known, so it is one benchmark.
    Whole,
    /// It has none, as most libraries and binaries do not.
    WithoutBenchmarks,
    /// The user has asked for other targets or packages.
    NotSelected,
    /// Cargo has left it out, as it does for `bench = false`.
    NotBuilt,
    /// It cannot be measured, for this known reason.
    Skipped(String),
    /// It should have benchmarks, and this is why none is known.
    Unlisted(String),
}

impl SuiteTarget {
    pub fn has(&self, benchmark: &Benchmark) -> bool {
        self.package == benchmark.package && self.name.is_same(&benchmark.target)
    }
}

impl Coverage {
    pub fn target_of(&self, benchmark: &Benchmark) -> Option<&SuiteTarget> {
        self.targets.iter().find(|target| target.has(benchmark))
    }

    /// Whether its filters and targets take every benchmark that those of `other` do.
    pub fn selects_all_of(&self, other: &Self) -> bool {
        match (&self.selection, &other.selection) {
            (Some(own), Some(other)) => own.covers(other),
            _ => true,
        }
    }
}
