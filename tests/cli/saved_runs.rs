//! The store: names, metadata, retention and old formats.

use serde_json::{Value, json};

use crate::harness::*;

const TRUE: &str = "cachegrind --bin /bin/true";

/// Puts a run of the fixture into the store, with this id.
fn copy_saved_run(profiler: &Profiler, id: u32) {
    for file in std::fs::read_dir(testdata("store-v1/runs/2")).unwrap() {
        let file = file.unwrap();
        profiler.write(
            &format!("store/runs/{id}/{}", file.file_name().display()),
            std::fs::read(file.path()).unwrap(),
        );
    }
}

fn edit_record(profiler: &Profiler, id: u32, edit: impl Fn(&mut Value)) {
    let path = format!("store/runs/{id}/run.json");
    let mut record = serde_json::from_str(&profiler.read(&path)).unwrap();
    edit(&mut record);
    profiler.write(&path, record.to_string());
}

#[test]
fn a_store_of_format_1_opens_whole() {
    let profiler = Profiler::new();
    let runs = profiler.json("runs --store ../store-v1");
    assert_eq!(
        (rows(&runs).len(), &row(&runs, "before")["meta"]["ticket"]),
        (4, &json!("A-1"))
    );
    for run in rows(&runs) {
        let report = profiler.json(&format!(
            "report {} --store ../store-v1 --mine --by line --threshold 0",
            run["id"].as_str().unwrap()
        ));
        assert_eq!(report["totals"], run["totals"]);
        assert!(rows(&report).iter().any(|row| row["source"].is_string()));
    }
}

#[test]
fn an_export_of_format_1_opens_whole() {
    let profiler = Profiler::new();
    let exported = profiler.json("report ../export-v1.callgrind --mine --threshold 0");
    assert_eq!(
        exported["rows"],
        profiler.json("report before --store ../store-v1 --mine --threshold 0")["rows"]
    );
}

#[test]
fn metadata_is_recorded_declared_and_queried() {
    let profiler = Profiler::in_demo();
    profiler
        .run("callgrind --release -p lab --bin behave --meta owner=me -- declare")
        .exits(0);
    profiler.run(TRUE).exits(0);
    let runs = profiler.json("runs --where rows=7 --where 'kind~^w' --where owner!=you");
    let meta = &rows(&runs)[0]["meta"];
    assert_eq!(rows(&runs).len(), 1);
    assert_eq!(
        ["target", "args", "profile", "status", "owner"].map(|key| meta[key].as_str().unwrap()),
        ["behave", "declare", "release", "0", "me"]
    );
    assert!(
        ["rustc", "valgrind", "cpu"]
            .iter()
            .all(|key| meta[key].is_string())
    );
    assert_eq!(
        profiler.json("report --where owner=me")["totals"],
        rows(&runs)[0]["totals"]
    );
    profiler
        .run("report --where owner=you")
        .exits(1)
        .says("no saved run matches");
}

#[test]
fn a_name_moves_to_a_good_run_and_never_to_a_failed_one() {
    let profiler = Profiler::in_demo();
    profiler.run(&format!("{TRUE} --save base")).exits(0);
    profiler
        .run(&format!("{TRUE} --save base --baseline base --limit Ir=1%"))
        .exits(0)
        .says("against the previous run");
    profiler
        .run("cachegrind --bin /bin/false --save base")
        .exits(4)
        .says("was not named");
    assert_eq!(row(&profiler.json("runs"), "base")["id"], "2");
    profiler.run("runs --delete base").exits(0);
    profiler.run("report base").exits(1);
    profiler.run("report 1").exits(0);
}

#[test]
fn a_run_that_fails_its_gate_does_not_replace_the_baseline() {
    let profiler = Profiler::in_demo();
    profiler.run(&format!("{TRUE} --save base")).exits(0);
    for (limit, code) in [("Ir=-1%", 3), ("Ir=-1%", 3), ("Ir=1%@missing", 1)] {
        profiler
            .run(&format!(
                "{TRUE} --save base --baseline base --limit {limit}"
            ))
            .exits(code)
            .says("`base` is still the baseline");
        assert_eq!(row(&profiler.json("runs"), "base")["id"], "1");
    }
    profiler
        .run(&format!(
            "{TRUE} --save other --baseline base --limit Ir=-1%"
        ))
        .exits(3);
    assert_eq!(row(&profiler.json("runs"), "other")["id"], "5");
}

