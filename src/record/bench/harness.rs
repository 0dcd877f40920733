//! Which harness a program has, and how each runs one benchmark once.

use crate::record::pace::{DryRun, Timekeeping};
use crate::record::process::supervise::Supervisor;
use crate::record::recorder::Mode;
use crate::record::scope::Timer;
use crate::record::{Invocation, RecordError, Recorder, Stdin};
use crate::store::Harness;

/// Criterion cuts a name off after this many bytes when it lists it, and adds `...`.
const CRITERION_NAME_BYTES: usize = 100;

/// Without this, criterion runs `cargo metadata` to find its folder. It writes nothing in a test.
pub const CRITERION_HOME: (&str, &str) = ("CRITERION_HOME", "/tmp/cargo-profiler-criterion");
/// With `threads = [1, 4]`, divan would run the benchmark five times.
pub const DIVAN_THREADS: (&str, &str) = ("DIVAN_THREADS", "1");

pub const IGNORES_ARGUMENTS: &str = "it runs its benchmarks whatever its arguments say. In its `main`, \
    add `.configure_from_args()` to each `Criterion::default()`";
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
    let by_symbols = detect_among(&executable.function_names());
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

/// Runs one benchmark once.
pub fn running(harness: Harness, name: &str, is_test: bool) -> Invocation {
    let mut invocation = match harness {
        Harness::Criterion => invocation(
            &["--bench", "--test"],
            &[CRITERION_HOME],
            Mode::Unpaced(Timer::Criterion),
        ),
        Harness::Divan => invocation(&["--test"], &[DIVAN_THREADS], Mode::Unpaced(Timer::Divan)),
        Harness::Libtest | Harness::Workload if is_test => invocation(&[], &[], Mode::Test),
        // Without `--bench`, libtest runs a benchmark's `iter` once.
        Harness::Libtest | Harness::Workload => invocation(&[], &[], Mode::Unpaced(Timer::Libtest)),
    };
    invocation
        .arguments
        .extend(selecting(harness, name).into_iter().map(Into::into));
    invocation
}

pub fn invocation(arguments: &[&str], variables: &[(&str, &str)], mode: Mode) -> Invocation {
    let variables = variables.iter();
    Invocation {
        arguments: arguments.iter().map(Into::into).collect(),
        environment: variables
            .map(|&(key, value)| (key.to_owned(), value.to_owned()))
            .collect(),
        stdin: Stdin::Empty,
        mode,
        ..Invocation::default()
    }
}

/// Finds the arguments that run this benchmark alone, and how it is timed. `None` if its pace cannot
/// be set.
pub fn try_out(
    recorder: &Recorder,
    usual: &Invocation,
    supervisor: &Supervisor,
) -> Result<Option<(Invocation, Timekeeping)>, RecordError> {
    if usual.mode.timer().is_none() {
        return Ok(None);
    }
    let name = usual.benchmark.as_deref().unwrap_or_default();
    let selecting = |words: &[&str]| Invocation {
        arguments: ["--bench", "--test"]
            .iter()
            .chain(words)
            .map(Into::into)
            .collect(),
        ..usual.clone()
    };
    let is_criterion = usual.mode.timer() == Some(Timer::Criterion);
    // Under valgrind, criterion takes a sixth of a small benchmark's time to compile a regular
    // expression. Only its later versions can do without.
    if is_criterion {
        let exact = selecting(&["--exact", name]);
        if let DryRun::Understood(timekeeping) = recorder.dry_run(&exact, supervisor)? {
            return Ok(Some((exact, timekeeping)));
        }
    }
    match recorder.dry_run(usual, supervisor)? {
        DryRun::Understood(timekeeping) => return Ok(Some((usual.clone(), timekeeping))),
        DryRun::NothingRan if is_criterion => {}
        DryRun::NothingRan | DryRun::SeveralRan | DryRun::NotUnderstood => return Ok(None),
    }
    // Criterion 0.3.0 takes a filter for a part of a name.
    let by_part = selecting(&["--", name]);
    match recorder.dry_run(&by_part, supervisor)? {
        DryRun::Understood(timekeeping) => Ok(Some((by_part, timekeeping))),
        DryRun::SeveralRan => Err(RecordError::BenchmarkFailed(
            "this version of criterion cannot run it without another whose name contains its own; \
             rename it, or upgrade criterion"
                .to_owned(),
        )),
        DryRun::NothingRan | DryRun::NotUnderstood => Ok(None),
    }
}

/// What to change in a `main` that has run its benchmarks when it was asked to list them.
pub fn why_it_ran(harness: Harness, printed: &str) -> Option<&'static str> {
    match harness {
        Harness::Criterion if printed.contains(": Warming up for ") => Some(IGNORES_ARGUMENTS),
        Harness::Divan if printed.contains("│ slowest") => Some(
            "it runs its benchmarks whatever its arguments say. In its `main`, start with \
             `Divan::from_args()`, and replace `run_benches()` with `main()`",
        ),
        _ => None,
    }
}

/// How many samples divan says that it has taken, and how many iterations they had in all. A benchmark
/// that fails, or that prints much as it ends, leaves no such table.
pub fn divans_table(printed: &str) -> Option<(u64, u64)> {
    printed.lines().rev().find_map(|line| {
        let mut columns = line
            .rsplit('│')
            .map(|column| column.split_whitespace().next());
        let iterations = columns.next()??.parse().ok()?;
        Some((columns.next()??.parse().ok()?, iterations))
    })
}

/// A setting in divan's `main` overrules its arguments.
pub fn check_divans_iterations(printed: &str, turns: &[u64]) -> Result<(), RecordError> {
    let Some((samples, iterations)) = divans_table(printed) else {
        return Ok(());
    };
    let calls = if iterations != samples * turns[0] {
        "`sample_size(…)`"
    } else if samples != turns.len() as u64 {
        "`sample_count(…)`, `max_time(…)` or `threads(…)`"
    } else {
        return Ok(());
    };
    Err(RecordError::BenchmarkFailed(format!(
        "divan ran {iterations} iterations in {samples} samples, and not those that it was asked for. \
         In the target's `main`, call {calls} before `config_with_args()`, as in \
         `Divan::default().sample_size(100).config_with_args().main()`"
    )))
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
