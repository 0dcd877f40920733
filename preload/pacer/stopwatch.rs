//! Times the regions of a native run.
//!
//! On a busy machine a region also waits for a core. If it never waited of its own accord, and no
//! other thread worked for it, the time that its thread ran is the truer one.

use core::ffi::{c_int, c_long};
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use crate::{NANOSECONDS, Time, callgrind, true_time};

const CLOCK_MONOTONIC: c_int = 1;
const CLOCK_PROCESS_CPUTIME_ID: c_int = 2;
const CLOCK_THREAD_CPUTIME_ID: c_int = 3;
const RUSAGE_THREAD: c_int = 1;
/// A `rusage` is 18 words, and this one counts the voluntary context switches.
const VOLUNTARY_SWITCHES: usize = 16;

/// These five describe the start of the last region.
static THREAD: AtomicU64 = AtomicU64::new(0);
static SWITCHES: AtomicU64 = AtomicU64::new(0);
static ALL_THREADS: AtomicU64 = AtomicU64::new(0);
static CPU: AtomicU64 = AtomicU64::new(0);
static WALL: AtomicU64 = AtomicU64::new(0);
static ENDED: AtomicU64 = AtomicU64::new(0);

// SAFETY: these are glibc's signatures.
unsafe extern "C" {
    safe fn getrusage(who: c_int, usage: &mut [c_long; 18]) -> c_int;
    safe fn pthread_self() -> u64;
}

pub fn start_region() {
    THREAD.store(pthread_self(), Relaxed);
    SWITCHES.store(voluntary_switches(), Relaxed);
    ALL_THREADS.store(nanoseconds(CLOCK_PROCESS_CPUTIME_ID), Relaxed);
    CPU.store(nanoseconds(CLOCK_THREAD_CPUTIME_ID), Relaxed);
    WALL.store(nanoseconds(CLOCK_MONOTONIC), Relaxed);
}

pub fn end_region() {
    ENDED.fetch_add(since_start(), Relaxed);
}

/// The two times of a question.
pub fn take() -> [u64; 2] {
    // Callgrind would count these readings as the benchmark's.
    if callgrind::is_running() {
        return [0; 2];
    }
    let running = since_start();
    [ENDED.swap(0, Relaxed), running]
}

fn since_start() -> u64 {
    let wall = nanoseconds(CLOCK_MONOTONIC).saturating_sub(WALL.load(Relaxed));
    let cpu = nanoseconds(CLOCK_THREAD_CPUTIME_ID).saturating_sub(CPU.load(Relaxed));
    let all = nanoseconds(CLOCK_PROCESS_CPUTIME_ID).saturating_sub(ALL_THREADS.load(Relaxed));
    let was_alone = all.saturating_sub(cpu) < wall / 100 && pthread_self() == THREAD.load(Relaxed);
    if was_alone && voluntary_switches() == SWITCHES.load(Relaxed) {
        return wall.min(cpu);
    }
    wall
}

fn nanoseconds(clock: c_int) -> u64 {
    let mut time = Time::default();
    // SAFETY: the pointer is to a local.
    unsafe { true_time(clock, &mut time) };
    time[0] * NANOSECONDS + time[1]
}

fn voluntary_switches() -> u64 {
    let mut usage = [0; 18];
    getrusage(RUSAGE_THREAD, &mut usage);
    usage[VOLUNTARY_SWITCHES] as u64
}
