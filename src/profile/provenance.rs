//! Where a profile came from, and what casts doubt on it.

use std::collections::BTreeMap;
use std::num::NonZero;

use serde::{Deserialize, Serialize};

use super::Kind;

/// Facts about a run, such as its target and its commit.
pub type Meta = BTreeMap<String, String>;

/// The event that callgrind and cachegrind always count.
pub const INSTRUCTIONS: &str = "Ir";
/// What a limit calls the count of allocations.
pub const ALLOCATIONS: &str = "allocations";

/// The event that counts system calls in our own recordings, and valgrind's name for it.
pub const SYSCALLS: &str = "syscalls";
pub const VALGRINDS_SYSCALLS: &str = "sysCount";

/// The part that is measured of a benchmark whose harness times it.
pub const TIMED_REGION: &str = "the timed region";

/// In a sum of runs, this stands between the values that they have for one key.
const BETWEEN_VALUES: &str = " | ";

/// The keys of [`Meta`] that more than one module gives a meaning to.
pub mod meta_key {
    pub const TOOL: &str = "tool";
    pub const TARGET: &str = "target";
    pub const ARGS: &str = "args";
    pub const PROFILE: &str = "profile";
    pub const FEATURES: &str = "features";
    pub const OPTIONS: &str = "options";
    pub const ONLY: &str = "only";
    pub const DETERMINISTIC: &str = "deterministic";
    pub const COMMIT: &str = "commit";
    pub const DIRTY: &str = "dirty";
    pub const RUSTC: &str = "rustc";
    pub const VALGRIND: &str = "valgrind";
    pub const CPU: &str = "cpu";
    pub const CACHE: &str = "cache";
    pub const STATUS: &str = "status";
    /// Recording sets these, and neither `--meta` nor the program can.
    pub const BUILT_IN: [&str; 15] = [
        TOOL,
        TARGET,
        ARGS,
        PROFILE,
        FEATURES,
        OPTIONS,
        ONLY,
        DETERMINISTIC,
        COMMIT,
        DIRTY,
        RUSTC,
        VALGRIND,
        CPU,
        CACHE,
        STATUS,
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WarningKind {
    /// The file is cut short.
    Partial,
    /// The program failed or was interrupted.
    Failed,
    /// The file's own totals disagree with its body.
    Totals,
    /// Something that the reader should know, but that leaves the figures whole.
    Notice,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warning {
    pub kind: WarningKind,
    pub message: String,
}

impl Warning {
    pub fn notice(message: impl Into<String>) -> Self {
        Self {
            kind: WarningKind::Notice,
            message: message.into(),
        }
    }

    /// Work may be missing from the figures, so they must not pass a gate.
    pub fn partial(message: impl Into<String>) -> Self {
        Self {
            kind: WarningKind::Partial,
            message: message.into(),
        }
    }

    pub fn fails_gate(&self) -> bool {
        self.kind != WarningKind::Notice
    }
}

/// Which iteration of a benchmark is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Iteration {
    /// One after a warm-up.
    Steady,
    First,
    /// The only one, when the harness runs the benchmark as a test. Its count includes the harness's
    /// reading of the clock, and depends on what the harness has left in the heap.
    Tested,
}

/// What is known about a run beyond its costs. Stored in saved runs and exports.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recording {
    #[serde(default, skip_serializing_if = "Kind::is_instructions")]
    pub kind: Kind,
    pub meta: Meta,
    /// The workspaces whose code is the user's.
    pub roots: Vec<String>,
    pub warnings: Vec<Warning>,
    /// Recursive calls are known to lead to nodes of their own, such as `f'2`.
    pub recursion_levels: bool,
    /// An apostrophe is an ordinary part of a name. In valgrind's files it is not: it adds a
    /// recursion level or a caller, as in `f'2` and `f'main`.
    pub literal_names: bool,
    /// A part of the program was measured, and the call counts are those of the part alone. Where a
    /// part was measured with `--toggle-collect`, they can include calls from outside it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub exact_calls: bool,
    /// Valgrind took arm64's branches for calls, so the profile's calls are left out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_false_calls: bool,
    /// The variables that `--env` set, as `NAME#checksum`. `None` where that is not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variables: Option<String>,
    /// The optimisation level, and the flags from the environment. `None` where that is not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build_settings: Option<String>,
    /// Cargo's settings that can move the counts, by their keys. `None` where they are not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub configuration: Option<BTreeMap<String, String>>,
    /// The benchmark's name, if the run is one of a suite.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub benchmark: Option<String>,
    /// Read it from the run's circumstances. A timed region without it is [`Iteration::Tested`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub iteration: Option<Iteration>,
    /// How many steady iterations were counted together. `None` is a release that counted just one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batch: Option<NonZero<u16>>,
    /// The benchmark spent longer in system calls than its instructions would take.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub mostly_waits: bool,
    /// Glibc was kept from copying with `rep`, which valgrind counts once for each byte.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub vector_copies: bool,
    /// The figures that this run cannot give exactly though the others are whole, each with the
    /// reason. A key is an event, or `allocations`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub inexact: BTreeMap<String, String>,
}

impl Recording {
    /// Adds `warning`, unless the same one was given before.
    pub fn warn(&mut self, warning: Warning) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Why the figures may be incomplete, and so must not pass a gate.
    pub fn doubt(&self) -> Option<&str> {
        let warning = self.warnings.iter().find(|warning| warning.fails_gate())?;
        Some(&warning.message)
    }

