//! What this program does when it starts itself. Neither is part of the interface.

use std::ffi::OsString;
use std::process::Command;

use anyhow::{Context, Result};

use crate::cli::Outcome;
use crate::cli::output::to_stdout;
use crate::{platform, record};

/// As cargo's runner.
pub fn describe(command: Vec<OsString>) -> Result<Outcome> {
    to_stdout((record::describe_launch(command)? + "\n").as_bytes())?;
    Ok(Outcome::Success)
}

/// Between this program and valgrind. It returns only if valgrind cannot start.
pub fn tether(command: &[OsString]) -> Result<Outcome> {
    let (program, arguments) = command.split_first().context("there is nothing to start")?;
    let mut command = Command::new(program);
    command.args(arguments);
    Err(platform::exec_tethered(command))
        .with_context(|| format!("cannot start {}", program.display()))
}
