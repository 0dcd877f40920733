//! What this program does when it starts itself. None of it is part of the interface.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result};

use crate::cli::ExitReason;
use crate::cli::output_file::to_stdout;
use crate::{platform, record};

/// Does the job that this process was started for, unless the user started it.
pub fn run(arguments: &[OsString]) -> Option<Result<ExitReason>> {
    let (first, rest) = arguments.get(1..)?.split_first()?;
    if first == record::TETHER_COMMAND {
        Some(tether(rest))
    } else if !record::is_started_by_build() {
        None
    } else if first == record::DESCRIBE_COMMAND {
        Some(describe(rest))
    } else {
        Some(compile(first, rest))
    }
}

/// As cargo's runner.
fn describe(command: &[OsString]) -> Result<ExitReason> {
    let line = record::describe_launch(command.to_vec())? + "\n";
    to_stdout(line.as_bytes())?;
    Ok(ExitReason::Success)
}

/// Between cargo and rustc. It returns only if rustc cannot start.
fn compile(rustc: &OsStr, arguments: &[OsString]) -> Result<ExitReason> {
    let mut command = record::compiler_command(rustc, arguments);
    let program = command.get_program().to_owned();
    let error = command.exec();
    Err(error).with_context(|| format!("cannot start {}", program.display()))
}

/// Between this program and valgrind. It returns only if valgrind cannot start.
fn tether(command: &[OsString]) -> Result<ExitReason> {
    let (program, arguments) = command.split_first().context("there is nothing to start")?;
    let mut command = Command::new(program);
    command.args(arguments);
    let error = platform::exec_tethered(command);
    Err(error).with_context(|| format!("cannot start {}", program.display()))
}
