//! The commit that `--against` names.

use std::fmt;

use super::{Repository, SharedFiles};
use crate::record::{Project, RecordError};

/// A commit of the repository that holds a project.
pub struct Revision {
    /// As the user spelled it.
    pub name: String,
    pub commit: String,
    /// What the report must say about the choice.
    pub warnings: Vec<String>,
}

impl Revision {
    pub fn find(name: &str, project: &Project) -> Result<Self, RecordError> {
        let repository = Repository::of(project)?;
        let commit = match name.split_once("...") {
            Some((left, right)) => merge_base(left, right, &repository)?,
            None => resolve(name, &repository)?,
        };
        let mut revision = Self {
            name: name.to_owned(),
            commit,
            warnings: Vec::new(),
        };
        let misleading = revision.why_misleading(&repository);
        let shared = SharedFiles::find(project)?.warning();
        revision.warnings = misleading.into_iter().chain(shared).collect();
        for path in project.path_dependencies() {
            if !path.starts_with(&repository.top) {
                revision.warnings.push(format!(
                    "both sides take {} from outside the repository, so no change in it is judged",
                    path.display()
                ));
            }
        }
        Ok(revision)
    }

    /// A commit that is no ancestor of `HEAD` has changes of its own, which show as the user's.
    fn why_misleading(&self, repository: &Repository) -> Option<String> {
        if repository.is_ancestor(&self.commit, "HEAD") {
            return None;
        }
        // A shallow clone cuts the history off, but a commit still names its parents.
        let head = repository
            .git(["cat-file", "commit", "HEAD"])
            .unwrap_or_default();
        if head.contains(&format!("\nparent {}", self.commit)) {
            return None;
        }
        let doubt = if repository.is_shallow() {
            " as far as this shallow clone shows"
        } else {
            ""
        };
        Some(format!(
            "{self} is not an ancestor of HEAD{doubt}, so its own changes are part of the \
             difference; `--against {}...` compares with the commit where the two parted",
            self.name.split("...").next().unwrap_or_default()
        ))
    }
}

pub(super) fn resolve(name: &str, repository: &Repository) -> Result<String, RecordError> {
    if let Some((start, _)) = name.split_once("..") {
        return Err(RecordError::Git(format!(
            "`{name}` is a range, and one commit is needed; write `{start}` or `{start}...`"
        )));
    }
    let wanted = format!("{name}^{{commit}}");
    repository
        .git(["rev-parse", "--verify", "--end-of-options", &wanted])
        .map_err(|_| unknown(name, repository))
}

/// As in git, a side that is left out is `HEAD`.
fn merge_base(left: &str, right: &str, repository: &Repository) -> Result<String, RecordError> {
    let [left, right] = [left, right].map(|name| if name.is_empty() { "HEAD" } else { name });
    let (one, other) = (resolve(left, repository)?, resolve(right, repository)?);
    repository.git(["merge-base", &one, &other]).map_err(|_| {
        let remedy = if repository.is_shallow() {
            "this clone is shallow, so run `git fetch --unshallow`"
        } else {
            "name one commit, without `...`"
        };
        RecordError::Git(format!(
            "`{left}` and `{right}` have no commit in common; {remedy}"
        ))
    })
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}` ({:.7})", self.name, self.commit)
    }
}

fn unknown(name: &str, repository: &Repository) -> RecordError {
    if !repository.is_shallow() {
        return RecordError::Git(format!(
            "git knows no commit `{name}`; check the name, or run `git fetch`"
        ));
    }
    let remotes = repository.git(["remote"]).unwrap_or_default();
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
