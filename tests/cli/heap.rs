//! `heap`, and DHAT's files as profiles.

use serde_json::{Value, json};

use crate::harness::*;
use crate::project::*;

const SOURCE: &str = "lab/src/bin/heap.rs";
const RECORD: &str = "heap --release -p lab --bin heap";
const MIB: i64 = 1 << 20;

/// The row of the line that ends in `marker`.
#[track_caller]
fn line<'a>(report: &'a Value, marker: &str) -> &'a Value {
    let number = line_of(SOURCE, marker);
    row_where(report, |row| row["line"] == number)
}

/// The program's allocations are in its source, whoever recorded them.
#[track_caller]
fn assert_known_to_the_byte(report: &Value) {
    assert_adds_up(report);
    for (marker, expected) in [
        ("holds the peak", [MIB + 1_000, 2, MIB + 1_000, 0]),
        ("never read", [32_000, 1_000, 0, 0]),
        ("128 numbers", [8 * (4 + 8 + 16 + 32 + 64 + 128), 6, 0, 0]),
        ("at every level", [30, 3, 0, 0]),
        ("// leaks", [5_000, 1, 5_000, 5_000]),
    ] {
        let row = line(report, marker);
        let costs = ["Bytes", "Blocks", "Peak", "Leaked"].map(|event| &row["self"][event]);
        assert_eq!(json!(costs), json!(expected), "{marker}");
        assert_has!(row, {"estimated": false, "calls": null});
    }
}

#[test]
fn the_report_has_the_users_lines_and_valgrinds_totals() {
    let profiler = Profiler::in_demo();
    let report = profiler.json(&format!("{RECORD} --threshold 0"));
    assert_known_to_the_byte(&report);
    assert_has!(report, {"events": ["Bytes", "Blocks", "Peak", "Leaked", "Read", "Written"], "warnings": []});
    assert_has!(line(&report, "never read"), {"average_size": 32, "never_read": 1000, "short_lived": 1000});

    let log = profiler.read("store/runs/1/valgrind.log").replace(',', "");
    let totals = &report["totals"];
    let (bytes, blocks) = (&totals["Bytes"], &totals["Blocks"]);
    for expected in [
        format!("Total:     {bytes} bytes in {blocks} blocks"),
        format!("At t-gmax: {} bytes", totals["Peak"]),
        format!("At t-end:  {} bytes", totals["Leaked"]),
        format!("Reads:     {} bytes", totals["Read"]),
        format!("Writes:    {} bytes", totals["Written"]),
    ] {
        assert!(log.contains(&expected), "no `{expected}` in {log}");
    }
    let closure = format!("heap::main::{{closure:{}}}", line_of(SOURCE, "// leaks"));
    let tree = profiler.json("tree --threshold 0");
    assert_eq!(labelled(&tree, &closure)["inclusive"]["Bytes"], 5000);
    profiler.run("report --format csv").prints(",32000,");
}

#[test]
fn a_gate_and_a_sweep_follow_the_peak() {
    let profiler = Profiler::in_demo();
    profiler.json(&format!("{RECORD} --save small -- 1000000"));
    profiler.json(&format!("{RECORD} -- 2000000"));
    expect! { profiler;
        "diff small --limit Blocks=0% --limit Bytes=1%@churn" => 0, prints "+976.6 KiB";
        "diff small --limit Peak=5%" => 3;
    }

    let sweep =
        profiler.json("sweep --release -p lab --bin heap --sort Peak --param n=4000,8000 -- {n}");
    assert_has!(row(&sweep, "heap::hold")["points"], [{"x": 4000, "cost": 5000}, {"x": 8000, "cost": 9000}]);
}

#[test]
fn a_failed_program_and_a_cut_stack_are_reported() {
    expect! { Profiler::in_demo();
        "{RECORD} -- 'no\nsize'" => 4, prints "it panicked", prints "Total Allocated";
        "{RECORD} -- 1 600" => 0, prints "were cut at the limit of 500 frames";
        "report --limit Bytes=9999999@heap::main" => 1, says "cut short";
        "heap --only main" => 2, says "does not apply to the heap";
    }
}

