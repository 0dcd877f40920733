//! Files: their permissions, their ages, and waiting for them.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path)
        .is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}

/// Whether the folder is on a file system that is mounted with `noexec`.
pub fn forbids_code(folder: &Path) -> bool {
    #[cfg(target_os = "linux")]
    if let Ok(mount) = rustix::fs::statvfs(folder) {
        return mount.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC);
    }
    false
}

/// Waits until a read or an `accept` would not block. False if the time runs out, or a signal comes.
pub fn is_readable_within(file: impl AsFd, time: Duration) -> io::Result<bool> {
    let time = Timespec::try_from(time).map_err(io::Error::other)?;
    match poll(&mut [PollFd::new(&file, PollFlags::IN)], Some(&time)) {
        Err(Errno::INTR) => Ok(false),
        ready => Ok(ready? > 0),
    }
}

/// Copies a file or a whole folder. Each copy is as old as its original, as cargo needs.
pub fn copy_with_age(from: &Path, to: &Path) -> io::Result<()> {
    let metadata = fs::symlink_metadata(from)?;
    if metadata.is_symlink() {
        return symlink(fs::read_link(from)?, to);
    }
    if metadata.is_dir() {
        fs::create_dir_all(to)?;
        for entry in fs::read_dir(from)? {
            let entry = entry?;
            copy_with_age(&entry.path(), &to.join(entry.file_name()))?;
        }
    } else {
        fs::copy(from, to)?;
    }
    File::open(to)?.set_modified(metadata.modified()?)
}

/// The path itself and all under it, in a fixed order. Links to folders are not followed, and git's
/// own folders and caches such as cargo's `target` are left out.
pub fn entries_under(path: &Path) -> Vec<PathBuf> {
    let mut entries = Vec::new();
    let mut pending = vec![path.to_owned()];
    while let Some(next) = pending.pop() {
        if next.is_dir() && (next == path || !next.is_symlink()) {
            if next != path && (next.ends_with(".git") || next.join("CACHEDIR.TAG").exists()) {
                continue;
            }
            let inside = fs::read_dir(&next).into_iter().flatten().flatten();
            pending.extend(inside.map(|entry| entry.path()));
        }
        entries.push(next);
    }
    entries.sort();
    entries
}
