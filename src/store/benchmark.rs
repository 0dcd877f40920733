//! What a suite knows of each of its benchmarks.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::TargetName;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Harness {
    Criterion,
    Divan,
    Libtest,
    /// A whole program that the manifest names.
    Workload,
}

impl Harness {
    pub fn name(self) -> &'static str {
        match self {
            Self::Criterion => "criterion",
            Self::Divan => "divan",
            Self::Libtest => "libtest",
            Self::Workload => "workload",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Benchmark {
    /// As its harness lists it.
    pub name: String,
    /// A name is unique only within its target.
    pub target: TargetName,
    pub package: String,
    /// `None` for one that is not known, whose program was measured whole.
    pub harness: Option<Harness>,
    /// Its target's source file, from the workspace's root, unless that is the library's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<PathBuf>,
    /// Why it has no run.
    pub error: Option<String>,
}

impl Benchmark {
    /// Whether two suites mean the same benchmark.
    pub fn is_same(&self, other: &Self) -> bool {
        self.name == other.name
            && self.package == other.package
            && self.target.is_same(&other.target)
    }

    /// Its name, with its target if another of these has the same name.
    pub fn label_among(&self, all: &[&Self]) -> String {
        if all.iter().filter(|other| other.name == self.name).count() > 1 {
            return format!("{} ({})", self.name, self.target);
        }
        self.name.clone()
    }
}
