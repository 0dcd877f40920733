//! Gives a checkout the content of its files in Git LFS, whatever git's filters are set to do.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use super::Repository;

const POINTER_START: &[u8] = b"version https://git-lfs";
/// Git runs the filter through a shell.
const FETCHING: [&str; 4] = [
    "filter.lfs.process=GIT_LFS_SKIP_SMUDGE=0 git-lfs filter-process",
    "filter.lfs.required=true",
    "lfs.fetchinclude=",
    "lfs.fetchexclude=",
];

/// A file that the user has not fetched is not fetched for the other side either.
pub fn fetch(own: &Repository, users_top: &Path) -> Result<(), String> {
    let listed = own.git(["ls-files", "-z", ":(attr:filter=lfs)"])?;
    for file in listed.split_terminator('\0') {
        let (path, users) = (own.top.join(file), users_top.join(file));
        if !is_pointer(&path) || is_pointer(&users) {
            continue;
        }
        // Git writes no file that it takes for unchanged.
        fs::remove_file(&path).map_err(|error| error.to_string())?;
        let settings = FETCHING.into_iter().flat_map(|setting| ["-c", setting]);
        let fetched = own.git(settings.chain(["checkout-index", "--force", "--", file]));
        if users.exists() && (fetched.is_err() || is_pointer(&path)) {
            return Err(format!(
                "Git LFS cannot get its version of {file}; install git-lfs, and run `git lfs fetch --all`"
            ));
        }
    }
    Ok(())
}

fn is_pointer(path: &Path) -> bool {
    let mut start = [0; POINTER_START.len()];
    File::open(path)
        .and_then(|mut file| file.read_exact(&mut start))
        .is_ok()
        && start == POINTER_START
}
