//! Output files: checked before the slow work, and written in one step.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};

use super::{ExitReason, message};

/// A path that was found writable. It is replaced in one step, or not at all.
pub struct OutputFile {
    path: PathBuf,
}

impl OutputFile {
    pub fn check(path: &Path) -> Result<Self> {
        let file = Self {
            path: follow_links(path),
        };
        file.probe(path)
            .map_err(|error| file.cannot_write(&error))?;
        Ok(file)
    }

    /// `None` stands for standard output, which `-` or no path at all asks for.
    pub fn check_unless_stdout(path: Option<&Path>) -> Result<Option<Self>> {
        path.filter(|&path| path != "-")
            .map(Self::check)
            .transpose()
    }

    /// Tries all that writing will need, without touching a file that is already there.
    fn probe(&self, as_typed: &Path) -> io::Result<()> {
        let existing = fs::symlink_metadata(&self.path).ok();
        if existing.as_ref().is_some_and(fs::Metadata::is_dir) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        if as_typed.to_string_lossy().ends_with('/') {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        if self.is_stream() {
            return Ok(());
        }
        // Renaming would replace even a read-only file, so its own permissions are tried too.
        if existing.is_some() {
            fs::OpenOptions::new().write(true).open(&self.path)?;
        }
        self.temporary()?;
        Ok(())
    }

    /// `/dev/stdout` or a named pipe must be written to, not replaced.
    fn is_stream(&self) -> bool {
        fs::symlink_metadata(&self.path).is_ok_and(|existing| !existing.is_file())
    }

    /// An empty file in the same folder, from where a rename is a single step.
    fn temporary(&self) -> io::Result<tempfile::NamedTempFile> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        let permissions = match fs::metadata(&self.path) {
            Ok(existing) => existing.permissions(),
            Err(_) => fs::Permissions::from_mode(0o666),
        };
        tempfile::Builder::new()
            .permissions(permissions)
            .tempfile_in(folder)
    }

    fn cannot_write(&self, error: &io::Error) -> anyhow::Error {
        // The error's own text would name the temporary file.
        let cause = match error.kind() {
            io::ErrorKind::NotFound => "no such folder".to_owned(),
            kind => kind.to_string(),
        };
        anyhow!(
            "cannot write {}: {cause}; choose a file in a folder that you can write to",
            self.path.display()
        )
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        let written = if self.is_stream() {
            fs::write(&self.path, bytes)
        } else {
            self.replace(bytes)
        };
        written.map_err(|error| self.cannot_write(&error))
    }

    fn replace(&self, bytes: &[u8]) -> io::Result<()> {
        let mut file = self.temporary()?;
        if let Ok(replaced) = fs::metadata(&self.path) {
            copy_access(&replaced, file.as_file());
        }
        file.write_all(bytes)?;
        file.persist(&self.path)?;
        Ok(())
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

/// Lets the same people read the new file as could read the one that it replaces.
fn copy_access(replaced: &fs::Metadata, new: &fs::File) {
    // Only root may give a file away, and others only to a group that they are in.
    let _ = fchown(new, None, Some(replaced.gid()));
    let _ = fchown(new, Some(replaced.uid()), None);
    // This gives back what the umask took. Some file systems have no permissions to set.
    let _ = new.set_permissions(replaced.permissions());
}

/// Finds the file behind a symbolic link, so that the file is replaced and the link stays.
fn follow_links(path: &Path) -> PathBuf {
    // `/dev/stdout` may lead to a file that the shell has open, which must not be replaced.
    if path.starts_with("/dev") && path.is_symlink() {
        return path.to_owned();
    }
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Where a picture or an export goes.
#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct FileArgs {
    /// The file to write, or `-` for standard output
    #[arg(short, long, value_name = "FILE", required = true)]
    output: Option<PathBuf>,
    /// Open the result
    #[arg(long)]
    open: bool,
}

impl FileArgs {
    /// Lets a command do without `-o`, and write to standard output.
    pub fn make_optional(option: clap::Arg) -> clap::Arg {
        option
            .required(false)
            .help("The file to write [default: standard output]")
    }

    pub fn is_given(&self) -> bool {
        self.output.is_some()
    }

    /// Checks the path, and only then does the work of `make`, which gives content and warnings.
    pub fn write(
        &self,
        make: impl FnOnce() -> Result<(Vec<u8>, Vec<String>)>,
    ) -> Result<ExitReason> {
        let file = OutputFile::check_unless_stdout(self.output.as_deref())?;
        let (bytes, warnings) = make()?;
        for warning in &warnings {
            message::warning(warning);
        }
        match file {
            Some(file) => file.deliver(&bytes, self.open)?,
            None => {
                message::ignored_if_given(&[("--open", self.open)], "standard output");
                to_stdout(&bytes)?;
            }
        }
        Ok(ExitReason::Success)
    }
}

/// Writes to standard output. A reader that has quit, as `head` does, is no error.
pub fn to_stdout(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout();
    let written = stdout.write_all(bytes).and_then(|()| stdout.flush());
    if let Err(error) = written
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        bail!("cannot write to standard output: {error}");
    }
    Ok(())
}
