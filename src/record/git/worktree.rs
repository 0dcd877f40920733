//! A temporary worktree of the user's repository. No other code lets git write anything.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::Repository;
use crate::record::RecordError;
use crate::record::error::cannot;

const FOLDER_PREFIX: &str = "cargo-profiler-";
const CHECKOUT: &str = "checkout";
/// A file beside the checkout, by which a later process knows that the folder is ours.
const MARKER: &str = "made-by-cargo-profiler";
/// How `git ls-tree` starts the line of a submodule.
const SUBMODULE: &str = "160000 commit ";

/// It is removed again with this.
pub struct Worktree {
    users: Repository,
    pub top: PathBuf,
    /// `None` until it holds its first commit.
    own: Option<Repository>,
    _folder: TempDir,
}

impl Worktree {
    /// `note` is where the path is kept, so that the next process can clear up after a kill.
    pub fn new(users: &Repository, mut note: &File) -> Result<Self, RecordError> {
        remove_abandoned(
            users,
            Path::new(&io::read_to_string(note).unwrap_or_default()),
        );

        let make = || {
            let folder = TempDir::with_prefix(FOLDER_PREFIX)?;
            File::create_new(folder.path().join(MARKER))?;
            Ok((folder.path().canonicalize()?.join(CHECKOUT), folder))
        };
        let (top, folder) = make().map_err(cannot("make a temporary folder"))?;
        if note.set_len(0).is_ok() {
            let _ = write!(note, "{}", top.display());
        }
        Ok(Self {
            users: users.clone(),
            top,
            own: None,
            _folder: folder,
        })
    }

    /// Gives it the files of `commit`, and no others.
    pub fn switch(&mut self, commit: &str) -> Result<(), RecordError> {
        self.check_out(commit).map_err(|reason| {
            let repository = self.users.top.display();
            RecordError::Git(format!(
                "git cannot check out {commit:.7} of {repository}: {reason}"
            ))
        })
    }

    fn check_out(&mut self, commit: &str) -> Result<(), String> {
        let own = match &self.own {
            Some(own) => own,
            None => {
                let add = ["worktree", "add", "--force", "--no-checkout", "--detach"];
                let add = add.into_iter().map(OsStr::new);
                self.users
                    .git(add.chain([self.top.as_os_str(), commit.as_ref()]))?;
                self.own.insert(self.users.worktree(&self.top)?)
            }
        };
        if own.git_folder == self.users.git_folder {
            return Err("it takes the new worktree for your own".to_owned());
        }
        reset(own, &self.users, commit)
    }
}

/// Only the files that differ are written, so cargo builds no more than it must.
fn reset(own: &Repository, users: &Repository, commit: &str) -> Result<(), String> {
    own.confirm_place()?;
    own.git(["checkout", "--quiet", "--detach", "--force", commit])?;
    own.git(["clean", "-ffdx"])?;

    for entry in own.git(["ls-tree", "-r", "-z", commit])?.split('\0') {
        if let Some(rest) = entry.strip_prefix(SUBMODULE)
            && let Some((pinned, name)) = rest.split_once('\t')
            && users.top.join(name).join(".git").exists()
        {
            let users_copy = Repository::discover(&users.top.join(name))?;
            let submodule = fetch_submodule(&own.top.join(name), &users_copy, pinned)?;
            reset(&submodule, &users_copy, pinned)?;
        }
    }
    Ok(())
}

/// A submodule gets a repository of its own, so that nothing is written to the user's copy.
fn fetch_submodule(top: &Path, users: &Repository, commit: &str) -> Result<Repository, String> {
    if top.canonicalize().ok().as_deref() != Some(top) {
        return Err(format!("{} is no plain folder", top.display()));
    }
    let own = Repository::new(&top.join(".git"), top);
    own.git(["init", "--quiet", "--template="])?;
    own.confirm_place()?;
    let fetch = ["fetch", "--depth=1", "--no-tags", "--"].map(OsStr::new);
    own.git([&fetch[..], &[users.git_folder.as_os_str(), commit.as_ref()]].concat())?;
    Ok(own)
}

impl Drop for Worktree {
    fn drop(&mut self) {
        remove(&self.users, &self.top);
    }
}

/// `top` comes from a file, which may be a cache's or name anything at all.
fn remove_abandoned(users: &Repository, top: &Path) {
    let Some(folder) = top.parent() else { return };
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    if !top.ends_with(CHECKOUT) || !name.starts_with(FOLDER_PREFIX) || folder.is_symlink() {
        return;
    }
    // If the folder is gone, git still has an entry for it.
    if folder.join(MARKER).is_file() || !folder.exists() {
        remove(users, top);
        let _ = fs::remove_dir_all(folder);
    }
}

fn remove(users: &Repository, top: &Path) {
    // Git refuses a worktree that was cut off while it was made, unless its files are gone. It is
    // also locked then, which takes the second force.
    let _ = fs::remove_dir_all(top);
    let remove = ["worktree", "remove", "--force", "--force"].map(OsStr::new);
    let _ = users.git(remove.into_iter().chain([top.as_os_str()]));
}
