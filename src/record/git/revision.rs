//! The commit that `--against` names.

use std::fmt;
use std::path::{Path, PathBuf};

use super::git;
use crate::record::{Project, RecordError};

/// A commit of the repository that holds a project.
pub struct Revision {
    /// As the user spelled it.
    pub(super) name: String,
    pub commit: String,
    pub(super) repository: PathBuf,
}

impl Revision {
    pub fn find(name: &str, project: &Project) -> Result<Self, RecordError> {
        let top = git(project.root(), ["rev-parse", "--show-toplevel"]).map_err(|reason| {
            RecordError::Git(format!(
                "`--against` needs a git repository ({reason}); use `--save` and `--baseline`"
            ))
        })?;
        let repository = PathBuf::from(top);
        let wanted = format!("{name}^{{commit}}");
        match git(
            &repository,
            ["rev-parse", "--verify", "--end-of-options", &wanted],
        ) {
            Ok(commit) => Ok(Self {
                name: name.to_owned(),
                commit,
                repository,
            }),
            Err(_) => Err(unknown(name, &repository)),
        }
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}` ({:.7})", self.name, self.commit)
    }
}

fn unknown(name: &str, repository: &Path) -> RecordError {
    let is_shallow = git(repository, ["rev-parse", "--is-shallow-repository"]);
    if is_shallow.as_deref() != Ok("true") {
        return RecordError::Git(format!(
            "git knows no commit `{name}`; check the name, or run `git fetch`"
        ));
    }
    let remotes = git(repository, ["remote"]).unwrap_or_default();
    let fetch = match name.split_once('/') {
        _ if name.contains(['~', '^']) || is_short_id(name) => "git fetch --unshallow".to_owned(),
        Some((remote, branch)) if remotes.lines().any(|known| known == remote) => {
            format!("git fetch --depth=1 {remote} {branch}:refs/remotes/{name}")
        }
        _ if name.len() >= 40 => format!("git fetch --depth=1 origin {name}"),
        _ => format!("git fetch --depth=1 origin {name}:{name}"),
    };
    RecordError::Git(format!(
        "this clone is shallow, and has no commit `{name}`; fetch it with `{fetch}`"
    ))
}

/// A server finds a commit only by its whole id.
fn is_short_id(name: &str) -> bool {
    name.len() < 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}
