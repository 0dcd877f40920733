//! Any bytes give the same profile or the same error, whatever the threads and the block size.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    cargo_profiler::checks::every_tuning::assert_same_in_blocks(bytes);
});
