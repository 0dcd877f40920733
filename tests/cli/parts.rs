//! Measuring a part of a program counts all of the part's work, or says what is missing.

use serde_json::{Value, json};

use crate::harness::*;
use crate::project::*;

const PARTS: &str = "callgrind --release -p lab --bin parts";

fn record(options: &str) -> Value {
    Profiler::in_demo().json(&format!("{PARTS} {options}"))
}

fn total(report: &Value) -> i64 {
    report["totals"].ir()
}

fn own<'a>(report: &'a Value, name: &str) -> &'a Value {
    &row(report, name)["self"]
}

fn inclusive(report: &Value, name: &str) -> i64 {
    row(report, name)["inclusive"].ir()
}

#[test]
fn an_instance_that_calls_another_is_counted_fully() {
    let profiler = Profiler::in_demo();
    let whole = record("-- nested 10");
    let part = record("--only add_up -- nested 10");
    assert_eq!(&part["totals"], own(&whole, "parts::add_up"));
    assert_eq!(row(&part, "parts::add_up")["calls"], 11);

    // Under the other mangling, each instance has a name of its own.
    let v0 = "CARGO_TARGET_DIR=$T/target RUSTFLAGS=-Csymbol-mangling-version=v0";
    let named = profiler.json(&format!("{v0} {PARTS} --only add_up -- nested 10"));
    assert_eq!(named["totals"], part["totals"]);
}

#[test]
fn work_on_other_threads_counts_while_the_part_is_active() {
    let spawned = record("--only on_new_threads -- threads 3");
    assert_eq!(row(&spawned, "parts::spin")["calls"], 3);

    // The worker has a far larger job before the part begins.
    let handed_over = record("--only on_a_worker -- worker 3");
    assert_eq!(
        own(&handed_over, "parts::spin"),
        own(&spawned, "parts::spin")
    );

    let by_thread = record("--only on_new_threads --by thread -- threads 3");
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
            own(&report, "app::words::invent"),
            own(&whole, "app::words::invent")
        );
        assert!(total(&report) < total(&whole) - 300_000);
    }
}

#[test]
fn calls_from_outside_the_part_do_not_count() {
    let report = record("--only through_a_helper -- calls 7");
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
    let once = record("--only through_a_helper -- calls 1");
    let many = record("--only through_a_helper --many-calls -- calls 1000000");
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
    Output::of(command.stdin(reader.try_clone().unwrap())).exits(0);
    assert_eq!(
        std::io::read_to_string(reader).unwrap(),
        "for the next command"
    );
}

#[test]
fn work_that_may_be_missing_fails_a_gate() {
    let gate = format!("{PARTS} --limit Ir=99999999999");
    expect! { Profiler::in_demo();
        "{gate} --only on_a_worker --many-calls -- worker 80" => 1, prints "other threads";
        "{gate} --only add_up --many-calls -- nested 10" => 1, prints "several instances";
        "{gate} --trace-children -- killed-child" => 1, prints "left no profile";
    }
}

#[test]
fn a_child_of_the_part_is_counted_whole_or_named_as_missing() {
    let profiler = Profiler::in_demo();
    let alone = record("-- spin 100000");
    let test = "callgrind --release -p lab --test spawning";
    let function = format!("{PARTS} --only in_a_child");
    for (line, arguments) in [(test, ""), (&function, " -- child")] {
        let traced = profiler.json(&format!("{line} --trace-children{arguments}"));
        assert_eq!(own(&traced, "parts::spin"), own(&alone, "parts::spin"));
        let untraced = profiler.json(&format!("{line}{arguments}"));
        assert_warns(&untraced, "child processes, which were not counted");
    }

    let outside = record("--only through_a_helper --trace-children -- child");
    assert_eq!(row(&outside, "parts::spin")["calls"], json!(1));
    assert_warns(&outside, "started outside");

    let whole = profiler.json("cachegrind --release -p lab --bin parts -- child");
    assert_warns(&whole, "child processes, which were not counted");
}

#[test]
fn identical_functions_keep_their_own_costs() {
    let whole = record("--threshold 0 -n 999 -- twins");
    let right = inclusive(&whole, "parts::right_twin");
    assert!(right > 8 * inclusive(&whole, "parts::left_twin"));

    let part = record("--only right_twin -- twins");
    assert_eq!(total(&part), right);
    assert_eq!(names(&part), ["parts::right_twin"]);
}

#[test]
fn a_thread_that_outlives_the_function_is_mentioned() {
    let outliving = |steps| record(&format!("--only start_a_thread -- outliving {steps}"));
    assert_warns(&outliving(100_000), "after it returned");
    assert_has!(outliving(10), {"warnings": []});
}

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
    let project = with_main(main);
    project.put("data", "12000");
    let output = project.run("callgrind --release --only app::job --format json");
    let report = output.exits(0).says("add `--many-calls`").json();
    assert_eq!(row(&report, "app::job")["calls"], 12000);
    assert_eq!(report["warnings"], json!([]));
    assert_eq!(project.read("app/data"), "done");
}

#[test]
fn a_childs_inlined_code_is_charged_to_its_line() {
    let main = "fn main() {\n    let _: u64 = (0..100_000).map(std::hint::black_box).sum();\n}\n";
    let test = r#"#[test]
        fn starts() { std::process::Command::new(env!("CARGO_BIN_EXE_app")).status().unwrap(); }"#;
    let project = with_main(main);
    project.put("tests/api.rs", test);
    let alone = project.json("callgrind --release --mine --by line");
    let traced = project.json("callgrind --release --test api --trace-children --mine --by line");
    assert!(rows(&alone)[0]["self"]["Ir"].as_i64() > Some(300_000));
    for field in ["line", "file", "self"] {
        assert_eq!(rows(&traced)[0][field], rows(&alone)[0][field]);
    }
    assert_eq!(traced["warnings"], json!([]));
}
