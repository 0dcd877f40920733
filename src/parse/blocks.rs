//! Cuts a stream into blocks of whole lines.

use std::io::{ErrorKind, Read};

use memchr::{memchr, memrchr, memrchr_iter};

use super::error::Problem;
use super::limits::LINE_BYTES;

pub struct Blocks<R> {
    input: R,
    size: usize,
    /// Read, but not yet handed out.
    rest: Vec<u8>,
    end: Option<End>,
}

/// Why there are no more blocks.
pub enum End {
    Complete,
    /// A gzip stream stops short.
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

    /// Fills `block` with the next lines; false when there are none.
    pub fn next(&mut self, block: &mut Vec<u8>) -> bool {
        block.clear();
        block.append(&mut self.rest);
        let mut last_newline = memrchr(b'\n', block);
        while self.end.is_none() {
            let start = block.len();
            let line_start = last_newline.map_or(0, |newline| newline + 1);
            self.fill(block);
            let line_end = memchr(b'\n', &block[start..]).map_or(block.len(), |at| start + at);
            if line_end - line_start > LINE_BYTES {
                block.truncate(line_start);
                self.end = Some(End::Failed(Problem::LineTooLong));
            } else if let Some(at) = memrchr(b'\n', &block[start..]) {
                last_newline = Some(start + at);
                break;
            }
        }
        // A function's first position is absolute, so a block that starts with one can be scanned
        // without knowing the block before it.
        let last_function = || {
            memrchr_iter(b'=', block).find_map(|at| Some(block[..at].strip_suffix(b"\nfn")?.len()))
        };
        let function = self.end.is_none().then(last_function).flatten();
        let length = function.or(last_newline).map_or(0, |newline| newline + 1);
        self.rest.extend_from_slice(&block[length..]);
        block.truncate(length);
        length > 0
    }

    fn fill(&mut self, block: &mut Vec<u8>) {
        block.reserve(self.size);
        self.end = match self
            .input
            .by_ref()
            .take(self.size as u64)
            .read_to_end(block)
        {
            Ok(read) if read == self.size => None,
            Ok(_) => Some(End::Complete),
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Some(End::Cut),
            Err(error) => Some(End::Failed(Problem::Io(error))),
        };
    }

    pub fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    /// The last line if it has no line end, and how the input ended.
    pub fn finish(self) -> (Vec<u8>, End) {
        (self.rest, self.end.unwrap_or(End::Complete))
    }
}
