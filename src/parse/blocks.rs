//! Cuts a stream into blocks of whole lines.

use std::io::{ErrorKind, Read};

use memchr::{memchr, memrchr, memrchr_iter};

use super::error::Problem;
use super::limits::LINE_BYTES;

pub struct Blocks<R> {
    input: R,
    /// How many bytes are read at a time.
    size: usize,
    /// Bytes that were read but belong to the next block.
    rest: Vec<u8>,
    end: Option<End>,
}

/// The memory that lines are read into. It is not cleared between blocks, since it would then have
/// to be filled with zeros before each read.
#[derive(Default)]
pub struct Block {
    memory: Vec<u8>,
    length: usize,
}

impl Block {
    pub fn lines(&self) -> &[u8] {
        &self.memory[..self.length]
    }

    /// The `bytes` of memory after the lines.
    fn room(&mut self, bytes: usize) -> &mut [u8] {
        let end = self.length + bytes;
        if self.memory.len() < end {
            self.memory.resize(end, 0);
        }
        &mut self.memory[self.length..end]
    }
}

/// Why there are no more blocks.
pub enum End {
    Complete,
    /// A gzip stream stops before its end marker.
    Cut,
    Failed(Problem),
}

impl<R: Read> Blocks<R> {
    pub fn new(input: R, size: usize) -> Self {
        Self {
            input,
            size,
            rest: Vec::new(),
            end: None,
        }
    }

    /// Fills `block` with the next lines. Returns false when there are none.
    pub fn next(&mut self, block: &mut Block) -> bool {
        block.length = 0;
        block.room(self.rest.len()).copy_from_slice(&self.rest);
        block.length = self.rest.len();
        let mut length = self.read_lines(block);
        // Valgrind writes the first position of a function in full. A block that starts with a
        // function can therefore be scanned without knowing the last position of the one before.
        if !self.has_ended()
            && let Some(start) = start_of_last_function(block.lines())
        {
            length = start;
        }
        block.lines()[length..].clone_into(&mut self.rest);
        block.length = length;
        length > 0
    }

    /// Reads until one more line is complete or the input ends. Returns how many bytes of `block`
    /// are whole lines.
    fn read_lines(&mut self, block: &mut Block) -> usize {
        let line_start = memrchr(b'\n', block.lines()).map_or(0, |newline| newline + 1);
        while !self.has_ended() {
            let old_length = block.length;
            block.length += self.fill(block.room(self.size));
            let added = &block.lines()[old_length..];
            let line_end = old_length + memchr(b'\n', added).unwrap_or(added.len());
            if line_end - line_start > LINE_BYTES {
                block.length = line_start;
                let mebibytes = LINE_BYTES >> 20;
                self.end = Some(End::Failed(Problem::LineTooLong { mebibytes }));
            } else if let Some(newline) = memrchr(b'\n', added) {
                return old_length + newline + 1;
            }
        }
        line_start
    }

    /// Reads until `room` is full or the input ends. Returns how many bytes it read.
    fn fill(&mut self, room: &mut [u8]) -> usize {
        let mut filled = 0;
        while filled < room.len() && !self.has_ended() {
            match self.input.read(&mut room[filled..]) {
                Ok(0) => self.end = Some(End::Complete),
                Ok(read) => filled += read,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => self.end = Some(End::Cut),
                Err(error) => self.end = Some(End::Failed(Problem::Io(error))),
            }
        }
        filled
    }

    pub fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    /// Returns what follows the last line end, and how the input ended.
    pub fn finish(self) -> (Vec<u8>, End) {
        (self.rest, self.end.unwrap_or(End::Complete))
    }
}

/// Where the last `fn=` line starts, unless that is the block's first line.
fn start_of_last_function(block: &[u8]) -> Option<usize> {
    let equals_sign = memrchr_iter(b'=', block).find(|&at| block[..at].ends_with(b"\nfn"))?;
    Some(equals_sign - "fn".len())
}
