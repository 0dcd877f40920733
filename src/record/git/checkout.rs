//! Checks other commits out beside the user's own files, for `--against` and `history`.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, io, thread};

use tempfile::TempDir;

use super::git;
use super::revision::repository_of;
use crate::platform::OpenedFiles;
use crate::record::error::cannot;
use crate::record::{Interrupts, Project, RecordError, Target};

const LOCK_POLL: Duration = Duration::from_millis(100);
const FOLDER_PREFIX: &str = "cargo-profiler-";
/// How `git ls-tree` starts the line of a submodule.
const SUBMODULE: &str = "160000 commit ";

/// A worktree that holds one commit after another. It is removed again with this.
pub struct Checkout {
    repository: PathBuf,
    users_project: Project,
    users_target: Target,
    target_folder: PathBuf,
    pub top: PathBuf,
    worktrees: Worktrees,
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
        remove_abandoned(&repository, &lock);

        let folder = TempDir::with_prefix(FOLDER_PREFIX);
        let folder = folder.map_err(cannot("make a temporary folder"))?;
        let top = folder
            .path()
            .canonicalize()
            .map_err(cannot("find a temporary folder"))?;
        let top = top.join("checkout");
        // If this process is killed, the next one finds here what it has to remove.
        let _ = note_path(&lock, &top);
        Ok(Self {
            repository,
            users_project: project.clone(),
            users_target: target.clone(),
            target_folder,
            top,
            worktrees: Worktrees {
                added: Vec::new(),
                _folder: folder,
            },
            _lock: lock,
        })
    }

    /// Returns the commit's project, and what the user asked for as it is to be built there.
    ///
    /// A signal does not stop it, since a git that is killed halfway leaves more to clean up.
    pub fn switch(&mut self, commit: &str) -> Result<(Project, Target), RecordError> {
        self.worktrees.set(&self.repository, commit, &self.top)?;

        // Without the user's lock file, the two sides could get other versions of dependencies.
        let lock_file = self.users_project.root().join("Cargo.lock");
        let theirs = self.counterpart(&lock_file);
        if !theirs.exists() && lock_file.exists() {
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
                is_quiet: false,
                commit: commit.to_owned(),
                users_repository: self.repository.clone(),
            }),
            ..self.users_target.clone()
        };
        Ok((project, target))
    }

    /// Starts to note which of the commit's files are opened. `None` if that cannot be done.
    pub fn watch(&self) -> Option<OpenedFiles> {
        let mut folders = BTreeSet::new();
        for (_, worktree) in &self.worktrees.added {
            for file in git(worktree, ["ls-files", "-z"])
                .unwrap_or_default()
                .split('\0')
            {
                let file = worktree.strip_prefix(&self.top).ok()?.join(file);
                folders.extend(file.ancestors().skip(1).map(Path::to_owned));
            }
        }
        OpenedFiles::watch(&self.top, folders).ok()
    }

    /// The same file in this checkout.
    fn counterpart(&self, file: &Path) -> PathBuf {
        let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
        let relative = file.strip_prefix(&self.repository);
        self.top.join(relative.unwrap_or(Path::new("Cargo.toml")))
    }
}

/// Removes the worktree that the lock file names, which only a killed process leaves.
fn remove_abandoned(repository: &Path, lock: &File) {
    let top = PathBuf::from(io::read_to_string(lock).unwrap_or_default());
    if let Some(folder) = top.parent()
        && folder
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with(FOLDER_PREFIX))
    {
        remove_worktree(repository, &top);
        let _ = fs::remove_dir(folder);
    }
}

/// The manifest that cargo starts from, which decides the package in a workspace.
fn own_manifest(project: &Project, target: &Target) -> PathBuf {
    if let Some(manifest) = &target.manifest {
        return manifest.clone();
    }
    let here = env::current_dir().unwrap_or_default();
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

fn note_path(mut file: &File, path: &Path) -> io::Result<()> {
    file.set_len(0)?;
    write!(file, "{}", path.display())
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
    users_repository: PathBuf,
}

impl OtherCommit {
    /// An absolute path or a `[patch]` in cargo's configuration can lead from the other commit back
    /// to a package in the user's checkout. Both sides would then measure the user's version of it.
    pub fn require_own_version(&self, package: &Path) -> Result<(), RecordError> {
        let package = package
            .canonicalize()
            .unwrap_or_else(|_| package.to_owned());
        if !package.starts_with(&self.users_repository) {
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

struct Worktrees {
    /// Each with its repository.
    added: Vec<(PathBuf, PathBuf)>,
    _folder: TempDir,
}

impl Worktrees {
    /// Submodules come from the user's own copies, which takes no network and no configuration.
    fn set(&mut self, repository: &Path, commit: &str, path: &Path) -> Result<(), RecordError> {
        let done = if path.join(".git").exists() {
            // Only the files that differ are written, so cargo builds no more than it must.
            git(
                path,
                [
                    "checkout",
                    "--detach",
                    "--force",
                    "--no-recurse-submodules",
                    commit,
                ],
            )
            .and_then(|_| git(path, ["clean", "-ffdx"]))
        } else {
            self.added.push((repository.to_owned(), path.to_owned()));
            let mut arguments = ["worktree", "add", "--force", "--detach"]
                .map(OsStr::new)
                .to_vec();
            arguments.extend([path.as_os_str(), commit.as_ref()]);
            git(repository, arguments)
        };
        done.map_err(|reason| {
            RecordError::Git(format!(
                "git cannot check out {commit} of {}: {reason}",
                repository.display()
            ))
        })?;

        let entries = git(repository, ["ls-tree", "-r", "-z", commit]).unwrap_or_default();
        for entry in entries.split('\0') {
            if let Some(rest) = entry.strip_prefix(SUBMODULE)
                && let Some((pinned, name)) = rest.split_once('\t')
                && repository.join(name).join(".git").exists()
            {
                self.set(&repository.join(name), pinned, &path.join(name))?;
            }
        }
        Ok(())
    }
}

impl Drop for Worktrees {
    fn drop(&mut self) {
        for (repository, path) in self.added.iter().rev() {
            remove_worktree(repository, path);
        }
    }
}

fn remove_worktree(repository: &Path, path: &Path) {
    // Git refuses a worktree that was cut off while it was made, unless its files are gone. It is
    // also locked then, which takes the second force.
    let _ = fs::remove_dir_all(path);
    let mut arguments = ["worktree", "remove", "--force", "--force"]
        .map(OsStr::new)
        .to_vec();
    arguments.push(path.as_os_str());
    let _ = git(repository, arguments);
}
