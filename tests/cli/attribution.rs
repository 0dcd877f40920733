//! Cost lands on the right line of real release builds.

use serde_json::{Value, json};

use crate::harness::*;
use crate::project::Project;

/// The row of the demo's line that ends in the comment `marker`.
fn line<'a>(report: &'a Value, marker: &str) -> &'a Value {
    let is_marked = |row: &&Value| {
        row["source"]
            .as_str()
            .is_some_and(|text| text.ends_with(marker))
    };
    rows(report)
        .iter()
        .find(is_marked)
        .unwrap_or_else(|| panic!("no line `{marker}` in {report:#}"))
}

#[test]
fn each_kind_of_cost_lands_on_its_line_however_the_program_is_built() {
    let profiler = Profiler::in_demo();
    for profile in ["release", "lto", "packed", "unpacked"] {
        let report = profiler.json(&format!(
            "callgrind --profile {profile} --cache-sim --mine --by line --sort D1mr -n 99 -- 3000"
        ));
        assert_adds_up(&report);
        assert_eq!(report["warnings"], json!([]));
        assert_eq!(
            line(&report, "column-major walk"),
            &rows(&report)[0],
            "{profile}"
        );
        for (marker, least) in [
            ("iterator chain", 1_500_000),
            ("allocation in a loop", 1_500_000),
            ("sort callback", 700_000),
        ] {
            assert!(
                line(&report, marker)["self"]["Ir"].as_i64().unwrap() > least,
                "{marker} with {profile}"
            );
        }
        let functions = profiler.json("report --mine --threshold 0");
        for (name, declared) in [("app::words::scramble", 14), ("app::words::vowels", 19)] {
            assert_eq!(
                (
                    &row(&functions, name)["file"],
                    &row(&functions, name)["line"]
                ),
                (&json!("app/src/words.rs"), &json!(declared)),
                "{profile}"
            );
        }
    }
}

#[test]
fn the_default_report_ends_with_five_lines_and_cachegrind_gets_a_hint() {
    let profiler = Profiler::in_demo();
    let text = profiler.run("callgrind --release -- 3000").exits(0).stdout;
    assert_eq!(
        text.lines()
            .rev()
            .skip(2)
            .take_while(|line| line.contains("app/src/"))
            .count(),
        5,
        "{text}"
    );
    assert!(
        text.lines()
            .last()
            .unwrap()
            .contains("cargo profiler explain app/src/words.rs:22")
    );
    profiler
        .run("cachegrind --release -- 3000")
        .exits(0)
        .says("cargo profiler callgrind --mine --by line");
}

#[test]
fn stacks_make_attribution_exact() {
    let profiler = Profiler::in_demo();
    let report = profiler.json("callgrind --release --stacks --mine -n 5 -- 3000");
    assert!(
        rows(&report).iter().all(|row| row["estimated"] == false),
        "{report:#}"
    );
    for view in ["report", "tree"] {
        profiler.run(view).prints("of Ir has a complete stack");
    }
}

#[test]
fn code_that_the_compiler_adds_is_not_the_users() {
    let profiler = Profiler::in_demo();
    let text = profiler
        .run("callgrind -p lab --bin behave --mine --by line --threshold 0")
        .exits(0)
        .prints("env::args()")
        .stdout;
    assert!(
        !text.contains("ALLOCATOR") && !text.contains("precondition_check"),
        "{text}"
    );
}

#[test]
fn jumps_show_branches_and_lines_that_never_ran() {
    let profiler = Profiler::in_demo();
    profiler.run("callgrind --release --jumps -- 100").exits(0);
    let report = profiler.json("annotate --function distinct");
    assert_eq!(line(&report, "never runs")["never_ran"], true);
    assert_eq!(
        rows(&report)
            .iter()
            .filter(|row| row["never_ran"] == true)
            .count(),
        1
    );
    profiler
        .run("annotate --file matrix.rs")
        .prints("branch taken");
}

#[test]
fn only_measures_one_function_and_explains_those_it_cannot() {
    let profiler = Profiler::in_demo();
    let report = profiler.json("callgrind --release --only sum_by_columns -- 10");
    assert_eq!(
        row(&report, "app::matrix::sum_by_columns")["self"],
        report["totals"]
    );
    profiler
        .run("callgrind --release --only scramble")
        .exits(1)
        .says("inlined into its callers");
    profiler
        .run("callgrind --release --only vowles")
        .exits(1)
        .says("app::words::vowels");
    profiler
        .run("callgrind --release --only app::words::.*")
        .exits(1)
        .says("takes one function");
}

#[test]
fn tests_are_measured_without_their_harness() {
    let profiler = Profiler::in_demo();
    let total = |options: &str| {
        profiler.json(&format!("callgrind --release {options}"))["totals"]["Ir"]
            .as_i64()
            .unwrap()
    };
    assert!(total("--test words -- counts_vowels") < 10_000);
    assert!(total("--test words --with-harness -- counts_vowels") > 300_000);
    assert!(total("--lib") < 200_000);
    for tool in ["callgrind", "callgrind --with-harness", "cachegrind"] {
        profiler
            .run(&format!("{tool} --release --test words -- no_such_test"))
            .exits(1)
            .says("no test ran");
    }
}

