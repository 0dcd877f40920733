//! Opens the user's editor at a line.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::source::paths::file_name;

/// Returns when the editor has quit. `path` is absolute, so it cannot be taken for an option.
pub fn open(path: &Path, line: u32) -> Result<()> {
    let setting = env::var("EDITOR").or_else(|_| env::var("VISUAL"));
    let words = shlex::split(&setting.unwrap_or_default()).unwrap_or_default();
    let (program, options) = words
        .split_first()
        .context("set $EDITOR to your editor's command, such as `vim`")?;

    // Standard input may be the pipe that the profile came through.
    let keyboard = File::open("/dev/tty").context("cannot open the terminal")?;
    let status = Command::new(program)
        .args(options)
        .args(place_arguments(program, path, line))
        .stdin(keyboard)
        .status()
        .with_context(|| format!("cannot run `{program}`, which $EDITOR names"))?;
    ensure!(status.success(), "`{program}` failed ({status})");
    Ok(())
}

fn place_arguments(program: &str, path: &Path, line: u32) -> Vec<OsString> {
    let mut path_and_line = path.as_os_str().to_owned();
    path_and_line.push(format!(":{line}"));
    match file_name(program) {
        "code" | "codium" => vec!["--goto".into(), path_and_line],
        "subl" | "zed" => vec![path_and_line],
        _ => vec![format!("+{line}").into(), path.into()],
    }
}
