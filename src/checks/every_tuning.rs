//! Lets the fuzzer reach the parser's threads, which an input of its size would never start.

use crate::parse::{GZIP_MAGIC, Parser};
use crate::profile::Detail;
use crate::render;

/// Panics if `bytes` read differently in small blocks on several threads than in one piece.
pub fn assert_same_in_blocks(bytes: &[u8]) {
    // A decompressor that fails drops the output of that read, so the line in its error varies.
    if bytes.starts_with(&GZIP_MAGIC) {
        return;
    }

    // The length picks the settings, so that an input is still an ordinary profile.
    let block_bytes = 1 + bytes.len() % 97;
    let threads = 1 + bytes.len() % 3;
    for detail in [Detail::Functions, Detail::Lines, Detail::Branches] {
        let in_blocks = Parser::tuned(detail, block_bytes, threads);
        assert_eq!(export(in_blocks, bytes), export(Parser::new(detail), bytes));
    }
}

fn export(mut parser: Parser, bytes: &[u8]) -> Result<String, String> {
    match parser.read("input", bytes) {
        Ok(()) => Ok(render::callgrind::render(&parser.finish())),
        Err(error) => Err(error.to_string()),
    }
}
