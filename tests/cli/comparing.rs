//! Diffs and gates.

use serde_json::json;

use crate::harness::*;

#[test]
fn a_cache_fix_shows_in_the_function_that_had_it() {
    let line = "diff valgrind/shop-before.cachegrind valgrind/shop-after.cachegrind --sort D1mr";
    assert_eq!(names(&Profiler::new().json(line))[0], "app::main");
    Profiler::new().run(line).prints("-34.3%");
}

#[test]
fn another_checkout_has_no_new_or_vanished_row() {
    for by in ["function", "file", "crate"] {
        let line = format!(
            "diff valgrind/shop-before.cachegrind valgrind/shop-other-checkout.cachegrind --threshold 0 --by {by}"
        );
        assert!(
            rows(&Profiler::new().json(&line))
                .iter()
                .all(|row| !row["old"].is_null() && !row["new"].is_null()),
            "{by}"
        );
    }
}

fn pair() -> Profiler {
    let profiler = Profiler::new();
    profiler.write(
        "old",
        "events: Ir Dr\nfn=a::f::h0123456789abcdef\n1 900 0\nfn=a::gone\n1 100 0\n",
    );
    profiler.write(
        "new",
        "events: Ir Dr\nfn=a::f::hfedcba9876543210\n7 890 1\nfn=a::fresh\n1 130 0\n",
    );
    profiler
}

#[test]
fn rows_match_by_name_and_can_be_renamed() {
    let report = pair().json("diff $T/old $T/new");
    assert_eq!(names(&report), ["a::fresh", "a::gone", "a::f"]);
    assert!(row(&report, "a::fresh")["old"].is_null() && row(&report, "a::gone")["new"].is_null());
    let renamed = pair().json(r"diff $T/old $T/new --rename 's/(a)::gone/\1::fresh/'");
    assert_eq!(
        (
            &rows(&renamed)[0]["old"]["Ir"],
            &rows(&renamed)[0]["new"]["Ir"]
        ),
        (&json!(100), &json!(130))
    );
}

#[test]
fn limits_pass_breach_or_fail() {
    let profiler = pair();
    let cases = [
        ("Ir=2%", 0),
        ("ir=1.99%", 3),
        ("Ir=1020", 0),
        ("Ir=1019", 3),
        ("Dr=1000%", 3),
        ("Ir=0%@f", 0),
        ("Ir=500%@fresh", 3),
        ("Ir=500@a::.*", 3),
        ("Ir=2%@nothing", 1),
        ("D1mr=2%", 1),
        ("Ir=nan%", 2),
    ];
    for (limit, code) in cases {
        let output = profiler.run(&format!(
            "diff $T/old $T/new --limit '{limit}' --format json"
        ));
        assert_eq!(output.code, code, "{limit}");
        assert!(code != 3 || output.json()["violations"][0]["limit"] == limit);
    }
}

#[test]
fn a_gate_never_passes_on_a_doubtful_profile() {
    let profiler = pair();
    profiler.write("disagrees", "events: Ir\nfn=f\n1 5\ntotals: 6\n");
    for doubtful in [
        "broken/cut.callgrind",
        "valgrind/c-nothing-collected.callgrind",
        "$T/disagrees",
        "missing",
    ] {
        profiler
            .run(&format!("diff $T/old {doubtful} --limit Ir=1000%"))
            .exits(1);
        profiler
            .run(&format!("diff {doubtful} $T/new --limit Ir=1000000%"))
            .exits(1);
    }
}

#[test]
fn a_collapse_and_unlike_runs_get_warnings() {
    pair()
        .write("tiny", "events: Ir\nfn=a::f\n1 3\n")
        .run("diff $T/old $T/tiny --limit Ir=2%")
        .exits(0)
        .prints("collapsed");
    Profiler::new()
        .run("diff valgrind/shop-before.cachegrind valgrind/shop.callgrind")
        .exits(0)
        .prints("differ in tool");
}

/// Writes a profile of `main` and the functions that it calls.
fn write_run(profiler: &Profiler, path: &str, header: &str, callees: &[(&str, i64)]) {
    let mut text = format!("{header}\nevents: Ir\nfn=main\n1 1\n");
    for (name, cost) in callees {
        text += &format!("fn=main\ncfn={name}\ncalls=1 1\n1 {cost}\nfn={name}\n1 {cost}\n");
    }
    profiler.write(path, text);
}

