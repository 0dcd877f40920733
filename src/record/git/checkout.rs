//! Checks another commit out beside the user's own files, for `--against`.

use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, io, thread};

use tempfile::TempDir;

use super::{Revision, git};
use crate::record::error::cannot;
use crate::record::{Interrupts, Project, RecordError, Target};

const LOCK_POLL: Duration = Duration::from_millis(100);
const FOLDER_PREFIX: &str = "cargo-profiler-";
/// How `git ls-tree` starts the line of a submodule.
const SUBMODULE: &str = "160000 commit ";

impl Revision {
    /// `target` is what the user asked for in their own checkout.
    ///
    /// A signal does not stop it, since a git that is killed halfway leaves more to clean up.
    pub fn check_out(
        &self,
        project: &Project,
        target: &Target,
        interrupts: &Interrupts,
    ) -> Result<Checkout, RecordError> {
        let checkout = self.make_checkout(project, target, interrupts);
        match interrupts.signal() {
            Some(_) => Err(RecordError::Interrupted),
            None => checkout,
        }
    }

    fn make_checkout(
        &self,
        project: &Project,
        target: &Target,
        interrupts: &Interrupts,
    ) -> Result<Checkout, RecordError> {
        // The builds of dependencies are kept for the next time. Cargo tells a changed file by its
        // age, so two commits must not use the folder at once.
        let target_folder = project.target_folder().join("profiler-against");
        let lock = lock(&target_folder, interrupts)
            .map_err(cannot(format!("use {}", target_folder.display())))?;
        self.remove_abandoned(&lock);
        let folder = TempDir::with_prefix(FOLDER_PREFIX);
        let mut worktrees = Worktrees {
            added: Vec::new(),
            folder: folder.map_err(cannot("make a temporary folder"))?,
        };
        let top = worktrees.folder.path().join("checkout");
        // If this process is killed, the next one finds here what it has to remove.
        let _ = note_path(&lock, &top);
        worktrees.add(&self.repository, &self.commit, &top)?;

        // Without the user's lock file, the two sides could get other versions of dependencies.
        let lock_file = project.root().join("Cargo.lock");
        let theirs = self.counterpart(&lock_file, &top);
        if !theirs.exists() && lock_file.exists() {
            let _ = fs::copy(lock_file, theirs);
        }

        let manifest = self.counterpart(&own_manifest(project, target), &top);
        if !manifest.is_file() {
            return Err(RecordError::Git(format!(
                "`{}` does not have this project yet; choose a later commit",
                self.name
            )));
        }
        Ok(Checkout {
            project: Project::find(Some(&manifest))?,
            target: Target {
                manifest: Some(manifest),
                other_commit: Some(OtherCommit {
                    target_folder,
                    users_build_folder: project.build_folder().to_owned(),
                    commit: self.commit.clone(),
                    users_repository: self.repository.clone(),
                }),
                ..target.clone()
            },
            _worktrees: worktrees,
            _lock: lock,
        })
    }

    /// Removes the worktree that the lock file names, which only a killed process leaves.
    fn remove_abandoned(&self, lock: &File) {
        let top = PathBuf::from(io::read_to_string(lock).unwrap_or_default());
        if let Some(folder) = top.parent()
            && folder
                .file_name()
                .is_some_and(|name| name.to_string_lossy().starts_with(FOLDER_PREFIX))
        {
            remove_worktree(&self.repository, &top);
            let _ = fs::remove_dir(folder);
        }
    }

    /// The same file in another checkout.
    fn counterpart(&self, file: &Path, top: &Path) -> PathBuf {
        let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
        top.join(
            file.strip_prefix(&self.repository)
                .unwrap_or(Path::new("Cargo.toml")),
        )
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

/// Another commit's files, which are removed again with this.
pub struct Checkout {
    pub project: Project,
    /// What the user asked for, but in this checkout and with its own target folder.
    pub target: Target,
    _worktrees: Worktrees,
    _lock: File,
}

struct Worktrees {
    /// Each with its repository.
    added: Vec<(PathBuf, PathBuf)>,
    folder: TempDir,
}

impl Worktrees {
    /// Submodules come from the user's own copies, which takes no network and no configuration.
    fn add(&mut self, repository: &Path, commit: &str, path: &Path) -> Result<(), RecordError> {
        self.added.push((repository.to_owned(), path.to_owned()));
        let mut arguments = ["worktree", "add", "--detach"].map(OsStr::new).to_vec();
        arguments.extend([path.as_os_str(), commit.as_ref()]);
        git(repository, arguments).map_err(|reason| {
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
                self.add(&repository.join(name), pinned, &path.join(name))?;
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