/// Builds the program with a `#[global_allocator]` that is made of `functions`.
fn with_allocator(allocate: &str, functions: &str) -> Output {
    let allocator = format!(
        "struct Arena;
        #[global_allocator]
        static ALLOCATOR: Arena = Arena;
        unsafe impl std::alloc::GlobalAlloc for Arena {{
            unsafe fn alloc(&self, layout: std::alloc::Layout) -> *mut u8 {{ {allocate} }}
            unsafe fn dealloc(&self, block: *mut u8, _: std::alloc::Layout) {{ black_box(release as extern \"C\" fn(_))(block) }}
        }}
        static mut BYTES: [u128; 1 << 18] = [0; 1 << 18];
        static mut USED: usize = 0;
        unsafe fn take(size: usize) -> *mut u8 {{
            unsafe {{ USED += size.div_ceil(16); (&raw mut BYTES).cast::<u128>().add(USED - size.div_ceil(16)).cast() }}
        }}
        {functions}"
    );
    let project = with_main(&(read_testdata(&format!("demo/{SOURCE}")) + &allocator));
    project.run("heap --release --threshold 0 --format json --limit Blocks=9999")
}

#[test]
fn an_allocator_with_the_symbols_of_mimalloc_is_intercepted() {
    let functions = "#[unsafe(no_mangle)] extern \"C\" fn mi_malloc(size: usize) -> *mut u8 { unsafe { take(size) } }
        #[unsafe(export_name = \"mi_free\")] extern \"C\" fn release(block: *mut u8) { black_box(block); }";
    let allocate = "black_box(mi_malloc as extern \"C\" fn(_) -> _)(layout.size())";
    assert_known_to_the_byte(&with_allocator(allocate, functions).exits(0).json());
}

#[test]
fn an_allocator_that_dhat_cannot_see_is_named_and_passes_no_gate() {
    let release = "extern \"C\" fn release(_: *mut u8) {}";
    let output = with_allocator("unsafe { take(layout.size()) }", release).exits(1);
    output.prints("`#[global_allocator]` that does not call `malloc`");
}

#[test]
fn files_of_each_producer_give_the_same_lines() {
    let profiler = Profiler::new();
    for producer in ["3.19", "3.27", "bare-names", "dhat-crate"] {
        let line = format!("report heap/{producer}.json.gz --threshold 0");
        let report = profiler.json(&line);
        assert_known_to_the_byte(&report);
        // The default report reads less of each stack, to the same effect.
        let whole = profiler.json(&format!("{line} --mine --by line"));
        let allocating = rows(&whole).iter().filter(|row| row["self"]["Blocks"] != 0);
        assert!(rows(&report).iter().eq(allocating), "{producer}");
    }
    let of_the_crate = profiler.json("report heap/dhat-crate.json.gz");
    assert_has!(
        of_the_crate["events"],
        ["Bytes", "Blocks", "Peak", "Leaked"]
    );
    assert_eq!(rows(&of_the_crate)[0]["never_read"], Value::Null);

    let ad_hoc = profiler.json("report heap/ad-hoc.json.gz");
    assert_eq!(ad_hoc["totals"], json!({"Units": 55, "Events": 10}));
    profiler
        .run("report heap/copy.json.gz")
        .exits(0)
        .prints("Total Copied");
}

#[test]
fn no_view_estimates_and_an_export_keeps_it_so() {
    let profiler = Profiler::new();
    expect! { profiler; "export heap/3.27.json.gz --to callgrind -o $T/export" => 0 }
    for view in [
        "report --by crate --inclusive",
        "report --mine --by line --inclusive",
        "callers descend --mine --by line",
        "function descend",
        "tree --invert",
        "annotate",
    ] {
        let json = |file| {
            profiler
                .json(&format!("{view} --threshold 0 {file}"))
                .to_string()
        };
        let report = json("heap/3.27.json.gz");
        assert!(!report.contains("\"estimated\":true") && !report.contains("\"calls\":0"));
        assert_eq!(report, json("$T/export"));
    }
    profiler
        .run("cycles heap/3.27.json.gz")
        .exits(1)
        .says("DHAT records none");
}

#[test]
fn a_heap_profile_is_never_mixed_with_another_kind() {
    let profiler = Profiler::new();
    let (heap, other) = ("heap/3.19.json.gz", "valgrind/shop.callgrind");
    for line in [
        format!("report {heap} {other}"),
        format!("report {other} {heap}"),
        format!("diff {heap} {other}"),
        format!("annotate {heap} --baseline {other}"),
        format!("flamegraph {other} --baseline {heap} -o -"),
        format!("html {other} --baseline {heap} -o -"),
    ] {
        expect! { profiler; "{line}" => 1, says "{heap}", says "{other}", says "a heap profile" }
    }
    profiler
        .run(&format!("diff {heap} heap/copy.json.gz"))
        .exits(1)
        .says("copied bytes");
}

#[test]
fn a_damaged_file_is_an_error_and_one_as_people_save_it_is_not() {
    let whole = r#"{"dhatFileVersion":2,"mode":"heap","pps":[{"tb":8,"tbk":1,"fs":[1]}],
        "ftbl":["[root]","0x1: app::main (/app/src/main.rs:3)"]}"#;
    for (text, message) in [
        (whole[..80].to_owned(), "ends too early"),
        (whole.replace("[1]", "[2]"), "there is no frame 2"),
        (whole.replace(":8", ":-8"), "not a valid DHAT file"),
        (
            whole.replace(":8", &format!(":{}", u64::MAX)),
            "does not fit",
        ),
        (whole.replace(":2,", ":3,"), "version 3"),
        (whole.replace("heap", "stack"), "the mode `stack`"),
        ("{\"rows\": []}".to_owned(), "it is JSON, but not DHAT's"),
    ] {
        expect! { with_profile(text); "report $T/p" => 1, says "{message}" }
    }
    let saved = format!("\u{feff}\r\n{}\r\n", whole.replace('\n', "\r\n"));
    let [clean, saved] = [whole, &saved].map(|text| with_profile(text).text("report $T/p"));
    assert_eq!(clean, saved);
}

#[test]
fn a_store_of_format_3_opens_whole() {
    let profiler = Profiler::new();
    assert_known_to_the_byte(&profiler.json("report 1 --store ../store-v3 --threshold 0"));
    let explained = profiler.json("explain app/src/matrix.rs:6 explained --store ../store-v3");
    assert_eq!(explained["facts"]["bounds_checks"], 512 * 512);
}
