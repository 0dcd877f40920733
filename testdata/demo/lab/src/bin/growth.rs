//! Functions of known complexity, for `sweep`. A size of 13 fails.

use std::hint::black_box;

#[inline(always)]
fn spin(steps: u64) {
    (0..steps).for_each(|step| _ = black_box(step));
}

#[inline(never)]
fn constant() {
    spin(black_box(50_000));
    black_box("constant");
}

#[inline(never)]
fn linear(n: u64) {
    spin(100 * n);
}

#[inline(never)]
fn n_log_n(n: u64) {
    spin((10.0 * n as f64 * (n as f64).log2()) as u64);
}

#[inline(never)]
fn quadratic(n: u64, divisor: u64) {
    spin(n * n / divisor);
}

fn main() {
    let number = |at: usize| std::env::args().nth(at).and_then(|text| text.parse().ok());
    let n = number(1).expect("a size");
    assert_ne!(n, 13);
    constant();
    linear(n);
    n_log_n(n);
    quadratic(n, number(2).unwrap_or(1));
}
