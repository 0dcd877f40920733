//! Explains a run that went wrong. A profile itself never shows that the program failed.

use crate::analysis::select::pattern::IndentedList;
use crate::platform::{fatal_signal, signal_name};
use crate::profile::{Warning, WarningKind};
use crate::record::RecordError;
use crate::record::process::supervise::Exit;

const QUOTED_LOG_LINES: usize = 8;
const PANIC_STATUS: i32 = 101;

/// `0`, `101`, `SIGSEGV` or `interrupted`.
pub fn status(exit: &Exit) -> String {
    if exit.interruption.is_some() {
        return "interrupted".to_owned();
    }
    fatal_signal(exit.status).unwrap_or_else(|| exit.status.code().unwrap_or(-1).to_string())
}

/// Why a run that left a profile did not succeed.
pub struct FailedExit {
    cause: String,
    advice: Option<&'static str>,
}

impl FailedExit {
    /// `None` if the program succeeded.
    pub fn of(exit: &Exit, log: &str) -> Option<Self> {
        let mut advice = None;
        let cause = if let Some(signal) = exit.interruption {
            format!("the run was interrupted ({})", signal_name(signal))
        } else if exit.status.success() {
            return None;
        } else if mentions(log, &["unhandled instruction", "unrecognised instruction"]) {
            advice = Some("Build without `target-cpu=native`, or with `-C target-cpu=x86-64-v3`");
            "the program failed (SIGILL) on an instruction that valgrind does not know, such as \
             one of AVX-512"
                .to_owned()
        } else if mentions(log, &["stack overflow in thread #1:"]) {
            advice = Some(
                "If it needs more, raise `ulimit -s`, or add \
                 `--valgrind-arg=--main-stacksize=BYTES`",
            );
            "the program failed: its main thread ran out of stack".to_owned()
        } else if let Some(signal) = fatal_signal(exit.status) {
            format!("the program failed: it was killed by {signal}")
        } else {
            match exit.status.code().unwrap_or(-1) {
                PANIC_STATUS => "the program failed: it panicked (exit status 101)".to_owned(),
                code => format!("the program failed with exit status {code}"),
            }
        };
        Some(Self { cause, advice })
    }

    /// The cause, then `consequence`, and then any advice.
    pub fn explain(self, consequence: &str) -> String {
        match self.advice {
            Some(advice) => format!("{}{consequence}. {advice}", self.cause),
            None => self.cause + consequence,
        }
    }

    pub fn into_warning(self) -> Warning {
        Warning {
            kind: WarningKind::Failed,
            message: self.explain("; this report covers only what ran until then"),
        }
    }
}

/// Explains a run that left no profile.
pub fn no_profile(exit: &Exit, log: &str) -> RecordError {
    if exit.interruption.is_some() {
        return error("the run was interrupted before valgrind wrote a profile");
    }
    if mentions(log, &["debuginfo", "debug info", "dwarf"]) && mentions(log, &["giving up"]) {
        return error_quoting(
            "valgrind cannot read the program's debug info. Upgrade valgrind, or build with \
             `RUSTFLAGS=-Cdwarf-version=4` (`CFLAGS=-gdwarf-4` for C). It said:",
            log,
        );
    }
    if fatal_signal(exit.status).as_deref() == Some("SIGKILL") {
        return error(
            "valgrind was killed (SIGKILL) before it wrote a profile. The kernel does that when \
             memory runs out; try a smaller input, or `--no-stacks`",
        );
    }
    if !log.contains("Command: ") {
        return error_quoting(
            "valgrind did not start the program; its own message says why. To fix it, check each \
             `--valgrind-arg`, and that the program is built for this machine",
            log,
        );
    }
    if mentions(log, &["--max-threads"]) {
        return error_quoting(
            "the program has more threads than valgrind has room for; allow more with \
             `--valgrind-arg=--max-threads=N`. It said:",
            log,
        );
    }
    let signs_of_failure = [
        "valgrind:",
        "impossible",
        "error:",
        "no space",
        "out of memory",
    ];
    if mentions(log, &signs_of_failure) {
        return error_quoting(
            "valgrind failed before it wrote a profile. An option that it names can be passed with \
             `--valgrind-arg`; otherwise try a newer valgrind. It said:",
            log,
        );
    }
    error(
        "there is no profile, because the program replaced itself with another (`exec`), as a \
         wrapper script does. Add `--trace-children`, or name the real executable with `--bin`",
    )
}

/// Whether the log has any of these lower-case phrases, in any letter case.
fn mentions(log: &str, phrases: &[&str]) -> bool {
    let log = log.to_lowercase();
    phrases.iter().any(|phrase| log.contains(phrase))
}

fn error(reason: &str) -> RecordError {
    error_quoting(reason, "")
}

fn error_quoting(reason: &str, log: &str) -> RecordError {
    RecordError::NoProfile {
        reason: reason.to_owned(),
        log: IndentedList(complaint(log)),
    }
}

/// The lines in which valgrind says what went wrong. They come after its banner, and before the
/// stack traces and the request for a bug report that it ends a crash with.
fn complaint(log: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for line in log.lines() {
        if line.starts_with("Parent PID: ") {
            lines.clear();
        } else if line.starts_with("host stacktrace") || line.starts_with("sched status") {
            break;
        } else if !line.trim().is_empty() && !is_routine(line) {
            lines.push(line.to_owned());
        }
    }
    lines.split_off(lines.len().saturating_sub(QUOTED_LOG_LINES))
}

/// Valgrind prints these in runs that go well too.
fn is_routine(line: &str) -> bool {
    mentions(
        line,
        &["callgrind_control", "l3 cache found", "ll cache: line_size"],
    )
}
