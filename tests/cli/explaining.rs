//! `explain` and `annotate --asm`, on programs whose counts are known.

use serde_json::{Value, json};

use crate::harness::*;
use crate::project::*;

const FACTS: &str = "lab/src/bin/facts.rs";
const WORDS: &str = "app/src/words.rs";

#[track_caller]
fn explain(profiler: &Profiler, arguments: &str) -> Value {
    let report = profiler.json(&format!("explain {arguments}"));
    assert_eq!(sum(&report["rows"], |row| &row["cost"]), report["cost"]);
    report
}

fn explain_line(profiler: &Profiler, file: &str, marker: &str) -> Value {
    explain(profiler, &format!("{file}:{}", line_of(file, marker)))
}

#[test]
fn each_fact_is_the_count_that_the_program_has() {
    let profiler = Profiler::in_demo();
    // With LTO the compiler knows more of the alignment, and adds straight from memory.
    for (profile, vectors) in [("release", 4 * 500), ("lto", 3 * 500)] {
        profiler.json(&format!("callgrind --profile {profile} -p lab --bin facts"));
        for (marker, fact, count) in [
            ("1,000 bounds checks", "bounds_checks", 1000),
            ("2,000 divisions", "divisions", 2000),
            ("3,000 atomics", "atomics", 3000),
            ("400 allocations", "allocations", 400),
            ("a sum and a store", "vector_instructions", vectors),
            ("one at a time", "vector_instructions", 0),
        ] {
            let mut expected = json!({
                "bounds_checks": 0, "divisions": 0, "vector_instructions": 0, "atomics": 0, "allocations": 0
            });
            expected[fact] = count.into();
            let report = explain_line(&profiler, FACTS, marker);
            assert_eq!(report["facts"], expected, "{marker} with {profile}");
        }
    }

    // An unoptimised build reaches the panic in another way.
    profiler.json("callgrind -p lab --bin facts");
    assert_has!(explain(&profiler, "look_up"), {"facts": {"bounds_checks": 1000}});
}

#[test]
fn the_parts_sum_to_what_the_other_views_show() {
    let profiler = Profiler::in_demo();
    let report = profiler.json("callgrind --release --cache-sim -- 3000");
    let hot_lines = report["hot_lines"].list();
    assert_eq!(explain(&profiler, "")["line"], hot_lines[0]["line"]);
    for (line, event) in hot_lines.iter().zip(["Ir", "Dr", "D1mr"].iter().cycle()) {
        let place = format!("{}:{}", line["file"].text(), line["line"]);
        let explained = explain(&profiler, &format!("{place} --sort {event}"));
        assert_eq!(explained["cost"], line["self"][event], "{place}");
    }
    for function in [
        "words::longest",
        "app::main",
        "quicksort::quicksort",
        "_int_malloc",
    ] {
        let inclusive = &profiler.json(&format!("function {function}"))["inclusive"]["Ir"];
        assert_eq!(explain(&profiler, function)["cost"], *inclusive);
    }

    let chain = explain_line(&profiler, WORDS, "iterator chain");
    assert_eq!(labelled(&chain, "str::contains")["kind"], "inlined");
    let formats = explain_line(&profiler, WORDS, "in a loop");
    assert_has!(rows(&formats)[0], {"kind": "call", "calls": 3000});
    assert_has!(explain(&profiler, "scramble"), {"name": "app::words::scramble"});
    assert_has!(explain(&profiler, "_int_malloc"), {"facts": {"divisions": null}});

    // The closure on the line that calls it is not among the line's callees.
    let annotated = profiler.json("annotate --file words.rs");
    let line = row_where(&annotated, |row| row["line"] == chain["line"]);
    assert_ne!(line["calls"], json!([]));
    assert_eq!(chain["cost"], line["self"].ir() + line["callees"].ir());
    profiler
        .run("explain words.rs:2")
        .exits(1)
        .says("try app/src/words.rs:4");
}

