//! Cost that lies deep inside inlined functions. A test knows the line of the first loop.

use std::hint::black_box;

#[inline(never)]
fn characters(text: &str) {
    for pair in text.chars().enumerate() {
        black_box(pair);
    }
}

#[inline(always)]
fn count_up<T: From<u8>>(steps: u8) {
    for step in 0..black_box(steps) {
        black_box(T::from(step));
    }
}

#[inline(never)]
fn both_widths() {
    count_up::<u16>(100);
    count_up::<u64>(200);
}

fn main() {
    characters(black_box(&"café".repeat(1000)));
    both_widths();
    let squares: Vec<u64> = (0..black_box(100)).map(|n| n * n).collect();
    println!("{}", black_box(&squares[..black_box(7)]).len());
}
