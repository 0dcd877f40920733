//! Each case is a fault, its cure, or clean code that resembles a fault. A comment names the kind of
//! advice that a line must get.

use std::collections::{HashMap, VecDeque};
use std::fmt::Write as _;
use std::fs::File;
use std::hash::{BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::hint::black_box;
use std::io::{self, BufReader, BufWriter, Read, Write};

fn main() {
    let (faults, cures, decoys): (&[fn()], &[fn()], &[fn()]) = (
        &[hasher, derived_key, regrowth, temporary, shift, clone, moved, writes, reads, prints,
          formatting, set_up, calls, checks],
        &[fast_hasher, reserved, borrowed, queue, buffered, appended, set_up_once, zipped],
        &[kept, consumed, checksum, floats, dynamic, bulk, boxes],
    );
    let cases = match std::env::args().nth(1).as_deref() {
        Some("faults") => faults,
        Some("cures") => cures,
        _ => decoys,
    };
    black_box(cases).iter().for_each(|case| case());
}

fn turns(count: u32) -> std::ops::Range<u32> {
    0..black_box(count)
}

fn hasher() {
    let mut sums: HashMap<u32, u32> = HashMap::new();
    for turn in turns(10_000) {
        *sums.entry(turn % 50).or_default() += 1; // default-hasher
    }
    black_box(&sums);
}

#[derive(Hash, PartialEq, Eq)]
struct Key(u32, u32);

fn derived_key() {
    let mut sums: HashMap<Key, u32> = HashMap::new();
    for turn in turns(10_000) {
        *sums.entry(Key(turn % 5, turn % 3)).or_default() += 1; // default-hasher
    }
    black_box(&sums);
}

#[derive(Default)]
struct Multiply(u64);

impl Hasher for Multiply {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |sum, &byte| sum.wrapping_mul(31) + u64::from(byte));
    }

    fn finish(&self) -> u64 {
        self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

fn fast_hasher() {
    let mut sums: HashMap<u32, u32, BuildHasherDefault<Multiply>> = HashMap::default();
    for turn in turns(10_000) {
        *sums.entry(turn % 50).or_default() += 1;
    }
    black_box(&sums);
}

fn checksum() {
    let mut hasher = DefaultHasher::new();
    turns(10_000).for_each(|turn| turn.hash(&mut hasher));
    black_box(hasher.finish());
}

fn regrowth() {
    for _ in turns(1000) {
        let mut row = Vec::new();
        for item in turns(40) {
            row.push(item); // regrowth
        }
        black_box(&row);
    }
}

fn reserved() {
    let mut row = Vec::with_capacity(40);
    for _ in turns(1000) {
        row.clear();
        turns(40).for_each(|item| row.push(item));
        black_box(&row);
    }
}

fn temporary() {
    for _ in turns(20_000) {
        let word = black_box("a word of some length, which is copied").to_string(); // short-lived-allocation
        black_box(&word);
    }
}

fn borrowed() {
    turns(20_000).for_each(|_| _ = black_box("a word"));
}

fn kept() {
    let mut words = Vec::with_capacity(5000);
    for _ in turns(5000) {
        words.push(black_box("a word").to_string());
    }
    black_box(&words);
}

fn consumed() {
    let mut words = Vec::with_capacity(5000);
    for _ in turns(5000) {
        words.push(black_box("a word that is longer than the other").to_string());
    }
    for word in words {
        black_box(&word);
    }
}

fn boxes() {
    let boxes: Vec<Box<[u64; 8]>> = turns(5000).map(|_| Box::new([0; 8])).collect();
    black_box(&boxes);
}

fn shift() {
    let mut items: Vec<u32> = turns(3000).collect();
    while !items.is_empty() {
        black_box(items.remove(0)); // large-copy
    }
}

fn queue() {
    let mut items: VecDeque<u32> = turns(3000).collect();
    while let Some(item) = items.pop_front() {
        black_box(item);
    }
}

fn clone() {
    let table = vec![1_u8; 50_000];
    for _ in turns(200) {
        black_box(&black_box(&table).clone()); // large-copy
    }
}

fn moved() {
    let table = [1_u8; 50_000];
    for _ in turns(200) {
        let copy = *black_box(&table); // large-copy
        black_box(&copy);
    }
}

fn writes() {
    let mut file = File::create("/dev/null").unwrap();
    for turn in turns(500) {
        file.write_all(&turn.to_le_bytes()).unwrap(); // small-io
    }
}

fn reads() {
    let (mut file, mut byte) = (File::open("/dev/zero").unwrap(), [0]);
    for _ in turns(500) {
        file.read_exact(&mut byte).unwrap(); // small-io
    }
}

fn prints() {
    for _ in turns(500) {
        print!(" ");
        println!("{}", black_box(1.5)); // small-io
    }
}

fn buffered() {
    let mut file = BufWriter::new(File::create("/dev/null").unwrap());
    let (mut zeros, mut byte) = (BufReader::new(File::open("/dev/zero").unwrap()), [0]);
    for turn in turns(500) {
        file.write_all(&turn.to_le_bytes()).unwrap();
        zeros.read_exact(&mut byte).unwrap();
    }
}

fn bulk() {
    let mut file = BufWriter::new(File::create("/dev/null").unwrap());
    let block = [0; 4000];
    turns(1000).for_each(|_| file.write_all(black_box(&block)).unwrap());
    io::copy(&mut File::open("/dev/zero").unwrap().take(4 << 20), &mut io::sink()).unwrap();
}

fn formatting() {
    let mut text = String::with_capacity(100_000);
    for turn in turns(10_000) {
        write!(text, "{turn},").unwrap(); // formatting
    }
    black_box(&text);
}

fn appended() {
    let mut text = String::with_capacity(100_000);
    turns(10_000).for_each(|_| text.push_str(black_box("1,")));
    black_box(&text);
}

fn floats() {
    let mut text = String::with_capacity(100_000);
    for turn in turns(1000) {
        write!(text, "{:.2},{turn:>8}", f64::from(turn)).unwrap();
    }
    black_box(&text);
}

fn set_up() {
    for _ in turns(500) {
        let pattern = glob::Pattern::new(black_box("src/**/[a-m]*.rs")).unwrap(); // repeated-set-up
        black_box(&pattern);
    }
}

fn set_up_once() {
    let pattern = glob::Pattern::new(black_box("src/**/[a-m]*.rs")).unwrap();
    turns(500).for_each(|_| _ = black_box(pattern.matches("src/lib.rs")));
}

#[inline(never)]
fn mix(sum: u32, item: u32) -> u32 {
    sum.rotate_left(5) ^ item
}

fn calls() {
    let mut sum = 0;
    for turn in turns(200_000) {
        sum = mix(sum, turn); // not-inlined
    }
    black_box(sum);
}

fn dynamic() {
    let (step, mut sum) = (black_box(mix as fn(u32, u32) -> u32), 0);
    for turn in turns(200_000) {
        sum = step(sum, turn);
    }
    black_box(sum);
}

fn checks() {
    let (left, right) = black_box((vec![1_u32; 200_000], vec![2_u32; 200_000]));
    let (mut sum, mut index) = (0_u32, 0);
    while index < black_box(200_000) {
        sum = sum.wrapping_add(left[index] * right[index]); // bounds-checks
        index += 1;
    }
    black_box(sum);
}

fn zipped() {
    let (left, right) = black_box((vec![1_u32; 200_000], vec![2_u32; 200_000]));
    black_box(left.iter().zip(&right).fold(0_u32, |sum, (a, b)| sum.wrapping_add(a * b)));
}