#[test]
fn previous_is_the_last_good_run_of_the_same_target() {
    let profiler = Profiler::in_demo();
    let first = profiler.json("cachegrind --bin /bin/sh -- -c true");
    profiler
        .run("diff previous")
        .exits(1)
        .says("no earlier successful run");
    profiler
        .run("cachegrind --bin /bin/sh -- -c false")
        .exits(4);
    profiler.run(TRUE).exits(0);
    assert_eq!(
        profiler.json("cachegrind --bin /bin/sh --baseline previous -- -c 'true; true'")["old"],
        first["totals"]
    );
    assert_eq!(profiler.json("diff previous")["old"], first["totals"]);
}

#[test]
fn previous_prefers_the_last_comparable_run_everywhere() {
    let profiler = Profiler::in_demo();
    let first = profiler.json("callgrind --bin /bin/sh -- -c true");
    for unlike in [
        "cachegrind --bin /bin/sh -- -c true",
        "callgrind --bin /bin/sh -- -c 'true; true'",
        "callgrind --bin /bin/sh --cache-sim -- -c true",
        "callgrind --bin /bin/sh --env A=1 -- -c true",
    ] {
        profiler.run(unlike).exits(0);
    }
    let again = profiler
        .run("callgrind --bin /bin/sh --stacks --baseline previous --format json -- -c true")
        .exits(0)
        .says("against the previous run (1,")
        .json();
    for diff in [again, profiler.json("diff previous")] {
        assert_eq!(diff["old"], first["totals"]);
        assert!(!diff["warnings"].to_string().contains("differ"));
    }

    profiler.run("diff 1 4").prints("differ in run options");
    profiler.run("diff 1 5").prints("none before, `A#");
}

#[test]
fn previous_names_the_damaged_run_that_it_passes_over() {
    let profiler = Profiler::new();
    copy_saved_run(&profiler, 1);
    profiler.write("store/runs/2/run.json", "{");
    copy_saved_run(&profiler, 3);
    profiler
        .run("diff previous")
        .exits(0)
        .prints("`previous` is run 1, because saved run");
}

#[test]
fn another_set_of_features_is_named() {
    let profiler = Profiler::new();
    copy_saved_run(&profiler, 1);
    copy_saved_run(&profiler, 2);
    edit_record(&profiler, 2, |record| {
        record["recording"]["meta"]["features"] = json!("simd");
    });
    profiler
        .run("diff 1 2")
        .prints("differ in features: none before, `simd` after");
}

#[test]
fn a_gate_fails_if_the_latest_run_is_the_baseline() {
    let profiler = Profiler::new();
    copy_saved_run(&profiler, 1);
    for line in ["diff 1", "report --baseline 1", "diff $T/store/runs/1"] {
        profiler.run(line).exits(0).prints("compared with itself");
        profiler
            .run(&format!("{line} --limit Ir=2%"))
            .exits(1)
            .says("nothing newer was saved");
    }
}

#[test]
fn a_run_whose_profile_disagrees_with_its_record_is_marked() {
    let profiler = Profiler::new();
    copy_saved_run(&profiler, 1);
    edit_record(&profiler, 1, |record| record["totals"]["Ir"] = json!(5));
    profiler
        .run("report")
        .exits(0)
        .prints("its record says 5 Ir");
    profiler.run("report --limit Ir=999999999").exits(1);
}

#[test]
fn runs_at_once_get_their_own_ids_and_twenty_unnamed_ones_stay() {
    let profiler = Profiler::in_demo();
    profiler.run(&format!("{TRUE} --save kept")).exits(0);
    profiler
        .run("sweep --tool cachegrind --bin /bin/true --param n=1,2 -- {n}")
        .exits(0);
    std::thread::scope(|scope| {
        (0..3)
            .for_each(|_| _ = scope.spawn(|| (0..7).for_each(|_| _ = profiler.run(TRUE).exits(0))))
    });
    let ids: Vec<u32> = rows(&profiler.json("runs"))
        .iter()
        .rev()
        .map(|run| run["id"].as_str().unwrap().parse().unwrap())
        .collect();
    assert_eq!(ids, (1..=3).chain(5..=24).collect::<Vec<_>>());
}

