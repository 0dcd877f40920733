//! Every sample gives its known answers, however it is saved or passed.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn every_sample_has_its_expected_values() {
    let expected: Value =
        serde_json::from_slice(&std::fs::read(testdata("profiles/expected.json")).unwrap())
            .unwrap();
    for (file, expected) in expected.as_object().unwrap() {
        let report = Profiler::new().json(&format!("report {file} --threshold 0"));
        assert_eq!(report["totals"], expected["totals"], "{file}");
        assert_adds_up(&report);
        let event = report["events"][0].as_str().unwrap();
        for (name, values) in expected["functions"].as_object().unwrap() {
            for (field, value) in values.as_object().unwrap() {
                let of_row = |row: &Value| {
                    if field == "calls" {
                        row[field].as_i64()
                    } else {
                        row[field][event].as_i64()
                    }
                };
                let found: i64 = rows(&report)
                    .iter()
                    .filter(|row| row["name"] == **name)
                    .filter_map(of_row)
                    .sum();
                assert_eq!(found, *value, "{field} of {name} in {file}");
            }
        }
    }
}

#[test]
fn a_row_says_where_its_function_is() {
    let report = Profiler::new().json("report valgrind/shop.callgrind -n 1");
    let cost = json!({"Ir": 36_556_995});
    let expected = json!({"name": "app::words::stats", "label": "app::words::stats",
        "file": "app/src/words.rs", "line": 33, "object": "app-dbg",
        "self": cost, "inclusive": cost, "calls": 1, "estimated": false});
    assert_eq!(rows(&report), [expected]);
}

#[test]
fn files_as_people_save_them_read_the_same() {
    let profiler = Profiler::new();
    for sample in [
        "valgrind/c-jumps.callgrind",
        "valgrind/c-3.19.cachegrind",
        "other/yappi.callgrind",
    ] {
        let clean = std::fs::read_to_string(testdata("profiles").join(sample)).unwrap();
        let expected = profiler
            .run(&format!("report {sample} --by line --threshold 0"))
            .exits(0)
            .stdout;
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(clean.as_bytes()).unwrap();
        let tabs = clean.lines().map(|line| {
            if line.contains(['=', ':', '#']) {
                line.to_owned()
            } else {
                line.replace(' ', "\t")
            }
        });
        let texts = [
            clean.replace('\n', "\r\n"),
            clean.trim_end().to_owned(),
            format!("\u{feff}{clean}"),
            clean.replace('\n', "\n\n"),
            clean.replace('\n', " \t \n"),
            tabs.collect::<Vec<_>>().join("\n"),
        ];
        for (at, variant) in texts
            .map(String::into_bytes)
            .into_iter()
            .chain([gzip.finish().unwrap()])
            .enumerate()
        {
            let output = profiler
                .run_with_input("report - --by line --threshold 0", &variant)
                .exits(0);
            assert!(output.stdout == expected, "variant {at} of {sample}");
        }
    }
}

#[test]
fn lone_carriage_returns_are_named() {
    Profiler::new()
        .run_with_input("report -", b"cmd: a\revents: Ir\rfn=f\r1 5\r")
        .exits(1)
        .says("carriage return");
}

#[test]
fn names_that_are_not_utf8_do_not_stop_a_report() {
    Profiler::new()
        .run_with_input(
            "report -",
            b"events: Ir\nfl=my caf\xe9.c\nfn=caf\xe9\n1 5\n",
        )
        .exits(0)
        .prints("caf\u{fffd}");
}

#[test]
fn several_profiles_and_folders_are_summed_by_event_name() {
    let profiler = Profiler::new();
    profiler
        .write("parts/a", "events: Ir Dr\nfn=f\n1 10 1\n")
        .write("parts/b", "events: Dr Ir\nfn=f\n1 2 20\n")
        .write("parts/empty", "");
    for arguments in ["$T/parts", "$T/parts/b $T/parts/a"] {
        assert_eq!(
            row(&profiler.json(&format!("report {arguments}")), "f")["self"],
            json!({"Ir": 30, "Dr": 3})
        );
    }
}

#[test]
fn rows_are_cut_by_threshold_or_count_and_ties_go_by_name() {
    let profiler = Profiler::new();
    profiler.write(
        "p",
        "events: Ir\nfn=big\n1 9940\nfn=half\n1 50\nfn=d\n1 2\nfn=c\n1 2\nfn=b\n1 2\nfn=a\n1 2\nfn=e\n1 2\n",
    );
    let shown = |options: &str| names(&profiler.json(&format!("report $T/p {options}"))).join(" ");
    assert_eq!(shown(""), "big half a b c");
    assert_eq!(shown("--threshold 0.5"), "big half");
    assert_eq!(shown("-n 6"), "big half a b c d");
    assert_eq!(shown("-n 6 --threshold 1"), "big");
    assert_eq!(shown("--filter '^.$' --hide b"), "a c d e");
}

#[test]
fn derived_events_rank_and_show() {
    let report =
        Profiler::new().json("report valgrind/shop-before.cachegrind --sort l1m --show CEst");
    assert_eq!(report["totals"]["L1m"], 2977 + 3_055_822);
    assert_eq!(
        report["totals"]["CEst"],
        164_992_787 + 10 * (2977 + 3_055_822) + 100 * (2561 + 180_533)
    );
}

#[test]
fn a_report_is_the_same_from_any_folder_and_as_a_cargo_subcommand() {
    let here = Profiler::new()
        .run("report valgrind/shop.callgrind --mine --by line")
        .exits(0)
        .stdout;
    let elsewhere = Profiler {
        folder: testdata("demo/app"),
        ..Profiler::new()
    };
    assert_eq!(
        elsewhere
            .run("profiler report ../../profiles/valgrind/shop.callgrind --mine --by line")
            .stdout,
        here
    );
}

#[test]
fn colour_follows_the_flag_and_then_the_environment() {
    let is_coloured = |option: &str, variables: &[(&str, &str)]| {
        let profiler = Profiler::new();
        let output = profiler
            .command(&format!("report small/siblings.callgrind {option}"))
            .envs(variables.iter().copied())
            .output();
        output.unwrap().stdout.contains(&0x1b)
    };
    assert!(!is_coloured("", &[]));
    assert!(is_coloured("", &[("CLICOLOR_FORCE", "1")]));
    assert!(is_coloured("", &[("CARGO_TERM_COLOR", "always")]));
    assert!(!is_coloured(
        "",
        &[("CARGO_TERM_COLOR", "always"), ("NO_COLOR", "1")]
    ));
    assert!(is_coloured("--color always", &[("NO_COLOR", "1")]));
    assert!(!is_coloured("--color always --format json", &[]));
}

#[test]
fn a_reader_that_quits_early_is_no_error() {
    let profiler = Profiler::new();
    let mut command =
        profiler.command("report valgrind/c-plain.callgrind --threshold 0 --by line --format json");
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    assert_eq!(
        Output::of(child.wait_with_output().unwrap())
            .exits(0)
            .stderr,
        ""
    );
}

#[test]
fn no_line_is_wider_than_asked() {
    for view in [
        "report",
        "report --by line",
        "tree",
        "cycles",
        "function app::main",
        "callers malloc --by line",
    ] {
        let text = Profiler::new()
            .run(&format!("{view} valgrind/shop.callgrind --width 80"))
            .exits(0)
            .stdout;
        assert!(
            text.lines().all(|line| line.chars().count() <= 80),
            "{text}"
        );
    }
}