/// A large workload that stays as it is, and a small one that grows by 79%.
fn folders(names: [&str; 4]) -> Profiler {
    let profiler = Profiler::new();
    let runs = [
        ("pid: 1\ncmd: old/app large", 99_999),
        ("pid: 2\ncmd: old/app small", 99),
        ("pid: 3\ncmd: new/app large", 99_999),
        ("pid: 4\ncmd: new/app small", 178),
    ];
    for (path, (header, cost)) in names.into_iter().zip(runs) {
        write_run(&profiler, path, header, &[("app::parse", cost)]);
    }
    profiler
}

const NAMED: [&str; 4] = ["old/large", "old/small", "new/large", "new/small"];

#[test]
fn each_workload_of_a_folder_is_checked() {
    let numbered = [
        "old/callgrind.out.1",
        "old/callgrind.out.2",
        "new/callgrind.out.2",
        "new/callgrind.out.1",
    ];
    for (files, name) in [(NAMED, "small"), (numbered, "app small")] {
        let profiler = folders(files);
        for (limit, new) in [("Ir=5%", 179), ("Ir=5%@parse", 178)] {
            let line = format!("diff $T/old $T/new --limit {limit} --format json");
            let report = profiler.run(&line).exits(3).json();
            let violations = report["violations"].as_array().unwrap();
            assert_eq!(violations.len(), 1);
            assert_eq!(violations[0]["workload"], name);
            assert_eq!(violations[0]["new"], new);
            assert_eq!(report["new"]["Ir"], 100_179);
            assert_eq!(report["workloads"][1]["old"]["Ir"], 100);
        }
        profiler
            .run("report $T/new --baseline $T/old --limit Ir=5% --format markdown")
            .exits(3)
            .prints(&format!("+79.0% | `{name}` |"));
    }
}

#[test]
fn a_workload_that_is_missing_fails_the_gate_and_a_new_one_does_not() {
    let profiler = folders(NAMED);
    write_run(
        &profiler,
        "new/extra",
        "pid: 5\ncmd: app extra",
        &[("f", 500_000)],
    );
    profiler
        .run("diff $T/old $T/new --limit Ir=80%")
        .exits(0)
        .prints("in `extra`, the baseline has nothing to compare with");
    profiler
        .run("diff $T/new $T/old --limit Ir=80%")
        .exits(1)
        .says("in `extra`, the baseline has this workload");
}

#[test]
fn the_threads_of_one_process_are_one_workload() {
    let profiler = Profiler::new();
    for (folder, first, second) in [("old", 900, 100), ("new", 100, 900)] {
        profiler.write(&format!("{folder}/out"), "");
        for (thread, cost) in [(1, first), (2, second)] {
            let header = format!("pid: 7\ncmd: app\nthread: {thread}");
            let path = format!("{folder}/out-0{thread}");
            write_run(&profiler, &path, &header, &[("work", cost)]);
        }
    }
    let report = profiler.json("diff $T/old $T/new --limit Ir=0%");
    assert_eq!(report["warnings"], json!([]));
    assert!(report["workloads"].is_null());
}

#[test]
fn an_empty_profile_among_good_ones_fails_the_gate() {
    for empty in ["", "cmd: app small\nevents: Ir\ntotals: 0\n"] {
        let profiler = folders(NAMED);
        profiler.write("new/small", empty);
        for line in [
            "diff $T/old $T/new --limit Ir=5%",
            "report $T/new --limit Ir=999999",
        ] {
            profiler.run(line).exits(1).says("`small` is empty");
        }
    }
}

#[test]
fn a_pattern_means_the_same_functions_on_both_sides() {
    let profiler = Profiler::new();
    write_run(
        &profiler,
        "old",
        "",
        &[("app::parse", 500), ("app::parse_args", 9)],
    );
    write_run(&profiler, "args", "", &[("app::parse_args", 9)]);
    write_run(&profiler, "std", "", &[("core::str::parse", 9)]);
    write_run(
        &profiler,
        "both",
        "",
        &[("app::parse", 500), ("core::str::parse", 9)],
    );
    for new in ["args", "std"] {
        profiler
            .run(&format!("diff $T/old $T/{new} --limit Ir=2%@parse"))
            .exits(1)
            .says("`app::parse` is in the baseline but not in the run");
    }
    profiler
        .run("diff $T/old $T/both --limit Ir=2%@parse")
        .exits(0);
    profiler
        .run("diff $T/old $T/args --limit Ir=2%@pars.")
        .exits(0)
        .prints("1 function that only the baseline has, such as `app::parse`");
}

