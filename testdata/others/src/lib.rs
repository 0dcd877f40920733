//! Work for the harnesses that `testdata/suite` lacks, and work that depends on a random seed.

use std::hint::black_box;

#[inline(never)]
pub fn spin(steps: u64) {
    (0..black_box(steps)).for_each(|step| _ = black_box(step));
}

#[cfg(test)]
mod seeds {
    use std::hash::BuildHasher;
    use std::time::{Duration, Instant};

    use super::spin;

    #[test]
    fn from_fastrand() {
        spin(fastrand::u64(..100_000));
    }

    #[test]
    fn from_foldhash() {
        spin(foldhash::fast::RandomState::default().hash_one(1) % 100_000);
    }

    #[test]
    fn from_the_system_call() {
        let mut seed = [0; 2];
        getrandom::getrandom(&mut seed).unwrap();
        spin(u16::from_le_bytes(seed).into());
    }

    #[test]
    fn leave_the_clock_true() {
        let start = Instant::now();
        std::thread::sleep(Duration::from_millis(fastrand::u64(20..30)));
        assert!((20..60_000).contains(&start.elapsed().as_millis()));
    }
}