    /// Why no limit can be checked on this one figure, whose name may be in any letter case.
    pub fn doubt_about(&self, figure: &str) -> Option<&str> {
        let mut reasons = self.inexact.iter();
        let (_, reason) = reasons.find(|(name, _)| name.eq_ignore_ascii_case(figure))?;
        Some(reason)
    }

    /// How many iterations its figures are the sum of. It is one for a test or a whole program.
    pub fn iterations(&self) -> u32 {
        self.batch.map_or(1, |batch| batch.get().into())
    }

    /// Whether only a part of the program was measured.
    pub fn is_part(&self) -> bool {
        self.meta
            .get(meta_key::ONLY)
            .is_some_and(|part| !part.is_empty())
    }

    /// False for a part whose call counts can include calls from outside it.
    pub fn has_exact_calls(&self) -> bool {
        self.exact_calls || !self.is_part()
    }

    /// Whether it is the sum of runs of several targets, or with several sets of arguments.
    pub fn is_sum(&self) -> bool {
        let values = [meta_key::TARGET, meta_key::ARGS].map(|key| self.meta.get(key));
        values
            .into_iter()
            .flatten()
            .any(|value| value.contains(BETWEEN_VALUES))
    }

    /// What ran, in a few words such as `app big.txt`. Only our own recordings say.
    pub fn workload(&self) -> Option<String> {
        let mut text = self.meta.get(meta_key::TARGET)?.clone();
        if let Some(benchmark) = &self.benchmark {
            return Some(format!("{text} {benchmark}"));
        }
        if let Some(arguments) = self.meta.get(meta_key::ARGS)
            && !arguments.is_empty()
        {
            text += &format!(" {arguments}");
        }
        if let Some(part) = self.meta.get(meta_key::ONLY)
            && !part.is_empty()
        {
            text += &format!(", only {part}");
        }
        Some(text)
    }

    /// Adds the recording of another run that is summed with this one.
    pub fn merge(&mut self, other: Self) {
        self.exact_calls = self.has_exact_calls() && other.has_exact_calls();
        for (key, value) in other.meta {
            self.merge_meta(key, value);
        }
        self.inexact.extend(other.inexact);
        self.roots.extend(other.roots);
        self.roots.sort();
        self.roots.dedup();
        for warning in other.warnings {
            self.warn(warning);
        }
        if self.build_settings != other.build_settings {
            self.build_settings = None;
        }
        if self.configuration != other.configuration {
            self.configuration = None;
        }
        if self.benchmark != other.benchmark {
            self.benchmark = None;
        }
        self.batch = self.batch.max(other.batch);
        self.vector_copies &= other.vector_copies;
        self.iteration = self.iteration.or(other.iteration);
        if self.variables != other.variables {
            self.variables = None;
        }
        self.recursion_levels &= other.recursion_levels;
        self.exact_calls &= self.is_part();
        self.literal_names |= other.literal_names;
        self.has_false_calls |= other.has_false_calls;
    }

    /// Where the runs differ, a key lists each of their values once, as in `debug | release`.
    fn merge_meta(&mut self, key: String, value: String) {
        let Some(values) = self.meta.get_mut(&key) else {
            self.meta.insert(key, value);
            return;
        };
        if *values != value && !values.split(BETWEEN_VALUES).any(|known| known == value) {
            values.push_str(BETWEEN_VALUES);
            values.push_str(&value);
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Provenance {
    pub recording: Recording,
    /// How many iterations of each benchmark the costs are the sum of. It is one for a program.
    pub batch: u32,
    /// The first `cmd:` line.
    pub command: Option<String>,
    /// Every thread that has a part, even an empty one. Empty if threads were not told apart.
    pub threads: Vec<u32>,
}
