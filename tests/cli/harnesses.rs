//! `bench` counts one iteration of the timed region, under every harness.

use serde_json::{Value, json};

use crate::harness::*;

/// The most instructions that a count may have beyond the benchmark's own.
const OVERHEAD: i64 = 200;

fn instructions(row: &Value) -> i64 {
    row["totals"].ir()
}

/// What a function cost in an iteration of a benchmark, and how often it was called.
fn function(profiler: &Profiler, row: &Value, name: &str) -> (i64, i64) {
    let report = profiler.json(&format!("function {name} {}", row["run"].text()));
    let (cost, calls, batch) = (
        report["inclusive"].ir(),
        report["calls"].int(),
        row["batch"].int(),
    );
    assert_eq!(calls % batch, 0, "{report}");
    (cost / batch, calls / batch)
}

fn spins(profiler: &Profiler, row: &Value) -> i64 {
    function(profiler, row, "suite::spin").1
}

/// The benchmark's count is one call of the function, and next to nothing else.
#[track_caller]
fn assert_is_one_call(profiler: &Profiler, row: &Value, name: &str) {
    let (cost, calls) = function(profiler, row, name);
    assert_eq!(calls, 1, "{row}");
    let overhead = instructions(row) - cost;
    assert!((0..OVERHEAD).contains(&overhead), "{cost} in {row}");
    let (spinning, spins) = function(profiler, row, "suite::spin");
    assert!(spins == 1 && (3000..8000).contains(&spinning), "{row}");
}

#[test]
fn criterion_is_measured_between_its_own_readings_of_the_clock() {
    let profiler = Profiler::in_project("suite");
    for target in ["new_criterion", "old_criterion"] {
        let suite = profiler.json(&format!("bench --bench {target}"));
        assert_eq!((rows(&suite).len(), &suite["warnings"]), (10, &json!([])));
        assert_has!(rows(&suite)[0], {"harness": "criterion", "target": format!("bench:{target}")});
        assert!(instructions(row(&suite, "empty")) < OVERHEAD);
        for name in ["spin", "spin (a+b) [c]", "batched", "async"] {
            assert_is_one_call(&profiler, row(&suite, name), "suite::spin");
        }
        for name in ["clock", "custom"] {
            assert_is_one_call(&profiler, row(&suite, name), "with_clock");
        }
        assert_eq!(spins(&profiler, row(&suite, "thread")), 1);
        assert_eq!(row(&suite, "hash/500")["allocations"], 501);

        let again = profiler.json(&format!("bench --bench {target} ^hash/"));
        assert_eq!(names(&again), ["hash/500"]);
        assert_eq!(rows(&again)[0]["totals"], row(&suite, "hash/500")["totals"]);
    }
}

#[test]
fn divan_runs_one_iteration_on_one_thread() {
    let profiler = Profiler::in_project("suite");
    let suite = profiler.json("bench --bench with_divan");
    assert_eq!(column(&suite["rows"], "harness"), ["divan"; 4]);
    assert!(instructions(row(&suite, "with_divan::empty")) < OVERHEAD);
    for name in ["with_divan::spins::1000", "with_divan::batched"] {
        assert_is_one_call(&profiler, row(&suite, name), "suite::spin");
    }
    assert_is_one_call(&profiler, row(&suite, "with_divan::clock"), "with_clock");
}

#[test]
fn libtest_gives_its_benchmarks_and_on_request_its_tests() {
    let profiler = Profiler::in_project("suite");
    let suite = profiler.json("bench --bench with_libtest --lib");
    assert_eq!(names(&suite), ["spins", "clock", "spins", "thread"]);
    assert_eq!(spins(&profiler, row(&suite, "thread")), 1);
    assert_eq!(rows(&suite)[0]["target"], "lib:suite");
    let called = ["suite::spin", "with_clock", "suite::spin"];
    for (row, name) in rows(&suite).iter().zip(called) {
        assert_is_one_call(&profiler, row, name);
    }
    expect! { profiler; "report --benchmark spins" => 1, says "1/3  spins" }
}

#[test]
fn with_no_target_named_it_takes_those_of_cargo_bench_and_the_workloads() {
    let profiler = Profiler::in_project("suite");
    let list = profiler.json("bench --list");
    assert_eq!(rows(&list).len(), 26);
    assert_eq!(row(&list, "homemade")["harness"], Value::Null);
    assert_eq!(row(&list, "whole")["harness"], "workload");

    expect! { profiler; "bench homemade" => 0, prints "unknown harness, run whole" }
    let suite = profiler.json("bench whole --cache-sim");
    assert_eq!(spins(&profiler, row(&suite, "whole")), 3);
    let totals = &row(&suite, "whole")["totals"];
    assert!(totals["CEst"].int() > totals.ir());
    profiler
        .run("bench no-such-name")
        .exits(1)
        .says("no benchmark matches");
}

#[test]
fn a_benchmark_that_fails_has_no_number_and_stops_no_other() {
    let profiler = Profiler::in_project("suite");
    for (request, cause) in [("panic", "panicked"), ("twice", "region was not found")] {
        let line = format!(
            "bench --bench new_criterion 'fails|empty' --env FAIL={request} --save bad --format json"
        );
        let suite = profiler.run(&line).exits(4).says("was not named").json();
        let failed = row(&suite, "fails on request");
        assert_has!(failed, {"totals": null, "run": null});
        assert!(failed["error"].text().contains(cause), "{failed}");
        assert!(instructions(row(&suite, "empty")) < OVERHEAD);
        expect! { profiler; "report --limit Ir=999999" => 1 }
    }
}

#[test]
fn codspeeds_stand_ins_are_measured_and_harnesses_that_cannot_be_are_skipped() {
    let profiler = Profiler::in_project("others");
    let suite = profiler.json("bench --benches");
    assert_eq!(names(&suite), ["codspeed_divan::spin"]);
    for row in rows(&suite) {
        let (cost, calls) = function(&profiler, row, "others::spin");
        assert!(calls == 1 && instructions(row) < cost + 1000, "{row}");
    }
    let warnings = suite["warnings"].to_string();
    assert!(warnings.contains("because bencher repeats") && warnings.contains("because iai runs"));

    expect! { profiler;
        "bench --bench with_iai --limit Ir=1000" => 1, says "`bench:with_iai` is skipped";
    }
}

#[test]
fn a_name_may_have_two_lines_but_not_two_benchmarks() {
    let profiler = Profiler::in_project("suite");
    let suite = profiler.json("bench --bench odd_names --skip repeated");
    assert_eq!(names(&suite), ["spin", "on two\nlines"]);
    expect! { profiler; "bench --bench odd_names repeated" => 4, prints "has the same name" }
}

#[test]
fn the_usual_seeds_repeat() {
    let profiler = Profiler::in_project("others");
    let [first, second] = [(); 2].map(|()| profiler.json("bench --lib"));
    assert_eq!(rows(&first).len(), 4);
    for name in ["from_fastrand", "from_foldhash", "from_the_system_call"] {
        let [first, second] = [&first, &second].map(|suite| row(suite, &format!("seeds::{name}")));
        assert_eq!(first["totals"], second["totals"], "{name}");
    }
}
