fn main() {
    divan::main();
}

#[divan::bench(sample_size = 7, sample_count = 2, max_time = 0.0001)]
fn lazy() {
    suite::lazily();
}
