//! `--time` for a program, and the layouts that it runs in.

use std::collections::BTreeSet;

use crate::harness::*;
use crate::project::*;

/// It notes where its code and its first block are, and sleeps as often as its input says.
const PROGRAM: &str = r#"use std::io::{self, Write};

#[inline(never)]
fn nap() {
    std::thread::sleep(std::time::Duration::from_millis(1));
}

fn main() {
    let block = std::hint::black_box(vec![0_u8; 5000]);
    let distance = (nap as *const () as isize) - (main as *const () as isize);
    let log = std::fs::File::options().append(true).create(true).open("places");
    writeln!(log.unwrap(), "{distance} {}", block.as_ptr().addr() % 4096).unwrap();
    io::stdin().lines().for_each(|_| nap());
}
"#;

fn slowed_down() -> Profiler {
    let project = with_main(PROGRAM);
    project.edit("src/main.rs", "from_millis(1)", "from_millis(20)");
    project
}

#[test]
fn a_program_is_timed_with_its_input_in_many_layouts() {
    let project = slowed_down();
    // A build that is there already has not kept the inputs of its link.
    expect! { project; "callgrind --release" => 0 }
    let line = "callgrind --release --against HEAD --limit time=50% --format json";
    let report = project.run_with_input(line, "1\n2\n").exits(3).json();
    assert!(report["time"]["ns"].as_f64() > Some(4e7), "{report:#}");
    if cfg!(target_arch = "x86_64") {
        assert!(report["time"]["layouts"].as_u64() >= Some(8), "{report:#}");
        let places = project.read("app/places");
        let (code, heap): (BTreeSet<&str>, BTreeSet<&str>) = places
            .lines()
            .filter_map(|line| line.split_once(' '))
            .unzip();
        assert!(code.len() >= 8 && heap.len() >= 5, "{places}");
    }
}

#[test]
fn another_linker_gives_one_layout_and_says_so() {
    expect! { slowed_down();
        "RUSTFLAGS=-Clink-arg=-fuse-ld=bfd cachegrind --release --against HEAD --time" => 0,
            prints "over 1 layout.", prints "leaves out where the linker put the code";
    }
}

#[test]
fn a_time_that_cannot_be_taken_is_refused_before_the_build() {
    let project = slowed_down();
    expect! { project;
        "callgrind --time" => 2, says "--against";
        "callgrind --baseline 1 --limit time=5%" => 2, says "--against";
        "callgrind --against HEAD --time --only nap" => 2, says "whole process";
        "heap --against HEAD --limit time=5%" => 2, says "callgrind";
    }
    assert!(!project.path("app/target").exists());
}
