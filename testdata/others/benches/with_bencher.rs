use bencher::{Bencher, benchmark_group, benchmark_main};

fn spin(bencher: &mut Bencher) {
    bencher.iter(|| others::spin(1000));
}

benchmark_group!(all, spin);
benchmark_main!(all);
