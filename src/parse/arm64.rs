//! Recognises a profile that callgrind made on arm64, where it takes plain branches for calls.
//!
//! Our own recordings are repaired as they are made. Any other is past repair, since callgrind has
//! also missed returns in it.

use super::error::THE_PROFILE;
use crate::profile::{Recording, Warning};

/// The `desc:` line of a repaired file.
pub const REPAIRED: &str = "Branches: not counted as calls";

/// The format does not name the processor, but the paths of the loader and of Debian's libc do.
pub fn is_system_library(path: &str) -> bool {
    path.ends_with("/ld-linux-aarch64.so.1")
        || path.ends_with("/ld-musl-aarch64.so.1")
        || path.ends_with("/aarch64-linux-gnu/libc.so.6")
}

pub fn mark_as_unrepaired(recording: &mut Recording) {
    recording.has_false_calls = true;
    recording.warn(Warning::partial(format!(
        "{THE_PROFILE} is from arm64, where valgrind takes branches for calls and misses \
             returns. Its calls are left out, and some cost is under the wrong function; record \
             it again with `cargo profiler callgrind`, which corrects this"
    )));
}
