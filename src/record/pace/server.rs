//! A valgrind that waits before the program's `main`, and forks for each run. `preload/pacer/server.rs`
//! is the other end.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus};
use std::time::Duration;

use tempfile::TempDir;

use super::protocol::{MOST_ARGUMENTS, REQUEST_BYTES, SERVER_VARIABLE};
use crate::platform;
use crate::record::build::launch::Process;
use crate::record::process::supervise::{Exit, tethered};

/// It must be dropped by the thread that has started it, since it ends with that thread.
pub struct Server {
    valgrind: Child,
    control: UnixStream,
    folder: TempDir,
    /// Of the run in hand, once it has started.
    child: Option<u32>,
}

impl Server {
    /// `valgrind` is given the folder for its files.
    pub fn start(valgrind: impl FnOnce(&Path) -> Process) -> io::Result<Self> {
        let folder = TempDir::with_prefix("cargo-profiler-")?;
        let files = std::path::absolute(folder.path().join("files"))?;
        fs::create_dir(&files)?;
        let output = File::options()
            .append(true)
            .create(true)
            .open(folder.path().join("output"))?;
        let (control, theirs) = UnixStream::pair()?;
        let mut command = tethered(&valgrind(&files))?;
        command
            .env(&*SERVER_VARIABLE.to_string_lossy(), "1")
            .stdin(OwnedFd::from(theirs))
            .stdout(output.try_clone()?)
            .stderr(output);
        Ok(Self {
            valgrind: command.spawn()?,
            control,
            folder,
            child: None,
        })
    }

    pub fn id(&self) -> u32 {
        self.valgrind.id()
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.valgrind.try_wait(), Ok(None))
    }

    /// Where valgrind writes the files of the run in hand.
    pub fn files(&self) -> PathBuf {
        self.folder.path().join("files")
    }

    pub fn request(&mut self, arguments: &[OsString]) -> io::Result<()> {
        let mut request = Vec::new();
        for argument in arguments {
            request.extend(argument.as_bytes().iter().chain(b"\0"));
        }
        if request.len() >= REQUEST_BYTES || arguments.len() > MOST_ARGUMENTS {
            return Err(io::Error::other("its name is too long"));
        }
        request.resize(REQUEST_BYTES, 0);
        self.child = None;
        // If valgrind has failed, its exit status will tell.
        let _ = self.control.write_all(&request);
        Ok(())
    }

    pub fn child(&mut self) -> io::Result<Option<u32>> {
        if self.child.is_none() && self.has_spoken()? {
            self.child = self.read_number().map(i32::cast_unsigned);
        }
        Ok(self.child)
    }

    /// `None` while the run goes on. If valgrind itself has failed, this is its own exit.
    pub fn exit(&mut self) -> io::Result<Option<Exit>> {
        let child = self.child()?;
        let mut status = None;
        if child.is_some() && self.has_spoken()? {
            status = self.read_number().map(ExitStatus::from_raw);
        }
        Ok(status.or(self.valgrind.try_wait()?).map(|status| Exit {
            process_id: child.unwrap_or(self.id()),
            status,
            interruption: None,
        }))
    }

    fn has_spoken(&self) -> io::Result<bool> {
        platform::is_readable_within(&self.control, Duration::ZERO)
    }

    fn read_number(&mut self) -> Option<i32> {
        let mut bytes = [0; 4];
        self.control.read_exact(&mut bytes).ok()?;
        Some(i32::from_ne_bytes(bytes))
    }

    /// What the program has printed since the last call.
    pub fn take_output(&self) -> io::Result<Vec<u8>> {
        let path = self.folder.path().join("output");
        let output = fs::read(&path)?;
        File::create(path)?;
        Ok(output)
    }

    /// Moves the files of the run that has ended into a folder of their own.
    pub fn take_files(&self) -> io::Result<TempDir> {
        let taken = TempDir::new_in(self.folder.path().parent().unwrap_or(self.folder.path()))?;
        fs::rename(self.files(), taken.path())?;
        fs::create_dir(self.files())?;
        Ok(taken)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if self.is_running() {
            platform::kill_with_descendants(&self.valgrind);
            let _ = self.valgrind.wait();
        }
    }
}