#[test]
fn assembly_outlives_the_executable_and_adds_up() {
    let profiler = Profiler::in_demo();
    profiler.json("callgrind --release -p lab --bin facts");
    let built = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("profiler-release/facts");
    std::fs::copy(built, profiler.path("program")).unwrap();
    profiler.json("callgrind --bin $T/program --root .");
    std::fs::remove_file(profiler.path("program")).unwrap();

    expect! { profiler;
        "annotate --asm --function look_up" => 0, prints "facts.rs:10  sum ^= table[index];",
            prints ".L1:", prints "bounds check", prints "Iter::next", prints "cold instructions";
        "annotate --asm --function facts::allocate" => 0, prints "call    RawVec<T>::grow_one";
    }
    let body = &profiler.json("annotate --asm --function look_up")["rows"][0];
    let shown = sum(&body["instructions"], |row| &row["self"]["Ir"]);
    let own = profiler.json("function look_up")["self"].ir();
    assert_eq!(shown + body["omitted"]["self"].ir(), own);
}

#[test]
fn an_older_run_and_a_plain_file_say_what_they_lack() {
    let profiler = Profiler::new();
    let older = explain(&profiler, "before --store ../store-v1");
    assert_has!(older, {"file": "app/src/matrix.rs", "facts": {"bounds_checks": null}});
    assert_warns(&older, "neither machine code nor the names");
    assert_has!(explain(&profiler, "words::stats valgrind/shop.callgrind"), {"cost": 36_556_995});
    profiler
        .run("annotate --asm before --store ../store-v1")
        .exits(0)
        .prints("assembly is not available")
        .prints("// iterator chain");
}

