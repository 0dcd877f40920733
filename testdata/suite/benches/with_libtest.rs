#![feature(test)]

extern crate test;

use suite::*;

#[bench]
fn spins(bencher: &mut test::Bencher) {
    set_up();
    bencher.iter(|| spin(STEPS));
}

#[bench]
fn clock(bencher: &mut test::Bencher) {
    bencher.iter(with_clock);
}

#[bench]
fn thread(bencher: &mut test::Bencher) {
    assert_eq!(std::thread::current().name(), Some("main"));
    on_a_thread();
    bencher.iter(on_a_thread);
}

#[test]
fn is_no_benchmark() {}
