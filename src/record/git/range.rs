//! The commits that `history` walks through, and which files differ between two of them.

use std::path::{Path, PathBuf};

use super::revision::resolve;
use super::{Repository, git};
use crate::query::history::LoggedCommit;
use crate::record::{Project, RecordError};

pub struct CommitRange {
    /// Its start, and then the first parents that lead to its end, oldest first.
    pub commits: Vec<LoggedCommit>,
    pub warning: Option<String>,
}

impl CommitRange {
    /// As in git, a side of `A..B` that is left out is `HEAD`.
    pub fn find(range: &str, project: &Project) -> Result<Self, RecordError> {
        let repository = Repository::of(project)?;
        let (start, end) = match range.split_once("..") {
            Some(sides) if !range.contains("...") => sides,
            _ => {
                return Err(RecordError::Git(format!(
                    "`{range}` is no range; write `A..B`, such as `v1.0..HEAD` or `HEAD~20..`"
                )));
            }
        };
        let [start, end] = [start, end].map(|name| if name.is_empty() { "HEAD" } else { name });
        let shallow = || {
            let advice = format!(
                "this clone is shallow, and lacks a part of `{range}`; run `git fetch --unshallow`"
            );
            repository.is_shallow().then_some(RecordError::Git(advice))
        };
        let find = |name| resolve(name, &repository).map_err(|error| shallow().unwrap_or(error));
        let (first, last) = (find(start)?, find(end)?);

        let mut warning = None;
        let later = log(&repository, &format!("{first}..{last}"))?;
        if !repository.is_ancestor(&first, &last) {
            shallow().map_or(Ok(()), Err)?;
            warning = Some(format!(
                "`{start}` is not an ancestor of `{end}`, so its own changes are part of the first step"
            ));
        }
        if later.is_empty() {
            return Err(RecordError::Git(format!(
                "the range `{range}` is empty: `{end}` has no commit that `{start}` lacks. The older \
                 one goes first"
            )));
        }
        let commits = [log(&repository, &format!("{first}^!"))?, later].concat();
        Ok(Self { commits, warning })
    }
}

fn log(repository: &Repository, range: &str) -> Result<Vec<LoggedCommit>, RecordError> {
    let options = "rev-list --first-parent --reverse --pretty=oneline".split(' ');
    let text = repository
        .git(options.chain([range, "--"]))
        .map_err(|reason| RecordError::Git(format!("git cannot list the commits: {reason}")))?;
    let commits = text.lines().map(|line| {
        let (id, subject) = line.split_once(' ').unwrap_or((line, ""));
        LoggedCommit {
            id: id.to_owned(),
            subject: subject.to_owned(),
        }
    });
    Ok(commits.collect())
}

/// The files in `folder` that differ between two commits, as paths from there.
pub fn changed_files(folder: &Path, old: &str, new: &str) -> Vec<PathBuf> {
    let options = "diff-tree -r --name-only --relative -z".split(' ');
    let names = git(folder, options.chain([old, new])).unwrap_or_default();
    names.split_terminator('\0').map(PathBuf::from).collect()
}
