//! Says when a suite that was measured before can stand in for a new measurement of a commit.

use std::{env, fs};

use crate::record::Project;
use crate::record::revision::git;
use crate::store::Origin;

/// Another commit is built with the user's own cargo configuration, and with their lock file unless
/// git tracks that.
fn checksum_of_borrowed_files(project: &Project) -> u32 {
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
    checksum.finalize()
}

impl Project {
    /// What a suite of `commit` is built from, when it is measured for this project.
    pub fn origin(&self, commit: &str) -> Origin {
        let packages = self.default_packages().into_iter();
        Origin {
            commit: commit.to_owned(),
            profiler: env!("CARGO_PKG_VERSION").to_owned(),
            packages: packages.map(str::to_owned).collect(),
            borrowed_files: checksum_of_borrowed_files(self),
        }
    }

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
