//! All that can move a run's counts, apart from the code.
//!
//! `previous`, the warnings of a diff and the gate all compare these.
//! Saved runs and exports hold them as metadata, and only this file knows how they are spelled there.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::{Iteration, Kind, Recording, TIMED_REGION, meta_key};

/// A field is `None` where the run does not say, as a file from another producer does not.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Circumstances {
    pub kind: Kind,
    pub tool: Option<String>,
    pub toolchain: Option<String>,
    /// The optimisation level, and the flags from the environment.
    pub build_settings: Option<String>,
    pub configuration: Option<BTreeMap<String, String>>,
    pub valgrind: Option<String>,
    pub cache: Option<String>,
    pub arguments: Option<String>,
    /// What a suite has in place of arguments: the targets and filters that chose its benchmarks.
    pub selection: Option<Selected>,
    pub target: Option<String>,
    pub profile: Option<String>,
    pub features: Option<String>,
    pub options: Option<Vec<RunOption>>,
    /// The variables that `--env` set, each with a checksum in place of its value.
    pub variables: Option<String>,
    /// The part of the program that was counted. It is empty for the whole.
    pub part: Option<String>,
    /// A suite has the one that was asked for.
    pub iteration: Option<Iteration>,
    pub deterministic: Option<bool>,
    pub cpu: Option<String>,
    pub vector_copies: Option<bool>,
    /// Only a steady benchmark has one.
    pub batch: Option<u32>,
}

/// What chose the benchmarks of a suite. It displays as the user would type it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selected {
    /// Cargo's options for packages and targets.
    pub targets: Vec<String>,
    /// The filters, and the patterns to skip.
    pub filters: String,
}

impl Selected {
    fn read(text: &str) -> Self {
        const FOR_CARGO: [&str; 5] = ["--bench", "--test=", "--lib", "--package=", "--workspace"];
        let is_for_cargo = |word: &&str| FOR_CARGO.iter().any(|start| word.starts_with(start));
        let words: Vec<&str> = text.split(' ').collect();
        let (targets, filters) =
            words.split_at(words.iter().copied().take_while(is_for_cargo).count());
        Self {
            targets: targets.iter().map(|&word| word.to_owned()).collect(),
            filters: filters.join(" "),
        }
    }

    /// Whether this takes every benchmark that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        self.targets == other.targets && (self.filters.is_empty() || self.filters == other.filters)
    }
}

impl fmt::Display for Selected {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let filters = Some(&self.filters).filter(|filters| !filters.is_empty());
        let words: Vec<&str> = self
            .targets
            .iter()
            .chain(filters)
            .map(String::as_str)
            .collect();
        f.write_str(&words.join(" "))
    }
}

/// An option that says how a program is measured. It displays as the user would type it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RunOption {
    Stacks(u32),
    Jumps,
    SeparateThreads,
    Only(String),
    ManyCalls,
    Deterministic,
    /// Any other, such as `cache-sim`. All of these change what is counted.
    Counting(String),
}

impl RunOption {
    fn read(text: &str) -> Self {
        match (text, text.split_once('=')) {
            ("many-calls", _) => Self::ManyCalls,
            ("jumps", _) => Self::Jumps,
            ("separate-threads", _) => Self::SeparateThreads,
            ("deterministic", _) => Self::Deterministic,
            (_, Some(("only", pattern))) => Self::Only(pattern.to_owned()),
            (_, Some(("stacks", depth))) => Self::Stacks(depth.parse().unwrap_or_default()),
            _ => Self::Counting(text.to_owned()),
        }
    }

    /// A value can have spaces in it, so the list is split where an option starts.
    fn read_all(text: &str) -> Vec<Self> {
        let text = format!(" {text}");
        text.split(" --").skip(1).map(Self::read).collect()
    }

    fn spell_all<'a>(options: impl IntoIterator<Item = &'a Self>) -> String {
        let words: Vec<String> = options.into_iter().map(Self::to_string).collect();
        words.join(" ")
    }
}

impl fmt::Display for RunOption {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stacks(depth) => write!(f, "--stacks={depth}"),
            Self::ManyCalls => f.write_str("--many-calls"),
            Self::Jumps => f.write_str("--jumps"),
            Self::SeparateThreads => f.write_str("--separate-threads"),
            Self::Only(pattern) => write!(f, "--only={pattern}"),
            Self::Deterministic => f.write_str("--deterministic"),
            Self::Counting(option) => write!(f, "--{option}"),
        }
    }
}

