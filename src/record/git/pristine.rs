//! Whether a checkout holds its commit and nothing else.
//!
//! Git can be told to overlook changes: in a submodule, in untracked files, or in a file marked
//! `assume-unchanged`. The questions here are put so that none of those settings applies.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::git;
use crate::record::Project;

/// How `git ls-files -v --stage` starts the line of a submodule.
const SUBMODULE: &str = "H 160000 ";

impl Project {
    /// The commit, if the checkout has no change and no new file that could add a benchmark.
    pub fn pristine_commit(&self) -> Option<String> {
        self.pristine_files()?;
        git(self.root(), ["rev-parse", "HEAD"]).ok()
    }

    /// Whether all of these files are as the commit has them. An ignored file is not.
    pub fn has_committed(&self, files: &BTreeSet<PathBuf>) -> bool {
        let Some(committed) = self.pristine_files() else {
            return false;
        };
        // A build script may watch git's own files, to learn the commit.
        let is_gits = |file: &Path| file.iter().any(|name| name == ".git");
        files.difference(&committed).all(|file| is_gits(file))
    }

    fn pristine_files(&self) -> Option<BTreeSet<PathBuf>> {
        let top = git(self.root(), ["rev-parse", "--show-toplevel"]).ok()?;
        let mut repositories = vec![PathBuf::from(top)];
        let mut files = BTreeSet::new();
        while let Some(repository) = repositories.pop() {
            if !is_clean(&repository) {
                return None;
            }
            let entries = git(&repository, ["ls-files", "-v", "--stage", "-z"]).ok()?;
            for entry in entries.split_terminator('\0') {
                // Any other letter marks a file whose changes git does not look for.
                let (_, name) = entry.strip_prefix('H')?.split_once('\t')?;
                let path = repository.join(name);
                if entry.starts_with(SUBMODULE) && path.join(".git").exists() {
                    repositories.push(path);
                } else {
                    files.insert(path);
                }
            }
        }
        Some(files)
    }
}

fn is_clean(repository: &Path) -> bool {
    let arguments = [
        "status",
        "--porcelain",
        "--ignore-submodules=dirty",
        "--untracked-files=normal",
    ];
    let is_harmless = |line: &str| {
        line.starts_with("??") && (line.ends_with("Cargo.lock") || line.ends_with("target/"))
    };
    git(repository, arguments).is_ok_and(|changes| changes.lines().all(is_harmless))
}
