//! Shows a long report in the user's pager.

use std::env;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::record::Interrupts;

/// Returns once the pager has quit. An error means that there was none to start.
pub fn show(text: &str) -> io::Result<()> {
    let mut command = command().ok_or(io::ErrorKind::NotFound)?;
    // In the pager Ctrl-C only stops a search, so it must not end this process.
    let _interrupts = Interrupts::catch();
    let mut pager = command.stdin(Stdio::piped()).spawn()?;
    if let Some(mut input) = pager.stdin.take() {
        // Quitting the pager early breaks the pipe, which is no error.
        let _ = input.write_all(text.as_bytes());
    }
    let _ = pager.wait();
    Ok(())
}

fn command() -> Option<Command> {
    let line = env::var("PAGER").unwrap_or_else(|_| "less".to_owned());
    let words = shlex::split(&line)?;
    let (program, arguments) = words.split_first()?;
    let mut command = Command::new(program);
    command.args(arguments);
    if env::var_os("LESS").is_none() {
        command.env("LESS", "FRX");
    }
    // The user's own `LESS` may lack `-R`, and the colours would show as codes.
    if Path::new(program).ends_with("less") {
        command.arg("-R");
    }
    Some(command)
}
