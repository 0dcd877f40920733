//! What is noted about a run: the checkout, the arguments, and what the program declares.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::Path;

use crate::profile::{Meta, Recording, Warning, meta_key};
use crate::record::build::config::disguise;
use crate::record::git::git;
use crate::source::finder;

const MOST_KEYS: usize = 1000;

/// The commit, and whether tracked files differ from it. Empty outside a git repository.
pub fn checkout(folder: &Path) -> Meta {
    let arguments = [
        "status",
        "--porcelain=v2",
        "--branch",
        "--ignore-submodules=untracked",
    ];
    let status = git(folder, arguments).unwrap_or_default();
    let commit = status
        .lines()
        .find_map(|line| line.strip_prefix("# branch.oid "));
    let commit = match commit {
        None | Some("(initial)") => return Meta::new(),
        Some(commit) => commit,
    };
    // Headers start with `#`, and untracked files with `?`.
    let is_dirty = status.lines().any(|line| !line.starts_with(['#', '?']));
    Meta::from([
        (meta_key::COMMIT.to_owned(), commit.to_owned()),
        (meta_key::DIRTY.to_owned(), is_dirty.to_string()),
    ])
}

/// The program's arguments on one line, with quotes where their ends would not show.
pub fn join_arguments(arguments: &[OsString]) -> String {
    let mut words = Vec::new();
    for argument in arguments {
        let argument = argument.to_string_lossy();
        if argument.is_empty() || argument.contains(' ') {
            words.push(format!("{argument:?}"));
        } else {
            words.push(argument.into_owned());
        }
    }
    words.join(" ")
}

/// The variables that change how cargo builds, as `KEY=VALUE`.
pub fn build_variables() -> Vec<String> {
    let mut found = Vec::new();
    for (key, value) in env::vars_os() {
        let key = key.to_string_lossy();
        if key.ends_with("RUSTFLAGS")
            || key.starts_with("CARGO_PROFILE_")
            || key == "CARGO_BUILD_TARGET"
        {
            found.push(format!("{key}={}", value.to_string_lossy()));
        }
    }
    found.sort();
    found
}

/// Enough to tell that two runs had other variables.
pub fn fingerprint(variables: &[(String, String)]) -> String {
    let last_values: BTreeMap<&String, &String> = variables
        .iter()
        .map(|(name, value)| (name, value))
        .collect();
    let mut words = Vec::new();
    for (name, value) in last_values {
        words.push(format!("{name}{}", disguise(value)));
    }
    words.join(" ")
}

/// Adds the `KEY=VALUE` lines of a file that the program wrote. The last value of a key wins.
pub fn add_declared(recording: &mut Recording, file: &Path) {
    let Some(text) = finder::read(file) else {
        recording.warn(Warning::notice(
            "the file that CARGO_PROFILER_META names is gone or over 8 MiB, and was ignored",
        ));
        return;
    };

    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        if let Some((key, value)) = parse_declaration(line)
            && recording.meta.len() < MOST_KEYS
        {
            recording.meta.insert(key.to_owned(), value.to_owned());
        } else {
            recording.warn(Warning::notice(
                "some of the program's metadata was ignored; write KEY=VALUE lines, with at most \
                 1,000 keys and none that is built in",
            ));
        }
    }
}

fn parse_declaration(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once('=')?;
    let key = key.trim();
    if key.is_empty() || meta_key::BUILT_IN.contains(&key) {
        return None;
    }
    Some((key, value.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fingerprint_of(variables: &[(&str, &str)]) -> String {
        let owned = variables
            .iter()
            .map(|&(key, value)| (key.into(), value.into()));
        fingerprint(&owned.collect::<Vec<_>>())
    }

    #[test]
    fn a_fingerprint_follows_the_last_value_of_each_variable_and_hides_it() {
        let plain = fingerprint_of(&[("A", "secret"), ("B", "2")]);
        assert_eq!(
            plain,
            fingerprint_of(&[("B", "1"), ("A", "secret"), ("B", "2")])
        );
        assert_ne!(plain, fingerprint_of(&[("A", "secret"), ("B", "3")]));
        assert!(!plain.contains("secret"));
    }

    #[test]
    fn a_program_cannot_declare_a_built_in_key() {
        assert_eq!(parse_declaration(" rows = 5 "), Some(("rows", "5")));
        assert_eq!(parse_declaration("status=0"), None);
    }
}