#[test]
fn a_saved_run_outlives_its_program_and_its_source() {
    let mut profiler = Profiler::in_demo();
    let source = "fn main() {\n    let sum: u64 = (0..99_999).map(std::hint::black_box).sum(); // hot\n    println!(\"{sum}\");\n}\n";
    profiler
        .write(
            "app/Cargo.toml",
            "[package]\nname = \"brief\"\nedition = \"2024\"\n",
        )
        .write("app/src/main.rs", source);
    profiler.folder = profiler.path("app");
    let output = profiler
        .command("callgrind --release")
        .env("CARGO_TARGET_DIR", profiler.path("target"))
        .output();
    Output::of(output.unwrap()).exits(0);
    let before = profiler.json("report --mine --by line");
    std::fs::remove_dir_all(profiler.path("target")).unwrap();
    profiler.write("app/src/main.rs", "fn main() {}\n");
    let after = profiler.json("report --mine --by line");
    assert_eq!(
        (&after["rows"], &line(&after, "// hot")["line"]),
        (&before["rows"], &json!(2))
    );
    assert!(
        after["warnings"][0]
            .as_str()
            .unwrap()
            .contains("has changed since the run")
    );
}

#[test]
fn cost_without_a_line_or_past_the_end_is_shown() {
    let profiler = Profiler::new();
    profiler.write("a.rs", "one\ntwo\n").write(
        "p",
        "events: Ir\nfl=a.rs\nfn=f\n0 10\n2 20\n9 30\nfl=gone.rs\nfn=g\n4 40\n",
    );
    assert_adds_up(&profiler.json("annotate $T/p"));
    profiler
        .run("annotate $T/p")
        .prints("(no line)")
        .prints("(past the end of the file)")
        .prints("gone.rs (source not found)");
}

#[test]
fn a_closures_calls_are_not_added_to_the_call_that_runs_it() {
    let calls =
        "fn=main\n1 1\ncfn=collect\ncalls=1 1\n1 11\nfn=closure\n1 1\ncfn=leaf\ncalls=1 1\n1 9\n";
    let profile = format!(
        "events: Ir\nfl=a.rs\n{calls}fn=collect\n5 1\ncfn=closure\ncalls=1 1\n5 10\nfn=leaf\n9 9\n"
    );
    let report = Profiler::new()
        .run_with_input("annotate - --format json", profile.as_bytes())
        .json();
    assert_eq!(
        (
            &rows(&report)[0]["callees"]["Ir"],
            &rows(&report)[0]["estimated"]
        ),
        (&json!(10), &json!(false))
    );
}

#[test]
fn overlapping_listings_are_printed_once() {
    let profiler = Profiler::new();
    profiler
        .write("a.rs", "fn outer() {\n    || shared();\n}\n")
        .write(
            "p",
            "events: Ir\nfl=a.rs\nfn=a::outer\n1 20\nfn=a::outer::{{closure}}\n2 10\n",
        );
    let text = profiler
        .run("report $T/p --source")
        .prints("\na::outer\n")
        .prints("\na::outer::{closure}\n")
        .stdout;
    assert_eq!(text.matches("shared()").count(), 1);
}

const TIMED: &str = "\
#![feature(test)]
extern crate test;
use std::hint::black_box;

#[inline(never)]
fn spin() {
    for step in 0..black_box(1000) {
        black_box(step);
    }
}

#[bench]
fn timed(bencher: &mut test::Bencher) {
    bencher.iter(|| {
        spin();
        black_box(0)
    });
}
";

#[test]
fn a_call_that_was_under_way_does_not_put_the_whole_cost_on_its_line() {
    let manifest = "[package]\nname = 'app'\nedition = '2021'\n[workspace]\n";
    let project = Project::with_files(&[("Cargo.toml", manifest), ("src/lib.rs", TIMED)]);
    project.run_with(("RUSTC_BOOTSTRAP", "1"), "bench").exits(0);

    let listing = project.json("annotate --benchmark timed --file src/lib.rs", 0);
    let cost_of = |line: u32| -> i64 {
        let rows = rows(&listing).iter().filter(|row| row["line"] == line);
        let costs = rows.flat_map(|row| [&row["self"]["Ir"], &row["callees"]["Ir"]]);
        costs.filter_map(Value::as_i64).sum()
    };
    assert_eq!(cost_of(1), 0, "{listing:#}");
    assert!(cost_of(15) > 3000, "{listing:#}");
    // The harness's own work between its readings of the clock stays on the line that caused it.
    let explained = project.json("explain src/lib.rs:14 --benchmark timed", 0);
    assert_eq!(explained["cost"], cost_of(14));
}
