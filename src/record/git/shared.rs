//! The files that git does not track, and that another commit's build gets from the user's checkout.

use std::env;
use std::path::PathBuf;

use super::git;
use crate::record::Project;

pub fn shared_files(project: &Project) -> Vec<PathBuf> {
    let here = env::current_dir().unwrap_or_default();
    let mut files: Vec<PathBuf> = cargo_config2::Walk::new(&here).collect();
    if git(
        project.root(),
        ["ls-files", "--error-unmatch", "Cargo.lock"],
    )
    .is_err()
    {
        files.push(project.root().join("Cargo.lock"));
    }
    files
}