impl Circumstances {
    pub fn of(recording: &Recording) -> Self {
        let meta = |key: &str| recording.meta.get(key).cloned();
        let is_timed = meta(meta_key::ONLY).is_some_and(|part| part == TIMED_REGION);
        Self {
            iteration: recording
                .iteration
                .or(is_timed.then_some(Iteration::Tested)),
            kind: recording.kind,
            tool: meta(meta_key::TOOL),
            toolchain: meta(meta_key::RUSTC),
            build_settings: recording.build_settings.clone(),
            configuration: recording.configuration.clone(),
            valgrind: meta(meta_key::VALGRIND),
            cache: meta(meta_key::CACHE),
            arguments: meta(meta_key::ARGS),
            selection: None,
            target: meta(meta_key::TARGET),
            profile: meta(meta_key::PROFILE),
            features: meta(meta_key::FEATURES),
            options: meta(meta_key::OPTIONS).map(|text| RunOption::read_all(&text)),
            variables: recording.variables.clone(),
            part: meta(meta_key::ONLY),
            deterministic: meta(meta_key::DETERMINISTIC).and_then(|text| text.parse().ok()),
            cpu: meta(meta_key::CPU),
            vector_copies: meta(meta_key::TOOL).and(Some(recording.vector_copies)),
            batch: (recording.iteration == Some(Iteration::Steady)).then(|| recording.iterations()),
        }
    }

    pub fn of_suite(recording: &Recording) -> Self {
        let mut circumstances = Self::of(recording);
        circumstances.selection = circumstances
            .arguments
            .take()
            .as_deref()
            .map(Selected::read);
        circumstances.iteration.get_or_insert(Iteration::Tested);
        circumstances
    }

    /// The reverse of [`Self::of`] and [`Self::of_suite`].
    pub fn write_into(self, recording: &mut Recording) {
        recording.kind = self.kind;
        recording.build_settings = self.build_settings;
        recording.configuration = self.configuration;
        recording.variables = self.variables;
        recording.iteration = self.iteration;
        recording.vector_copies = self.vector_copies == Some(true);
        let options = self.options.as_ref().map(RunOption::spell_all);
        let deterministic = self.deterministic.map(|is_set| is_set.to_string());
        for (key, value) in [
            (meta_key::TOOL, self.tool),
            (meta_key::RUSTC, self.toolchain),
            (meta_key::VALGRIND, self.valgrind),
            (meta_key::CACHE, self.cache),
            (
                meta_key::ARGS,
                self.selection
                    .as_ref()
                    .map(Selected::to_string)
                    .or(self.arguments),
            ),
            (meta_key::TARGET, self.target),
            (meta_key::PROFILE, self.profile),
            (meta_key::FEATURES, self.features),
            (meta_key::OPTIONS, options),
            (meta_key::ONLY, self.part),
            (meta_key::DETERMINISTIC, deterministic),
            (meta_key::CPU, self.cpu),
        ] {
            if let Some(value) = value {
                recording.meta.insert(key.to_owned(), value);
            }
        }
    }

    /// How a later run differs. What only one of the two records is not held against it.
    pub fn differences(&self, new: &Self) -> Vec<Difference> {
        let mut differences = Vec::new();
        for ((factor, old), (_, new)) in self.factors().into_iter().zip(new.factors()) {
            if let (Some(old), Some(new)) = (old, new)
                && old != new
            {
                differences.push(Difference { factor, old, new });
            }
        }
        if let (Some(old), Some(new)) = (&self.configuration, &new.configuration) {
            for key in BTreeSet::from_iter(old.keys().chain(new.keys())) {
                if old.get(key) != new.get(key) {
                    differences.push(Difference {
                        factor: Factor::Setting(key.clone()),
                        old: old.get(key).cloned().unwrap_or_default(),
                        new: new.get(key).cloned().unwrap_or_default(),
                    });
                }
            }
        }
        differences
    }

    /// Whether two runs did the same work, measured in the same way.
    pub fn is_comparable_with(&self, new: &Self) -> bool {
        let differences = self.differences(new);
        differences.iter().all(|each| each.factor.is_tolerated())
    }

    fn factors(&self) -> [(Factor, Option<String>); 18] {
        let deterministic = self.deterministic.map(|is_set| is_set.to_string());
        [
            (Factor::Tool, self.tool.clone()),
            (Factor::Toolchain, self.toolchain.clone()),
            (Factor::BuildSettings, self.build_settings.clone()),
            (Factor::Valgrind, self.valgrind.clone()),
            (Factor::Cache, self.cache.clone()),
            (Factor::Arguments, self.arguments.clone()),
            (
                Factor::Selection,
                self.selection.as_ref().map(Selected::to_string),
            ),
            (Factor::Target, self.target.clone()),
            (Factor::Profile, self.profile.clone()),
            (Factor::Features, self.features.clone()),
            (Factor::Options, self.options_that_move_counts()),
            (Factor::Variables, self.variables.clone()),
            (Factor::Part, self.part.clone()),
            (Factor::Iteration, self.iteration.map(describe_iteration)),
            (Factor::Deterministic, deterministic),
            (Factor::Cpu, self.cpu.clone()),
            (
                Factor::Copies,
                self.vector_copies
                    .map(|it| if it { "vector loops" } else { "rep" }.to_owned()),
            ),
            (Factor::Batch, self.batch.map(|batch| batch.to_string())),
        ]
    }

    /// Leaves out the options that only record more detail, and those that are a factor of their own.
    fn options_that_move_counts(&self) -> Option<String> {
        let is_part = self.part.as_ref().is_some_and(|part| !part.is_empty());
        let kept = self.options.as_ref()?.iter().filter(|option| match option {
            RunOption::Counting(_) => true,
            // With a part, it decides which threads count.
            RunOption::SeparateThreads => is_part,
            _ => false,
        });
        Some(RunOption::spell_all(kept))
    }
}

