//! Runs git on one repository and one work tree, whatever the environment says.
//!
//! A hook or a dotfiles set-up points git at the user's files through variables. They are used once,
//! to find the user's repository. Every later command names its repository and work tree itself.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use crate::record::{Project, RecordError};

/// These say where a repository keeps its commits, so they also hold for its worktrees.
const STORAGE_VARIABLES: [&str; 5] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_GRAFT_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_SHALLOW_FILE",
];
/// With those, they are all the places in `git rev-parse --local-env-vars`.
const CHECKOUT_VARIABLES: [&str; 7] = [
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
];
/// Each of these could otherwise make git write somewhere else, or start a program that does.
const SETTINGS: [&str; 4] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "submodule.recurse=false",
    "worktree.useRelativePaths=false",
];
const WHERE: [&str; 3] = ["rev-parse", "--absolute-git-dir", "--show-toplevel"];

/// What git printed, or else its complaint.
pub type Printed = Result<String, String>;

#[derive(Clone, Debug)]
pub struct Repository {
    pub git_folder: PathBuf,
    /// The root of the work tree.
    pub top: PathBuf,
    storage: Vec<(&'static str, OsString)>,
}

impl Repository {
    pub fn of(project: &Project) -> Result<Self, RecordError> {
        Self::around(project.root()).map_err(|reason| {
            RecordError::Git(format!(
                "measuring another commit needs a git repository ({reason}); use `--save` and \
                 `--baseline`"
            ))
        })
    }

    /// The user's repository that has this folder in its work tree.
    pub fn around(folder: &Path) -> Result<Self, String> {
        let found = Self::discover(folder);
        let Some(named) = Self::named_by_variables(folder) else {
            return found;
        };
        // Given only `GIT_DIR`, as in a hook, git takes the current folder for the top.
        if env::var_os("GIT_WORK_TREE").is_none()
            && let Ok(found) = found
            && found.git_folder == named.git_folder
        {
            return Ok(Self {
                top: found.top,
                ..named
            });
        }
        Ok(named)
    }

    /// The repository that git finds from a folder, without any variable.
    pub fn discover(folder: &Path) -> Result<Self, String> {
        let mut git = command();
        forget_repository(&mut git);
        Self::read(&run(git.args(WHERE).current_dir(folder))?)
    }

    fn named_by_variables(folder: &Path) -> Option<Self> {
        let mut storage = Vec::new();
        for name in STORAGE_VARIABLES {
            if let Some(value) = env::var_os(name) {
                let paths = env::split_paths(&value).flat_map(path::absolute);
                storage.push((name, env::join_paths(paths).ok()?));
            }
        }
        let is_set = |name: &str| env::var_os(name).is_some();
        if storage.is_empty() && !is_set("GIT_DIR") && !is_set("GIT_WORK_TREE") {
            return None;
        }
        let named = Self::read(&run(command().args(WHERE)).ok()?).ok()?;
        if !folder.canonicalize().ok()?.starts_with(&named.top) {
            return None;
        }
        Some(Self { storage, ..named })
    }

    fn read(printed: &str) -> Result<Self, String> {
        let (git_folder, top) = printed.split_once('\n').ok_or("git names no work tree")?;
        Ok(Self::new(git_folder.as_ref(), top.as_ref()))
    }

    pub fn new(git_folder: &Path, top: &Path) -> Self {
        Self {
            git_folder: git_folder.to_owned(),
            top: top.to_owned(),
            storage: Vec::new(),
        }
    }

    /// The worktree of this repository that was added at `top`.
    pub fn worktree(&self, top: &Path) -> Result<Self, String> {
        let mut worktree = Self {
            storage: self.storage.clone(),
            ..Self::new(&top.join(".git"), top)
        };
        worktree.git_folder = worktree.git(["rev-parse", "--absolute-git-dir"])?.into();
        Ok(worktree)
    }

    /// Fails unless git agrees on where the repository and its work tree are. Git follows symbolic
    /// links, so this also fails if one has taken the place of a folder.
    pub fn confirm_place(&self) -> Result<(), String> {
        let seen = Self::read(&self.git(WHERE)?)?;
        if seen.git_folder != self.git_folder || seen.top != self.top {
            return Err(format!(
                "git would write to {}, and not to {}",
                seen.top.display(),
                self.top.display()
            ));
        }
        Ok(())
    }

    pub fn git(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Printed {
        let mut git = command();
        forget_repository(&mut git);
        git.envs(self.storage.iter().cloned())
            .arg("--git-dir")
            .arg(&self.git_folder)
            .arg("--work-tree")
            .arg(&self.top)
            .args(arguments)
            .current_dir(&self.top);
        run(&mut git)
    }

    pub fn is_ancestor(&self, old: &str, new: &str) -> bool {
        self.git(["merge-base", "--is-ancestor", old, new]).is_ok()
    }

    pub fn is_shallow(&self) -> bool {
        self.git(["rev-parse", "--is-shallow-repository"]) == Ok("true".to_owned())
    }

    pub fn tracks(&self, file: &Path) -> bool {
        let list = ["--literal-pathspecs", "ls-files", "--error-unmatch"].map(Path::new);
        self.git(list.into_iter().chain([file])).is_ok()
    }

    /// A file's path from the top. `None` if it lies outside.
    pub fn path_of(&self, file: &Path) -> Option<PathBuf> {
        // The file itself may be a link, or be gone.
        let file = file.parent()?.canonicalize().ok()?.join(file.file_name()?);
        Some(file.strip_prefix(&self.top).ok()?.to_owned())
    }
}

/// Keeps any git that `command` starts from being led to the user's repository.
pub fn forget_repository(command: &mut Command) {
    for name in STORAGE_VARIABLES.into_iter().chain(CHECKOUT_VARIABLES) {
        command.env_remove(name);
    }
}

fn command() -> Command {
    let mut git = Command::new("git");
    git.arg("--no-optional-locks").stdin(Stdio::null());
    // `large_files` decides which files of Git LFS are wanted.
    git.env("GIT_LFS_SKIP_SMUDGE", "1");
    for setting in SETTINGS {
        git.args(["-c", setting]);
    }
    git
}

fn run(git: &mut Command) -> Printed {
    let output = git
        .output()
        .map_err(|error| format!("cannot run git: {error}"))?;
    if output.status.success() {
        let printed = String::from_utf8_lossy(&output.stdout);
        return Ok(printed.trim_end().to_owned());
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    let fatal = complaint.lines().find(|line| line.starts_with("fatal: "));
    let line = fatal.or(complaint.lines().last());
    Err(line.unwrap_or_default().to_owned())
}
