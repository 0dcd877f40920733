fn main() {
    divan::main();
}

#[divan::bench(sample_size = 7, sample_count = 2, max_time = 0.0001)]
fn lazy() {
    suite::lazily();
}

#[divan::bench(sample_size = 1000)]
fn sized() {
    suite::spin(1000);
}

#[divan::bench]
fn long() {
    suite::spin(200_000);
}
