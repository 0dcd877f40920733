//! Preloaded by `--deterministic`, after `getrandom.rs`: a `syscall` that hands requests for random
//! bytes to that. The getrandom crate before 0.3, and so rand 0.8, asks in this way.

#![no_std]

use core::arch::asm;
use core::ffi::c_int;
use core::ptr;

const GETRANDOM: usize = if cfg!(target_arch = "x86_64") {
    318
} else {
    278
};

// SAFETY: these are glibc's signatures.
unsafe extern "C" {
    fn getrandom(buffer: *mut u8, length: usize, flags: u32) -> isize;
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
        return unsafe { getrandom(ptr::with_exposed_provenance_mut(a), b, 0) };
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

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // Nothing above can panic.
    loop {
        core::hint::spin_loop();
    }
}
