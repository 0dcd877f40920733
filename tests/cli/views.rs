//! Views say no more than the profile knows, and options work or say that they do not apply.

use std::collections::HashMap;

use serde_json::json;

use crate::harness::*;

const SHOP: &str = "valgrind/shop.callgrind";

#[test]
fn the_lines_of_a_function_sum_to_its_own_cost() {
    let profiler = Profiler::new();
    let functions = profiler.json(&format!("report {SHOP} -n 5"));
    for function in rows(&functions) {
        let name = regex::escape(function["name"].text());
        let lines = profiler.json(&format!(
            "report {SHOP} --by line --threshold 0 --filter '^{name}$'"
        ));
        let of_lines = sum(&lines["rows"], |row| &row["self"]["Ir"]);
        assert_eq!(function["self"].ir(), of_lines);
    }
}

#[test]
fn within_a_crate_by_line_lists_its_lines() {
    let profiler = Profiler::new();
    let lines = profiler.json(&format!(
        "report {SHOP} --by line --within app --threshold 0"
    ));
    let crates = profiler.json(&format!("report {SHOP} --by crate"));
    assert_eq!(lines["by"], "line");
    let of_lines = sum(&lines["rows"], |row| &row["self"]["Ir"]);
    assert_eq!(row(&crates, "app")["self"].ir(), of_lines);
}

#[test]
fn every_root_counts() {
    let text = "events: Ir\nfl=/a/x.c\nfn=a\n1 1\nfl=/b/x.c\nfn=b\n1 2\nfl=/c/x.c\nfn=c\n1 4\n";
    let report = with_profile(text).json("report $T/p --mine --root /a --root /b");
    assert_eq!(names(&report), ["(not caused by your code)", "b", "a"]);
}

#[test]
fn a_libc_routine_means_all_its_variants() {
    let profiler = Profiler::new();
    let variant = profiler.json(&format!("function __memcpy_avx_unaligned_erms {SHOP}"));
    let callers = profiler.json(&format!("callers memcpy {SHOP} --threshold 0"));
    assert_eq!(callers["function"]["name"], variant["name"]);
    let cost = sum(&callers["rows"], |row| &row["inclusive"]["Ir"]);
    let of_others = cost - variant["inclusive"].ir();
    // That is the loader's copy, and the code that picks a variant.
    assert_eq!(of_others, 257 + 42);

    let function = profiler.json(&format!("function memcpy {SHOP}"));
    assert_eq!(function["self"], variant["self"]);
    assert_warns(&function, "variants");
}

#[test]
fn the_callers_of_several_functions_bring_each_cost_once() {
    let text = "events: Ir
fn=main
cfn=malloc
calls=2 1
1 20
cfn=realloc
calls=1 1
1 15
fn=realloc
1 5
cfn=malloc
calls=1 1
1 10
fn=malloc
1 6
cfn=_int_malloc
calls=3 1
1 24
fn=_int_malloc
1 24
";
    let report = with_profile(text).json("callers 'malloc|calloc|realloc' $T/p");
    assert_eq!(report["functions"].list().len(), 2);
    assert_eq!(sum(&report["rows"], |row| &row["calls"]), 4);
    assert_eq!(sum(&report["rows"], |row| &row["inclusive"]["Ir"]), 35);
    assert_eq!(row(&report, "main")["estimated"], false);
}

/// The arguments of the last `cargo profiler` command that a message quotes.
#[track_caller]
fn advice(message: &str) -> &str {
    let (_, rest) = message.rsplit_once("`cargo profiler ").expect(message);
    rest.split('`').next().unwrap()
}

#[test]
fn advice_works_when_it_is_followed() {
    let profiler = Profiler::in_demo();
    let hint = profiler.run("cachegrind --release").exits(0).stderr;
    let no_calls = profiler.run("tree").exits(1).stderr;
    profiler
        .run(&format!("{} --release", advice(&no_calls)))
        .exits(0);
    expect! { profiler; "tree" => 0 }
    let lines = profiler.json(&format!("{} --release", advice(&hint)));
    assert_eq!(rows(&lines)[0]["line"], 22);

    let no_match = profiler.run("function zzzzzzzzzzzzzzzzzz").exits(1).stderr;
    profiler.run(advice(&no_match)).prints("app::words::vowels");
    for (command, root) in [
        ("function", "."),
        ("callers", "."),
        ("function", "/elsewhere"),
    ] {
        let line = format!("{command} scramble --root {root}");
        let inlined = profiler.run(&line).exits(1).says("was inlined").stderr;
        let listing = profiler.json(&format!("{} --root {root}", advice(&inlined)));
        let costly = row_where(&listing, |row| row["self"]["Ir"].as_i64() > Some(0));
        assert_eq!(costly["line"], 15, "{line}");
    }
}

