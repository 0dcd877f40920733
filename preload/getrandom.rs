//! Preloaded by `--deterministic`: a `getrandom` that gives the same bytes in every run.
//!
//! Std looks the symbol up at run time, and seeds every `HashMap` from it. Without this, counts
//! vary by 0.1% to 0.2% from run to run.

#![no_std]

use core::sync::atomic::{AtomicUsize, Ordering};

/// The bytes still change from call to call, or code that draws until it has a new name would hang.
static DRAWN: AtomicUsize = AtomicUsize::new(0);

/// Fills `buffer` from SplitMix64's sequence.
///
/// # Safety
///
/// As for the C function: `buffer` must be valid for writing `length` bytes.
// SAFETY: replacing libc's symbol is the purpose, and the signature is libc's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn getrandom(buffer: *mut u8, length: usize, _flags: u32) -> isize {
    let first = DRAWN.fetch_add(length, Ordering::Relaxed);
    for offset in 0..length {
        let state = (first.wrapping_add(offset) as u64)
            .wrapping_add(1)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let state = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let state = (state ^ (state >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        // SAFETY: `offset` is below `length`, for which the caller vouches.
        unsafe { buffer.add(offset).write((state >> 56) as u8) };
    }
    length as isize
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // Nothing above can panic.
    loop {
        core::hint::spin_loop();
    }
}
