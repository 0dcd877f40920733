//! Runs a program from paths whose lengths do not depend on where the checkout is.
//!
//! A program's start-up reads its own path and its variables. Their lengths then decide where the
//! stack begins and what the heap has free, and so how many instructions `malloc` and `memcpy` take
//! later. Valgrind follows symbolic links to the executable, so that is copied; the rest is linked:
//!
//! ```text
//! /tmp/cargo-profiler-XXXXXX/PROFILE/deps/app-1a2b   the copy, beside links to the build's files
//! /tmp/cargo-profiler-XXXXXX/workspace               a link, in place of the root in variables
//! /tmp/cargo-profiler-XXXXXX/folder                  a link, as `PWD`
//! ```

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, io};

use tempfile::TempDir;

use crate::record::build::launch::Process;

/// The compiler's own files, of which a build has thousands and a program needs none.
const BY_PRODUCTS: [&str; 4] = ["rlib", "rmeta", "d", "o"];

/// Points `process` at a new folder, which lasts as long as what is returned.
pub fn relocate(process: &mut Process, profile: &str, workspace: &Path) -> io::Result<TempDir> {
    let scratch = TempDir::with_prefix_in("cargo-profiler-", "/tmp")?;
    let program = process.program().canonicalize()?;
    let mut above = program.ancestors().skip(1);
    let build = above.find(|folder| folder.ends_with(profile));
    let build = build.or(program.parent()).unwrap_or(&program);

    let new_build = scratch.path().join(profile);
    let copy = mirror(build, &program, &new_build)?;
    let new_workspace = scratch.path().join("workspace");
    symlink(workspace, &new_workspace)?;
    let new_folder = scratch.path().join("folder");
    symlink(&process.folder, &new_folder)?;

    process.command[0] = copy.into();
    process.environment.retain(|(key, _)| key != "PWD");
    for (key, value) in &mut process.environment {
        let is_from_cargo = env::var_os(key).as_ref() != Some(value);
        // The build is most often inside the workspace, so it goes first.
        for (from, to) in [(build, &new_build), (workspace, &new_workspace)] {
            if is_from_cargo {
                *value = replace_folder(value, from, to);
            }
        }
    }
    process.environment.push(("PWD".into(), new_folder.into()));
    Ok(scratch)
}

/// Replaces the start of each path in a list. Any other value stays as it is.
fn replace_folder(value: &OsStr, from: &Path, to: &Path) -> OsString {
    let paths = env::split_paths(value).map(|path| match path.strip_prefix(from) {
        Ok(rest) => to.components().chain(rest.components()).collect(),
        Err(_) => path,
    });
    env::join_paths(paths).unwrap_or_else(|_| value.to_owned())
}

/// Copies `program` from `build` to the same place under `new_build`. What lies beside it and above
/// it is linked, since a test may look for a binary there.
fn mirror(build: &Path, program: &Path, new_build: &Path) -> io::Result<PathBuf> {
    let mut from = build.to_owned();
    let mut to = new_build.to_owned();
    for name in program.strip_prefix(build).map_err(io::Error::other)? {
        fs::create_dir(&to)?;
        for entry in fs::read_dir(&from)? {
            let entry = entry?;
            let ending = entry.path().extension().unwrap_or_default().to_owned();
            if entry.file_name() != name && !BY_PRODUCTS.iter().any(|&other| ending == other) {
                symlink(entry.path(), to.join(entry.file_name()))?;
            }
        }
        from.push(name);
        to.push(name);
    }

    fs::copy(program, &to)?;
    // Its age says whether a source file has changed since the build.
    File::open(&to)?.set_modified(fs::metadata(program)?.modified()?)?;
    Ok(to)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_folders_at_the_start_of_a_path_are_replaced() {
        let list = OsStr::new("/app/deps:/apple:/usr/app:/app");
        let replaced = replace_folder(list, Path::new("/app"), Path::new("/new"));
        assert_eq!(replaced, "/new/deps:/apple:/usr/app:/new");
    }
}
