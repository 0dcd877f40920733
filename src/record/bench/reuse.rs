//! Says when a suite that was measured before can stand in for a new measurement of a commit.

use std::{env, fs};

use super::Request;
use crate::platform;
use crate::record::revision::git;
use crate::record::{Project, Target, cargo, metadata};

impl Request {
    /// All that decides a suite's counts, apart from the commit. `project` is the user's own.
    pub fn circumstances(&self, project: &Project, target: &Target) -> String {
        let parts = [
            env!("CARGO_PKG_VERSION").to_owned(),
            cargo::ask_rustc("--version"),
            self.valgrind.version.clone(),
            platform::cpu_model(),
            self.settings.summary(),
            self.summary(),
            project.default_packages().join(" "),
            target.profile.clone().unwrap_or_default(),
            target.triple.clone().unwrap_or_default(),
            target.feature_flags().join(" "),
            metadata::build_variables().join(" "),
            metadata::fingerprint(&self.environment),
            checksum_of_borrowed_files(project),
        ];
        parts.join("; ")
    }
}

/// Another commit is built with the user's own cargo configuration, and with their lock file unless
/// git tracks that.
fn checksum_of_borrowed_files(project: &Project) -> String {
    let mut files: Vec<_> =
        cargo_config2::Walk::new(&env::current_dir().unwrap_or_default()).collect();
    if git(
        project.root(),
        ["ls-files", "--error-unmatch", "Cargo.lock"],
    )
    .is_err()
    {
        files.push(project.root().join("Cargo.lock"));
    }
    let mut checksum = crc32fast::Hasher::new();
    for file in files {
        checksum.update(&fs::read(file).unwrap_or_default());
    }
    format!("{:08x}", checksum.finalize())
}

impl Project {
    /// The commit, if the checkout has no change and no new file that could add a benchmark.
    pub fn pristine_commit(&self) -> Option<String> {
        let changes = git(self.root(), ["status", "--porcelain"]).ok()?;
        let is_harmless = |line: &str| {
            line.starts_with("??") && (line.ends_with("Cargo.lock") || line.ends_with("target/"))
        };
        if !changes.lines().all(is_harmless) {
            return None;
        }
        git(self.root(), ["rev-parse", "HEAD"]).ok()
    }
}