/// `once` and `often` share `helper`, which calls `leaf`.
const SHARED: &str = "events: Ir
fn=main
cfn=once
calls=1 1
1 900
cfn=often
calls=50 1
1 100
fn=once
cfn=helper
calls=1 1
1 900
fn=often
cfn=helper
calls=5000 1
1 100
fn=helper
cfn=leaf
calls=5001 1
1 1000
fn=leaf
1 1000
";

#[test]
fn a_tree_shows_only_the_calls_that_it_knows() {
    let profiler = with_profile(SHARED);
    let tree = profiler.json("tree $T/p");
    assert_eq!(
        names(&tree).join(" "),
        "main once helper leaf often helper leaf"
    );
    assert_has!(
        json!(column(&tree["rows"], "calls")[1..]),
        [1, 1, null, 50, 5000, null]
    );
    assert_eq!(names(&profiler.json("tree $T/p --sort calls"))[1], "often");
    profiler.run("tree $T/p --per-call").prints("Ir/call");
}

#[test]
fn a_call_graph_of_my_code_looks_through_the_rest() {
    let text = "events: Ir
fl=/app/src/main.rs
fn=app::main
cfi=/rustc/1/library/core/src/sort.rs
cfn=core::sort
calls=1 1
1 100
fl=/rustc/1/library/core/src/sort.rs
fn=core::sort
1 60
cfi=/app/src/main.rs
cfn=app::compare
calls=8 1
1 40
fl=/app/src/main.rs
fn=app::compare
5 40
";
    expect! { with_profile(text);
        "export $T/p --to dot --mine" => 0, prints r"app::main\n100.0% inclusive, 60.0% self",
            prints r#"n0 -> n1 [label=" 40.0%\n 8×""#, omits "core::sort";
    }
}

#[test]
fn an_option_that_does_not_apply_says_so() {
    let profiler = Profiler::new();
    for (view, flag) in [
        ("annotate", "--per-call"),
        ("annotate", "--sort calls"),
        ("tree", "--object libc"),
        ("tree", "--benchmark parse"),
        ("report", "--rename s/a/b/"),
        ("flamegraph -o -", "-n 3"),
        ("flamegraph -o -", "--sort calls"),
        ("html -o -", "--sort calls"),
        ("export --to folded -o -", "-n 3"),
        ("export --to dot -o -", "--open"),
        ("export --to callgrind -o -", "--mine"),
        ("export --to pprof -o -", "-n 5"),
    ] {
        let line = format!("{view} small/siblings.callgrind");
        let plain = profiler.run(&line).exits(0);
        let flagged = profiler
            .run(&format!("{line} {flag}"))
            .exits(0)
            .says(&format!("`{}", flag.split(' ').next().unwrap()))
            .says("does not apply");
        assert_eq!(flagged.stdout, plain.stdout, "{view} {flag}");
        assert!(!plain.stderr.contains("does not apply"), "{view}");
    }
}

#[test]
fn every_estimate_has_a_legend() {
    let profiler = Profiler::new();
    for line in [
        format!("function malloc --mine {SHOP}"),
        "function even valgrind/c-one-recursion-level.callgrind".to_owned(),
    ] {
        let text = profiler.text(&line);
        assert!(text.matches('~').count() > 1, "{text}");
        assert_eq!(text.matches("~ marks an estimate").count(), 1, "{text}");
    }
}

#[test]
fn cest_turns_the_cache_simulation_on_and_metadata_keeps_to_its_own_column() {
    let profiler = Profiler::in_demo();
    let totals = &profiler.json("callgrind --bin /bin/true --sort CEst --meta Ir=7")["totals"];
    assert!(totals["CEst"].as_i64() > totals["Ir"].as_i64());

    let csv = profiler.text("runs --format csv");
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let run: HashMap<String, String> = reader.deserialize().next().unwrap().unwrap();
    assert_eq!(run["Ir"], totals["Ir"].to_string());
    assert_eq!(run["Ir (2)"], "7");
}

#[test]
fn an_inlined_function_is_not_taken_for_one_with_a_longer_name() {
    let profiler = Profiler::in_demo();
    expect! { profiler;
        "callgrind --release -p lab --bin inlining -- inlined" => 0;
        "function checksum_step" => 0;
    }
    expect! { profiler;
        "function checksum" => 1, says "was inlined";
        "callers checksum" => 1, says "was inlined";
        "tree --from checksum" => 1, says "was inlined";
    }
}

#[test]
fn a_malformed_pattern_is_wrong_usage() {
    expect! { Profiler::new();
        "callers '(' {SHOP}" => 2;
        "function '(' {SHOP}" => 2;
        "tree --from '(' {SHOP}" => 2;
        "report --within '(' {SHOP}" => 2;
        "annotate --function '(' {SHOP}" => 2;
    }
}

#[test]
fn a_sweep_of_saved_runs_says_that_it_builds_nothing() {
    expect! { Profiler::new();
        "sweep --from-runs --x n --store ../store-v1 --bin other" => 0,
            says "`--bin` does not apply";
    }
}
