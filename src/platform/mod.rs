//! All that differs between operating systems. It needs a Unix, and does most on Linux.

mod files;
mod input;
mod pipeline;
mod process;
mod signals;
mod terminal;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use bstr::ByteSlice;

pub use files::{copy_with_age, entries_under, forbids_code, is_executable, is_readable_within};
pub use input::RepeatableInput;
pub use pipeline::{PagerPlace, find_pager, pipes_to_color_pager};
pub use process::{
    adopt_orphans, await_exit, exec_tethered, kill_children, kill_with_descendants, own_executable,
    stack_limit, time_waiting_for_a_core,
};
pub use signals::{fatal_signal, send_signal, signal_name, stop_own_group};
pub use terminal::{child_awaits_typing, redirect_stderr};

/// Replaces text in an argument that need not be UTF-8.
pub fn replace_in(argument: &OsStr, from: &str, to: &str) -> OsString {
    OsString::from_vec(argument.as_bytes().replace(from, to))
}

/// The processor's model, or just its architecture where the system does not name one.
pub fn cpu_model() -> String {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    for line in info.lines() {
        if let Some((key, model)) = line.split_once(':')
            && key.trim() == "model name"
        {
            return model.trim().to_owned();
        }
    }
    std::env::consts::ARCH.to_owned()
}
