//! Finds where this machine keeps the source of std and of downloaded crates.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const REGISTRIES: &str = "registry/src";
const GIT_CHECKOUTS: &str = "git/checkouts";

/// rustup's `rust-src` component, which holds the source of std.
pub struct RustSrc {
    /// The commit that rustc was built from. Lines of any other commit's std would not match.
    pub commit: String,
    pub folder: PathBuf,
}

impl RustSrc {
    /// `None` unless it is installed.
    pub fn find() -> Option<Self> {
        let sysroot = ask_rustc("--print=sysroot")?;
        let folder = Path::new(sysroot.trim_end()).join("lib/rustlib/src/rust");
        if !folder.is_dir() {
            return None;
        }
        let version = ask_rustc("-vV")?;
        let commit = version
            .lines()
            .find_map(|line| line.strip_prefix("commit-hash: "))?;
        Some(Self {
            commit: commit.to_owned(),
            folder,
        })
    }
}

fn ask_rustc(argument: &str) -> Option<String> {
    let output = Command::new("rustc").arg(argument).output().ok()?;
    String::from_utf8(output.stdout).ok()
}

/// The folders under which cargo keeps all the source that it downloads.
pub fn cargo_source_folders() -> Vec<PathBuf> {
    match home::cargo_home() {
        Ok(home) => vec![home.join(REGISTRIES), home.join(GIT_CHECKOUTS)],
        Err(_) => Vec::new(),
    }
}

/// A folder for each registry, which holds packages such as `itoa-1.0.1`.
pub fn registry_folders() -> Vec<PathBuf> {
    match home::cargo_home().and_then(|home| fs::read_dir(home.join(REGISTRIES))) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) => Vec::new(),
    }
}
