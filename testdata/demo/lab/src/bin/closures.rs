//! Closures, shims and an `async fn`, whose symbols do not say what they are.

use std::hint::black_box;
use std::pin::pin;
use std::task::{Context, Waker};

#[inline(never)]
fn spin(rounds: u64) -> u64 {
    (0..black_box(rounds)).fold(0, |sum, round| black_box(sum ^ round))
}

#[inline(never)]
fn apply(job: &dyn Fn() -> u64) -> u64 {
    job()
}

#[inline(never)]
fn apply_once(job: Box<dyn FnOnce() -> u64>) -> u64 {
    job()
}

async fn decode(rounds: u64) -> u64 {
    spin(rounds) + 1
}

#[inline(never)]
fn poll(future: std::pin::Pin<&mut dyn Future<Output = u64>>) {
    let _ = black_box(future.poll(&mut Context::from_waker(Waker::noop())));
}

fn main() {
    let short = || spin(1_000) + 1; // short
    let long = || spin(9_000) + apply(black_box(&short)); // long
    for _ in 0..3 {
        apply(black_box(&long));
    }
    apply(black_box(&short));

    let (first, second) = (black_box(vec![2_000]), black_box(vec![4_000]));
    apply_once(black_box(Box::new(move || spin(first[0]) + 2))); // first box
    apply_once(black_box(Box::new(move || spin(second[0]) + 3))); // second box
    poll(black_box(pin!(decode(5_000))));
}