#[test]
fn a_dependency_gets_its_inlined_std_and_can_count_as_the_users() {
    let project = with_main(r#"fn main() { println!("{}", tally::sum(&"é".repeat(99_999))); }"#);
    let library = "#[inline(never)]\npub fn sum(text: &str) -> u32 {\n    text.chars().map(u32::from).sum()\n}";
    project.write("fork/Cargo.toml", MANIFEST.replace("app", "tally"));
    project.write("fork/src/lib.rs", library);
    project.declare("dependencies.tally.path = '../fork'");
    project.text("callgrind --release");

    let listing = project.json("annotate --function tally::sum");
    let files = column(&listing["rows"], "file");
    assert!(files.iter().all(|&file| file == "fork/src/lib.rs"));
    assert_has!(project.json("report --mine --by line")["rows"][0], {"file": "src/main.rs"});
    let cost = &explain(&project, "fork/src/lib.rs:3")["cost"];
    let lines = project.json("report --mine=tally --by line");
    assert_has!(rows(&lines)[0], {"file": "fork/src/lib.rs", "line": 3, "self": {"Ir": cost}});
    expect! { project; "report --mine=talley" => 0, prints "no source file of a crate `talley`" }
}

#[test]
fn stacks_are_the_default_and_a_kept_file_has_none() {
    let mut profiler = Profiler::in_demo();
    let manifest = profiler.folder.join("Cargo.toml");
    profiler.folder = profiler.path("");
    let record = format!("callgrind --release --manifest-path {}", manifest.display());
    let report = profiler.json(&format!("{record} --keep -- 300"));
    assert!(report["complete_stacks"].as_f64().unwrap() > 99.0);
    let kept = profiler.json("report callgrind.out --threshold 0");
    assert!(!profiler.read("callgrind.out").contains("'main"));
    assert_eq!(kept["totals"], report["totals"]);
    assert_eq!(
        row(&kept, "app::main")["inclusive"],
        profiler.json("function app::main")["inclusive"]
    );

    let plain = profiler.json(&format!("{record} --no-stacks --baseline previous -- 300"));
    assert_eq!(plain["warnings"], json!([]));
    assert_eq!(profiler.json("report")["complete_stacks"], Value::Null);
}

const INLINED_INSIDE_ITSELF: &str = "\
use std::hint::black_box;

#[inline(always)]
fn count_then(steps: u32, next: fn()) {
    for step in 0..black_box(steps) {
        black_box(step);
    }
    black_box(next)();
    black_box(steps);
}

#[inline(never)]
fn inner() {
    count_then(500_000, || ());
}

#[inline(never)]
fn outer() {
    count_then(1000, inner);
}

fn main() {
    outer();
    black_box(0);
}
";

#[test]
fn an_inlined_function_that_runs_inside_itself_counts_once() {
    let profiler = with_main(INLINED_INSIDE_ITSELF);
    for stacks in ["", "--no-stacks"] {
        profiler.text(&format!("callgrind --release {stacks}"));
        let report = profiler.json("report --mine --inclusive --threshold 0");
        let inclusive = |name| row(&report, name)["inclusive"].ir();
        let cost = inclusive("app::count_then");
        assert!(inclusive("app::inner") < cost && cost <= inclusive("app::outer"));

        assert_has!(explain(&profiler, "app::count_then"), {"cost": cost, "estimated": false});
        let less = cost - 1;
        expect! { profiler;
            "diff latest latest --limit Ir={cost}@app::count_then" => 0;
            "diff latest latest --limit Ir={less}@app::count_then" => 3;
        }
    }
}

/// Records a release build of one of the programs in `testdata/programs`.
fn recorded(program: &str) -> Profiler {
    let project = with_main(&read_testdata(&format!("programs/{program}.rs")));
    project.edit("Cargo.toml", "2024", "2021");
    project.json("callgrind --release");
    project
}

#[test]
fn checks_and_divisions_count_in_each_of_their_forms() {
    let project = recorded("forms");
    for (function, bounds_checks, divisions, allocations) in [
        ("slice_range", 1000, 0, 0),
        ("text_range", 1000, 0, 0),
        ("deque_index", 1000, 0, 0),
        ("split", 1000, 0, 0),
        ("swap_remove", 1000, 0, 0),
        ("other_expectation", 0, 0, 0),
        ("wide_division", 0, 1000, 0),
        ("wide_remainder", 0, 1000, 0),
        ("float_remainder", 0, 1000, 0),
        ("fibonacci", 89, 0, 88),
    ] {
        let facts = &explain(&project, &format!("app::{function}"))["facts"];
        assert_has!(facts, {"bounds_checks": bounds_checks, "divisions": divisions, "allocations": allocations});
    }
}

#[test]
fn a_part_with_nearly_all_the_cost_is_opened_and_every_label_can_be_explained() {
    let project = recorded("adapters");
    let place = "src/main.rs:7";
    let line = explain(&project, place);
    let part = labelled(&line, "Enumerate::next");
    let pieces = line["inside"].list();
    assert_eq!(sum(&line["inside"], |piece| &piece["cost"]), part["cost"]);
    assert!(pieces.len() > 1, "{line:#}");
    expect! { project; "explain {place}" => 0, prints "Inside Enumerate::next → Chars::next" }
    let adapter = explain(&project, "Enumerate::next");
    let chars = explain(&project, "Chars::next");
    for (all, here) in [
        (&adapter, part),
        (&chars, labelled(&adapter, "Chars::next")),
    ] {
        // The runtime has a few copies of its own.
        let elsewhere = all["cost"].int() - here["cost"].int();
        assert!((0..100).contains(&elsewhere), "{all:#}");
    }

    let generics = explain(&project, "app::both_widths");
    assert_eq!(generics["inside"][0]["within"], "app::count_up");
    let main = explain(&project, "app::main");
    for part in [rows(&main), rows(&generics), pieces].concat() {
        if part["kind"] != "own" {
            Output::of(project.command("explain").arg(part["label"].text())).exits(0);
        }
    }
}

#[test]
fn a_line_of_a_heap_run_is_explained_by_its_blocks() {
    let profiler = Profiler::in_project("advice");
    expect! { profiler;
        "heap --release -- faults" => 0;
        "explain temporary" => 0,
            prints "20,000 blocks, of 38 B on average: never read, short-lived.";
        "callgrind --release --cache-sim -- faults" => 0;
    }
    let crates = profiler.json("report --by crate --sort D1mr --threshold 0");
    let own = names(&crates).into_iter().filter(|&name| name == "advice");
    assert_eq!(own.count(), 1);
    let cost = |name| profiler.json(&format!("explain {name}"))["cost"].clone();
    assert_eq!(cost("Vec<T>::push"), cost("Vec::push"));
    assert_eq!(
        cost("RawTable::reserve_rehash"),
        cost("RawTable<T>::reserve_rehash")
    );
}
