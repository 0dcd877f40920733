//! Preloaded for libtest's benchmarks and tests: it refuses the thread that libtest starts for one.
//!
//! Libtest then runs it on the main thread. With a thread of its own, the two race to free what they
//! share, which decides what `malloc` has at hand: one benchmark counted 17,243 instructions in some
//! runs and 17,295 in others.

#![no_std]

use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr;
use core::sync::atomic::{AtomicPtr, Ordering};

/// Asks for the refusal. It is removed at once, so that child processes get all their threads.
const REQUEST: &CStr = c"_CARGO_PROFILER_REFUSE_THREAD";
const RTLD_NEXT: *mut c_void = ptr::without_provenance_mut(usize::MAX);
const EAGAIN: c_int = 11;

type Pointer = *mut c_void;
type Create = unsafe extern "C" fn(Pointer, Pointer, Pointer, Pointer) -> c_int;

/// Libc's own `pthread_create`. It is null until the first call.
static NEXT: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());

// SAFETY: these are the signatures that POSIX gives.
unsafe extern "C" {
    fn dlsym(handle: Pointer, name: *const c_char) -> Pointer;
    fn getenv(name: *const c_char) -> *mut c_char;
    fn unsetenv(name: *const c_char) -> c_int;
}

/// Fails once if that was asked for, and otherwise starts the thread.
///
/// # Safety
///
/// As for the C function.
// SAFETY: replacing libc's symbol is the purpose, and each of its four arguments is a pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pthread_create(
    thread: Pointer,
    attributes: Pointer,
    start: Pointer,
    argument: Pointer,
) -> c_int {
    if NEXT.load(Ordering::Relaxed).is_null() {
        // SAFETY: the names end in NUL, and before the first thread nothing else can be using the
        // environment.
        unsafe {
            NEXT.store(
                dlsym(RTLD_NEXT, c"pthread_create".as_ptr()),
                Ordering::Relaxed,
            );
            if !getenv(REQUEST.as_ptr()).is_null() {
                unsetenv(REQUEST.as_ptr());
                return EAGAIN;
            }
        }
    }
    // SAFETY: the pointer is null or libc's function of this signature, and null becomes `None`.
    let next: Option<Create> = unsafe { core::mem::transmute(NEXT.load(Ordering::Relaxed)) };
    match next {
        // SAFETY: the arguments are the caller's, who vouches for them.
        Some(create) => unsafe { create(thread, attributes, start, argument) },
        None => EAGAIN,
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // Nothing above can panic.
    loop {
        core::hint::spin_loop();
    }
}
