//! Gives the first build of another commit the dependencies that the user's build has compiled.
//!
//! They are copied, and cargo decides as always whether each is fresh. The workspace's own packages
//! are left out, so nothing of the user's version can pass for the other commit's.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use tempfile::TempDir;

use crate::platform;
use crate::record::Project;

const FINGERPRINTS: &str = ".fingerprint";

/// Both folders are those of one cargo profile. It does nothing once `to` exists.
pub fn give(from: &Path, to: &Path, project: &Project) -> io::Result<()> {
    if to.exists() || !from.exists() {
        return Ok(());
    }
    let parent = to.parent().unwrap_or(to);
    let hashes = hashes_of_dependencies(from, project)?;
    fs::create_dir_all(parent)?;
    // Half a copy could make cargo take a missing library for a fresh one.
    let copy = TempDir::new_in(parent)?;
    for folder in [FINGERPRINTS, "build", "deps"] {
        fs::create_dir(copy.path().join(folder))?;
        for entry in fs::read_dir(from.join(folder))? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            if split(&name).is_some_and(|(_, hash)| hashes.contains(hash)) {
                let path = Path::new(folder).join(name);
                platform::copy_with_age(&from.join(&path), &copy.path().join(&path))?;
            }
        }
    }
    fs::rename(copy.path(), to)
}

fn hashes_of_dependencies(profile: &Path, project: &Project) -> io::Result<BTreeSet<String>> {
    let members = &project.metadata().packages;
    let mut hashes = BTreeSet::new();
    for entry in fs::read_dir(profile.join(FINGERPRINTS))? {
        if let Some((package, hash)) = split(&entry?.file_name().to_string_lossy())
            && !members.iter().any(|member| member.name.as_str() == package)
        {
            hashes.insert(hash.to_owned());
        }
    }
    Ok(hashes)
}

/// Cargo names everything `NAME-HASH`, with or without an ending.
fn split(file_name: &str) -> Option<(&str, &str)> {
    file_name.split('.').next()?.rsplit_once('-')
}
