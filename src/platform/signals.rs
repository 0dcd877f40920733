//! Sending signals, and naming them.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};

use rustix::process::{Pid, Signal, kill_current_process_group, kill_process};

pub fn send_signal(child: &Child, signal: i32) {
    if let Some(signal) = Signal::from_named_raw(signal) {
        // It fails only if the child has just ended.
        let _ = kill_process(Pid::from_child(child), signal);
    }
}

/// Stops this process, and whatever script started it. It returns when the shell resumes them.
pub fn stop_own_group() {
    // A process may always signal itself.
    let _ = kill_current_process_group(Signal::STOP);
}

/// The name of the signal that ended a process, such as `SIGSEGV`.
pub fn fatal_signal(status: ExitStatus) -> Option<String> {
    status.signal().map(signal_name)
}

pub fn signal_name(signal: i32) -> String {
    match signal_hook::low_level::signal_name(signal) {
        Some(name) => name.to_owned(),
        None => format!("signal {signal}"),
    }
}