#[test]
fn breaches_come_largest_first_and_a_floor_drops_the_small_ones() {
    let profiler = Profiler::new();
    write_run(
        &profiler,
        "old",
        "",
        &[("a::a", 88), ("a::b", 1000), ("a::c", 5000)],
    );
    write_run(
        &profiler,
        "new",
        "",
        &[("a::a", 176), ("a::b", 1500), ("a::c", 9000)],
    );
    for (limit, expected) in [
        ("Ir=2%@a::", &["a::c", "a::b", "a::a"][..]),
        ("Ir=2%,floor=1_500@a::", &["a::c", "a::b"]),
    ] {
        let line = format!("diff $T/old $T/new --limit {limit} --format json");
        let report = profiler.run(&line).exits(3).json();
        let violations = report["violations"].as_array().unwrap();
        let names: Vec<_> = violations.iter().map(|each| &each["name"]).collect();
        assert_eq!(names, expected);
    }
}

#[test]
fn a_function_keeps_its_cost_when_it_is_inlined() {
    let profiler = Profiler::in_demo();
    for name in ["inlined", "called"] {
        let line = format!("callgrind --release -p lab --bin inlining --save {name} -- {name}");
        profiler.run(&line).exits(0);
    }
    let called = profiler.json("function called::checksum called")["inclusive"]["Ir"].as_i64();

    let renamed = "--rename s/::called::/::inlined::/";
    for runs in ["inlined called", "called inlined"] {
        let line = format!("diff {runs} {renamed} --mine --format json --limit Ir=-50%@checksum");
        let breach = &profiler.run(&line).exits(3).json()["violations"][0];
        for side in ["old", "new"] {
            let difference = breach[side].as_i64().unwrap() - called.unwrap();
            assert!(difference.abs() < 50, "{breach}");
        }
    }
}

#[test]
fn markdown_names_the_workload() {
    Profiler::new()
        .run("diff before ../export-v1.callgrind --store ../store-v1 --format markdown")
        .exits(0)
        .prints("### app");
}

#[test]
fn a_folder_of_other_workloads_is_not_taken_for_their_sum() {
    let profiler = folders(NAMED);
    write_run(
        &profiler,
        "other/run",
        "pid: 5\ncmd: app other",
        &[("f", 5)],
    );
    profiler.run("diff $T/old $T/other --limit Ir=5%").exits(1);

    profiler
        .run("export $T/old --to callgrind -o $T/sum")
        .exits(0);
    profiler.run("diff $T/sum $T/new --limit Ir=5%").exits(0);
}

#[test]
fn allocations_can_be_limited() {
    let profiler = Profiler::new();
    write_run(&profiler, "old", "", &[("malloc", 5), ("free", 5)]);
    write_run(&profiler, "new", "", &[("malloc", 5), ("realloc", 5)]);
    profiler
        .run("diff $T/new $T/old --limit allocations=0%")
        .exits(0);
    profiler
        .run("diff $T/old $T/new --limit allocations=0%")
        .exits(3)
        .prints("allocations went from 1 to 2");
    profiler
        .run("report valgrind/c-3.19.cachegrind --limit allocations=9")
        .exits(1);
}

#[test]
fn a_function_whose_spelling_changed_is_not_both_new_and_gone() {
    let profiler = Profiler::new();
    profiler.write("old", "events: Ir\nfn=alloc::vec::Vec<T,A>::push\n1 100\n");
    profiler.write("new", "events: Ir\nfn=<alloc::vec::Vec<u8>>::push\n1 150\n");
    let diff = profiler.json("diff $T/old $T/new");
    let [row] = rows(&diff) else {
        panic!("{diff:#}")
    };
    assert_eq!(
        (&row["old"]["Ir"], &row["new"]["Ir"]),
        (&100.into(), &150.into())
    );
}
