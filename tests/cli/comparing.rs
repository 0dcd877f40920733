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
