//! Preloaded by `--deterministic`: a `getrandom` that gives the same bytes in every run.
//!
//! Std looks the symbol up at run time, and seeds every `HashMap` from it. Without this, counts
//! vary by 0.1% to 0.2% from run to run. The getrandom crate before 0.3, and so rand 0.8, goes
//! through `syscall` instead, which is replaced for that reason.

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

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod system_call {
    use core::arch::asm;
    use core::ffi::c_int;
    use core::ptr;

    const GETRANDOM: usize = if cfg!(target_arch = "x86_64") {
        318
    } else {
        278
    };

    // SAFETY: this is glibc's signature.
    unsafe extern "C" {
        fn __errno_location() -> *mut c_int;
    }

    /// Makes every other call itself. Looking libc's function up would add a thousand instructions
    /// to the first benchmark that takes a lock.
    ///
    /// # Safety
    ///
    /// As for the C function.
    // SAFETY: replacing libc's symbol is the purpose. On these two architectures, a variadic
    // function gets its integers where one with fixed arguments does.
    #[unsafe(no_mangle)]
    pub unsafe extern "C" fn syscall(
        number: usize,
        a: usize,
        b: usize,
        c: usize,
        d: usize,
        e: usize,
        f: usize,
    ) -> isize {
        if number == GETRANDOM {
            // SAFETY: the caller vouches for the buffer, as they would to the kernel.
            return unsafe { super::getrandom(ptr::with_exposed_provenance_mut(a), b, 0) };
        }
        let result: isize;
        // SAFETY: these are the registers of Linux's convention, and the caller vouches for the call.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            asm!(
                "syscall", inlateout("rax") number => result,
                in("rdi") a, in("rsi") b, in("rdx") c, in("r10") d, in("r8") e, in("r9") f,
                lateout("rcx") _, lateout("r11") _, options(nostack),
            );
            #[cfg(target_arch = "aarch64")]
            asm!(
                "svc 0", in("x8") number, inlateout("x0") a => result,
                in("x1") b, in("x2") c, in("x3") d, in("x4") e, in("x5") f, options(nostack),
            );
        }
        if !(-4095..0).contains(&result) {
            return result;
        }
        // SAFETY: libc gives each thread a valid place for its error number.
        unsafe { __errno_location().write(-result as c_int) };
        -1
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // Nothing above can panic.
    loop {
        core::hint::spin_loop();
    }
}
