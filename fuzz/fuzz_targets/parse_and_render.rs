//! Any bytes are parsed or refused, and every view of them is printable text.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    cargo_profiler::every_view::render_all(bytes, 3, &mut |text| {
        assert!(
            !text.contains(|character: char| character.is_control() && !"\n\t".contains(character))
        );
    });
});
