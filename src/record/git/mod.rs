//! What is asked of git: which commit a name means, its files, and whether a checkout has changed.

mod checkout;
mod large_files;
mod other_commit;
mod range;
mod repository;
mod revision;
mod shared;
mod trailers;
mod worktree;

use std::ffi::OsStr;
use std::path::Path;

pub use checkout::Checkout;
pub use other_commit::OtherCommit;
pub use range::{CommitRange, changed_files};
pub use repository::Repository;
pub use revision::Revision;
pub use shared::SharedFiles;

/// A file's path from the root of its repository. `None` if it is in none.
pub fn path_in_repository(file: &Path) -> Option<String> {
    let path = Repository::around(file.parent()?).ok()?.path_of(file)?;
    Some(path.to_string_lossy().into_owned())
}

/// Asks git a question in one of the user's folders.
pub fn git(
    folder: &Path,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Result<String, String> {
    let mut all = vec!["-C".into(), folder.as_os_str().to_owned()];
    all.extend(arguments.into_iter().map(|it| it.as_ref().to_owned()));
    Repository::around(folder)?.git(all)
}
