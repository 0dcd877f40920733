//! Bounds checks and divisions that do not compile to the usual panic or instruction.

use std::collections::VecDeque;
use std::hint::black_box;

/// Defines a function that evaluates an expression 1,000 times.
macro_rules! repeated {
    ($name:ident($input:ident: $type:ty) => $expression:expr) => {
        #[inline(never)]
        fn $name($input: $type) {
            for _ in 0..1000 {
                black_box($expression);
            }
        }
    };
}

repeated!(slice_range(items: &[u64]) => &items[..black_box(3)]);
repeated!(text_range(text: &str) => &text[..black_box(3)]);
repeated!(deque_index(items: &VecDeque<u64>) => items[black_box(3)]);
repeated!(split(items: &[u64]) => items.split_at(black_box(3)));
repeated!(swap_remove(items: &mut Vec<u64>) => items.swap_remove(black_box(3)));
repeated!(other_expectation(item: Option<u64>) => black_box(item).expect("an item"));
repeated!(wide_division(number: u128) => number / black_box(7));
repeated!(wide_remainder(number: i128) => number % black_box(7));
repeated!(float_remainder(number: f64) => number % black_box(7.0));

/// From 10, it has 89 leaves and 88 other calls.
#[inline(never)]
fn fibonacci(first: &[u64], n: usize) -> u64 {
    if n < 2 {
        return first[n];
    }
    black_box(Box::new(n));
    black_box(fibonacci(first, n - 1)) + black_box(fibonacci(first, n - 2))
}

fn main() {
    let mut items = vec![1; 2000];
    slice_range(black_box(&items));
    text_range(black_box("abcdefg"));
    deque_index(black_box(&items.iter().copied().collect()));
    split(black_box(&items));
    swap_remove(black_box(&mut items));
    other_expectation(black_box(Some(1)));
    wide_division(black_box(u128::MAX));
    wide_remainder(black_box(i128::MAX));
    float_remainder(black_box(100.0));
    black_box(fibonacci(black_box(&items), black_box(10)));
}
