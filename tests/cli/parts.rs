//! Measuring a part of a program counts all of the part's work, or says what is missing.

use serde_json::{Value, json};

use crate::harness::*;
use crate::project::Project;

const PARTS: &str = "callgrind --release -p lab --bin parts";

fn total(report: &Value) -> i64 {
    report["totals"]["Ir"].as_i64().unwrap()
}

fn inclusive(report: &Value, name: &str) -> i64 {
    row(report, name)["inclusive"]["Ir"].as_i64().unwrap()
}

#[track_caller]
fn assert_warns(report: &Value, text: &str) {
    let warnings = report["warnings"].to_string();
    assert!(warnings.contains(text), "no `{text}` in {warnings}");
}

#[test]
fn an_instance_that_calls_another_is_counted_fully() {
    let profiler = Profiler::in_demo();
    let whole = profiler.json(&format!("{PARTS} -- nested 10"));
    let part = profiler.json(&format!("{PARTS} --only add_up -- nested 10"));
    assert_eq!(part["totals"], row(&whole, "parts::add_up")["self"]);
    assert_eq!(row(&part, "parts::add_up")["calls"], 11);
}

#[test]
fn work_on_other_threads_counts_while_the_part_is_active() {
    let profiler = Profiler::in_demo();
    let spawned = profiler.json(&format!("{PARTS} --only on_new_threads -- threads 3"));
    assert_eq!(row(&spawned, "parts::spin")["calls"], 3);

    // The worker has a far larger job before the part begins.
    let handed_over = profiler.json(&format!("{PARTS} --only on_a_worker -- worker 3"));
    assert_eq!(
        row(&handed_over, "parts::spin")["self"],
        row(&spawned, "parts::spin")["self"]
    );

    let by_thread = profiler.json(&format!(
        "{PARTS} --only on_new_threads --by thread -- threads 3"
    ));
    assert_eq!(rows(&by_thread).len(), 4);
    assert_warns(&by_thread, "are counted whole");
}

#[test]
fn a_tests_threads_count_and_the_harness_does_not() {
    let profiler = Profiler::in_demo();
    let whole = profiler.json("callgrind --release --test words --with-harness --threshold 0");
    for arguments in ["--test-threads=1", "--test-threads=2"] {
        let report = profiler.json(&format!(
            "callgrind --release --test words --threshold 0 -n 999 -- {arguments}"
        ));
        assert_eq!(
            row(&report, "app::words::invent")["self"],
            row(&whole, "app::words::invent")["self"]
        );
        assert!(total(&report) < total(&whole) - 300_000);
    }
}

#[test]
fn calls_from_outside_the_part_do_not_count() {
    let profiler = Profiler::in_demo();
    let report = profiler.json(&format!("{PARTS} --only through_a_helper -- calls 7"));
    for name in ["parts::through_a_helper", "parts::helper", "parts::spin"] {
        assert_eq!(row(&report, name)["calls"], 7, "{name}");
    }
    assert_eq!(
        total(&report),
        inclusive(&report, "parts::through_a_helper")
    );
    assert_eq!(report["warnings"], json!([]));
}

#[test]
fn a_function_with_very_many_calls_has_a_fast_way() {
    let profiler = Profiler::in_demo();
    let line = format!("{PARTS} --only through_a_helper");
    let once = profiler.json(&format!("{line} -- calls 1"));
    let many = profiler.json(&format!("{line} --many-calls -- calls 1000000"));
    assert_eq!(total(&many), 1_000_000 * total(&once));
    assert_warns(&many, "upper bounds");
}

#[test]
fn input_that_the_program_does_not_read_stays_in_the_pipe() {
    use std::io::Write;

    let profiler = Profiler::in_demo();
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(b"for the next command").unwrap();
    drop(writer);
    let mut command = profiler.command(&format!("{PARTS} --only spin -- spin 5"));
    Output::of(command.stdin(reader.try_clone().unwrap()).output().unwrap()).exits(0);
    assert_eq!(
        std::io::read_to_string(reader).unwrap(),
        "for the next command"
    );
}

#[test]
fn work_that_may_be_missing_fails_a_gate() {
    let profiler = Profiler::in_demo();
    for (options, warning) in [
        (
            "--only on_a_worker --many-calls -- worker 80",
            "other threads",
        ),
        (
            "--only add_up --many-calls -- nested 10",
            "several instances",
        ),
        ("--trace-children -- killed-child", "left no profile"),
    ] {
        profiler
            .run(&format!("{PARTS} --limit Ir=99999999999 {options}"))
            .exits(1)
            .prints(warning);
    }
}

