//! Every sample gives its known answers, however it is saved or passed.

use std::io::Write;

use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn every_sample_has_its_expected_values() {
    let expected: Value = serde_json::from_str(&read_testdata("profiles/expected.json")).unwrap();
    for (file, expected) in expected.as_object().unwrap() {
        let report = Profiler::new().json(&format!("report {file} --threshold 0"));
        assert_eq!(report["totals"], expected["totals"], "{file}");
        assert_adds_up(&report);
        let event = report["events"][0].text();
        for (name, values) in expected["functions"].as_object().unwrap() {
            for (field, value) in values.as_object().unwrap() {
                let named = rows(&report).iter().filter(|row| row["name"] == **name);
                let figures = named.map(|row| row[field].get(event).unwrap_or(&row[field]));
                let found: i64 = figures.filter_map(Value::as_i64).sum();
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
        let clean = read_testdata(&format!("profiles/{sample}"));
        let expected = profiler.text(&format!("report {sample} --by line --threshold 0"));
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
        let variants = texts.map(String::into_bytes).into_iter();
        for (at, variant) in variants.chain(gzip.finish()).enumerate() {
            let output = profiler.run_with_input("report - --by line --threshold 0", variant);
            assert!(output.exits(0).stdout == expected, "variant {at}");
        }
    }
}

#[test]
fn lone_carriage_returns_are_named() {
    let profiler = with_profile("cmd: a\revents: Ir\rfn=f\r1 5\r");
    expect! { profiler; "report $T/p" => 1, says "carriage return" }
}

#[test]
fn names_that_are_not_utf8_do_not_stop_a_report() {
    let profiler = with_profile(b"events: Ir\nfl=my caf\xe9.c\nfn=caf\xe9\n1 5\n");
    expect! { profiler; "report $T/p" => 0, prints "caf\u{fffd}" }
}

#[test]
fn several_profiles_and_folders_are_summed_by_event_name() {
    let profiler = Profiler::new();
    profiler.write("parts/a", "events: Ir Dr\nfn=f\n1 10 1\n");
    profiler.write("parts/b", "events: Dr Ir\nfn=f\n1 2 20\n");
    profiler.write("parts/empty", "");
    for line in ["report $T/parts", "report $T/parts/b $T/parts/a"] {
        let report = profiler.json(line);
        assert_has!(row(&report, "f"), {"self": {"Ir": 30, "Dr": 3}});
    }
}

#[test]
fn rows_are_cut_by_threshold_or_count_and_ties_go_by_name() {
    let ties = "fn=d\n1 2\nfn=c\n1 2\nfn=b\n1 2\nfn=a\n1 2\nfn=e\n1 2\n";
    let profiler = with_profile(format!("events: Ir\nfn=big\n1 9940\nfn=half\n1 50\n{ties}"));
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
    let (first, last) = (2977 + 3_055_822, 2561 + 180_533);
    assert_has!(report["totals"], {"L1m": first, "CEst": 164_992_787 + 10 * first + 100 * last});
}

#[test]
fn a_report_is_the_same_from_any_folder_and_as_a_cargo_subcommand() {
    let mut profiler = Profiler::new();
    let here = profiler.text("report valgrind/shop.callgrind --mine --by line");
    profiler.folder = testdata("demo/app");
    let line = "profiler report ../../profiles/valgrind/shop.callgrind --mine --by line";
    assert_eq!(profiler.text(line), here);
}

#[test]
fn colour_follows_the_flag_and_then_the_environment() {
    let report = "report small/siblings.callgrind";
    expect! { Profiler::new();
        "{report}" => 0, omits "\x1b";
        "CLICOLOR_FORCE=1 {report}" => 0, prints "\x1b";
        "CARGO_TERM_COLOR=always {report}" => 0, prints "\x1b";
        "CARGO_TERM_COLOR=always NO_COLOR=1 {report}" => 0, omits "\x1b";
        "NO_COLOR=1 {report} --color always" => 0, prints "\x1b";
        "{report} --color always --format json" => 0, omits "\x1b";
    }
}

#[test]
fn a_reader_that_quits_early_is_no_error() {
    let line = "report valgrind/c-plain.callgrind --threshold 0 --by line --format json";
    let mut child = Profiler::new().spawn(line);
    drop(child.stdout.take());
    assert_eq!(Output::await_end(child).exits(0).stderr, "");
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
        let text = Profiler::new().text(&format!("{view} valgrind/shop.callgrind --width 80"));
        let widest = text.lines().map(|line| line.chars().count()).max();
        assert!(widest <= Some(80), "{text}");
    }
}
