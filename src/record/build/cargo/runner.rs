//! Acts as cargo's runner, to learn how cargo would start a program.
//!
//! Only a runner sees the environment and the folder that `cargo run` and `cargo test` give a
//! program. So this program takes that role, reports them, and starts nothing.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Command;

use super::ask_rustc;
use crate::platform;
use crate::record::build::launch::Process;

/// The first argument that this program gets as the runner. Cargo shows it in its `Running` line,
/// where it reads as the usual separator.
pub const DESCRIBE_COMMAND: &str = "--";

/// What the runner prints, among cargo's own JSON messages.
pub fn describe_launch(command: Vec<OsString>) -> io::Result<String> {
    Ok(serde_json::to_string(&Process::here(command)?)?)
}

/// Reads what [`describe_launch`] printed. `None` for any other line.
pub fn parse_launch(line: &[u8]) -> Option<Process> {
    serde_json::from_slice(line).ok()
}

/// Makes this program the runner, in place of any that the user has.
///
/// Cargo takes a runner for each target triple, and cannot be asked which triple its configuration
/// selects. If the runner for that one were missing, cargo would run the program itself. So there
/// is one for every triple.
pub fn install(cargo: &mut Command, named_triple: Option<&str>) -> io::Result<()> {
    let mut runner = platform::own_executable()?.into_os_string();
    runner.push(format!(" {DESCRIBE_COMMAND}"));

    // These are variables because `--config` would be merged with the user's runner.
    for triple in ask_rustc("--print=target-list").lines() {
        cargo.env(variable_for(triple), &runner);
    }
    if let Some(triple) = named_triple {
        cargo.env(variable_for(triple), &runner);
    }
    // Cargo falls back on this for a custom target. The condition always holds.
    let quoted = serde_json::to_string(&runner.to_string_lossy())?;
    cargo.arg(format!(
        "--config=target.'cfg(not(cargo_profiler))'.runner={quoted}"
    ));
    Ok(())
}

/// `triple` may be the path of a target's JSON file.
fn variable_for(triple: &str) -> String {
    let name = Path::new(triple.trim_end_matches(".json")).file_name();
    let name = name.unwrap_or_default().to_string_lossy().to_uppercase();
    format!("CARGO_TARGET_{}_RUNNER", name.replace(['-', '.'], "_"))
}
