//! Gets a true call graph out of callgrind on arm64.
//!
//! Valgrind decodes arm64's plain branch, `b`, as a call. And a call there leaves the stack pointer
//! as it is, so callgrind easily misses a return, after which the caller's work goes on under the
//! wrong name or line. With [`OPTIONS`], it sees every return. [`repair`] then takes out the false
//! calls that remain.

mod code;
mod rewrite;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};

use object::{Architecture, Object};

use super::outputs::Outputs;
use crate::profile::{Profile, Warning, WarningKind};
use crate::record::Tool;
use crate::source::executable::Executable;
use code::Code;
use rewrite::DumpText;

pub const OPTIONS: [&str; 7] = [
    // Callgrind looks at the stack pointer between blocks. With one instruction in each, it sees a
    // function give up its frame, and closes the false calls before it comes to the return.
    "--vex-guest-max-insns=1",
    // Callgrind now runs between the load and the store of every atomic update. On some processors
    // that would make the store fail for ever.
    "--sim-hints=fallback-llsc",
    // Callgrind never closes a call of a library's stub that it skips.
    "--skip-plt=no",
    // Otherwise a function would go on as `f'2` after its first branch.
    "--separate-recs=1",
    // `repair` needs whole addresses, and numbered names.
    "--dump-instr=yes",
    "--compress-pos=no",
    "--compress-strings=yes",
];

pub fn needs_repair(tool: Tool, executable: &Executable) -> bool {
    let is_arm64 = match executable.object() {
        Some(object) => object.architecture() == Architecture::Aarch64,
        // A script runs on this machine's interpreter.
        None => cfg!(target_arch = "aarch64"),
    };
    is_arm64 && tool == Tool::Callgrind
}

/// Rewrites each dump of a run that was made with [`OPTIONS`].
pub fn repair(outputs: &Outputs) -> io::Result<()> {
    let mut code = Code::default();
    for process in outputs.children.iter().chain([&outputs.launched]) {
        for dump in &process.dumps {
            let text = fs::read(&dump.path)?;
            let mut output = BufWriter::new(File::create(&dump.path)?);
            DumpText::read(&text).write_repaired(&mut code, &mut output)?;
            output.flush()?;
        }
    }
    Ok(())
}

/// A false call of the function switches `--toggle-collect` off, and no repair brings that back.
pub fn toggle_warning() -> Warning {
    Warning::partial(
        "on arm64, `--many-calls` may leave out some of the function's work. Drop it, and \
                  give `--only` a caller that runs less often",
    )
}

/// Callgrind takes the jump to the code that catches a panic or an exception for one more call.
/// `is_one_function` says that the run was cut where it saw a function end.
pub fn unwinding_warning(profile: &Profile, is_one_function: bool) -> Option<Warning> {
    let mut names = profile.symbols.iter();
    if !names.any(|name| name.starts_with("_Unwind_RaiseException")) {
        return None;
    }
    let mut warning = Warning::notice(
        "on arm64, valgrind does not see a function end by a panic or an exception. The rest of \
         the function that caught it is counted as a call from there",
    );
    if is_one_function {
        warning.kind = WarningKind::Partial;
    }
    Some(warning)
}
