//! `explain` and `annotate --asm`, on programs whose counts are known.

use serde_json::{Value, json};

use crate::harness::*;
use crate::project::Project;

const FACTS: &str = "lab/src/bin/facts.rs";
const WORDS: &str = "app/src/words.rs";

#[track_caller]
fn explain(profiler: &Profiler, arguments: &str) -> Value {
    let report = profiler.json(&format!("explain {arguments}"));
    let costs = rows(&report)
        .iter()
        .map(|row| row["cost"].as_i64().unwrap());
    assert_eq!(costs.sum::<i64>(), report["cost"], "{report:#}");
    report
}

#[test]
fn each_fact_is_the_count_that_the_program_has() {
    let profiler = Profiler::in_demo();
    // With LTO the compiler knows more of the alignment, and adds straight from memory.
    for (profile, vector_steps) in [("release", 4), ("lto", 3)] {
        profiler.json(&format!("callgrind --profile {profile} -p lab --bin facts"));
        for (marker, fact, count) in [
            ("1,000 bounds checks", "bounds_checks", 1000),
            ("2,000 divisions", "divisions", 2000),
            ("3,000 atomics", "atomics", 3000),
            ("400 allocations", "allocations", 400),
            (
                "a sum and a store",
                "vector_instructions",
                vector_steps * 500,
            ),
            ("one at a time", "vector_instructions", 0),
        ] {
            let mut expected = json!({
                "bounds_checks": 0, "divisions": 0, "vector_instructions": 0, "atomics": 0, "allocations": 0
            });
            expected[fact] = count.into();
            let report = explain(&profiler, &format!("{FACTS}:{}", line_of(FACTS, marker)));
            assert_eq!(report["facts"], expected, "{marker} with {profile}");
        }
    }

    // An unoptimised build reaches the panic in another way.
    profiler.json("callgrind -p lab --bin facts");
    assert_eq!(
        explain(&profiler, "look_up")["facts"]["bounds_checks"],
        1000
    );
}

#[test]
fn the_parts_sum_to_what_the_other_views_show() {
    let profiler = Profiler::in_demo();
    let report = profiler.json("callgrind --release --cache-sim -- 3000");
    let hot_lines = report["hot_lines"].as_array().unwrap();
    assert_eq!(explain(&profiler, "")["line"], hot_lines[0]["line"]);
    for (line, event) in hot_lines.iter().zip(["Ir", "Dr", "D1mr"].iter().cycle()) {
        let place = format!("{}:{}", line["file"].as_str().unwrap(), line["line"]);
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
        assert_eq!(
            explain(&profiler, function)["cost"],
            *inclusive,
            "{function}"
        );
    }

    let chain = explain(
        &profiler,
        &format!("{WORDS}:{}", line_of(WORDS, "iterator chain")),
    );
    assert_eq!(labelled(&chain, "str::contains")["kind"], "inlined");
    let formats = explain(
        &profiler,
        &format!("{WORDS}:{}", line_of(WORDS, "in a loop")),
    );
    assert_eq!(
        (&rows(&formats)[0]["kind"], &rows(&formats)[0]["calls"]),
        (&json!("call"), &json!(3000))
    );
    assert_eq!(
        explain(&profiler, "scramble")["name"],
        "app::words::scramble"
    );
    assert_eq!(
        explain(&profiler, "_int_malloc")["facts"]["divisions"],
        Value::Null
    );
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

    let text = profiler
        .run("annotate --asm --function look_up")
        .exits(0)
        .stdout;
    for expected in [
        "facts.rs:10  sum ^= table[index];",
        ".L1:",
        "bounds check",
        "Iter::next",
        "cold instructions",
    ] {
        assert!(text.contains(expected), "no `{expected}` in:\n{text}");
    }
    profiler
        .run("annotate --asm --function facts::allocate")
        .prints("call    RawVec<T>::grow_one");

    let listing = profiler.json("annotate --asm --function look_up");
    let body = &rows(&listing)[0];
    let instructions = body["instructions"].as_array().unwrap().iter();
    let costs = instructions
        .chain([&body["omitted"]])
        .map(|row| row["self"]["Ir"].as_i64().unwrap());
    assert_eq!(
        costs.sum::<i64>(),
        profiler.json("function look_up")["self"]["Ir"]
    );
}

