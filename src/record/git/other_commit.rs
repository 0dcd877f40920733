//! What keeps the build of another commit apart from the user's own.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::repository::forget_repository;
use super::{Repository, git};
use crate::record::RecordError;
use crate::record::build::project::users_cargo;

#[derive(Clone, Debug)]
pub struct OtherCommit {
    /// Where cargo is started.
    pub folder: PathBuf,
    pub(super) has_own_toolchain: bool,
    /// Where it is built.
    pub target_folder: PathBuf,
    pub users_build_folder: PathBuf,
    /// Cargo's messages are not shown, since many commits are built.
    pub is_quiet: bool,
    pub(super) commit: String,
    pub(super) users_repository: Repository,
}

impl OtherCommit {
    pub fn cargo(&self) -> Command {
        let mut cargo = users_cargo();
        if self.has_own_toolchain {
            // Rustup has chosen for the user's files, and only its own `cargo` chooses again.
            cargo = Command::new("cargo");
            cargo
                .stdin(Stdio::null())
                .env_remove("CARGO")
                .env_remove("RUSTUP_TOOLCHAIN");
        }
        // A build script may well run git.
        forget_repository(&mut cargo);
        cargo.current_dir(&self.folder);
        cargo
    }

    /// An absolute path or a `[patch]` in cargo's configuration can lead from the other commit back
    /// to a package in the user's checkout. Both sides would then measure the user's version of it.
    pub fn require_own_version(&self, package: &Path) -> Result<(), RecordError> {
        let package = package
            .canonicalize()
            .unwrap_or_else(|_| package.to_owned());
        if !package.starts_with(&self.users_repository.top) {
            return Ok(());
        }
        let changes = git(&package, ["diff", "--name-only", &self.commit, "--", "."]);
        if changes.unwrap_or_default().is_empty() {
            return Ok(());
        }
        Err(RecordError::Git(format!(
            "cargo takes the package in {} from your checkout, where it has changed since that \
             commit; depend on it by a relative path in Cargo.toml, or use `--save` and `--baseline`",
            package.display()
        )))
    }
}
