//! Preloaded into a program that is timed: it moves the heap by taking a block before `main`.
//!
//! The kernel starts the heap at a random page, but each block would keep its place within a page,
//! and so within a cache line. The block is as long as a variable, which moves the stack too.

#![no_std]

use core::ffi::{c_char, c_void};
use core::hint::black_box;

// SAFETY: these are the signatures that C gives.
unsafe extern "C" {
    fn getenv(name: *const c_char) -> *const c_char;
    fn strlen(text: *const c_char) -> usize;
    safe fn malloc(size: usize) -> *mut c_void;
}

#[used]
// SAFETY: the loader calls each function in this section, with arguments that may be ignored.
#[unsafe(link_section = ".init_array")]
static AT_START: extern "C" fn() = pad;

extern "C" fn pad() {
    // SAFETY: the name ends in NUL, and no thread exists yet that could change the environment.
    let padding = unsafe { getenv(c"_CARGO_PROFILER_PADDING".as_ptr()) };
    if !padding.is_null() {
        // SAFETY: a variable's value ends in NUL.
        black_box(malloc(unsafe { strlen(padding) }));
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // Nothing above can panic.
    loop {
        core::hint::spin_loop();
    }
}
