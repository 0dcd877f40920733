//! A temporary worktree of the user's repository. No other code lets git write anything.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{Repository, large_files};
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
        reset(own, &self.users, &self.users.top, commit)
    }
}

/// Only the files that differ are written, so cargo builds no more than it must.
///
/// `users_top` is the same place in the user's checkout, and `users` the nearest repository to it.
fn reset(
    own: &Repository,
    users: &Repository,
    users_top: &Path,
    commit: &str,
) -> Result<(), String> {
    own.confirm_place()?;
    own.git(["checkout", "--quiet", "--detach", "--force", commit])?;
    own.git(["clean", "-ffdx"])?;
    large_files::fetch(own, users_top)?;

    for entry in own.git(["ls-tree", "-r", "-z", commit])?.split('\0') {
        let Some((pinned, path)) = entry
            .strip_prefix(SUBMODULE)
            .and_then(|it| it.split_once('\t'))
        else {
            continue;
        };
        let users_path = users_top.join(path);
        // The user builds without a submodule that they have not filled.
        if fs::read_dir(&users_path).is_ok_and(|mut entries| entries.next().is_none()) {
            continue;
        }
        let users_copy = Repository::discover(&users_path).unwrap_or_else(|_| users.clone());
        let mut sources = vec![users_copy.git_folder.display().to_string()];
        sources.extend(remote_of_submodule(own, path));
        let submodule = fetch_submodule(&own.top.join(path), &users_copy, &sources, pinned)?;
        reset(&submodule, &users_copy, &users_path, pinned)?;
    }
    Ok(())
}

/// The address that `.gitmodules` gives.
fn remote_of_submodule(parent: &Repository, path: &str) -> Option<String> {
    let setting = |words: &[&str]| {
        parent
            .git([&["config", "--file=.gitmodules"], words].concat())
            .ok()
    };
    let key = setting(&[
        "--name-only",
        "--fixed-value",
        "--get-regexp",
        r"\.path$",
        path,
    ])?;
    let remote = setting(&[&format!("{}.url", key.strip_suffix(".path")?)])?;
    if !remote.starts_with("../") {
        return Some(remote);
    }
    let mut base = PathBuf::from(parent.git(["config", "remote.origin.url"]).ok()?);
    let mut rest = remote.as_str();
    while let Some(shorter) = rest.strip_prefix("../") {
        base.pop();
        rest = shorter;
    }
    Some(base.join(rest).display().to_string())
}

/// A submodule gets a repository of its own, so that nothing is written to the user's copy. That
/// copy lacks the commit if it is shallow, and its settings have any password for the other sources.
fn fetch_submodule(
    top: &Path,
    users: &Repository,
    sources: &[String],
    commit: &str,
) -> Result<Repository, String> {
    if top.canonicalize().ok().as_deref() != Some(top) {
        return Err(format!("{} is no plain folder", top.display()));
    }
    let own = Repository::new(&top.join(".git"), top);
    own.git(["init", "--quiet", "--template="])?;
    own.confirm_place()?;
    let users_remote = users.git(["config", "remote.origin.url"]);
    let settings = format!("include.path={}/config", users.git_folder.display());
    for source in sources.iter().chain(&users_remote) {
        let fetch = "fetch --depth=1 --no-tags --no-recurse-submodules --".split(' ');
        let words = ["-c", &settings].into_iter().chain(fetch);
        if own.git(words.chain([source, commit])).is_ok() {
            // Git LFS and submodules further down look there.
            own.git(["config", "remote.origin.url", source])?;
            return Ok(own);
        }
    }
    Err(format!(
        "neither your copy of its submodule `{}` nor that submodule's remote has commit {commit:.7}; \
         fetch it into your copy",
        top.file_name().unwrap_or_default().display()
    ))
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
