//! Allocations are counted right under any allocator, or not at all.

use serde_json::Value;

use crate::harness::*;
use crate::project::*;

/// `ALLOCATE` and `RELEASE` stand for the bodies of the allocator's methods.
const PROGRAM: &str = r#"#![allow(unused, unsafe_op_in_unsafe_fn)]
use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

struct Custom;
#[global_allocator]
static ALLOCATOR: Custom = Custom;
unsafe impl GlobalAlloc for Custom {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 { ALLOCATE }
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) { RELEASE }
}

static USED: AtomicUsize = AtomicUsize::new(0);
static mut MEMORY: [u128; 1 << 16] = [0; 1 << 16];
#[inline(always)]
unsafe fn bump(size: usize) -> *mut u8 {
    (&raw mut MEMORY).cast::<u128>().add(USED.fetch_add(size.div_ceil(16), Relaxed)).cast()
}
#[inline(never)]
unsafe fn forward(layout: Layout) -> *mut u8 { black_box(System.alloc(layout)) }

#[inline(never)]
fn boxes() {
    for _ in 0..1000 { black_box(Box::new([1_u8; 48])); }
    for _ in 0..10 { black_box(Box::new([1_u8; 480])); }
}
fn main() { boxes() }
#[test]
fn allocates() { boxes() }
"#;

fn with_allocator(allocate: &str, release: &str, functions: &str) -> Profiler {
    let program = PROGRAM.replace("ALLOCATE", allocate);
    with_main(&(program.replace("RELEASE", release) + functions))
}

/// The allocator calls `entry`, next to the `mi_free` by which mimalloc is recognised.
fn with_mimalloc(entry: &str) -> Profiler {
    let functions = format!(
        "#[unsafe(no_mangle)] #[inline(never)]
        unsafe extern \"C\" fn {entry}(words: usize) -> *mut u8 {{ bump(8 * words) }}
        #[unsafe(no_mangle)] #[inline(never)]
        extern \"C\" fn mi_free(block: *mut u8) {{ black_box(block); }}"
    );
    let allocate =
        format!("black_box({entry} as unsafe extern \"C\" fn(_) -> _)(layout.size().div_ceil(8))");
    let release = "black_box(mi_free as extern \"C\" fn(_))(block)";
    with_allocator(&allocate, release, &functions)
}

fn explained(project: &Profiler) -> Value {
    expect! { project; "callgrind --release" => 0 }
    project.json("explain app::boxes")["facts"]["allocations"].clone()
}

#[test]
fn an_inlined_allocator_that_makes_no_call_gives_no_count() {
    let partly = "if layout.size() > 100 { System.alloc(layout) } else { bump(layout.size()) }";
    for allocate in ["bump(layout.size())", partly] {
        let project = with_allocator(allocate, "", "");
        assert_eq!(explained(&project), Value::Null);
        expect! { project;
            "explain app::boxes" => 0, prints "was inlined";
            "report --limit allocations=100" => 1, says "#[inline(never)]";
            "report --limit Ir=99_000_000" => 0;
        }
    }
}

#[test]
fn a_benchmark_whose_allocations_are_unknown_gets_no_verdict() {
    let project = with_allocator("bump(layout.size())", "", "");
    project.shell("mv src/main.rs src/lib.rs");
    let suite = project.json_with_code("bench --lib --limit allocations=100", 1);
    assert_eq!(suite["rows"][0]["allocations"], Value::Null);
    expect! { project; "report --limit Ir=99_000_000" => 0 }
}

#[test]
fn an_inlined_allocator_that_passes_each_request_on_is_counted() {
    for inner in ["System.alloc(layout)", "forward(layout)"] {
        let allocate = format!("USED.fetch_add(1, Relaxed); {inner}");
        let project = with_allocator(&allocate, "System.dealloc(block, layout)", "");
        assert_eq!(explained(&project), 1010);
    }
}

#[test]
fn mimallocs_entry_for_small_blocks_is_seen() {
    let project = with_mimalloc("mi_wmalloc_small");
    assert_eq!(explained(&project), 1010);
    let heap = project.json("heap --release");
    assert_has!(heap["rows"][0]["self"], {"Blocks": 1000, "Bytes": 48_000});
}

#[test]
fn an_unknown_entry_of_mimalloc_is_named_and_passes_no_gate() {
    let project = with_mimalloc("mi_obtain");
    assert_eq!(explained(&project), Value::Null);
    expect! { project; "heap --release --limit Blocks=100" => 1, says "`mi_obtain`" }
}

const TESTS: &str = "use std::hint::black_box;
#[test]
fn nothing() {}
#[test]
fn large() { black_box(vec![1_u8; 500_000]); }
#[test]
fn small() { for _ in 0..3 { black_box(vec![1_u8; 1000]); } }
#[test]
fn thread() { std::thread::spawn(|| drop(black_box(vec![1_u8; 70_000]))).join().unwrap(); }
";

#[test]
fn the_heap_of_a_test_leaves_the_harness_out() {
    let project = with_library(TESTS);
    let totals = |options: &str| {
        let report = project.json(&format!("heap --lib {options}"));
        ["Blocks", "Bytes", "Peak"].map(|event| report["totals"][event].int())
    };
    assert_eq!(totals("--limit Blocks=0 -- nothing"), [0, 0, 0]);
    let large = totals("--limit Peak=500_000 -- large");
    assert_eq!(large, [1, 500_000, 500_000]);
    assert!((70_000..71_000).contains(&totals("-- thread")[1]));
    assert!(totals("--with-harness -- nothing")[0] > 100);

    assert_eq!(totals("-- small")[..2], [3, 3000]);
    expect! { project;
        "report" => 0, prints "`Peak` is a lower bound";
        "report --limit Peak=10" => 1, says "--with-harness";
        "heap --lib -- misspelt" => 1, says "no test";
    }
}
