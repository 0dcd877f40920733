//! Explains a run that went wrong. A profile itself never shows that the program failed.

use super::RecordError;
use super::supervise::Ended;
use crate::analysis::pattern::Lines;
use crate::platform::{fatal_signal, signal_name};
use crate::profile::{Warning, WarningKind};

const LOG_LINES: usize = 8;

/// `0`, `101`, `SIGSEGV` or `interrupted`.
pub fn status(ended: &Ended) -> String {
    match ended.interruption {
        Some(_) => "interrupted".to_owned(),
        None => fatal_signal(ended.status)
            .unwrap_or_else(|| ended.status.code().unwrap_or(-1).to_string()),
    }
}

/// For a run that left a profile. `None` if the program succeeded.
pub fn warning(ended: &Ended, log: &str) -> Option<Warning> {
    let partial = "this report covers only what ran until then";
    let message = match (
        ended.interruption,
        fatal_signal(ended.status),
        ended.status.code(),
    ) {
        (Some(signal), ..) => format!(
            "the run was interrupted ({}); {partial}",
            signal_name(signal)
        ),
        (None, None, Some(0)) => return None,
        _ if log.contains("unhandled instruction") || log.contains("Unrecognised instruction") => {
            format!(
                "the program failed (SIGILL) on an instruction that valgrind does not know, such as one of AVX-512; {partial}. \
             Build without `target-cpu=native`, or with `-C target-cpu=x86-64-v3`"
            )
        }
        (None, Some(signal), _) => {
            format!("the program failed: it was killed by {signal}; {partial}")
        }
        (None, None, Some(101)) => {
            format!("the program failed: it panicked (exit status 101); {partial}")
        }
        (None, None, code) => format!(
            "the program failed with exit status {}; {partial}",
            code.unwrap_or(-1)
        ),
    };
    Some(Warning {
        kind: WarningKind::Failed,
        message,
    })
}

/// For a run that left none.
pub fn no_profile(ended: &Ended, log: &str) -> RecordError {
    let has_started = log.contains("Command: ");
    let lowered = log.to_lowercase();
    let (reason, quotes_log) = match fatal_signal(ended.status) {
        _ if ended.interruption.is_some() => {
            ("the run was interrupted before valgrind wrote a profile".to_owned(), false)
        }
        _ if ["debuginfo", "debug info", "dwarf"].iter().any(|sign| lowered.contains(sign))
            && lowered.contains("giving up") =>
        {
            let remedy = "Upgrade valgrind, or build with `RUSTFLAGS=-Cdwarf-version=4` (`CFLAGS=-gdwarf-4` for C)";
            (format!("valgrind cannot read the program's debug info. {remedy}. It said:"), true)
        }
        Some(signal) if signal == "SIGKILL" => {
            let cause =
                "The kernel does that when memory runs out; try a smaller input, or a smaller depth for `--stacks`";
            (format!("valgrind was killed (SIGKILL) before it wrote a profile. {cause}"), false)
        }
        _ if !has_started => {
            let remedy = "check each `--valgrind-arg`, and that the program is built for this machine";
            (format!("valgrind did not start the program; its own message says why. To fix it, {remedy}"), true)
        }
        _ if ["valgrind:", "impossible", "error:", "no space", "out of memory"]
            .iter()
            .any(|sign| lowered.contains(sign)) =>
        {
            (
                "valgrind failed before it wrote a profile; check for a full disk, or try a newer valgrind. It said:"
                    .to_owned(),
                true,
            )
        }
        _ => {
            let remedy = "Add `--trace-children`, or name the real executable with `--bin`";
            (
                format!(
                    "there is no profile, because the program replaced itself with another (`exec`), as a wrapper script does. {remedy}"
                ),
                false,
            )
        }
    };
    let lines: Vec<&str> = log
        .lines()
        .filter(|line| quotes_log && !line.trim().is_empty())
        .collect();
    RecordError::NoProfile {
        reason,
        log: Lines(
            lines[lines.len().saturating_sub(LOG_LINES)..]
                .iter()
                .map(|&line| line.to_owned())
                .collect(),
        ),
    }
}

pub fn forks(count: usize) -> Option<Warning> {
    let message = format!(
        "{count} of the traced processes forked without running another program; a fork repeats its parent's cost up to \
         that point, so the totals count it twice"
    );
    (count > 0).then(|| Warning::notice(message))
}
