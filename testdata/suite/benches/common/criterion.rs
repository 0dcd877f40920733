// The benchmarks of both versions of criterion.

use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use criterion::async_executor::AsyncExecutor;
use criterion::{BatchSize, BenchmarkId, Criterion};
use suite::*;

struct Executor;

impl AsyncExecutor for Executor {
    fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        set_up();
        match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(output) => output,
            Poll::Pending => unreachable!(),
        }
    }
}

fn timed_by_itself(iterations: u64) -> Duration {
    set_up();
    let start = Instant::now();
    (0..iterations).for_each(|_| with_clock());
    start.elapsed()
}

fn main() {
    let mut c = Criterion::default().configure_from_args();
    c.bench_function("empty", |b| b.iter(|| ()));
    c.bench_function("spin", |b| {
        set_up();
        b.iter(|| spin(STEPS));
    });
    c.bench_function("spin (a+b) [c]", |b| b.iter(|| spin(STEPS)));
    c.bench_function("batched", |b| b.iter_batched(set_up, |()| spin(STEPS), BatchSize::SmallInput));
    c.bench_function("async", |b| b.to_async(Executor).iter(|| async { spin(STEPS) }));
    c.bench_function("clock", |b| b.iter(with_clock));
    c.bench_function("custom", |b| b.iter_custom(timed_by_itself));
    c.bench_function("thread", |b| b.iter(on_a_thread));
    c.bench_function("fails on request", |b| match std::env::var("FAIL").as_deref() {
        Ok("panic") => b.iter(|| panic!("as requested")),
        Ok("twice") => (0..2).for_each(|_| b.iter(|| ())),
        _ => b.iter(|| ()),
    });
    let mut group = c.benchmark_group("hash");
    group.bench_function(BenchmarkId::from_parameter(500), |b| b.iter(|| hash(500)));
}
