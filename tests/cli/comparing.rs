//! Diffs and gates.

use serde_json::Value;

use crate::harness::*;

#[test]
fn a_cache_fix_shows_in_the_function_that_had_it() {
    let line = "diff valgrind/shop-before.cachegrind valgrind/shop-after.cachegrind --sort D1mr";
    assert_eq!(names(&Profiler::new().json(line))[0], "app::main");
    expect! { Profiler::new(); "{line}" => 0, prints "-34.3%" }
}

#[test]
fn another_checkout_has_no_new_or_vanished_row() {
    for by in ["function", "file", "crate"] {
        let files = "valgrind/shop-before.cachegrind valgrind/shop-other-checkout.cachegrind";
        let diff = Profiler::new().json(&format!("diff {files} --threshold 0 --by {by}"));
        let is_paired = |row: &Value| !row["old"].is_null() && !row["new"].is_null();
        assert!(rows(&diff).iter().all(is_paired), "{by}");
    }
}

fn pair() -> Profiler {
    let old = "events: Ir Dr\nfn=a::f::h0123456789abcdef\n1 900 0\nfn=a::gone\n1 100 0\n";
    let new = "events: Ir Dr\nfn=a::f::hfedcba9876543210\n7 890 1\nfn=a::fresh\n1 130 0\n";
    let profiler = Profiler::new();
    profiler.write("old", old).write("new", new);
    profiler
}

#[test]
fn rows_match_by_name_and_can_be_renamed() {
    let report = pair().json("diff $T/old $T/new");
    assert_eq!(names(&report), ["a::fresh", "a::gone", "a::f"]);
    assert!(row(&report, "a::fresh")["old"].is_null() && row(&report, "a::gone")["new"].is_null());
    let renamed = pair().json(r"diff $T/old $T/new --rename 's/(a)::gone/\1::fresh/'");
    assert_has!(rows(&renamed)[0], {"old": {"Ir": 100}, "new": {"Ir": 130}});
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
        let line = format!("diff $T/old $T/new --limit {limit} --format json");
        let output = profiler.run(&line).exits(code);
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
        expect! { profiler;
            "diff $T/old {doubtful} --limit Ir=1000%" => 1;
            "diff {doubtful} $T/new --limit Ir=1000000%" => 1;
        }
    }
}

#[test]
fn a_collapse_and_unlike_runs_get_warnings() {
    let profiler = pair();
    expect! { profiler.write("tiny", "events: Ir\nfn=a::f\n1 3\n");
        "diff $T/old $T/tiny --limit Ir=2%" => 0, prints "collapsed";
        "diff valgrind/shop-before.cachegrind valgrind/shop.callgrind" => 0, prints "differ in tool";
    }
}

/// A profile of `main` and the functions that it calls.
fn run_of(header: &str, callees: &[(&str, i64)]) -> String {
    let mut text = format!("{header}\nevents: Ir\nfn=main\n1 1\n");
    for (name, cost) in callees {
        text += &format!("fn=main\ncfn={name}\ncalls=1 1\n1 {cost}\nfn={name}\n1 {cost}\n");
    }
    text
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
        profiler.write(path, run_of(header, &[("app::parse", cost)]));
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
            let report = profiler.json_with_code(&format!("diff $T/old $T/new --limit {limit}"), 3);
            assert_eq!(column(&report["violations"], "workload"), [name]);
            assert_eq!(report["violations"][0]["new"], new);
            assert_eq!(report["new"]["Ir"], 100_179);
            assert_eq!(report["workloads"][1]["old"]["Ir"], 100);
        }
        expect! { profiler;
            "report $T/new --baseline $T/old --limit Ir=5% --format markdown" => 3,
                prints "+79.0% | `{name}` |";
        }
    }
}

#[test]
fn a_workload_that_is_missing_fails_the_gate_and_a_new_one_does_not() {
    let profiler = folders(NAMED);
    profiler.write(
        "new/extra",
        run_of("pid: 5\ncmd: app extra", &[("f", 500_000)]),
    );
    expect! { profiler;
        "diff $T/old $T/new --limit Ir=80%" => 0,
            prints "in `extra`, the baseline has nothing to compare with";
        "diff $T/new $T/old --limit Ir=80%" => 1, says "in `extra`, the baseline has this workload";
    }
}

#[test]
fn the_threads_of_one_process_are_one_workload() {
    let profiler = Profiler::new();
    for (folder, first, second) in [("old", 900, 100), ("new", 100, 900)] {
        profiler.write(&format!("{folder}/out"), "");
        for (thread, cost) in [(1, first), (2, second)] {
            let header = format!("pid: 7\ncmd: app\nthread: {thread}");
            let path = format!("{folder}/out-0{thread}");
            profiler.write(&path, run_of(&header, &[("work", cost)]));
        }
    }
    let report = profiler.json("diff $T/old $T/new --limit Ir=0%");
    assert_has!(report, {"warnings": [], "workloads": null});
}

