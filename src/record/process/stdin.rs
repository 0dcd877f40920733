//! What a program gets as its standard input.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError};

use crate::platform::RepeatableInput;

#[derive(Clone, Default)]
pub enum Stdin {
    /// This process's own.
    #[default]
    Inherited,
    /// The same, but from its start for each program that is given it or a clone of it.
    Replayed(Arc<Mutex<Option<RepeatableInput>>>),
    Empty,
    File(PathBuf),
}

impl Stdin {
    pub fn replayed() -> Self {
        Self::Replayed(Arc::default())
    }

    /// `None` if the input was used before, and cannot be repeated.
    pub fn open(&self) -> io::Result<Option<Stdio>> {
        let shared = match self {
            Self::Inherited => return Ok(Some(Stdio::inherit())),
            Self::Empty => return Ok(Some(Stdio::null())),
            Self::File(path) => return Ok(Some(File::open(path)?.into())),
            Self::Replayed(shared) => shared,
        };
        let mut shared = shared.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(input) = shared.as_mut() {
            return input.repeat();
        }
        let (input, stdio) = RepeatableInput::open()?;
        *shared = Some(input);
        Ok(Some(stdio))
    }

    /// The same for a run that is timed, and so must not wait to be fed.
    pub fn open_unfed(&self) -> io::Result<Stdio> {
        if let Self::Replayed(shared) = self
            && let Some(input) = &*shared.lock().unwrap_or_else(PoisonError::into_inner)
            && let Some(bytes) = input.taken_from_pipe()
        {
            let mut file = tempfile::tempfile()?;
            file.write_all(bytes)?;
            file.rewind()?;
            return Ok(file.into());
        }
        self.open()?
            .ok_or_else(|| io::Error::other("its input cannot be repeated"))
    }

    /// Must be called often while the program runs, and once after it has ended.
    pub fn feed(&self) -> io::Result<()> {
        let Self::Replayed(shared) = self else {
            return Ok(());
        };
        let mut shared = shared.lock().unwrap_or_else(PoisonError::into_inner);
        shared.as_mut().map_or(Ok(()), RepeatableInput::feed)
    }
}
