//! Finds out who reads the clock. Std keeps frame pointers, and they lead through its time
//! functions to their caller.

use core::arch::asm;
use core::ffi::c_ulong;
use core::ptr;

const AT_ENTRY: c_ulong = 9;
/// Std's time functions have far smaller frames. A longer step is no frame pointer.
const MOST_FRAME_BYTES: usize = 256;

// SAFETY: this is glibc's signature.
unsafe extern "C" {
    safe fn getauxval(kind: c_ulong) -> usize;
}

/// Where the calling function returns to, and then each of its callers, counted from the program's
/// entry point. Those past std's own may be nonsense, and the rest are zero.
#[inline(always)]
pub fn return_addresses() -> [usize; 4] {
    let entry = getauxval(AT_ENTRY);
    let mut frame: usize;
    // SAFETY: it only copies a register.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("mov {}, rbp", out(reg) frame);
        #[cfg(target_arch = "aarch64")]
        asm!("mov {}, x29", out(reg) frame);
    }

    let mut addresses = [0; 4];
    for address in &mut addresses {
        // SAFETY: the first frame is the calling function's. Each later one is aligned, and lies in
        // the kilobyte above it, which on a thread's stack belongs to its callers.
        let [outer, return_address] =
            unsafe { ptr::with_exposed_provenance::<[usize; 2]>(frame).read_volatile() };
        *address = return_address.wrapping_sub(entry);
        if outer <= frame || outer - frame > MOST_FRAME_BYTES || outer % 16 != 0 {
            break;
        }
        frame = outer;
    }
    addresses
}
