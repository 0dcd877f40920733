//! Which allocator a program has, and whether valgrind saw its work.

use std::fs;
use std::io;
use std::path::Path;

use memchr::memmem;
use object::{Object, ObjectSymbol};

use super::entry_points;
use crate::analysis::heap::allocations;
use crate::profile::{DebugInfo, Warning};
use crate::record::process::environment::is_replaced;
use crate::source::executable::Executable;

/// How the names end of functions that only jemalloc and mimalloc have.
const REPLACEABLE: [&str; 3] = ["sdallocx", "mi_malloc_aligned", "mi_free"];
const REMEDY: &str = "Build without that allocator, as a cargo feature can";
/// How the names start of their functions that neither make, change nor free a block.
const HARMLESS: [&str; 16] = [
    "mi_arena_",
    "mi_collect",
    "mi_good_size",
    "mi_heap_collect",
    "mi_heap_de",
    "mi_heap_new",
    "mi_option_",
    "mi_process_",
    "mi_register_",
    "mi_reserve_",
    "mi_stats_",
    "mi_thread_",
    "mi_version",
    "_rjem_mallctl",
    "_rjem_malloc_stats_print",
    "_rjem_nallocx",
];

/// The jemalloc or mimalloc that is linked into a program.
pub struct Linked {
    /// The entry points in use that `preload/allocators.rs` has no replacement for.
    unreplaced: Vec<String>,
}

impl Linked {
    pub fn find(executable: &Executable) -> Option<Self> {
        let is_sign = |name: &str| REPLACEABLE.iter().any(|end| name.ends_with(end));
        if !has_symbol(executable, is_sign) {
            return None;
        }
        let is_covered = |name: &String| {
            is_replaced(name) || HARMLESS.iter().any(|start| name.starts_with(start))
        };
        let mut unreplaced = Vec::new();
        for names in entry_points::in_use(executable).unwrap_or_default() {
            if !names.iter().any(is_covered) {
                unreplaced.extend(names.into_iter().next());
            }
        }
        Some(Self { unreplaced })
    }

    /// Why the allocator must be left as it is under DHAT. With only some of it replaced, a block
    /// of one allocator would reach the other, and the program could crash.
    pub fn why_not_replaceable(&self) -> Option<Warning> {
        let name = self.unreplaced.first()?;
        Some(Warning::partial(format!(
            "the blocks of the program's allocator are not in this report: it calls `{name}`, \
                 which `heap` cannot hand to `malloc`. {REMEDY}"
        )))
    }

    /// Why calls do not tell how often the program allocates.
    pub fn why_not_countable(&self) -> Option<String> {
        let mut names = self.unreplaced.iter();
        let name = names.find(|name| !allocations::is_entry(name))?;
        Some(format!(
            "allocations are not counted: the program calls `{name}`, and it is not known whether \
             that allocates. {REMEDY}"
        ))
    }
}

/// Whether this is a method of an allocator that passes each request on to a known entry point.
pub(super) fn is_of_known_allocator(function: &str) -> bool {
    let types = [
        "::System ",
        "mimalloc::MiMalloc ",
        "jemallocator::Jemalloc ",
    ];
    function.contains("GlobalAlloc") && types.iter().any(|name| function.contains(name))
}

/// DHAT cannot tell an allocator that passes each request on from one that carves up large blocks.
pub fn notice_if_custom(debug: &DebugInfo) -> Option<Warning> {
    let mut names = debug.inlining.declarations.iter().map(|each| &each.name);
    let is_custom = |name: &String| name.contains("GlobalAlloc>") && !is_of_known_allocator(name);
    names.any(is_custom).then(|| {
        Warning::notice(
            "the program has its own `#[global_allocator]`, so the blocks are those that it takes \
             from `malloc`; any that it serves from its own memory are not seen",
        )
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
    Ok(Some(Warning::partial(
        "none of Rust's allocations are in this report: the program has a \
                  `#[global_allocator]` that does not call `malloc`, which is all that DHAT sees. \
                  Build without it, or with `std::alloc::System`, as a cargo feature can",
    )))
}

fn has_symbol(executable: &Executable, is_wanted: impl Fn(&str) -> bool) -> bool {
    let Some(object) = executable.object() else {
        return false;
    };
    object
        .symbols()
        .any(|symbol| symbol.is_definition() && symbol.name().is_ok_and(&is_wanted))
}
