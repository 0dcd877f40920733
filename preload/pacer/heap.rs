//! Puts glibc's heap into one known state, whatever the program has done with it so far.
//!
//! What `malloc` costs depends on the free blocks that it has at hand. They are left by the harness
//! and by the set-up of other benchmarks, so an edit there would move this benchmark's count.

use core::ffi::{c_int, c_void};
use core::hint::black_box;

const M_TRIM_THRESHOLD: c_int = -1;
const M_MMAP_THRESHOLD: c_int = -3;
/// Glibc raises its two thresholds as large blocks are freed. This is where it stops.
const HIGHEST_MMAP_THRESHOLD: c_int = 32 << 20;
/// Each thread caches a few freed blocks of each of these sizes, and does not count them as free.
const CACHED_SIZES: core::ops::RangeInclusive<usize> = 24..=1032;
const MOST_CACHED: usize = 16;
/// The heap's unused end keeps this much, and a block has a header of 8 bytes.
const LEAST_REST: usize = 32 + 8;

/// How far the heap grows at once. Valgrind lets it grow in one piece only up to 8 MB, so where it
/// breaks would otherwise depend on what came before.
const ROOM: usize = 30 << 20;

/// The ten counters of a `mallinfo`.
#[repr(C)]
struct Counters {
    others: [u32; 8],
    free_bytes: u32,
    bytes_at_end: u32,
}

// SAFETY: these are glibc's signatures.
unsafe extern "C" {
    safe fn malloc(size: usize) -> *mut c_void;
    fn free(block: *mut c_void);
    safe fn mallinfo() -> Counters;
    safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
}

/// Takes every free block for good, so that all later ones come from fresh memory.
pub fn settle() {
    mallopt(M_MMAP_THRESHOLD, HIGHEST_MMAP_THRESHOLD);
    mallopt(M_TRIM_THRESHOLD, 2 * HIGHEST_MMAP_THRESHOLD);
    // Growing can leave a hole, so it must not happen while they are filled.
    make_room();
    for size in [16 << 10, 2 << 10, *CACHED_SIZES.start()] {
        fill_holes(size);
    }
    for size in CACHED_SIZES.step_by(16) {
        take(size, MOST_CACHED);
    }

    // The heap ends at a page's end, so this gives later blocks the same place within their pages.
    take(
        (mallinfo().bytes_at_end as usize).saturating_sub(LEAST_REST),
        1,
    );
    make_room();
}

fn make_room() {
    // SAFETY: the block is ours.
    unsafe { free(black_box(malloc(ROOM))) };
}

/// Counting the holes takes a walk over all of them, so it is done after ever larger batches.
fn fill_holes(size: usize) {
    let mut batch = 2 * MOST_CACHED;
    loop {
        let before = bytes_in_holes();
        if before < size {
            return;
        }
        take(size, batch.min(before / size + MOST_CACHED));
        if bytes_in_holes() >= before {
            return;
        }
        batch *= 2;
    }
}

fn bytes_in_holes() -> usize {
    let counters = mallinfo();
    counters.free_bytes.wrapping_sub(counters.bytes_at_end) as usize
}

fn take(size: usize, count: usize) {
    for _ in 0..count {
        black_box(malloc(size));
    }
}
