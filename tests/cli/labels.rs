//! Closures, shims and `async fn`s in real builds get rows and labels of their own.

use serde_json::{Value, json};

use crate::harness::*;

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
    let cost = row["inclusive"]["Ir"].as_i64().unwrap();
    let spin = labelled(report, "closures::spin")["self"]["Ir"]
        .as_i64()
        .unwrap();
    (
        row["calls"].as_i64().unwrap(),
        (cost * 42 + spin / 2) / spin,
    )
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
        assert_eq!(
            calls_and_rounds(report, &label),
            (calls, thousands),
            "{label}"
        );
    }
}

#[test]
fn siblings_and_shims_have_their_own_figures_in_runs_and_exports() {
    let profiler = Profiler::in_demo();
    let report = profiler.json(RECORD);
    assert_told_apart(&report);
    assert_eq!(
        labelled(&report, &closure("// long"))["name"],
        "closures::main::{{closure}}"
    );
    assert_eq!(
        labelled(&report, &closure("// first box"))["name"],
        "core::ops::function::FnOnce::call_once{{vtable.shim}}"
    );

    profiler.run("export --to callgrind -o $T/export").exits(0);
    assert_told_apart(&profiler.json("report $T/export --threshold 0"));
    for view in [
        "tree --threshold 0",
        "flamegraph -o -",
        "html -o -",
        "export --to dot",
    ] {
        profiler.run(view).exits(0).prints(&closure("// short"));
    }
}

#[test]
fn the_other_mangling_gives_the_same_labels() {
    let profiler = Profiler::in_demo();
    let mut command = profiler.command(&format!("{RECORD} --format json"));
    command
        .env("RUSTFLAGS", "-C symbol-mangling-version=v0")
        .env("CARGO_TARGET_DIR", profiler.path("target"));
    assert_told_apart(&Output::of(command.output().unwrap()).exits(0).json());
}

#[test]
fn patterns_take_names_and_labels() {
    let profiler = Profiler::in_demo();
    profiler.json(RECORD);
    let (short, long) = (closure("// short"), closure("// long"));
    assert_eq!(profiler.json(&format!("function '{short}'"))["calls"], 4);

    let by_name = profiler.json("function 'closures::main::{{closure}}'");
    assert_eq!(by_name["label"], long);
    assert!(by_name["warnings"][0].as_str().unwrap().contains(&short));
    let filtered = profiler.json("report --threshold 0 --filter '^async '");
    assert_eq!(names(&filtered), ["closures::decode::{{closure}}"]);

    // By name all four are one function, and the call from one to another counts once.
    let breach = |pattern: &str| {
        let gate = format!("report --format json --limit 'Ir=1@{pattern}'");
        profiler.run(&gate).exits(3).json()["violations"][0].clone()
    };
    let [both, short, long] = ["closures::main::{{closure}}", &short, &long].map(breach);
    let [both, short, long] = [both, short, long].map(|breach| breach["new"].as_i64().unwrap());
    let boxed = both - (long + short / 4);
    assert!((6 * 6_000..6 * 6_100).contains(&boxed), "{boxed}");
}

#[test]
fn a_diff_follows_closures_to_their_new_lines() {
    let mut profiler = Profiler::in_demo();
    let source = std::fs::read_to_string(testdata("demo").join(SOURCE)).unwrap();
    // Under the demo's name for it, other tests would overwrite the executable.
    profiler.write(
        "p/Cargo.toml",
        "[package]\nname = 'moved'\nedition = '2024'",
    );
    profiler.folder = profiler.path("p");
    profiler
        .write("p/src/main.rs", &source)
        .json("callgrind --release --save old");
    profiler.run("export --to callgrind -o $T/export").exits(0);

    // The short closure moves to the line that the long one had.
    let edited = format!("\n{}", source.replace("spin(9_000)", "spin(18_000)"));
    profiler
        .write("p/src/main.rs", edited)
        .json("callgrind --release");
    let moved = format!(
        "moved::main::{{closure:{}}}",
        line_of(SOURCE, "// long") + 1
    );
    for baseline in ["old", "$T/export"] {
        let diff = profiler.json(&format!(
            "diff {baseline} --inclusive --threshold 0 --filter closure:"
        ));
        let of_main = rows(&diff)
            .iter()
            .filter(|row| row["label"].as_str().unwrap().contains("::main::"));
        let changed: Vec<_> = of_main
            .map(|row| (&row["label"], row["old"].is_null()))
            .collect();
        assert_eq!(changed, [(&json!(moved), false)], "{baseline}");
    }
}

#[test]
fn a_baseline_that_cannot_tell_closures_apart_matches_them_by_name() {
    let profiler = Profiler::in_demo();
    profiler.json(&format!("{RECORD} --save new"));
    let files = profiler.path("store/runs/1/callgrind.out.gz");
    let diff = profiler.json(&format!("diff {} new --threshold 0", files.display()));
    assert_eq!(rows(&diff), [] as [Value; 0]);
}

#[test]
fn the_allocators_shims_fold_away_in_trees_and_flame_graphs() {
    let profile = "events: Ir\nfn=app::main\n1 10\ncfn=__rustc::__rust_alloc\ncalls=3 1\n1 96\n\
                   fn=__rustc::__rust_alloc\n1 6\ncfn=malloc\ncalls=3 1\n1 90\nfn=malloc\n1 90\n";
    let profiler = Profiler::new();
    profiler.write("run", profile);
    let tree = profiler.json("tree $T/run");
    assert_eq!(names(&tree), ["app::main", "malloc"]);
    assert_eq!(rows(&tree)[1]["calls"], 3);
    assert_eq!(rows(&tree)[1]["inclusive"]["Ir"], 90);
    assert!(
        !profiler
            .run("flamegraph $T/run -o -")
            .stdout
            .contains("__rust_alloc")
    );
    profiler
        .run("export --to folded $T/run")
        .prints("app::main;__rustc::__rust_alloc;malloc 90");
}
