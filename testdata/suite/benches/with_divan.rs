use suite::*;

fn main() {
    divan::main();
}

#[divan::bench]
fn empty() {}

#[divan::bench(args = [STEPS], threads = [1, 4])]
fn spins(steps: u64) {
    spin(steps);
}

#[divan::bench]
fn batched(bencher: divan::Bencher) {
    bencher.with_inputs(set_up).bench_values(|()| spin(STEPS));
}

#[divan::bench]
fn clock() {
    with_clock();
}

#[divan::bench]
#[ignore = "it must not be listed"]
fn skipped() {}
