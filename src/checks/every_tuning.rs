//! Lets the fuzzer reach the parser's threads, which an input of its size would never start.

use crate::parse::{GZIP_MAGIC, Parser, Tuning};
use crate::profile::Detail;
use crate::render;

/// Panics if `bytes` read differently in small blocks on several threads than in one piece.
pub fn assert_same_in_blocks(bytes: &[u8]) {
    // A decompressor that fails drops the output of that read, so the line in its error varies.
    if bytes.starts_with(&GZIP_MAGIC) {
        return;
    }

    // The length picks the settings, so that an input is still an ordinary profile.
    let tuning = Tuning {
        block_bytes: 1 + bytes.len() % 97,
        threads: 1 + bytes.len() % 3,
    };
    for detail in [Detail::Functions, Detail::Lines, Detail::Branches] {
        assert_eq!(
            export(bytes, detail, tuning),
            export(bytes, detail, Tuning::default())
        );
    }
}

fn export(bytes: &[u8], detail: Detail, tuning: Tuning) -> Result<String, String> {
    let mut parser = Parser::new(detail);
    parser.tuning = tuning;
    match parser.read("input", bytes) {
        Ok(()) => Ok(render::callgrind::render(&parser.finish())),
        Err(error) => Err(error.to_string()),
    }
}
