//! Preloaded by `--deterministic` if the program seeds random numbers from the clock, as fastrand
//! and foldhash do. Their one reading gets a fixed time, and every other reading the true one.
//!
//! Without this, sorting 2,000 of fastrand's numbers varies by 2.5% from run to run. A clock that
//! was fixed for all would break timeouts, so a seed's reading is told by who makes it.

#![no_std]

#[path = "shared/frames.rs"]
mod frames;

use core::ffi::{c_int, c_long};
use core::ptr;

const CLOCK_GETTIME: c_long = if cfg!(target_arch = "x86_64") {
    228
} else {
    113
};

/// Where the seeding code is, counted from the program's entry point. The recorder finds the mark
/// in the library's file, and writes the ranges behind it. An empty range ends the list.
#[repr(C)]
struct Seeders {
    mark: [u8; 16],
    ranges: [[usize; 2]; 16],
}

static SEEDERS: Seeders = Seeders {
    mark: *b"seeders go here:",
    ranges: [[0; 2]; 16],
};

// SAFETY: this is glibc's signature.
unsafe extern "C" {
    fn syscall(number: c_long, ...) -> c_long;
}

/// # Safety
///
/// As for the C function: `time` must be valid for writing.
// SAFETY: replacing libc's symbol is the purpose, and a `timespec` is two 64-bit integers here.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clock_gettime(clock: c_int, time: *mut [i64; 2]) -> c_int {
    if frames::return_addresses().into_iter().any(is_seeder) {
        // SAFETY: the caller vouches for `time`.
        unsafe { time.write([1, 0]) };
        return 0;
    }
    // SAFETY: the arguments are the caller's, who vouches for them.
    unsafe { syscall(CLOCK_GETTIME, c_long::from(clock), time) as c_int }
}

fn is_seeder(offset: usize) -> bool {
    for range in &SEEDERS.ranges {
        // SAFETY: it is a reference. The read is volatile since the compiler only knows zeros there.
        let [start, length] = unsafe { ptr::read_volatile(range) };
        if length == 0 {
            break;
        }
        if offset.wrapping_sub(start) <= length {
            return true;
        }
    }
    false
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // Nothing above can panic.
    loop {
        core::hint::spin_loop();
    }
}
