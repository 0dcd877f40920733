//! Spins as often as its argument says, if it was given input.

use std::{env, io};

fn main() {
    assert!(!io::read_to_string(io::stdin()).unwrap().is_empty());
    for _ in 0..env::args().nth(1).unwrap().parse().unwrap() {
        suite::spin(suite::STEPS);
    }
}
