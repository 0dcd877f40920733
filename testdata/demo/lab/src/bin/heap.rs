//! Allocations that are known to the byte.

use std::hint::black_box;

#[inline(never)]
fn hold(size: usize) -> Vec<u8> {
    vec![7; size] // holds the peak
}

#[inline(never)]
fn churn() {
    for number in 0..1_000_u64 {
        black_box(Box::new([number; 4])); // short-lived, and never read
    }
}

#[inline(never)]
fn grow() -> u64 {
    let mut numbers = Vec::new();
    for number in 0..black_box(100_u64) {
        numbers.push(number); // grows from 4 to 128 numbers
    }
    black_box(&numbers).iter().sum()
}

#[inline(never)]
fn descend(depth: usize) -> usize {
    let block = black_box(vec![1_u8; 10]); // at every level
    if depth == 0 {
        return 0;
    }
    black_box(descend(depth - 1)) + usize::from(block[0])
}

fn main() {
    let mut arguments = std::env::args().skip(1);
    let size = arguments.next().map_or(1 << 20, |size| size.parse().unwrap());
    let depth = arguments.next().map_or(2, |depth| depth.parse().unwrap());
    drop(arguments);

    let leak = || black_box(String::with_capacity(5_000)).leak(); // leaks
    leak();
    churn();
    black_box((grow(), descend(depth)));
    let (large, small) = (hold(size), hold(1_000));
    black_box(black_box(large)[0] + black_box(small)[0]);
}