#[test]
fn an_older_run_and_a_plain_file_say_what_they_lack() {
    let profiler = Profiler::new();
    let older = explain(&profiler, "before --store ../store-v1");
    assert_eq!(older["file"], "app/src/matrix.rs");
    assert_eq!(older["facts"]["bounds_checks"], Value::Null);
    assert!(
        older["warnings"][0]
            .as_str()
            .unwrap()
            .contains("neither machine code nor the names")
    );

    assert_eq!(
        explain(&profiler, "words::stats valgrind/shop.callgrind")["cost"],
        36_556_995
    );
    profiler
        .run("annotate --asm before --store ../store-v1")
        .exits(0)
        .prints("assembly is not available")
        .prints("// iterator chain");
}

#[test]
fn a_dependency_gets_its_inlined_std_and_can_count_as_the_users() {
    let mut profiler = Profiler::in_demo();
    let library = "#[inline(never)]\npub fn sum(text: &str) -> u32 {\n    text.chars().map(u32::from).sum()\n}";
    let manifest = "[package]\nname = 'caller'\nedition = '2024'\n[dependencies]\ntally = { path = '../fork' }";
    profiler
        .write(
            "fork/Cargo.toml",
            "[package]\nname = 'tally'\nedition = '2024'",
        )
        .write("fork/src/lib.rs", library)
        .write("app/Cargo.toml", manifest)
        .write(
            "app/src/main.rs",
            "fn main() { println!(\"{}\", tally::sum(&\"é\".repeat(99_999))); }",
        );
    profiler.folder = profiler.path("app");
    profiler.json("callgrind --release");

    let listing = profiler.json("annotate --function tally::sum");
    assert!(
        rows(&listing)
            .iter()
            .all(|row| row["file"] == "fork/src/lib.rs"),
        "{listing:#}"
    );
    assert_eq!(
        rows(&profiler.json("report --mine --by line"))[0]["file"],
        "src/main.rs"
    );
    let lines = profiler.json("report --mine=tally --by line");
    let hottest = &rows(&lines)[0];
    assert_eq!(
        (&hottest["file"], &hottest["line"]),
        (&json!("fork/src/lib.rs"), &json!(3))
    );
    assert_eq!(
        explain(&profiler, "fork/src/lib.rs:3")["cost"],
        hottest["self"]["Ir"]
    );
    profiler
        .run("report --mine=talley")
        .prints("no source file of a crate `talley`");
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
    let profiler = Profiler::in_demo();
    let manifest = "[package]\nname = \"nested\"\nedition = \"2021\"\n[workspace]\n";
    profiler
        .write("nested/Cargo.toml", manifest)
        .write("nested/src/main.rs", INLINED_INSIDE_ITSELF);
    for stacks in ["", "--no-stacks"] {
        profiler.json(&format!(
            "callgrind --release --manifest-path $T/nested/Cargo.toml {stacks}"
        ));
        let report = profiler.json("report --mine --inclusive --threshold 0");
        let inclusive = |name| row(&report, name)["inclusive"]["Ir"].as_i64().unwrap();
        let cost = inclusive("nested::count_then");
        assert!(inclusive("nested::inner") < cost && cost <= inclusive("nested::outer"));

        let explained = explain(&profiler, "nested::count_then");
        assert_eq!(explained["cost"], cost);
        assert_eq!(explained["estimated"], false);

        for (most, code) in [(cost, 0), (cost - 1, 3)] {
            let limit = format!("--limit Ir={most}@nested::count_then");
            profiler
                .run(&format!("diff latest latest {limit}"))
                .exits(code);
        }
    }
}