#[test]
fn a_damaged_or_newer_run_is_named_and_never_stood_in_for() {
    let profiler = Profiler::new();
    copy_saved_run(&profiler, 1);
    profiler
        .write("store/runs/2/run.json", "{")
        .write("store/runs/3/run.json", r#"{"version": 99}"#);
    profiler
        .run("runs")
        .exits(0)
        .prints("is damaged")
        .prints("growth");
    profiler
        .run("report")
        .exits(1)
        .says("needs a newer cargo-profiler");
    profiler.run("report 1").exits(0);
}

#[test]
fn views_find_the_runs_of_the_project_that_is_named() {
    let profiler = Profiler::new();
    let manifest = "[package]\nname = 'a'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n";
    profiler.write("a/Cargo.toml", manifest);
    copy_saved_run(&profiler, 1);
    std::fs::create_dir(profiler.path("a/target")).unwrap();
    std::fs::rename(profiler.path("store"), profiler.path("a/target/profiler")).unwrap();

    for (view, folder, code) in [
        ("report", "a", 0),
        ("runs --delete 2", "a", 1),
        ("diff 1 1", "a", 0),
        ("html -o -", "a", 0),
        ("report", "missing", 1),
    ] {
        let line = format!("{view} --manifest-path $T/{folder}/Cargo.toml");
        let mut command = profiler.command(&line);
        command
            .env_remove("CARGO_PROFILER_STORE")
            .env_remove("CARGO_TARGET_DIR");
        Output::of(command.output().unwrap()).exits(code);
    }
}

#[test]
fn the_page_does_not_trust_the_roots_of_a_run() {
    let profiler = Profiler::new();
    let secret = profiler
        .write("home/a.rs", "the secret line\n")
        .path("home/a.rs");
    copy_saved_run(&profiler, 1);
    edit_record(&profiler, 1, |record| {
        record["files"] = json!(["theirs"]);
        record["recording"]["roots"] = json!([secret.parent()]);
    });
    let profile = format!("events: Ir\nfl={}\nfn=f\n1 5\n", secret.display());
    profiler.write("store/runs/1/theirs", profile);

    for (run, is_embedded) in [
        ("$T/store/runs/1", false),
        ("1", false),
        ("1 -I $T/home", true),
    ] {
        let page = profiler.run(&format!("html {run} -o -")).exits(0).stdout;
        assert_eq!(page.contains("the secret line"), is_embedded, "{run}");
    }
}

#[test]
fn a_retry_does_not_pass_against_the_run_that_failed() {
    let profiler = Profiler::in_demo();
    let first = profiler.json(TRUE);
    profiler.run(&format!("{TRUE} --limit Ir=5")).exits(3);
    let retry = profiler.run(&format!("{TRUE} --baseline previous --format json"));
    assert_eq!(
        retry.says("against the previous run (1,").json()["old"],
        first["totals"]
    );
}

#[test]
fn growth_is_not_checked_against_an_unlike_previous() {
    let profiler = Profiler::in_demo();
    profiler.run(&format!("{TRUE} -- large")).exits(0);
    profiler
        .run(&format!(
            "{TRUE} --baseline previous --limit Ir=50% -- small"
        ))
        .exits(1)
        .prints("differ in arguments")
        .says("no earlier run is comparable");
    profiler.run("diff 1 --limit Ir=50%").exits(0);
}

#[test]
fn other_build_settings_are_named() {
    let profiler = Profiler::in_demo();
    let line = "cachegrind --release -p lab --bin inlining";
    profiler.run(line).exits(0);
    let mut command = profiler.command(&format!("{line} --baseline previous"));
    command
        .env("CARGO_TARGET_DIR", profiler.path("target"))
        .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "1");
    Output::of(command.output().unwrap())
        .exits(0)
        .prints("differ in build settings: `opt-level=3` before, `opt-level=1");
}