#[test]
fn a_child_of_the_part_is_counted_whole_or_named_as_missing() {
    let profiler = Profiler::in_demo();
    let alone = profiler.json(&format!("{PARTS} -- spin 100000"));
    let test = "callgrind --release -p lab --test spawning";
    let function = format!("{PARTS} --only in_a_child");
    for (line, arguments) in [(test, ""), (&function, " -- child")] {
        let traced = profiler.json(&format!("{line} --trace-children{arguments}"));
        assert_eq!(
            row(&traced, "parts::spin")["self"],
            row(&alone, "parts::spin")["self"]
        );
        let untraced = profiler.json(&format!("{line}{arguments}"));
        assert_warns(&untraced, "child processes, which were not counted");
    }

    let outside = profiler.json(&format!(
        "{PARTS} --only through_a_helper --trace-children -- child"
    ));
    assert_eq!(row(&outside, "parts::spin")["calls"], json!(1));
    assert_warns(&outside, "started outside");

    let whole = profiler.json("cachegrind --release -p lab --bin parts -- child");
    assert_warns(&whole, "child processes, which were not counted");
}

#[test]
fn identical_functions_keep_their_own_costs() {
    let profiler = Profiler::in_demo();
    let whole = profiler.json(&format!("{PARTS} --threshold 0 -n 999 -- twins"));
    let right = inclusive(&whole, "parts::right_twin");
    assert!(right > 8 * inclusive(&whole, "parts::left_twin"));

    let part = profiler.json(&format!("{PARTS} --only right_twin -- twins"));
    assert_eq!(total(&part), right);
    assert_eq!(names(&part), ["parts::right_twin"]);
}

#[test]
fn instances_are_one_function_under_the_v0_mangling_too() {
    let profiler = Profiler::in_demo();
    let mut command =
        profiler.command(&format!("{PARTS} --only add_up --format json -- nested 10"));
    command
        .env("CARGO_TARGET_DIR", profiler.path("target"))
        .env("RUSTFLAGS", "-Csymbol-mangling-version=v0");
    let report = Output::of(command.output().unwrap()).exits(0).json();
    let legacy = profiler.json(&format!("{PARTS} --only add_up -- nested 10"));
    assert_eq!(report["totals"], legacy["totals"]);
}

#[test]
fn a_thread_that_outlives_the_function_is_mentioned() {
    let profiler = Profiler::in_demo();
    let line = format!("{PARTS} --only start_a_thread -- outliving");
    assert_warns(
        &profiler.json(&format!("{line} 100000")),
        "after it returned",
    );
    assert_eq!(profiler.json(&format!("{line} 10"))["warnings"], json!([]));
}

const MANIFEST: (&str, &str) = ("Cargo.toml", "[package]\nname = 'app'\nedition = '2024'\n");

#[test]
fn a_program_that_rewrites_a_file_runs_once_and_to_its_end() {
    let main = r#"
        #[inline(never)]
        fn job(number: u32) { std::hint::black_box(number); }
        fn main() {
            let old = std::fs::read_to_string("data").unwrap();
            let mut file = std::fs::File::create("data").unwrap();
            (0..old.parse().unwrap()).for_each(job);
            std::io::Write::write_all(&mut file, b"done").unwrap();
        }"#;
    let files = [MANIFEST, ("src/main.rs", main), ("data", "12000")];
    let project = Project::with_files(&files);
    let output = project.run("callgrind --release --only app::job --format json");
    let report = output.exits(0).says("add `--many-calls`").json();
    assert_eq!(row(&report, "app::job")["calls"], 12000);
    assert_eq!(report["warnings"], json!([]));
    assert_eq!(project.0.read("app/data"), "done");
}

#[test]
fn a_childs_inlined_code_is_charged_to_its_line() {
    let main = "fn main() {\n    let _: u64 = (0..100_000).map(std::hint::black_box).sum();\n}\n";
    let test = r#"#[test]
        fn starts() { std::process::Command::new(env!("CARGO_BIN_EXE_app")).status().unwrap(); }"#;
    let project = Project::with_files(&[MANIFEST, ("src/main.rs", main), ("tests/api.rs", test)]);
    let alone = project.json("callgrind --release --mine --by line", 0);
    let traced = project.json(
        "callgrind --release --test api --trace-children --mine --by line",
        0,
    );
    assert!(rows(&alone)[0]["self"]["Ir"].as_i64() > Some(300_000));
    for field in ["line", "file", "self"] {
        assert_eq!(rows(&traced)[0][field], rows(&alone)[0][field]);
    }
    assert_eq!(traced["warnings"], json!([]));
}
