//! Makes cargo compile the user's packages again where the ages of files would mislead it.
//!
//! Cargo takes a source for unchanged if it is older than the last build. That is wrong for a source
//! that was put there with its old age, and for a build that comes from a cache or another checkout.
//! All of these show in the time of a file's last change of status, which no program can set.

use std::collections::BTreeSet;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::config::read_toml;
use crate::platform;
use crate::record::Project;

/// Writing the stamp takes less time than this, and no clock of a file system is coarser.
const AT_ONCE: Duration = Duration::from_secs(1);

/// Says when the last build started, and from where.
#[derive(Serialize, Deserialize)]
struct Stamp {
    root: PathBuf,
    time: SystemTime,
}

/// `folder` is that of one cargo profile. The result is where its builds leave the inputs of their
/// links. They do so from the first build that `needs_links` on, since cargo will not link twice.
pub fn ensure(folder: &Path, project: &Project, needs_links: bool) -> io::Result<Option<PathBuf>> {
    fs::create_dir_all(folder)?;
    // This is the lock that cargo holds while it builds. Some file systems have no locks.
    let lock = File::options()
        .append(true)
        .create(true)
        .open(folder.join(".cargo-lock"))?;
    let _ = lock.lock();

    // Several workspaces may share the folder.
    let members = project.metadata().packages.iter();
    let first = members
        .map(|member| member.name.as_str())
        .min()
        .unwrap_or_default();
    let path = folder.join(format!(".built-{first}"));
    let links = folder.join(format!(".links-{first}"));
    let lacks_links = needs_links && !links.is_dir();
    if lacks_links || !can_trust_ages(&path, project).unwrap_or(false) {
        forget_builds(folder, &local_packages(project))?;
    }
    if lacks_links {
        fs::create_dir(&links)?;
    }

    let stamp = Stamp {
        root: project.root().to_owned(),
        time: SystemTime::now(),
    };
    let file = tempfile::NamedTempFile::new_in(folder)?;
    serde_json::to_writer(&file, &stamp)?;
    file.persist(path)?;
    Ok(links.is_dir().then_some(links))
}

fn can_trust_ages(path: &Path, project: &Project) -> io::Result<bool> {
    let stamp: Stamp = serde_json::from_slice(&fs::read(path)?)?;
    let written = status_changed(&fs::metadata(path)?);
    let gap = written
        .duration_since(stamp.time)
        .unwrap_or_else(|early| early.duration());
    if stamp.root != project.root() || gap > AT_ONCE {
        return Ok(false);
    }

    let mut folders = project.path_dependencies();
    folders.retain(|folder| !folder.starts_with(project.root()));
    folders.insert(project.root());
    for source in folders.into_iter().flat_map(platform::entries_under) {
        if let (Ok(entry), Ok(content)) = (source.symlink_metadata(), source.metadata())
            && status_changed(&entry).max(status_changed(&content)) > written
            && content.modified()? <= written
        {
            return Ok(false);
        }
    }
    Ok(true)
}

fn status_changed(file: &Metadata) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::new(file.ctime().unsigned_abs(), file.ctime_nsec() as u32)
}

/// The names of the packages that come from a path.
fn local_packages(project: &Project) -> BTreeSet<String> {
    let members = project.metadata().packages.iter();
    let mut names: BTreeSet<String> = members.map(|member| member.name.to_string()).collect();
    let locked = read_toml(&project.root().join("Cargo.lock"));
    for package in locked["package"].as_array().into_iter().flatten() {
        if package["source"].is_null() {
            names.extend(package["name"].as_str().map(str::to_owned));
        }
    }
    names
}

/// Cargo keeps what it knows of a build in `.fingerprint/PACKAGE-HASH`.
fn forget_builds(folder: &Path, packages: &BTreeSet<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder.join(".fingerprint"))
        .into_iter()
        .flatten()
    {
        let entry = entry?;
        if let Some((package, _)) = entry.file_name().to_string_lossy().rsplit_once('-')
            && packages.contains(package)
        {
            fs::remove_dir_all(entry.path())?;
        }
    }
    Ok(())
}
