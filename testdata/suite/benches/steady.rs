//! Benchmarks whose first iteration is unlike the later ones, and ones that are timed.

use std::cell::LazyCell;
use std::hint::black_box;
use std::time::{Duration, Instant};
use std::{env, fs};

use criterion::{BatchSize, Criterion, SamplingMode};
use suite::*;

/// Leaves holes in the heap, as the set-up of another benchmark might.
fn make_a_mess() -> Vec<Vec<u8>> {
    let count: usize = env::var("MESS").map_or(0, |count| count.parse().unwrap());
    let mut blocks: Vec<Vec<u8>> = (0..count).map(|n| vec![1; 17 + n * 37 % 5000]).collect();
    blocks.retain(|block| block.len() % 3 == 0);
    blocks
}

fn sleep() {
    let start = Instant::now();
    std::thread::sleep(Duration::from_millis(2));
    assert!((2..100_000).contains(&start.elapsed().as_millis()));
}

fn main() {
    let _mess = black_box(make_a_mess());
    let mut c = Criterion::default().configure_from_args();
    c.bench_function("lazy", |b| b.iter(lazily));
    c.bench_function("allocates", |b| {
        b.iter(|| Vec::from_iter((0..50).map(|n| "x".repeat(n * 40))));
    });
    c.bench_function("sleeps", |b| b.iter(sleep));
    c.bench_function("sleeps in its set-up", |b| {
        b.iter_batched(sleep, |()| spin(STEPS), BatchSize::PerIteration);
    });
    c.bench_function("state in its closure", |b| {
        let table = LazyCell::new(|| spin(1000 * STEPS));
        b.iter(|| (*table, spin(STEPS)));
    });
    let mut calls = 0;
    c.bench_function("amortised", |b| {
        b.iter(|| {
            calls += 1;
            spin(if calls % 64 == 0 { 64_100 } else { 100 })
        });
    });
    c.bench_function("cleans up", |b| {
        let folder = env::var("FOLDER").unwrap();
        fs::create_dir(&folder).unwrap();
        b.iter(|| spin(STEPS));
        fs::remove_dir(folder).unwrap();
    });
    let mut group = c.benchmark_group("linear");
    group.sampling_mode(SamplingMode::Linear).sample_size(10);
    group.bench_function("lazy", |b| b.iter(lazily));
}
