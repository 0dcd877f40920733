//! Keeps glibc's `memcpy` and `memset` to their vector loops.
//!
//! Past a threshold they use a `rep` instruction, and valgrind counts each byte of that. A `memset` of
//! 2,100 bytes would count 16 times as much as one of 2,000.

use std::ffi::OsString;

use crate::record::build::launch::Process;

const VARIABLE: &str = "GLIBC_TUNABLES";
const THRESHOLDS: [&str; 2] = [
    "glibc.cpu.x86_rep_movsb_threshold",
    "glibc.cpu.x86_rep_stosb_threshold",
];
const NEVER: &str = "0x7fffffff";

/// A threshold that the user has set stays as it is.
pub fn raise_thresholds(process: &mut Process) {
    let users = process
        .environment
        .extract_if(.., |(key, _)| key == VARIABLE)
        .last();
    let mut value = users.map_or_else(OsString::new, |(_, value)| value);
    for threshold in THRESHOLDS {
        if !value.to_string_lossy().contains(threshold) {
            let separator = if value.is_empty() { "" } else { ":" };
            value.push(format!("{separator}{threshold}={NEVER}"));
        }
    }
    process.environment.push((VARIABLE.into(), value));
}