#[test]
fn an_empty_profile_among_good_ones_fails_the_gate() {
    for empty in ["", "cmd: app small\nevents: Ir\ntotals: 0\n"] {
        let profiler = folders(NAMED);
        profiler.write("new/small", empty);
        expect! { profiler;
            "diff $T/old $T/new --limit Ir=5%" => 1, says "`small` is empty";
            "report $T/new --limit Ir=999999" => 1, says "`small` is empty";
        }
    }
}

#[test]
fn a_pattern_means_the_same_functions_on_both_sides() {
    let profiler = Profiler::new();
    profiler.write(
        "old",
        run_of("", &[("app::parse", 500), ("app::parse_args", 9)]),
    );
    profiler.write("args", run_of("", &[("app::parse_args", 9)]));
    profiler.write("std", run_of("", &[("core::str::parse", 9)]));
    profiler.write(
        "both",
        run_of("", &[("app::parse", 500), ("core::str::parse", 9)]),
    );
    for new in ["args", "std"] {
        expect! { profiler;
            "diff $T/old $T/{new} --limit Ir=2%@parse" => 1,
                says "`app::parse` is in the baseline but not in the run";
        }
    }
    expect! { profiler;
        "diff $T/old $T/both --limit Ir=2%@parse" => 0;
        "diff $T/old $T/args --limit Ir=2%@pars." => 0,
            prints "1 function that only the baseline has, such as `app::parse`";
    }
}

#[test]
fn breaches_come_largest_first_and_a_floor_drops_the_small_ones() {
    let profiler = Profiler::new();
    profiler.write(
        "old",
        run_of("", &[("a::a", 88), ("a::b", 1000), ("a::c", 5000)]),
    );
    profiler.write(
        "new",
        run_of("", &[("a::a", 176), ("a::b", 1500), ("a::c", 9000)]),
    );
    for (limit, expected) in [
        ("Ir=2%@a::", &["a::c", "a::b", "a::a"][..]),
        ("Ir=2%,floor=1_500@a::", &["a::c", "a::b"]),
    ] {
        let report = profiler.json_with_code(&format!("diff $T/old $T/new --limit {limit}"), 3);
        assert_eq!(column(&report["violations"], "name"), expected);
    }
}

#[test]
fn a_function_keeps_its_cost_when_it_is_inlined() {
    let profiler = Profiler::in_demo();
    for name in ["inlined", "called"] {
        let line = format!("callgrind --release -p lab --bin inlining --save {name} -- {name}");
        expect! { profiler; "{line}" => 0 }
    }
    let called = profiler.json("function called::checksum called")["inclusive"]["Ir"].as_i64();

    let renamed = "--rename s/::called::/::inlined::/";
    for runs in ["inlined called", "called inlined"] {
        let line = format!("diff {runs} {renamed} --mine --format json --limit Ir=-50%@checksum");
        let breach = &profiler.run(&line).exits(3).json()["violations"][0];
        for side in ["old", "new"] {
            let difference = breach[side].int() - called.unwrap();
            assert!(difference.abs() < 50, "{breach}");
        }
    }
}

#[test]
fn markdown_names_the_workload() {
    expect! { Profiler::new();
        "diff before ../export-v1.callgrind --store ../store-v1 --format markdown" => 0,
            prints "### app";
    }
}

#[test]
fn a_folder_of_other_workloads_is_not_taken_for_their_sum() {
    let profiler = folders(NAMED);
    profiler.write("other/run", run_of("pid: 5\ncmd: app other", &[("f", 5)]));
    expect! { profiler; "diff $T/old $T/other --limit Ir=5%" => 1 }

    expect! { profiler;
        "export $T/old --to callgrind -o $T/sum" => 0;
        "diff $T/sum $T/new --limit Ir=5%" => 0;
    }
}

#[test]
fn allocations_can_be_limited() {
    let profiler = Profiler::new();
    profiler.write("old", run_of("", &[("malloc", 5), ("free", 5)]));
    profiler.write("new", run_of("", &[("malloc", 5), ("realloc", 5)]));
    expect! { profiler;
        "diff $T/new $T/old --limit allocations=0%" => 0;
        "diff $T/old $T/new --limit allocations=0%" => 3, prints "allocations went from 1 to 2";
        "report valgrind/c-3.19.cachegrind --limit allocations=9" => 1;
    }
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
    assert_has!(row, {"old": {"Ir": 100}, "new": {"Ir": 150}});
}
