//! Which harness a program has, and how each runs one benchmark once.

use crate::record::scope::Timer;
use crate::record::{Invocation, Recorder, Stdin};
use crate::store::Harness;

/// Criterion cuts a name off after this many bytes when it lists it, and adds `...`.
const CRITERION_NAME_BYTES: usize = 100;

/// Without this, criterion runs `cargo metadata` to find its folder. It writes nothing in a test.
pub const CRITERION_HOME: (&str, &str) = ("CRITERION_HOME", "/tmp/cargo-profiler-criterion");
/// With `threads = [1, 4]`, divan would run the benchmark five times.
pub const DIVAN_THREADS: (&str, &str) = ("DIVAN_THREADS", "1");

const FOLLOWS_THE_CLOCK: &str = "repeats each benchmark for a set time, so a count says nothing \
    about its code";
const WORKS_IN_A_CHILD: &str = "runs valgrind itself, in a child process that cannot be counted";
const ONLY_LISTS: &str = "runs its benchmarks only to compare two executables";

/// How the name of a function starts that only one harness has. CodSpeed's stand-ins are forks.
const SIGNS: [(&str, Detected); 11] = [
    ("criterion::", Detected::Known(Harness::Criterion)),
    (
        "codspeed_criterion_compat_walltime::",
        Detected::Known(Harness::Criterion),
    ),
    ("divan::", Detected::Known(Harness::Divan)),
    (
        "codspeed_divan_compat_walltime::",
        Detected::Known(Harness::Divan),
    ),
    (
        "bencher::run_tests",
        Detected::uncountable("bencher", FOLLOWS_THE_CLOCK),
    ),
    (
        "iai::runner",
        Detected::uncountable("iai", WORKS_IN_A_CHILD),
    ),
    (
        "iai_callgrind::__internal::",
        Detected::uncountable("iai-callgrind", WORKS_IN_A_CHILD),
    ),
    (
        "iai_callgrind_runner::",
        Detected::uncountable("iai-callgrind", WORKS_IN_A_CHILD),
    ),
    (
        "gungraun::__internal::",
        Detected::uncountable("gungraun", WORKS_IN_A_CHILD),
    ),
    (
        "gungraun_runner::",
        Detected::uncountable("gungraun", WORKS_IN_A_CHILD),
    ),
    ("tango_bench::", Detected::uncountable("tango", ONLY_LISTS)),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detected {
    Known(Harness),
    /// `reason` completes a sentence that starts with the name.
    Uncountable {
        name: &'static str,
        reason: &'static str,
    },
    /// Most often a plain `main`.
    Unknown,
}

impl Detected {
    const fn uncountable(name: &'static str, reason: &'static str) -> Self {
        Self::Uncountable { name, reason }
    }
}

pub fn detect(recorder: &Recorder) -> Detected {
    if recorder.has_libtest() {
        return Detected::Known(Harness::Libtest);
    }
    let executable = recorder.executable();
    let symbols: Vec<String> = executable
        .functions()
        .into_iter()
        .flat_map(|(_, names)| names)
        .collect();
    let by_symbols = detect_among(&symbols);
    if by_symbols != Detected::Unknown {
        return by_symbols;
    }
    // Link-time optimisation can inline all of a small harness. It never does so with a known one,
    // of which a plain `main` may well borrow a `black_box`.
    match detect_among(&executable.described_functions()) {
        Detected::Known(_) => Detected::Unknown,
        other => other,
    }
}

fn detect_among(functions: &[String]) -> Detected {
    for (sign, detected) in SIGNS {
        if functions
            .iter()
            .any(|name| name.trim_start_matches('<').starts_with(sign))
        {
            return detected;
        }
    }
    Detected::Unknown
}

/// The arguments that make a harness take the benchmark that it lists as `name`, and no other.
pub fn selecting(harness: Harness, name: &str) -> Vec<String> {
    if harness != Harness::Criterion {
        return vec!["--exact".to_owned(), name.to_owned()];
    }
    // Unlike `--exact`, a regular expression works in every version and for a cut name.
    match name.strip_suffix("...") {
        Some(start) if name.len() >= CRITERION_NAME_BYTES => {
            vec![format!("^{}", regex::escape(start))]
        }
        _ => vec![format!("^{}$", regex::escape(name))],
    }
}

/// Runs one benchmark once. A test of libtest's has no timer.
pub fn running(harness: Harness, name: &str, is_test: bool) -> Invocation {
    let mut invocation = match harness {
        Harness::Criterion => invocation(
            &["--bench", "--test"],
            &[CRITERION_HOME],
            Some(Timer::Criterion),
        ),
        Harness::Divan => invocation(&["--test"], &[DIVAN_THREADS], Some(Timer::Divan)),
        // Without `--bench`, libtest runs a benchmark's `iter` once.
        Harness::Libtest | Harness::Workload => Invocation {
            on_main_thread: true,
            ..invocation(&[], &[], (!is_test).then_some(Timer::Libtest))
        },
    };
    invocation
        .arguments
        .extend(selecting(harness, name).into_iter().map(Into::into));
    invocation
}

/// A quicker way to run a benchmark, which only some versions of its harness have. Under valgrind,
/// criterion takes a sixth of a small benchmark's time to compile a regular expression.
pub fn shortcut(invocation: &Invocation) -> Option<Invocation> {
    let name = invocation.benchmark.as_deref()?;
    (invocation.timer == Some(Timer::Criterion)).then(|| Invocation {
        arguments: ["--bench", "--test", "--exact", name]
            .map(Into::into)
            .into(),
        ..invocation.clone()
    })
}

pub fn invocation(
    arguments: &[&str],
    variables: &[(&str, &str)],
    timer: Option<Timer>,
) -> Invocation {
    let variables = variables.iter();
    Invocation {
        arguments: arguments.iter().map(Into::into).collect(),
        environment: variables
            .map(|&(key, value)| (key.to_owned(), value.to_owned()))
            .collect(),
        stdin: Stdin::Empty,
        timer,
        skips_memory_map: true,
        ..Invocation::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_harness_is_known_by_its_own_functions_and_not_by_a_namesake() {
        let detect = |name: &str| detect_among(&["app::main".to_owned(), name.to_owned()]);
        let fork = "<codspeed_divan_compat_walltime::divan::Divan as Default>::default";
        assert_eq!(detect(fork), Detected::Known(Harness::Divan));
        assert_eq!(
            detect("iai::runner"),
            Detected::uncountable("iai", WORKS_IN_A_CHILD)
        );
        for name in [
            "bencher::black_box",
            "app::criterion::score",
            "gungraun::client_requests::start",
        ] {
            assert_eq!(detect(name), Detected::Unknown);
        }
    }
}
