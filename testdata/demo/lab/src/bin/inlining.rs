//! The same work in a function that is inlined and in one that is called.

use std::hint::black_box;

#[inline(never)]
fn checksum_step(value: u64) -> u64 {
    black_box(value.rotate_left(5))
}

mod inlined {
    #[inline(always)]
    pub fn checksum(count: u64) -> u64 {
        let mut sum = 0;
        for value in 0..count {
            sum ^= super::checksum_step(value);
        }
        sum
    }
}

mod called {
    #[inline(never)]
    pub fn checksum(count: u64) -> u64 {
        let mut sum = 0;
        for value in 0..count {
            sum ^= super::checksum_step(value);
        }
        sum
    }
}

fn main() {
    let count = black_box(10_000);
    if std::env::args().any(|argument| argument == "inlined") {
        black_box(inlined::checksum(count));
    } else {
        black_box(called::checksum(count));
    }
}
