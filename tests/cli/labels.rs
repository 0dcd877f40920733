//! Closures, shims and `async fn`s in real builds get rows and labels of their own.

use serde_json::Value;

use crate::harness::*;
use crate::project::*;

const SOURCE: &str = "lab/src/bin/closures.rs";
const RECORD: &str = "callgrind --release -p lab --bin closures --threshold 0";

fn closure(marker: &str) -> String {
    format!("closures::main::{{closure:{}}}", line_of(SOURCE, marker))
}

/// The calls, and the rounds of `spin` under them, which takes six instructions a round.
#[track_caller]
fn calls_and_rounds(report: &Value, label: &str) -> (i64, i64) {
    let row = labelled(report, label);
    assert_eq!(row["estimated"], false, "{label}");
    let spin = labelled(report, "closures::spin")["self"].ir();
    let rounds = (row["inclusive"].ir() * 42 + spin / 2) / spin;
    (row["calls"].int(), rounds)
}

#[track_caller]
fn assert_told_apart(report: &Value) {
    for (label, calls, thousands) in [
        (closure("// short"), 4, 4),
        (closure("// long"), 3, 30),
        (closure("// first box"), 1, 2),
        (closure("// second box"), 1, 4),
        ("async closures::decode".to_owned(), 1, 5),
    ] {
        let found = calls_and_rounds(report, &label);
        assert_eq!(found, (calls, thousands), "{label}");
    }
}

#[test]
fn siblings_and_shims_have_their_own_figures_in_runs_and_exports() {
    let profiler = Profiler::in_demo();
    let report = profiler.json(RECORD);
    assert_told_apart(&report);
    let name = |marker| &labelled(&report, &closure(marker))["name"];
    assert_eq!(name("// long"), "closures::main::{{closure}}");
    let shim = "core::ops::function::FnOnce::call_once{{vtable.shim}}";
    assert_eq!(name("// first box"), shim);

    profiler.run("export --to callgrind -o $T/export").exits(0);
    assert_told_apart(&profiler.json("report $T/export --threshold 0"));
    let short = closure("// short");
    expect! { profiler;
        "tree --threshold 0" => 0, prints "{short}";
        "flamegraph -o -" => 0, prints "{short}";
        "html -o -" => 0, prints "{short}";
        "export --to dot" => 0, prints "{short}";
    }
    // Valgrind's own file cannot tell closures apart, and so is matched by name.
    let diff = profiler.json("diff $T/store/runs/1/callgrind.out.gz --threshold 0");
    assert_has!(diff, {"rows": []});
}

#[test]
fn the_other_mangling_gives_the_same_labels() {
    let v0 = "CARGO_TARGET_DIR=$T/target RUSTFLAGS=-Csymbol-mangling-version=v0";
    assert_told_apart(&Profiler::in_demo().json(&format!("{v0} {RECORD}")));
}

#[test]
fn patterns_take_names_and_labels() {
    let profiler = Profiler::in_demo();
    profiler.json(RECORD);
    let (short, long) = (closure("// short"), closure("// long"));
    assert_eq!(profiler.json(&format!("function '{short}'"))["calls"], 4);

    let by_name = profiler.json("function 'closures::main::{{closure}}'");
    assert_eq!(by_name["label"], long);
    assert_warns(&by_name, &short);
    let filtered = profiler.json("report --threshold 0 --filter '^async '");
    assert_eq!(names(&filtered), ["closures::decode::{{closure}}"]);

    // By name all four are one function, and the call from one to another counts once.
    let breach = |pattern: &str| {
        let gate = format!("report --format json --limit 'Ir=1@{pattern}'");
        profiler.run(&gate).exits(3).json()["violations"][0].clone()
    };
    let [both, short, long] = ["closures::main::{{closure}}", &short, &long].map(breach);
    let [both, short, long] = [both, short, long].map(|breach| breach["new"].int());
    let boxed = both - (long + short / 4);
    assert!((6 * 6_000..6 * 6_100).contains(&boxed), "{boxed}");
}

#[test]
fn a_diff_follows_closures_to_their_new_lines() {
    let source = read_testdata(&format!("demo/{SOURCE}"));
    let profiler = with_main(&source);
    expect! { profiler; "callgrind --release --save old" => 0; "export --to callgrind -o $T/export" => 0 }

    // The short closure moves to the line that the long one had.
    let edited = format!("\n{}", source.replace("spin(9_000)", "spin(18_000)"));
    profiler
        .put("src/main.rs", edited)
        .text("callgrind --release");
    let moved = format!("app::main::{{closure:{}}}", line_of(SOURCE, "// long") + 1);
    for baseline in ["old", "$T/export"] {
        let options = "--inclusive --threshold 0 --filter ^app::main::.closure:";
        let diff = profiler.json(&format!("diff {baseline} {options}"));
        assert_eq!(column(&diff["rows"], "label"), [&moved[..]]);
        assert!(!rows(&diff)[0]["old"].is_null());
    }
}

#[test]
fn the_allocators_shims_fold_away_in_trees_and_flame_graphs() {
    let profile = "events: Ir\nfn=app::main\n1 10\ncfn=__rustc::__rust_alloc\ncalls=3 1\n1 96\n\
                   fn=__rustc::__rust_alloc\n1 6\ncfn=malloc\ncalls=3 1\n1 90\nfn=malloc\n1 90\n";
    let profiler = with_profile(profile);
    let tree = profiler.json("tree $T/p");
    assert_eq!(names(&tree), ["app::main", "malloc"]);
    assert_has!(rows(&tree)[1], {"calls": 3, "inclusive": {"Ir": 90}});
    expect! { profiler; "flamegraph $T/p -o -" => 0, omits "__rust_alloc" }
    profiler
        .run("export --to folded $T/p")
        .prints("app::main;__rustc::__rust_alloc;malloc 90");
}