#[test]
fn a_closure_on_the_line_that_calls_it_is_not_among_the_lines_callees() {
    let profiler = Profiler::in_demo();
    profiler.json("callgrind --release -- 3000");
    let number = line_of(WORDS, "iterator chain");
    let annotated = profiler.json("annotate --file words.rs");
    let line = rows(&annotated)
        .iter()
        .find(|row| row["line"] == number)
        .unwrap();
    assert_ne!(line["calls"], json!([]));

    let with_callees =
        line["self"]["Ir"].as_i64().unwrap() + line["callees"]["Ir"].as_i64().unwrap();
    assert_eq!(
        explain(&profiler, &format!("{WORDS}:{number}"))["cost"],
        with_callees
    );
}

/// Records a release build of one of the programs in `testdata/programs`.
fn recorded(program: &str) -> Project {
    let source = std::fs::read_to_string(testdata(&format!("programs/{program}.rs"))).unwrap();
    let manifest = "[package]\nname = 'app'\nedition = '2021'\n[workspace]\n";
    let project = Project::with_files(&[("Cargo.toml", manifest), ("src/main.rs", &source)]);
    project.json("callgrind --release", 0);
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
        let facts = &explain(&project.0, &format!("app::{function}"))["facts"];
        assert_eq!(
            ["bounds_checks", "divisions", "allocations"].map(|fact| facts[fact].as_i64()),
            [bounds_checks, divisions, allocations].map(Some),
            "{function}"
        );
    }
}

#[test]
fn a_part_with_nearly_all_the_cost_is_opened_and_every_label_can_be_explained() {
    let project = recorded("adapters");
    let place = "src/main.rs:7";
    let line = explain(&project.0, place);
    let part = labelled(&line, "Enumerate::next");
    let pieces = line["inside"].as_array().unwrap();
    let costs = pieces.iter().map(|piece| piece["cost"].as_i64().unwrap());
    assert_eq!(costs.sum::<i64>(), part["cost"]);
    assert!(pieces.len() > 1, "{line:#}");
    project
        .run(&format!("explain {place}"))
        .prints("Inside Enumerate::next → Chars::next");
    let adapter = explain(&project.0, "Enumerate::next");
    let chars = explain(&project.0, "Chars::next");
    for (all, here) in [
        (&adapter, part),
        (&chars, labelled(&adapter, "Chars::next")),
    ] {
        // The runtime has a few copies of its own.
        let elsewhere = all["cost"].as_i64().unwrap() - here["cost"].as_i64().unwrap();
        assert!((0..100).contains(&elsewhere), "{all:#}");
    }

    let generics = explain(&project.0, "app::both_widths");
    assert_eq!(generics["inside"][0]["within"], "app::count_up");
    let main = explain(&project.0, "app::main");
    for part in [rows(&main), rows(&generics), pieces].concat() {
        if part["kind"] != "own" {
            let mut command = project.command("explain");
            command.arg(part["label"].as_str().unwrap());
            Output::of(command.output().unwrap()).exits(0);
        }
    }
}

#[test]
fn a_line_of_a_heap_run_is_explained_by_its_blocks() {
    let profiler = Profiler::in_project("advice");
    profiler.run("heap --release -- faults").exits(0);
    profiler
        .run("explain temporary")
        .prints("20,000 blocks, of 38 B on average: never read, short-lived.");
    profiler
        .run("callgrind --release --cache-sim -- faults")
        .exits(0);
    let crates = profiler.json("report --by crate --sort D1mr --threshold 0");
    assert_eq!(
        names(&crates)
            .iter()
            .filter(|&&name| name == "advice")
            .count(),
        1
    );
    let cost = |name| profiler.json(&format!("explain {name}"))["cost"].clone();
    assert_eq!(cost("Vec<T>::push"), cost("Vec::push"));
    assert_eq!(
        cost("RawTable::reserve_rehash"),
        cost("RawTable<T>::reserve_rehash")
    );
}
