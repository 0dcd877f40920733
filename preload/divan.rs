//! Preloaded for divan's benchmarks: it skips the calibration of divan's timer.
//!
//! Divan times five million empty iterations before any benchmark, even when it only tests it. In
//! an unoptimised build that takes minutes under callgrind, and a test has no use for the result.
//!
//! Valgrind replaces a function with any loaded one whose name says so, and `Za` is a wildcard.
//! These two names match `Timer::bench_overheads` in each of Rust's manglings, and in forks too.

#![no_std]

/// The function returns a reference to a few durations of this type. This has room to spare.
static NO_OVERHEADS: [u128; 16] = [0; 16];

// SAFETY: no symbol has this name by accident. The argument is a plain value, which can be ignored,
// and Rust returns a reference where C does.
#[unsafe(export_name = "_vgr00000ZZ_NONE_ZadivanZa5Timer15bench_overheads17hZa")]
extern "C" fn with_legacy_mangling() -> &'static [u128; 16] {
    &NO_OVERHEADS
}

// SAFETY: as above.
#[unsafe(export_name = "_vgr00000ZZ_NONE__RNvMZadivanZa5Timer15bench_overheads")]
extern "C" fn with_v0_mangling() -> &'static [u128; 16] {
    &NO_OVERHEADS
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // Nothing above can panic.
    loop {
        core::hint::spin_loop();
    }
}
