//! Finds out whether the profiled program is waiting for the user to type.

use std::path::Path;
use std::{fs, io};

use rustix::termios::{LocalModes, tcgetattr};

use super::process::{descendants, thread_folders};

/// Whether a process that this one started is reading the terminal.
pub fn child_awaits_typing() -> bool {
    // A line editor waits in `poll` or `select`, but shows itself by turning line mode off.
    if tcgetattr(io::stderr()).is_ok_and(|mode| !mode.local_modes.contains(LocalModes::ICANON)) {
        return true;
    }
    for process in descendants("self") {
        let threads = thread_folders(&process.to_string());
        if threads.iter().any(|thread| reads_terminal(thread)) {
            return true;
        }
    }
    false
}

fn reads_terminal(thread: &Path) -> bool {
    let Some(descriptor) = descriptor_being_read(thread) else {
        return false;
    };
    let file = fs::read_link(thread.join(format!("fd/{descriptor}"))).unwrap_or_default();
    let file = file.to_string_lossy();
    file.starts_with("/dev/pts/") || file.starts_with("/dev/tty")
}

/// For a blocked thread, `/proc` shows the number of its system call and then the arguments.
#[cfg(target_os = "linux")]
fn descriptor_being_read(thread: &Path) -> Option<u32> {
    let call = fs::read_to_string(thread.join("syscall")).ok()?;
    let mut words = call.split(' ');
    let number = words.next()?.parse().ok()?;
    if ![libc::SYS_read, libc::SYS_readv].contains(&number) {
        return None;
    }
    u32::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok()
}

#[cfg(not(target_os = "linux"))]
fn descriptor_being_read(_: &Path) -> Option<u32> {
    None
}

/// Sends standard error somewhere else, also for the programs that are started from now on.
pub fn redirect_stderr(to: impl std::os::fd::AsFd) -> std::io::Result<()> {
    Ok(rustix::stdio::dup2_stderr(to)?)
}
