//! Preloaded into benchmarks: it lets the recorder decide what the harness's clock says.
//!
//! A harness plans its iterations by the clock, so whoever sets the clock sets the pace. This
//! library decides nothing. It tells the recorder who is reading, and follows its orders.
//! `src/record/pace` is the other end.

#![no_std]

mod callgrind;
#[path = "../shared/frames.rs"]
mod frames;
mod heap;
#[path = "../shared/protocol.rs"]
mod protocol;
mod server;
mod socket;
mod stopwatch;

use core::ffi::{c_char, c_int, c_long, c_void};
use core::ptr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};

use protocol::order;

const RTLD_NEXT: *mut c_void = ptr::without_provenance_mut(usize::MAX);
const ITIMER_PROF: c_int = 2;
const SETITIMER: c_long = if cfg!(target_arch = "x86_64") {
    38
} else {
    103
};
const NANOSECONDS: u64 = 1_000_000_000;
const LASTING_ORDERS: u64 = order::STAGE | order::START_REGION | order::END_REGION;

/// A `timespec`, which is two 64-bit integers on both architectures.
type Time = [u64; 2];

static STAGED_NANOSECONDS: AtomicU64 = AtomicU64::new(NANOSECONDS);
static LIBCS_CLOCK: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());

/// Return addresses, each with its orders. Once it is full, a new reader asks each time.
static REMEMBERED: [(AtomicUsize, AtomicU64); 256] =
    [const { (AtomicUsize::new(0), AtomicU64::new(0)) }; 256];
static REMEMBERED_COUNT: AtomicUsize = AtomicUsize::new(0);

// SAFETY: these are glibc's signatures.
unsafe extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    fn syscall(number: c_long, ...) -> c_long;
    safe fn getppid() -> u32;
    safe fn _exit(status: c_int) -> !;
}

/// # Safety
///
/// As for the C function: `time` must be valid for writing.
// SAFETY: replacing libc's symbol is the purpose, and the signature is libc's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clock_gettime(clock: c_int, time: *mut Time) -> c_int {
    let callers = frames::return_addresses();
    let orders = match remembered(callers) {
        Some(orders) => {
            if orders & order::END_REGION != 0 {
                stopwatch::end_region();
            }
            orders
        }
        None => ask(clock, callers),
    };

    let mut result = 0;
    if orders & order::STAGE == 0 {
        // SAFETY: the caller vouches for `time`.
        result = unsafe { true_time(clock, time) };
    } else {
        let staged = STAGED_NANOSECONDS.load(Relaxed);
        // SAFETY: as above.
        unsafe { time.write([staged / NANOSECONDS, staged % NANOSECONDS]) };
    }
    if orders & order::START_REGION != 0 {
        stopwatch::start_region();
    }
    result
}

/// Does nothing for the timer that drives a sampling profiler. Criterion starts any that a project has
/// set up, and its signals would be counted.
///
/// # Safety
///
/// As for the C function.
// SAFETY: replacing libc's symbol is the purpose, and the signature is libc's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn setitimer(timer: c_int, new: *const c_void, old: *mut c_void) -> c_int {
    if timer == ITIMER_PROF {
        return 0;
    }
    // SAFETY: the arguments are the caller's, who vouches for them.
    unsafe { syscall(SETITIMER, c_long::from(timer), new, old) as c_int }
}

fn remembered(callers: [usize; 4]) -> Option<u64> {
    let known = REMEMBERED.iter().take(REMEMBERED_COUNT.load(Relaxed));
    for caller in callers.into_iter().take_while(|&caller| caller != 0) {
        for (address, orders) in known.clone() {
            if address.load(Acquire) == caller {
                return Some(orders.load(Relaxed));
            }
        }
    }
    None
}

/// Follows the orders that are for this one reading, and returns all of them.
fn ask(clock: c_int, callers: [usize; 4]) -> u64 {
    let [ended, running] = stopwatch::take();
    let [a, b, c, d] = callers.map(|address| address as u64);
    let question = [getppid().into(), clock as u64, ended, running, a, b, c, d];
    let Some([orders, address, skip]) = socket::ask(question) else {
        return 0;
    };

    STAGED_NANOSECONDS.fetch_add(skip, Relaxed);
    let has = |order| orders & order != 0;
    if has(order::REMEMBER)
        && let Some(entry) = REMEMBERED.get(REMEMBERED_COUNT.fetch_add(1, Relaxed))
    {
        entry.1.store(orders & LASTING_ORDERS, Relaxed);
        entry.0.store(address as usize, Release);
    }
    if has(order::SETTLE_HEAP) {
        heap::settle();
    }
    if has(order::START_CALLGRIND) {
        callgrind::start();
    }
    if has(order::DUMP) {
        callgrind::dump();
    }
    if has(order::STOP_CALLGRIND) {
        callgrind::stop();
    }
    orders
}

/// # Safety
///
/// As for `clock_gettime`.
unsafe fn true_time(clock: c_int, time: *mut Time) -> c_int {
    type Clock = unsafe extern "C" fn(c_int, *mut Time) -> c_int;
    if LIBCS_CLOCK.load(Relaxed).is_null() {
        // SAFETY: the name ends in NUL.
        let found = unsafe { dlsym(RTLD_NEXT, c"clock_gettime".as_ptr()) };
        LIBCS_CLOCK.store(found, Relaxed);
    }
    // SAFETY: the pointer is null or libc's function of this signature, and null becomes `None`.
    let libcs: Option<Clock> = unsafe { core::mem::transmute(LIBCS_CLOCK.load(Relaxed)) };
    match libcs {
        // SAFETY: the arguments are the caller's, who vouches for them.
        Some(libcs) => unsafe { libcs(clock, time) },
        None => -1,
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    _exit(101)
}
