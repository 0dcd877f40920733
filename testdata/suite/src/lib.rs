//! Work of a known cost, for benchmarks under every harness.

use std::collections::HashMap;
use std::hint::black_box;
use std::sync::LazyLock;
use std::time::{Instant, SystemTime};

/// Every benchmark that calls this does so with [`STEPS`], and its set-up with far more.
#[inline(never)]
pub fn spin(steps: u64) {
    (0..black_box(steps)).for_each(|step| _ = black_box(step));
}

pub const STEPS: u64 = 1000;

pub fn set_up() {
    with_clock();
    spin(50 * STEPS);
}

/// Spins once, between readings of the clock that are not the harness's.
#[inline(never)]
pub fn with_clock() {
    let start = Instant::now();
    spin(STEPS);
    black_box((start.elapsed(), SystemTime::now()));
}

/// The first call has a table to fill.
pub fn lazily() {
    static TABLE: LazyLock<()> = LazyLock::new(|| spin(100 * STEPS));
    LazyLock::force(&TABLE);
    spin(STEPS);
}

pub fn on_a_thread() {
    std::thread::spawn(|| spin(STEPS)).join().unwrap();
}

/// Allocates `count` boxes and one table.
#[inline(never)]
pub fn hash(count: u64) -> usize {
    let mut table = HashMap::with_capacity(count as usize);
    for key in 0..count {
        table.insert(key, Box::new(key));
    }
    black_box(&table).len()
}

#[test]
fn spins() {
    spin(STEPS);
}

#[test]
#[ignore = "it must not be listed"]
fn skipped() {}
