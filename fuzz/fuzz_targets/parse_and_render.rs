//! Any bytes are parsed or refused, and every view of them is printable text.

#![no_main]

use cargo_profiler::checks::every_view::render_all;

/// The views of one function are rendered for this many, which keeps each input quick.
const FUNCTIONS: usize = 3;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    render_all(bytes, FUNCTIONS, &mut assert_printable);
});

fn assert_printable(text: &str) {
    for character in text.chars() {
        assert!(!character.is_control() || matches!(character, '\n' | '\t'));
    }
}
