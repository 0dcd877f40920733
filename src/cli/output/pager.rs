//! Shows a long report in the user's pager.

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{Command, Stdio};

use crate::record::Interrupts;

/// A shell's exit codes for a command that cannot be run, and for one that it cannot find.
const NOT_STARTED: [i32; 2] = [126, 127];

/// Returns once the pager has quit. An error means that there was none to start.
pub fn show(text: &str) -> io::Result<()> {
    let mut command = command().ok_or(io::ErrorKind::NotFound)?;
    command.env("LESS", less_options()).stdin(Stdio::piped());

    // In the pager Ctrl-C only stops a search, so it must not end this process.
    let _interrupts = Interrupts::catch();
    let mut pager = command.spawn()?;
    if let Some(mut input) = pager.stdin.take() {
        // Quitting the pager early breaks the pipe, which is no error.
        let _ = input.write_all(text.as_bytes());
    }
    match pager.wait()?.code() {
        Some(code) if NOT_STARTED.contains(&code) => Err(io::ErrorKind::NotFound.into()),
        _ => Ok(()),
    }
}

/// `PAGER` is a shell command, as it is for git and man. An empty one means no pager.
fn command() -> Option<Command> {
    let Ok(pager) = env::var("PAGER") else {
        return Some(Command::new("less"));
    };
    if pager.trim().is_empty() {
        return None;
    }
    // Without the trap, Ctrl-C would end the shell and leave the pager running behind the prompt.
    let mut shell = Command::new("/bin/sh");
    shell.arg("-c").arg(format!("trap : INT; {pager}"));
    Some(shell)
}

/// The user's own `LESS` may lack `-R`, and the colours would show as codes.
fn less_options() -> OsString {
    let mut options = OsString::from("-R ");
    options.push(env::var_os("LESS").unwrap_or_else(|| "-FX".into()));
    options
}
