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

#[test]
fn is_no_benchmark() {}
