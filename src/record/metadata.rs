//! What is noted about a run: the state of the checkout, and what the program declares.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::profile::{Meta, Recording, Warning, meta_key};
use crate::source::finder;

const DECLARED_KEYS: usize = 1000;

/// Empty outside a git repository.
pub fn checkout(folder: &Path) -> Meta {
    let git = Command::new("git")
        .args([
            "--no-optional-locks",
            "status",
            "--porcelain=v2",
            "--branch",
        ])
        .current_dir(folder)
        .stdin(Stdio::null())
        .output();
    let status = git
        .map(|git| String::from_utf8_lossy(&git.stdout).into_owned())
        .unwrap_or_default();
    let commit = status
        .lines()
        .find_map(|line| line.strip_prefix("# branch.oid "))
        .filter(|commit| *commit != "(initial)");
    let is_dirty = status.lines().any(|line| !line.starts_with(['#', '?']));
    let pairs = commit.map(|commit| {
        [
            (meta_key::COMMIT, commit.to_owned()),
            (meta_key::DIRTY, is_dirty.to_string()),
        ]
    });
    pairs
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.to_owned(), value))
        .collect()
}

/// Adds the `KEY=VALUE` lines of a file that the program wrote. The last of a key wins.
pub fn add_declared(recording: &mut Recording, file: &Path) {
    let Some(text) = finder::read(file) else {
        return recording.warn(Warning::notice(
            "the file that CARGO_PROFILER_META names is gone or over 8 MiB, and was ignored",
        ));
    };
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let pair = line
            .split_once('=')
            .map(|(key, value)| (key.trim(), value.trim()));
        match pair.filter(|(key, _)| !key.is_empty() && !meta_key::BUILT_IN.contains(key) && recording.meta.len() < DECLARED_KEYS) {
            Some((key, value)) => drop(recording.meta.insert(key.to_owned(), value.to_owned())),
            None => recording.warn(Warning::notice(
                "some of the program's metadata was ignored; write KEY=VALUE lines, with at most 1,000 keys and none that is built in",
            )),
        }
    }
}
