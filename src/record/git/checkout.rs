//! Checks other commits out beside the user's own files, for `--against` and `history`.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, io, thread};

use super::worktree::Worktree;
use super::{OtherCommit, Repository, SharedFiles};
use crate::record::error::cannot;
use crate::record::{Interrupts, Project, RecordError, Target};

const LOCK_POLL: Duration = Duration::from_millis(100);
const TOOLCHAIN_FILES: [&str; 2] = ["rust-toolchain", "rust-toolchain.toml"];

/// A worktree that holds one commit after another. It is removed again with this.
pub struct Checkout {
    repository: Repository,
    users_project: Project,
    users_target: Target,
    shared: SharedFiles,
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
        let repository = Repository::of(project)?;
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
            shared: SharedFiles::find(project)?,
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
        self.shared.give_to(self.top())?;
        let manifest = self.counterpart(&own_manifest(&self.users_project, &self.users_target));
        if !manifest.is_file() {
            return Err(RecordError::NoProjectYet);
        }
        let here = env::current_dir().map_err(cannot("find the current folder"))?;
        let folder = self.folder_like(&here);
        let other = OtherCommit {
            has_own_toolchain: self.has_own_toolchain(&here, &folder),
            folder,
            target_folder: self.target_folder.clone(),
            users_build_folder: self.users_project.build_folder().to_owned(),
            is_quiet,
            commit: commit.to_owned(),
            users_repository: self.repository.clone(),
        };
        let project = Project::ask(other.cargo(), Some(&manifest));
        self.require_dependencies(project.as_ref().ok())?;
        let target = Target {
            manifest: Some(manifest),
            other_commit: Some(other),
            ..self.users_target.clone()
        };
        Ok((project?, target))
    }

    /// Where cargo must start, to find the commit's configuration as it finds the user's in `here`.
    fn folder_like(&self, here: &Path) -> PathBuf {
        let Ok(relative) = here.strip_prefix(&self.repository.top) else {
            return self.top().with_file_name("");
        };
        let same = self.top().join(relative);
        same.ancestors()
            .find(|folder| folder.is_dir())
            .unwrap_or(self.top())
            .to_owned()
    }

    /// Whether the commit asks rustup for another toolchain than the user's files do.
    fn has_own_toolchain(&self, here: &Path, folder: &Path) -> bool {
        let source = env::var("RUSTUP_TOOLCHAIN_SOURCE").unwrap_or_default();
        if ["cli", "env", "path-override"].contains(&source.as_str()) {
            return false;
        }
        let nearest = |folder: &Path| {
            let files = folder
                .ancestors()
                .flat_map(|it| TOOLCHAIN_FILES.map(|name| it.join(name)));
            files.into_iter().find(|file| file.is_file())
        };
        match (nearest(here), nearest(folder)) {
            (Some(users), Some(own)) => fs::read(users).ok() != fs::read(own).ok(),
            (Some(users), None) => self.repository.tracks(&users),
            (None, own) => own.is_some(),
        }
    }

    /// A relative path that leaves the repository leads nowhere from here. Cargo then fails, perhaps
    /// so early that there is no `project`.
    fn require_dependencies(&self, project: Option<&Project>) -> Result<(), RecordError> {
        let is_lost = |path: &&Path| !path.exists() && !path.starts_with(self.top());
        let lost = project.and_then(|it| it.path_dependencies().into_iter().find(is_lost));
        let mut users = self.users_project.path_dependencies().into_iter();
        let outside = users.find(|path| !path.starts_with(&self.repository.top));
        match outside.or(lost) {
            Some(path) if project.is_none() || lost.is_some() => {
                Err(RecordError::OutsideDependency(path.to_owned()))
            }
            _ => Ok(()),
        }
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
