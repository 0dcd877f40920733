//! Which allocator a program has, and whether DHAT saw its work.

use std::fs;
use std::io;
use std::path::Path;

use memchr::memmem;
use object::{Object, ObjectSymbol};

use crate::profile::{Warning, WarningKind};
use crate::source::executable::Executable;

/// How the names end of functions that only jemalloc and mimalloc have.
const REPLACEABLE: [&str; 3] = ["sdallocx", "mi_malloc_aligned", "mi_free"];

/// Whether the executable has an allocator that `preload/allocators.rs` can replace.
pub fn is_replaceable(executable: &Executable) -> bool {
    has_symbol(executable, |name| {
        REPLACEABLE.iter().any(|end| name.ends_with(end))
    })
}

/// Says so if a Rust program's allocator did its work without libc. `file` is DHAT's.
///
/// The runtime of every Rust program allocates a little, so some stack must pass through `alloc`.
pub fn warning_if_unseen(executable: &Executable, file: &Path) -> io::Result<Option<Warning>> {
    let json = fs::read(file)?;
    let signs = ["library/alloc/", "alloc::", "__rust_alloc", "__rdl_alloc"];
    let is_seen = signs
        .iter()
        .any(|sign| memmem::find(&json, sign.as_bytes()).is_some());
    if is_seen || !has_symbol(executable, |name| name.contains("lang_start")) {
        return Ok(None);
    }
    Ok(Some(Warning {
        kind: WarningKind::Partial,
        message: "none of Rust's allocations are in this report: the program has a \
                  `#[global_allocator]` that does not call `malloc`, which is all that DHAT sees. \
                  Build without it, or with `std::alloc::System`, as a cargo feature can"
            .to_owned(),
    }))
}

fn has_symbol(executable: &Executable, is_wanted: impl Fn(&str) -> bool) -> bool {
    let Some(object) = executable.object() else {
        return false;
    };
    object
        .symbols()
        .any(|symbol| symbol.is_definition() && symbol.name().is_ok_and(&is_wanted))
}
