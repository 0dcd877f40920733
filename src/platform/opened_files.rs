//! Notes which files any process opens.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[cfg(target_os = "linux")]
use rustix::fs::inotify::{self, CreateFlags, Reader, WatchFlags};
use rustix::io::Errno;

pub struct OpenedFiles {
    events: OwnedFd,
    folders: HashMap<i32, PathBuf>,
}

#[cfg(not(target_os = "linux"))]
impl OpenedFiles {
    pub fn watch(_: &Path, _: impl IntoIterator<Item = PathBuf>) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn finish(self) -> Option<BTreeSet<PathBuf>> {
        None
    }
}

#[cfg(target_os = "linux")]
impl OpenedFiles {
    /// Watches some folders under `root`, each without the folders in it.
    pub fn watch(root: &Path, folders: impl IntoIterator<Item = PathBuf>) -> io::Result<Self> {
        let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        let mut watched = HashMap::new();
        for folder in folders {
            let id = inotify::add_watch(&events, root.join(&folder), WatchFlags::OPEN)?;
            watched.insert(id, folder);
        }
        Ok(Self {
            events,
            folders: watched,
        })
    }

    /// The files and folders that have been opened, from the root. `None` if the kernel lost count.
    pub fn finish(self) -> Option<BTreeSet<PathBuf>> {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut reader = Reader::new(&self.events, &mut buffer);
        let mut opened = BTreeSet::new();
        loop {
            let event = match reader.next() {
                Err(Errno::AGAIN) => return Some(opened),
                event => event.ok()?,
            };
            let name = event.file_name().unwrap_or_default().to_bytes();
            opened.insert(self.folders.get(&event.wd())?.join(OsStr::from_bytes(name)));
        }
    }
}
