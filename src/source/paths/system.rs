//! Recognises the operating system's libraries, such as libc, and their source files.

use super::{file_name, tidy};

const SOURCE_FOLDERS: [&str; 5] = [
    "/usr/include/",
    "/usr/lib/",
    "/usr/lib64/",
    "/usr/src/debug/",
    "/usr/libexec/",
];
/// Parts of the source trees of glibc, gcc and valgrind, wherever those were built.
const SOURCE_TREES: [&str; 4] = ["/sysdeps/", "/glibc-", "/libgcc/", "/coregrind/"];

const LIBRARY_FOLDERS: [&str; 4] = ["/usr/lib", "/lib", "/usr/local/lib", "/nix/store/"];
/// How the names of the libraries start that are the system's in any folder.
const LIBRARY_NAMES: [&str; 7] = [
    "ld-",
    "libc.",
    "libm.",
    "libgcc_s.",
    "libstdc++.",
    "libpthread",
    "vgpreload_",
];

pub fn is_source(path: &str) -> bool {
    is_debian_glibc(path)
        || SOURCE_FOLDERS.iter().any(|start| path.starts_with(start))
        || SOURCE_TREES.iter().any(|part| path.contains(part))
}

/// Debian's glibc has relative paths such as `./malloc/./malloc/arena.c`.
fn is_debian_glibc(path: &str) -> bool {
    let start: Vec<&str> = path.split('/').take(3).collect();
    matches!(start[..], [".", _, "." | ".."])
}

/// Leaves out the folder that the compiler ran in, which ends at `/./`.
pub fn short_path(path: &str) -> String {
    match path.split_once("/./") {
        Some((_, rest)) => tidy(rest),
        None => tidy(path),
    }
}

/// Whether an object is a shared library, not an executable.
pub fn is_library(path: &str) -> bool {
    path.ends_with(".so") || file_name(path).contains(".so.")
}

pub fn is_system_object(path: &str) -> bool {
    if !is_library(path) {
        return false;
    }
    let name = file_name(path);
    LIBRARY_NAMES.iter().any(|start| name.starts_with(start))
        || LIBRARY_FOLDERS.iter().any(|start| path.starts_with(start))
}
