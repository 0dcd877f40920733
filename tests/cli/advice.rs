//! `advise`, on a program whose lines say which advice they must get.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::harness::*;
use crate::project::Project;

const LTO: &str = "--config profile.release.lto=true --config profile.release.codegen-units=1";
const V0: &str = "--config 'build.rustflags=\"-Csymbol-mangling-version=v0\"'";

/// The kind that the comment of each line names.
fn planted() -> BTreeMap<u64, String> {
    let source = std::fs::read_to_string(testdata("advice/src/main.rs")).unwrap();
    let mut kinds = BTreeMap::new();
    for (line, text) in (1..).zip(source.lines()) {
        if let Some((_, kind)) = text.split_once("; // ") {
            kinds.insert(line, kind.to_owned());
        }
    }
    kinds
}

fn found(report: &Value) -> BTreeMap<u64, String> {
    let kind = |row: &Value| row["kind"].as_str().unwrap().to_owned();
    let rows = rows(report).iter();
    rows.map(|row| (row["line"].as_u64().unwrap(), kind(row)))
        .collect()
}

#[test]
fn each_fault_is_found_on_its_line_and_no_cure_or_decoy_is() {
    let profiler = Profiler::in_project("advice");
    for settings in ["", LTO, V0] {
        let record = |cases| profiler.run(&format!("callgrind --release {settings} -- {cases}"));
        record("faults").exits(0).says("has a known remedy");
        assert_eq!(found(&profiler.json("advise")), planted(), "{settings}");
        for cases in ["cures", "decoys"] {
            assert!(!record(cases).exits(0).stderr.contains("remedy"));
            profiler.run("advise").exits(0).prints("Nothing found");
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

fn project() -> Project {
    let manifest = "[package]\nname = 'app'\nedition = '2024'\n";
    Project::with_files(&[
        ("Cargo.toml", manifest),
        ("src/lib.rs", PROGRAM),
        ("src/main.rs", "fn main() { app::rows() }"),
    ])
}

#[test]
fn each_recording_shows_the_kinds_that_it_can() {
    let project = project();
    project.edit("src/lib.rs", "with_capacity(100)", "new()");
    let advice_after = |line| {
        project.run(line).exits(0);
        Vec::from_iter(found(&project.json("advise", 0)))
    };
    assert_eq!(advice_after("heap --release"), [(7, "regrowth".to_owned())]);
    assert_eq!(advice_after("cachegrind --release"), []);
    project.run("advise").prints("callgrind --release");
    assert!(matches!(&advice_after("callgrind")[..], [(_, kind)] if kind == "unoptimised"));

    project.run("callgrind --release").exits(0);
    project.run("explain src/lib.rs:7").prints("with_capacity");
    project.run("html -o page.html").exits(0);
    assert!(
        project
            .0
            .read("app/page.html")
            .contains(r#""kind":"regrowth""#)
    );
}

#[test]
fn a_broken_limit_shows_only_the_advice_that_the_change_brought_in() {
    let project = project();
    let advice = || {
        let report = project.json("bench --lib --against HEAD --limit Ir=2%", 3);
        report["violations"][0]["advice"].clone()
    };
    project.edit("src/lib.rs", "with_capacity(100)", "new()");
    assert_eq!(advice()[0]["kind"], "regrowth");
    project.commit();
    project.edit("src/lib.rs", "(1000)", "(2000)");
    assert_eq!(advice(), Value::Null);
}

#[test]
fn a_setting_takes_effect_and_shows_in_a_diff() {
    let project = project();
    project.run("callgrind --release --save plain").exits(0);
    let line = "callgrind --release --config profile.release.opt-level=1 --baseline plain";
    let report = project.json(line, 0);
    assert!(
        report["warnings"].to_string().contains("opt-level"),
        "{report:#}"
    );
    project
        .run("callgrind --config lto")
        .exits(2)
        .says("KEY=VALUE");
}