/// One way in which two runs are unlike. It displays as a warning.
pub struct Difference {
    factor: Factor,
    old: String,
    new: String,
}

enum Factor {
    /// One of cargo's, by its key.
    Setting(String),
    Tool,
    Toolchain,
    BuildSettings,
    Valgrind,
    Cache,
    Arguments,
    Selection,
    Target,
    Profile,
    Features,
    Options,
    Variables,
    Part,
    Iteration,
    Deterministic,
    Cpu,
    Copies,
    Batch,
}

impl Factor {
    /// The effect of another toolchain, build setting or CPU may be just what the user asks for.
    /// And a benchmark's count does not depend on which others were selected with it. The
    /// iteration is held against each benchmark, since tests and workloads have none.
    fn is_tolerated(&self) -> bool {
        matches!(
            self,
            Self::Toolchain
                | Self::BuildSettings
                | Self::Setting(_)
                | Self::Cpu
                | Self::Copies
                | Self::Batch
                | Self::Selection
                | Self::Iteration
        )
    }

    fn description(&self) -> String {
        let words = match self {
            Self::Setting(key) => return format!("cargo's `{key}`"),
            Self::Tool => "tool",
            Self::Toolchain => "toolchain",
            Self::BuildSettings => "build settings",
            Self::Valgrind => "valgrind",
            Self::Cache => "cache shape",
            Self::Arguments => "arguments",
            Self::Selection => "filters and targets",
            Self::Target => "target",
            Self::Profile => "cargo profile",
            Self::Features => "features",
            Self::Options => "run options",
            Self::Variables => "the variables of `--env`, shown with checksums",
            Self::Part => "measured part",
            Self::Iteration => "the iteration that was counted",
            Self::Deterministic => "`--deterministic`",
            Self::Cpu => "CPU, by which glibc picks its routines",
            Self::Copies => "how glibc makes large copies, which count far more with `rep`",
            Self::Batch => "the iterations in a batch, so the smaller one is multiplied up",
        };
        words.to_owned()
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "the two runs differ in {}: {} before, {} after",
            self.factor.description(),
            quoted(&self.old),
            quoted(&self.new)
        )
    }
}

fn describe_iteration(iteration: Iteration) -> String {
    match iteration {
        Iteration::Steady => "steady",
        Iteration::First => "first",
        Iteration::Tested => "first, with the harness's clock",
    }
    .to_owned()
}

fn quoted(value: &str) -> String {
    if value.is_empty() {
        "none".to_owned()
    } else {
        format!("`{value}`")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn recording(key: &str, value: &str) -> Recording {
        Recording {
            meta: [(key.to_owned(), value.to_owned())].into(),
            ..Recording::default()
        }
    }

    fn run(key: &str, value: &str) -> Circumstances {
        Circumstances::of(&recording(key, value))
    }

    #[test]
    fn only_the_options_that_move_counts_make_runs_unlike() {
        let plain = run(meta_key::OPTIONS, "");
        let detailed = run(meta_key::OPTIONS, "--separate-threads --jumps --stacks=16");
        assert!(plain.differences(&detailed).is_empty());

        let other = run(meta_key::OPTIONS, "--jumps --valgrind-arg=--fn-skip=a b");
        assert!(!plain.is_comparable_with(&other));
        assert_eq!(
            plain.differences(&other)[0].to_string(),
            "the two runs differ in run options: none before, `--valgrind-arg=--fn-skip=a b` after"
        );
    }

    #[test]
    fn another_toolchain_is_named_but_still_comparable() {
        let (old, new) = (run(meta_key::RUSTC, "1.94"), run(meta_key::RUSTC, "1.95"));
        assert_eq!(old.differences(&new).len(), 1);
        assert!(old.is_comparable_with(&new));
    }

    #[test]
    fn other_arguments_make_programs_unlike_but_not_suites() {
        let [old, new] = ["", "two"].map(|text| recording(meta_key::ARGS, text));
        assert!(!Circumstances::of(&old).is_comparable_with(&Circumstances::of(&new)));
        assert!(Circumstances::of_suite(&old).is_comparable_with(&Circumstances::of_suite(&new)));
    }

    #[test]
    fn a_selection_covers_itself_and_any_filter_of_its_targets() {
        let covers = |old, new| Selected::read(old).covers(&Selected::read(new));
        assert!(covers("", "one") && covers("--lib", "--lib a b") && covers("--lib a", "--lib a"));
        assert!(!covers("two", "") && !covers("--lib", "") && !covers("--skip=a", "a"));
        assert_eq!(Selected::read("--lib a  b").to_string(), "--lib a  b");
    }

    #[test]
    fn what_is_read_is_written_back_unchanged() {
        let options = "--cache-sim --jumps --deterministic --stacks=4 --only=<A as B>::f";
        let stored = recording(meta_key::OPTIONS, options);
        let mut written = Recording::default();
        Circumstances::of(&stored).write_into(&mut written);
        assert_eq!(written, stored);
    }
}
