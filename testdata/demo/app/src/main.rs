//! A small program with the usual kinds of cost: an iterator chain, cache misses, allocation, a
//! sort and recursion.

use std::hint::black_box;

fn main() {
    let size = std::env::args().nth(1).and_then(|size| size.parse().ok()).unwrap_or(20_000);
    let words = app::words::invent(size);
    let vowels = app::words::vowels(&words);
    let longest = app::words::longest(words.clone());
    let distinct = app::words::distinct(&words);
    let sum = app::matrix::sum_by_columns(black_box(&vec![1; 512 * 512]), black_box(512));
    let value = app::formula::evaluate(black_box(&"(1+2*(3+4))*".repeat(size / 20)));
    let mark = if cfg!(feature = "loud") { "!" } else { "" };
    println!("{vowels} vowels, {distinct} distinct words, {longest}, {sum}, {value}{mark}");
}
