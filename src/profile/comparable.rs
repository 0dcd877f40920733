//! What makes two runs comparable. `previous`, the status line, `diff` and the gate all ask here.

use std::fmt;

use super::{Recording, meta_key};

/// Something that is recorded with each run, and that can move its counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Factor {
    Tool,
    Toolchain,
    BuildSettings,
    Valgrind,
    Cache,
    Arguments,
    Target,
    Profile,
    Features,
    Options,
    Variables,
    Part,
    Deterministic,
    Cpu,
}

impl Factor {
    const ALL: [Self; 14] = [
        Self::Tool,
        Self::Toolchain,
        Self::BuildSettings,
        Self::Valgrind,
        Self::Cache,
        Self::Arguments,
        Self::Target,
        Self::Profile,
        Self::Features,
        Self::Options,
        Self::Variables,
        Self::Part,
        Self::Deterministic,
        Self::Cpu,
    ];

    /// `None` if the run does not say, as a file from elsewhere does not.
    fn value(self, run: &Recording) -> Option<String> {
        let key = match self {
            Self::Options => return options_that_move_counts(run),
            Self::Variables => return run.variables.clone(),
            Self::BuildSettings => return run.build_settings.clone(),
            Self::Tool => meta_key::TOOL,
            Self::Toolchain => meta_key::RUSTC,
            Self::Valgrind => meta_key::VALGRIND,
            Self::Cache => meta_key::CACHE,
            Self::Arguments => meta_key::ARGS,
            Self::Target => meta_key::TARGET,
            Self::Profile => meta_key::PROFILE,
            Self::Features => meta_key::FEATURES,
            Self::Part => meta_key::ONLY,
            Self::Deterministic => meta_key::DETERMINISTIC,
            Self::Cpu => meta_key::CPU,
        };
        run.meta.get(key).cloned()
    }

    fn description(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Toolchain => "toolchain",
            Self::BuildSettings => "build settings",
            Self::Valgrind => "valgrind",
            Self::Cache => "cache shape",
            Self::Arguments => "arguments",
            Self::Target => "target",
            Self::Profile => "cargo profile",
            Self::Features => "features",
            Self::Options => "run options",
            Self::Variables => "the variables of `--env`, shown with checksums",
            Self::Part => "measured part",
            Self::Deterministic => "`--deterministic`",
            Self::Cpu => "CPU, by which glibc picks its routines",
        }
    }
}

/// Leaves out the options that only record more detail, and those that are a factor of their own.
fn options_that_move_counts(run: &Recording) -> Option<String> {
    let options = format!(" {}", run.meta.get(meta_key::OPTIONS)?);
    let mut kept = Vec::new();
    // An option's value can have spaces in it.
    for option in options.split(" --").skip(1) {
        match option.split('=').next() {
            Some("stacks" | "jumps" | "only" | "deterministic") => {}
            // With a part, it decides which threads count.
            Some("separate-threads") if !run.is_part() => {}
            _ => kept.push(format!("--{option}")),
        }
    }
    Some(kept.join(" "))
}

/// Whether two runs did the same work, measured in the same way.
///
/// Another toolchain, build setting or CPU does not make them unlike, since its effect may be what
/// is asked for.
pub fn are_comparable(old: &Recording, new: &Recording) -> bool {
    differences(old, new).iter().all(|difference| {
        matches!(
            difference.factor,
            Factor::Toolchain | Factor::BuildSettings | Factor::Cpu
        )
    })
}

/// One way in which two runs are unlike. It displays as a warning.
pub struct Difference {
    factor: Factor,
    old: String,
    new: String,
}

/// How two runs differ. What only one of them records is not held against it.
pub fn differences(old: &Recording, new: &Recording) -> Vec<Difference> {
    let mut differences = Vec::new();
    for factor in Factor::ALL {
        if let Some(old) = factor.value(old)
            && let Some(new) = factor.value(new)
            && old != new
        {
            differences.push(Difference { factor, old, new });
        }
    }
    differences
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

    fn run(key: &str, value: &str) -> Recording {
        Recording {
            meta: [(key.to_owned(), value.to_owned())].into(),
            ..Recording::default()
        }
    }

    #[test]
    fn only_the_options_that_move_counts_make_runs_unlike() {
        let plain = run(meta_key::OPTIONS, "");
        let detailed = run(meta_key::OPTIONS, "--separate-threads --jumps --stacks=16");
        assert!(differences(&plain, &detailed).is_empty());

        let other = run(meta_key::OPTIONS, "--jumps --valgrind-arg=--fn-skip=a b");
        assert!(!are_comparable(&plain, &other));
        assert_eq!(
            differences(&plain, &other)[0].to_string(),
            "the two runs differ in run options: none before, `--valgrind-arg=--fn-skip=a b` after"
        );
    }

    #[test]
    fn another_toolchain_is_named_but_still_comparable() {
        let (old, new) = (run(meta_key::RUSTC, "1.94"), run(meta_key::RUSTC, "1.95"));
        assert_eq!(differences(&old, &new).len(), 1);
        assert!(are_comparable(&old, &new));
    }
}
