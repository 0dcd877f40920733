//! Profiles from arm64, where valgrind takes plain branches for calls.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::harness::{Profiler, row, rows, testdata};

/// Stands for valgrind. It hands over the recorded file if it gets the options that made it.
const VALGRIND: &str = r#"#!/bin/sh
case "$*" in
    *--version) echo valgrind-3.19.0; exit;;
    *--vex-guest-max-insns=1\ *--skip-plt=no\ *--separate-recs=1\ *--compress-pos=no*) ;;
    *) exit 1;;
esac
for option; do
    case $option in --callgrind-out-file=*) file=${option#*=};; esac
done
cp walk.callgrind "${file%.*}.$$"
"#;

/// `main` has branched twice, which callgrind took for calls.
const FOREIGN: &str = "# callgrind format
creator: callgrind-3.24.0
events: Ir
ob=(1) /usr/lib/ld-linux-aarch64.so.1
fn=(1) _start
0 5
cob=(2) /app
cfn=(2) main
calls=1 0
0 30
ob=(2)
fn=(2)
0 30
cfn=(2)
calls=2 0
0 25
totals: 35
";

fn record_walk() -> (Profiler, Value) {
    let profiler = Profiler {
        folder: testdata("arm64"),
        ..Profiler::new()
    };
    profiler.write("valgrind", VALGRIND);
    fs::set_permissions(profiler.path("valgrind"), Permissions::from_mode(0o755)).unwrap();
    let report = profiler.json("callgrind --valgrind $T/valgrind --bin ./walk");
    (profiler, report)
}

#[test]
fn a_recording_has_the_calls_that_were_made_and_no_others() {
    let (profiler, report) = record_walk();
    for (name, own, inclusive, calls) in [
        ("looping", 45, 65, 1),
        ("recursive", 23, 23, 4),
        ("tail_calling", 1, 3, 1),
        ("leaf", 22, 22, 11),
    ] {
        let row = row(&report, name);
        assert_eq!(row["self"]["Ir"], own, "{name}");
        assert_eq!(row["inclusive"]["Ir"], inclusive, "{name}");
        assert_eq!(row["calls"], calls, "{name}");
    }
    assert_eq!(rows(&profiler.json("cycles")).len(), 1);
    profiler.run("cycles").prints("recursive");
}

#[test]
fn a_foreign_profile_has_no_calls_and_passes_no_limit() {
    let profiler = Profiler::new();
    profiler.write("foreign", FOREIGN);
    profiler
        .run("export $T/foreign --to callgrind -o $T/exported")
        .exits(0);
    for file in ["$T/foreign", "$T/exported"] {
        let report = profiler.json(&format!("report {file}"));
        assert!(row(&report, "main")["calls"].is_null());
        assert!(report["warnings"].to_string().contains("is from arm64"));
        for command in [
            format!("cycles {file}"),
            format!("report {file} --inclusive"),
            format!("diff {file} {file} --limit Ir=1%"),
        ] {
            profiler.run(&command).exits(1).says("arm64");
        }
    }
}

#[test]
fn a_repaired_file_and_one_from_another_processor_keep_their_calls() {
    let repaired = "desc: Branches: not counted as calls\nevents:";
    for text in [
        FOREIGN.replace("events:", repaired),
        FOREIGN.replace("aarch64.so.1", "x86-64.so.2"),
    ] {
        let profiler = Profiler::new();
        let report = profiler.write("profile", text).json("report $T/profile");
        assert_eq!(row(&report, "main")["calls"], 3);
    }
}
