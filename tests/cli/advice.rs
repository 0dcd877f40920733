//! `advise`, on a program whose lines say which advice they must get.

use serde_json::Value;

use crate::harness::*;
use crate::project::*;

const LTO: &str = "--config profile.release.lto=true --config profile.release.codegen-units=1";
const V0: &str = "--config 'build.rustflags=\"-Csymbol-mangling-version=v0\"'";

/// The kind that the comment of each line names.
fn planted() -> Vec<(i64, String)> {
    let source = read_testdata("advice/src/main.rs");
    let kind = |(line, text): (i64, &str)| Some((line, text.split_once("; // ")?.1.to_owned()));
    (1..).zip(source.lines()).filter_map(kind).collect()
}

fn found(profiler: &Profiler) -> Vec<(i64, String)> {
    let finding = |row: &Value| (row["line"].int(), row["kind"].text().to_owned());
    let mut found = Vec::from_iter(rows(&profiler.json("advise")).iter().map(finding));
    found.sort();
    found
}

#[test]
fn each_fault_is_found_on_its_line_and_no_cure_or_decoy_is() {
    let profiler = Profiler::in_project("advice");
    for settings in ["", LTO, V0] {
        expect! { profiler; "callgrind --release {settings} -- faults" => 0, says "has a known remedy" }
        assert_eq!(found(&profiler), planted(), "{settings}");
        expect! { profiler;
            "callgrind --release {settings} -- cures" => 0, omits "remedy";
            "advise" => 0, prints "Nothing found";
            "callgrind --release {settings} -- decoys" => 0, omits "remedy";
            "advise" => 0, prints "Nothing found";
        }
    }
}

const PROGRAM: &str = "use std::hint::black_box;

pub fn rows() {
    for _ in 0..black_box(1000) {
        let mut row = Vec::with_capacity(100);
        for item in 0..black_box(100_u32) {
            row.push(item);
        }
        black_box(&row);
    }
}

#[test]
fn test() {
    rows();
}
";

fn project() -> Profiler {
    let project = with_library(PROGRAM);
    project.put("src/main.rs", "fn main() { app::rows() }");
    project
}

#[test]
fn each_recording_shows_the_kinds_that_it_can() {
    let project = project();
    project.edit("src/lib.rs", "with_capacity(100)", "new()");
    project.text("heap --release");
    assert_eq!(found(&project), [(7, "regrowth".to_owned())]);
    project.text("cachegrind --release");
    assert_eq!(found(&project), []);
    expect! { project; "advise" => 0, prints "callgrind --release"; "callgrind" => 0 }
    assert!(matches!(&found(&project)[..], [(_, kind)] if kind == "unoptimised"));
    expect! { project;
        "callgrind --release --save plain" => 0;
        "explain src/lib.rs:7" => 0, prints "with_capacity";
        "html -o -" => 0, prints r#""kind":"regrowth""#;
        "callgrind --release --config profile.release.opt-level=1 --baseline plain" => 0, prints "opt-level";
        "callgrind --config lto" => 2, says "KEY=VALUE";
    }
}

#[test]
fn a_broken_limit_shows_only_the_advice_that_the_change_brought_in() {
    let project = project();
    let breach = |line| project.json_with_code(line, 3)["violations"][0].clone();
    project.edit("src/lib.rs", "with_capacity(100)", "new()");
    let brought_in = breach("bench --lib --against HEAD --limit Ir=2%");
    assert_eq!(brought_in["advice"][0]["kind"], "regrowth");
    project.edit("src/lib.rs", "(1000)", "(2000)");
    let worsened = breach("bench --lib --baseline 2 --limit Ir=2%");
    assert_eq!(worsened["advice"], Value::Null);
}
