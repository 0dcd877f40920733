//! Cost lands on the right line of real release builds.

use serde_json::{Value, json};

use crate::harness::*;
use crate::project::*;

/// The row of the demo's line that ends in the comment `marker`.
fn line<'a>(report: &'a Value, marker: &str) -> &'a Value {
    row_where(report, |row| {
        row["source"]
            .as_str()
            .is_some_and(|text| text.ends_with(marker))
    })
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
        assert_eq!(line(&report, "column-major walk"), &rows(&report)[0]);
        for (marker, least) in [
            ("iterator chain", 1_500_000),
            ("allocation in a loop", 1_500_000),
            ("sort callback", 700_000),
        ] {
            assert!(line(&report, marker)["self"].ir() > least, "{marker}");
        }
        let functions = profiler.json("report --mine --threshold 0");
        for (name, declared) in [("app::words::scramble", 14), ("app::words::vowels", 19)] {
            assert_has!(row(&functions, name), {"file": "app/src/words.rs", "line": declared});
        }
    }
}

#[test]
fn the_default_report_ends_with_five_lines_and_cachegrind_gets_a_hint() {
    let profiler = Profiler::in_demo();
    let text = profiler.text("callgrind --release -- 3000");
    let last = Vec::from_iter(text.lines().rev());
    assert!(last[0].contains("cargo profiler explain app/src/words.rs:22"));
    let hot = last[2..].iter().take_while(|it| it.contains("app/src/"));
    assert_eq!(hot.count(), 5, "{text}");
    expect! { profiler; "cachegrind --release -- 3000" => 0, says "cargo profiler callgrind --mine --by line" }
}

#[test]
fn stacks_make_attribution_exact() {
    let profiler = Profiler::in_demo();
    let report = profiler.json("callgrind --release --stacks --mine -n 5 -- 3000");
    assert_eq!(column(&report["rows"], "estimated"), [false; 5]);
    expect! { profiler;
        "report" => 0, prints "of Ir has a complete stack";
        "tree" => 0, prints "of Ir has a complete stack";
    }
}

#[test]
fn code_that_the_compiler_adds_is_not_the_users() {
    expect! { Profiler::in_demo();
        "callgrind -p lab --bin behave --mine --by line --threshold 0" => 0,
            prints "env::args()", omits "ALLOCATOR", omits "precondition_check";
    }
}

#[test]
fn jumps_show_branches_and_lines_that_never_ran() {
    let profiler = Profiler::in_demo();
    expect! { profiler; "callgrind --release --jumps -- 100" => 0 }
    let report = profiler.json("annotate --function distinct");
    assert_eq!(line(&report, "never runs")["never_ran"], true);
    let never_ran = rows(&report).iter().filter(|row| row["never_ran"] == true);
    assert_eq!(never_ran.count(), 1);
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
    expect! { profiler;
        "callgrind --release --only scramble" => 1, says "inlined into its callers";
        "callgrind --release --only vowles" => 1, says "app::words::vowels";
        "callgrind --release --only app::words::.*" => 1, says "takes one function";
    }
}

#[test]
fn tests_are_measured_without_their_harness() {
    let profiler = Profiler::in_demo();
    let total =
        |options: &str| profiler.json(&format!("callgrind --release {options}"))["totals"].ir();
    assert!(total("--test words -- counts_vowels") < 10_000);
    assert!(total("--test words --with-harness -- counts_vowels") > 300_000);
    assert!(total("--lib") < 200_000);
    for tool in ["callgrind", "callgrind --with-harness", "cachegrind"] {
        expect! { profiler;
            "{tool} --release --test words -- no_such_test" => 1, says "no test ran";
        }
    }
}

#[test]
fn a_saved_run_outlives_its_program_and_its_source() {
    let project =
        with_main("fn main() {\n    (0..99_999).map(std::hint::black_box).sum::<u64>(); // hot\n}");
    project.text("callgrind --release");
    let before = project.json("report --mine --by line");
    project.shell("rm -r target; echo 'fn main() {}' >src/main.rs");
    let after = project.json("report --mine --by line");
    assert_eq!(after["rows"], before["rows"]);
    assert_eq!(line(&after, "// hot")["line"], 2);
    assert_warns(&after, "has changed since the run");
}

#[test]
fn cost_without_a_line_or_past_the_end_is_shown() {
    let profiler =
        with_profile("events: Ir\nfl=a.rs\nfn=f\n0 10\n2 20\n9 30\nfl=gone.rs\nfn=g\n4 40\n");
    profiler.write("a.rs", "one\ntwo\n");
    assert_adds_up(&profiler.json("annotate $T/p"));
    expect! { profiler;
        "annotate $T/p" => 0,
            prints "(no line)", prints "(past the end of the file)", prints "gone.rs (source not found)";
    }
}

#[test]
fn a_closures_calls_are_not_added_to_the_call_that_runs_it() {
    let calls =
        "fn=main\n1 1\ncfn=collect\ncalls=1 1\n1 11\nfn=closure\n1 1\ncfn=leaf\ncalls=1 1\n1 9\n";
    let profile = format!(
        "events: Ir\nfl=a.rs\n{calls}fn=collect\n5 1\ncfn=closure\ncalls=1 1\n5 10\nfn=leaf\n9 9\n"
    );
    let report = with_profile(profile).json("annotate $T/p");
    assert_has!(rows(&report)[0], {"callees": {"Ir": 10}, "estimated": false});
}

#[test]
fn overlapping_listings_are_printed_once() {
    let profiler =
        with_profile("events: Ir\nfl=a.rs\nfn=a::outer\n1 20\nfn=a::outer::{{closure}}\n2 10\n");
    profiler.write("a.rs", "fn outer() {\n    || shared();\n}\n");
    let text = profiler.text("report $T/p --source");
    assert!(text.contains("\na::outer\n") && text.contains("\na::outer::{closure}\n"));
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
    let project = with_library(TIMED);
    project.text("RUSTC_BOOTSTRAP=1 bench");

    let listing = project.json("annotate --benchmark timed --file src/lib.rs");
    let cost_of = |line: u32| -> i64 {
        let rows = rows(&listing).iter().filter(|row| row["line"] == line);
        let costs = rows.flat_map(|row| [&row["self"]["Ir"], &row["callees"]["Ir"]]);
        costs.filter_map(Value::as_i64).sum()
    };
    assert_eq!(cost_of(1), 0, "{listing:#}");
    assert!(cost_of(15) > 3000, "{listing:#}");
    // The harness's own work between its readings of the clock stays on the line that caused it.
    let explained = project.json("explain src/lib.rs:14 --benchmark timed");
    assert_eq!(explained["cost"], cost_of(14));
}
