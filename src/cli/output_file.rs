//! Output files: checked before the slow work, and written in one step.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::output::to_stdout;
use super::{Outcome, message};
use crate::platform;

/// A path that was found writable. It is replaced in one step, or not at all.
pub struct OutputFile {
    path: PathBuf,
}

impl OutputFile {
    pub fn check(path: &Path) -> Result<Self> {
        let is_device = path.starts_with("/dev") && path.is_symlink();
        let file = Self {
            path: path
                .canonicalize()
                .ok()
                .filter(|_| !is_device)
                .unwrap_or(path.to_owned()),
        };
        let probe = match fs::symlink_metadata(&file.path) {
            Ok(existing) if existing.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            _ if path.as_os_str().to_string_lossy().ends_with('/') => {
                Err(io::ErrorKind::NotADirectory.into())
            }
            _ if file.is_stream() => Ok(()),
            Ok(_) => fs::OpenOptions::new()
                .write(true)
                .open(&file.path)
                .and_then(|_| file.temporary().map(drop)),
            Err(_) => file.temporary().map(drop),
        };
        probe.map_err(|error| file.failed(&error)).map(|()| file)
    }

    /// `/dev/stdout` or a named pipe must be written to, not replaced.
    fn is_stream(&self) -> bool {
        fs::symlink_metadata(&self.path).is_ok_and(|existing| !existing.is_file())
    }

    fn temporary(&self) -> io::Result<tempfile::NamedTempFile> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        tempfile::Builder::new()
            .permissions(platform::ordinary_permissions(false))
            .tempfile_in(folder)
    }

    fn failed(&self, error: &io::Error) -> anyhow::Error {
        // The error's own text would name the temporary file.
        let cause = if error.kind() == io::ErrorKind::NotFound {
            "no such folder".to_owned()
        } else {
            error.kind().to_string()
        };
        anyhow!(
            "cannot write {}: {cause}; choose a file in a folder that you can write to",
            self.path.display()
        )
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        let replace = || {
            let mut file = self.temporary()?;
            file.write_all(bytes)?;
            file.persist(&self.path)?;
            Ok(())
        };
        if self.is_stream() {
            fs::write(&self.path, bytes)
        } else {
            replace()
        }
        .map_err(|error| self.failed(&error))
    }

    /// Writes a picture or an export, says so, and opens it if asked.
    pub fn deliver(&self, bytes: &[u8], open: bool) -> Result<()> {
        self.write(bytes)?;
        message::status("Wrote", &self.path.to_string_lossy());
        if open && let Err(error) = open::that_detached(&self.path) {
            message::warning(&format!(
                "cannot open {}: {error}; open it yourself",
                self.path.display()
            ));
        }
        Ok(())
    }
}

/// Where a picture or an export goes.
#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct FileArgs {
    /// The file to write, or `-` for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Open the result
    #[arg(long)]
    open: bool,
}

impl FileArgs {
    /// Checks the path, and only then does the work of `make`, which gives content and warnings.
    pub fn write(&self, make: impl FnOnce() -> Result<(Vec<u8>, Vec<String>)>) -> Result<Outcome> {
        let file = (self.output != Path::new("-"))
            .then(|| OutputFile::check(&self.output))
            .transpose()?;
        let (bytes, warnings) = make()?;
        warnings
            .iter()
            .for_each(|warning| message::warning(warning));
        file.map_or_else(|| to_stdout(&bytes), |file| file.deliver(&bytes, self.open))?;
        Ok(Outcome::Success)
    }
}
