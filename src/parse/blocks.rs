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
    pub fn next(&mut self, block: &mut Vec<u8>) -> bool {
        block.clear();
        block.append(&mut self.rest);
        let mut length = self.read_lines(block);
        // Valgrind writes the first position of a function in full. A block that starts with a
        // function can therefore be scanned without knowing the last position of the one before.
        if !self.has_ended()
            && let Some(start) = start_of_last_function(block)
        {
            length = start;
        }
        self.rest.extend_from_slice(&block[length..]);
        block.truncate(length);
        length > 0
    }

    /// Reads until one more line is complete or the input ends. Returns how many bytes of `block`
    /// are whole lines.
    fn read_lines(&mut self, block: &mut Vec<u8>) -> usize {
        let line_start = memrchr(b'\n', block).map_or(0, |newline| newline + 1);
        while !self.has_ended() {
            let old_length = block.len();
            self.read_more(block);
            let added = &block[old_length..];
            let line_end = old_length + memchr(b'\n', added).unwrap_or(added.len());
            if line_end - line_start > LINE_BYTES {
                block.truncate(line_start);
                self.end = Some(End::Failed(Problem::LineTooLong));
            } else if let Some(newline) = memrchr(b'\n', added) {
                return old_length + newline + 1;
            }
        }
        line_start
    }

    fn read_more(&mut self, block: &mut Vec<u8>) {
        block.reserve(self.size);
        let mut piece = self.input.by_ref().take(self.size as u64);
        self.end = match piece.read_to_end(block) {
            Ok(read) if read == self.size => None,
            Ok(_) => Some(End::Complete),
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Some(End::Cut),
            Err(error) => Some(End::Failed(Problem::Io(error))),
        };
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
