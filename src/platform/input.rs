//! Gives this process's standard input to a program, in such a way that it can be given again.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::process::Stdio;

use rustix::io::{ioctl_fionbio, ioctl_fionread};

pub struct RepeatableInput {
    /// Standard input, without the buffer of [`io::Stdin`], which would read ahead.
    source: File,
    kind: Kind,
}

enum Kind {
    /// A terminal, where the user can type again, or a device such as `/dev/null`.
    Device,
    File {
        start: u64,
    },
    Pipe(PipeCopy),
    Unrepeatable,
}

impl RepeatableInput {
    /// Returns the input, and what a program is to be given as its own.
    pub fn open() -> io::Result<(Self, Stdio)> {
        let mut source = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let file_type = source.metadata()?.file_type();
        let kind = if file_type.is_char_device() {
            Kind::Device
        } else if file_type.is_file() {
            let start = source.stream_position()?;
            Kind::File { start }
        } else if file_type.is_fifo() && cfg!(target_os = "linux") {
            Kind::Pipe(PipeCopy::new(Vec::new())?)
        } else {
            Kind::Unrepeatable
        };
        let input = Self { source, kind };
        let stdio = input.stdio()?;
        Ok((input, stdio))
    }

    /// Starts from the beginning, for another program. `None` if that cannot be done.
    pub fn repeat(&mut self) -> io::Result<Option<Stdio>> {
        match &mut self.kind {
            Kind::Device => {}
            Kind::File { start } => {
                self.source.seek(SeekFrom::Start(*start))?;
            }
            Kind::Pipe(copy) => *copy = PipeCopy::new(std::mem::take(&mut copy.taken))?,
            Kind::Unrepeatable => return Ok(None),
        }
        self.stdio().map(Some)
    }

    /// Must be called often while the program runs, and once after it has ended.
    pub fn feed(&mut self) -> io::Result<()> {
        match &mut self.kind {
            Kind::Pipe(copy) => copy.feed(&self.source),
            _ => Ok(()),
        }
    }

    /// All that programs have read. `None` if the input is no pipe.
    pub fn taken_from_pipe(&self) -> Option<&[u8]> {
        match &self.kind {
            Kind::Pipe(copy) => Some(&copy.taken),
            _ => None,
        }
    }

    fn stdio(&self) -> io::Result<Stdio> {
        match &self.kind {
            Kind::Pipe(copy) => Ok(copy.reader.try_clone()?.into()),
            _ => Ok(Stdio::inherit()),
        }
    }
}

/// A pipe for the program, which is filled from standard input.
///
/// Bytes are first only copied, and are taken out of standard input once the program has read them.
/// So what it leaves unread is still there for the next command, as in a shell's `while read` loop.
struct PipeCopy {
    reader: PipeReader,
    /// `None` once the input has ended.
    writer: Option<PipeWriter>,
    /// All that was taken out of standard input, for this program or an earlier one.
    taken: Vec<u8>,
    /// How much of `taken` this program has been given.
    given: usize,
    /// How many bytes were copied into the pipe, and are still in standard input.
    copied: u64,
}

impl PipeCopy {
    fn new(taken: Vec<u8>) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        ioctl_fionbio(&writer, true)?;
        Ok(Self {
            reader,
            writer: Some(writer),
            taken,
            given: 0,
            copied: 0,
        })
    }

    fn feed(&mut self, source: &File) -> io::Result<()> {
        let unread = ioctl_fionread(&self.reader)?;
        let newly_read = self.copied.saturating_sub(unread);
        self.copied -= newly_read;
        // Another reader may have emptied standard input, and waiting for more could hang.
        let available = newly_read.min(ioctl_fionread(source)?);
        self.given += source.take(available).read_to_end(&mut self.taken)?;

        let Some(writer) = &mut self.writer else {
            return Ok(());
        };
        if unread > 0 {
            return Ok(());
        }
        if self.given < self.taken.len() {
            self.given += writer.write(&self.taken[self.given..])?;
            return Ok(());
        }
        match copy_pipe(source, writer) {
            Ok(0) => self.writer = None,
            Ok(length) => self.copied = length as u64,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

/// Copies what is in `source` without taking it out. Returns 0 at its end.
#[cfg(target_os = "linux")]
fn copy_pipe(source: &File, writer: &PipeWriter) -> io::Result<usize> {
    use rustix::pipe::{SpliceFlags, tee};
    Ok(tee(source, writer, 1 << 20, SpliceFlags::NONBLOCK)?)
}

#[cfg(not(target_os = "linux"))]
fn copy_pipe(_: &File, _: &PipeWriter) -> io::Result<usize> {
    Err(io::ErrorKind::Unsupported.into())
}
