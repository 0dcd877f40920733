//! What is asked of git: which commit a name means, its files, and whether a checkout has changed.

mod checkout;
mod pristine;
mod range;
mod revision;
mod trailers;

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

pub use checkout::{Checkout, OtherCommit};
pub use range::{CommitRange, LoggedCommit, changed_files};
pub use revision::Revision;
pub use trailers::Acceptance;

/// A file's path from the root of its repository. `None` if it is in none.
pub fn path_in_repository(file: &Path) -> Option<String> {
    let prefix = git(file.parent()?, ["rev-parse", "--show-prefix"]).ok()?;
    Some(prefix + &file.file_name()?.to_string_lossy())
}

/// What git prints, or else the last line of its complaint.
pub fn git(
    folder: &Path,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Result<String, String> {
    let output = Command::new("git")
        .args(["--no-optional-locks", "-c", "core.hooksPath=/dev/null"])
        .args(arguments)
        .current_dir(folder)
        // In a git hook, these would make a new worktree use the user's index.
        .env_remove("GIT_INDEX_FILE")
        .env_remove("GIT_DIR")
        .stdin(Stdio::null())
        .output()
        .map_err(|error| format!("cannot run git: {error}"))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout)
            .trim_end()
            .to_owned());
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(complaint.lines().last().unwrap_or_default().to_owned())
}
