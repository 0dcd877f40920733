//! Lines whose bounds checks, divisions, vector instructions, atomics and allocations are known.

use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering};

#[inline(never)]
fn look_up(table: &[u64], indexes: &[usize]) -> u64 {
    let mut sum = 0;
    for &index in indexes {
        sum ^= table[index]; // 1,000 bounds checks
    }
    sum
}

#[inline(never)]
fn divide(divisor: u32) {
    for number in 0..black_box(2_000) {
        black_box(number / divisor); // 2,000 divisions
    }
}

#[inline(never)]
fn count(counter: &AtomicU64) {
    for _ in 0..black_box(3_000) {
        counter.fetch_add(1, Ordering::Relaxed); // 3,000 atomics
    }
}

#[inline(never)]
fn allocate() {
    for number in 0..black_box(400_u64) {
        let mut numbers = Vec::new();
        numbers.push(number); // 400 allocations
        black_box(numbers);
    }
}

#[inline(never)]
fn add(one: &mut [u32; 4], other: &[u32; 4]) {
    *one = std::array::from_fn(|lane| one[lane] + other[lane]); // a load of each, a sum and a store
}

#[inline(never)]
fn total(numbers: &[f64]) -> f64 {
    numbers.iter().sum() // floats are added in order, one at a time
}

fn main() {
    black_box(look_up(black_box(&[1; 10]), black_box(&[7; 1_000])));
    divide(black_box(3));
    count(black_box(&AtomicU64::new(0)));
    allocate();
    for _ in 0..500 {
        add(black_box(&mut [1; 4]), black_box(&[2; 4]));
    }
    black_box(total(black_box(&[0.5; 600])));
}
