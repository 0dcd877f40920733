//! Finds where this machine keeps the source of std and of downloaded crates.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use same_file::is_same_file;

const REGISTRIES: &str = "registry/src";
const GIT_CHECKOUTS: &str = "git/checkouts";

/// rustup's `rust-src` component, which holds the source of std.
pub struct RustSrc {
    /// The commit that rustc was built from. Lines of any other commit's std would not match.
    pub commit: String,
    pub folder: PathBuf,
}

impl RustSrc {
    /// One for each toolchain that has it.
    pub fn find_all() -> Vec<Self> {
        sysroots().into_iter().filter_map(Self::under).collect()
    }

    fn under(sysroot: PathBuf) -> Option<Self> {
        let folder = sysroot.join("lib/rustlib/src/rust");
        if !folder.is_dir() {
            return None;
        }
        let version = ask(&sysroot.join("bin/rustc"), "-vV")?;
        let (_, rest) = version.split_once("\ncommit-hash: ")?;
        let commit = rest.lines().next()?.to_owned();
        Some(Self { commit, folder })
    }
}

fn sysroots() -> Vec<PathBuf> {
    let Ok(rustc) = which::which("rustc") else {
        return Vec::new();
    };
    // Starting rustup's proxy takes longer than a whole report, and its folder tells as much.
    if is_same_file(&rustc, rustc.with_file_name("rustup")).unwrap_or(false) {
        return home::rustup_home().map_or(Vec::new(), |home| entries(&home.join("toolchains")));
    }
    let sysroot = ask(&rustc, "--print=sysroot");
    sysroot.iter().map(|path| path.trim_end().into()).collect()
}

fn ask(rustc: &Path, argument: &str) -> Option<String> {
    let output = Command::new(rustc).arg(argument).output().ok()?;
    String::from_utf8(output.stdout).ok()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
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
    home::cargo_home().map_or(Vec::new(), |home| entries(&home.join(REGISTRIES)))
}
