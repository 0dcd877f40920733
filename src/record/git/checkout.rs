//! Checks other commits out beside the user's own files, for `--against` and `history`.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, io, thread};

use super::revision::repository_of;
use super::worktree::Worktree;
use super::{Repository, git};
use crate::record::error::cannot;
use crate::record::{Interrupts, Project, RecordError, Target};

const LOCK_POLL: Duration = Duration::from_millis(100);

/// A worktree that holds one commit after another. It is removed again with this.
pub struct Checkout {
    repository: Repository,
    users_project: Project,
    users_target: Target,
    target_folder: PathBuf,
    worktree: Worktree,
    _lock: File,
}

impl Checkout {
    /// `target` is what the user asked for in their own checkout.
    pub fn open(
        project: &Project,
        target: &Target,
        interrupts: &Interrupts,
    ) -> Result<Self, RecordError> {
        let repository = repository_of(project)?;
        // The builds of dependencies are kept for the next time. Cargo tells a changed file by its
        // age, so two processes must not use the folder at once.
        let target_folder = project.target_folder().join("profiler-against");
        let lock = lock(&target_folder, interrupts);
        interrupts.check()?;
        let lock = lock.map_err(cannot(format!("use {}", target_folder.display())))?;
        let worktree = Worktree::new(&repository, &lock)?;
        Ok(Self {
            repository,
            users_project: project.clone(),
            users_target: target.clone(),
            target_folder,
            worktree,
            _lock: lock,
        })
    }

    /// Returns the commit's project, and what the user asked for as it is to be built there.
    ///
    /// A signal does not stop it, since a git that is killed halfway leaves more to clean up.
    pub fn switch(
        &mut self,
        commit: &str,
        is_quiet: bool,
    ) -> Result<(Project, Target), RecordError> {
        self.worktree.switch(commit)?;

        // Without the user's lock file, the two sides could get other versions of dependencies.
        let lock_file = self.users_project.root().join("Cargo.lock");
        let theirs = self.counterpart(&lock_file);
        if !theirs.exists() && !theirs.is_symlink() && lock_file.exists() {
            let _ = fs::copy(lock_file, theirs);
        }

        let manifest = self.counterpart(&own_manifest(&self.users_project, &self.users_target));
        if !manifest.is_file() {
            return Err(RecordError::NoProjectYet);
        }
        let project = Project::find(Some(&manifest))?;
        let target = Target {
            manifest: Some(manifest),
            other_commit: Some(OtherCommit {
                target_folder: self.target_folder.clone(),
                users_build_folder: self.users_project.build_folder().to_owned(),
                is_quiet,
                commit: commit.to_owned(),
                users_repository: self.repository.clone(),
            }),
            ..self.users_target.clone()
        };
        Ok((project, target))
    }

    pub fn top(&self) -> &Path {
        &self.worktree.top
    }

    /// The same file in this checkout.
    fn counterpart(&self, file: &Path) -> PathBuf {
        let relative = self.repository.path_of(file);
        self.top().join(relative.unwrap_or("Cargo.toml".into()))
    }
}

/// The manifest that cargo starts from, which decides the package in a workspace.
fn own_manifest(project: &Project, target: &Target) -> PathBuf {
    let here = env::current_dir().unwrap_or_default();
    if let Some(manifest) = &target.manifest {
        return here.join(manifest);
    }
    let mut above = here.ancestors().map(|folder| folder.join("Cargo.toml"));
    above
        .find(|manifest| manifest.is_file())
        .unwrap_or_else(|| project.root().join("Cargo.toml"))
}

/// Waits until no other process uses the folder.
fn lock(folder: &Path, interrupts: &Interrupts) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let file = File::options()
        .read(true)
        .append(true)
        .create(true)
        .custom_flags(libc::O_NOFOLLOW)
        .open(folder.join("checkout.lock"))?;
    // On a file system without locks, there is nothing to wait for.
    while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
        if interrupts.signal().is_some() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        thread::sleep(LOCK_POLL);
    }
    Ok(file)
}

/// What keeps the build of another commit apart from the user's own.
#[derive(Clone, Debug)]
pub struct OtherCommit {
    /// Where it is built.
    pub target_folder: PathBuf,
    pub users_build_folder: PathBuf,
    /// Cargo's messages are not shown, since many commits are built.
    pub is_quiet: bool,
    commit: String,
    users_repository: Repository,
}

impl OtherCommit {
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
