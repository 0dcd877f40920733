use criterion::Criterion;
use suite::spin;

fn main() {
    println!("reading the input of the next: benchmark");
    let mut c = Criterion::default().configure_from_args();
    c.bench_function("spin", |b| b.iter(|| spin(1000)));
    c.bench_function("on two\nlines", |b| b.iter(|| spin(1000)));
    c.bench_function("repeated", |b| b.iter(|| spin(1)));
    c.bench_function("repeated", |b| b.iter(|| spin(2)));
}
