//! The store: names, metadata, retention and old formats.

use serde_json::{Value, json};

use crate::harness::*;
use crate::project::MANIFEST;

const TRUE: &str = "cachegrind --bin /bin/true";

/// A store that has a run of the fixture under each of these ids.
fn with_runs(ids: &[u32]) -> Profiler {
    let profiler = Profiler::new();
    let runs = profiler.path("store/runs").display().to_string();
    for id in ids {
        profiler.shell(&format!(
            "mkdir -p '{runs}'; cp -r ../store-v1/runs/2 '{runs}/{id}'"
        ));
    }
    profiler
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
    assert_eq!(rows(&runs).len(), 4);
    assert_eq!(row(&runs, "before")["meta"]["ticket"], "A-1");
    for run in rows(&runs) {
        let line = "report --store ../store-v1 --mine --by line --threshold 0";
        let report = profiler.json(&format!("{line} {}", run["id"].text()));
        assert_eq!(report["totals"], run["totals"]);
        assert!(rows(&report).iter().any(|row| row["source"].is_string()));
    }
}

#[test]
fn an_export_of_format_1_opens_whole() {
    let profiler = Profiler::new();
    let exported = profiler.json("report ../export-v1.callgrind --mine --threshold 0");
    let saved = profiler.json("report before --store ../store-v1 --mine --threshold 0");
    assert_eq!(exported["rows"], saved["rows"]);
}

#[test]
fn metadata_is_recorded_declared_and_queried() {
    let profiler = Profiler::in_demo();
    expect! { profiler;
        "callgrind --release -p lab --bin behave --meta owner=me -- declare" => 0;
        "{TRUE}" => 0;
    }
    let runs = profiler.json("runs --where rows=7 --where 'kind~^w' --where owner!=you");
    let meta = &rows(&runs)[0]["meta"];
    assert_eq!(rows(&runs).len(), 1);
    for (condition, id) in [
        ("target=behave", "1"),
        ("target!=behave", "2"),
        ("target~^tr", "2"),
    ] {
        let runs = profiler.json(&format!("runs --where {condition}"));
        assert_eq!(column(&runs["rows"], "id"), [id]);
    }
    assert_has!(meta, {"target": "behave", "args": "declare", "profile": "release", "status": "0", "owner": "me"});
    assert!(meta["rustc"].is_string() && meta["valgrind"].is_string() && meta["cpu"].is_string());
    assert_has!(profiler.json("report --where owner=me"), {"totals": rows(&runs)[0]["totals"]});
    profiler
        .run("report --where owner=you")
        .exits(1)
        .says("no saved run matches");
}

#[test]
fn a_name_moves_to_a_good_run_and_never_to_a_failed_one() {
    let profiler = Profiler::in_demo();
    expect! { profiler;
        "{TRUE} --save base" => 0;
        "{TRUE} --save base --baseline base --limit Ir=1%" => 0, says "against the previous run";
        "cachegrind --bin /bin/false --save base" => 4, says "was not named";
    }
    assert_eq!(row(&profiler.json("runs"), "base")["id"], "2");
    expect! { profiler;
        "runs --delete base" => 0;
        "report base" => 1;
        "report 1" => 0;
    }
}

#[test]
fn a_run_that_fails_its_gate_does_not_replace_the_baseline() {
    let profiler = Profiler::in_demo();
    expect! { profiler; "{TRUE} --save base" => 0 }
    for (limit, code) in [("Ir=-1%", 3), ("Ir=-1%", 3), ("Ir=1%@missing", 1)] {
        expect! { profiler;
            "{TRUE} --save base --baseline base --limit {limit}" => code,
                says "`base` is still the baseline";
        }
        assert_eq!(row(&profiler.json("runs"), "base")["id"], "1");
    }
    expect! { profiler; "{TRUE} --save other --baseline base --limit Ir=-1%" => 3 }
    assert_eq!(row(&profiler.json("runs"), "other")["id"], "5");
}

#[test]
fn previous_is_the_last_good_run_of_the_same_target() {
    let profiler = Profiler::in_demo();
    let first = profiler.json("cachegrind --bin /bin/sh -- -c true");
    expect! { profiler;
        "diff previous" => 1, says "no earlier successful run";
        "cachegrind --bin /bin/sh -- -c false" => 4;
        "{TRUE}" => 0;
    }
    let longer = profiler.json("cachegrind --bin /bin/sh --baseline previous -- -c 'true; true'");
    assert_eq!(longer["old"], first["totals"]);
    assert_eq!(profiler.json("diff previous")["old"], first["totals"]);
}

#[test]
fn previous_prefers_the_last_comparable_run_everywhere() {
    let profiler = Profiler::in_demo();
    let first = profiler.json("callgrind --bin /bin/sh -- -c true");
    expect! { profiler;
        "cachegrind --bin /bin/sh -- -c true" => 0;
        "callgrind --bin /bin/sh -- -c 'true; true'" => 0;
        "callgrind --bin /bin/sh --cache-sim -- -c true" => 0;
        "callgrind --bin /bin/sh --env A=1 -- -c true" => 0;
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

    expect! { profiler;
        "diff 1 4" => 0, prints "differ in run options";
        "diff 1 5" => 0, prints "none before, `A#";
    }
}

#[test]
fn previous_names_the_damaged_run_that_it_passes_over() {
    let profiler = with_runs(&[1, 3]);
    profiler.write("store/runs/2/run.json", "{");
    expect! { profiler; "diff previous" => 0, prints "`previous` is run 1, because saved run" }
}

#[test]
fn another_set_of_features_is_named() {
    let profiler = with_runs(&[1, 2]);
    edit_record(&profiler, 2, |record| {
        record["recording"]["meta"]["features"] = json!("simd");
    });
    expect! { profiler; "diff 1 2" => 0, prints "differ in features: none before, `simd` after" }
}

#[test]
fn a_gate_fails_if_the_latest_run_is_the_baseline() {
    let profiler = with_runs(&[1]);
    for line in ["diff 1", "report --baseline 1", "diff $T/store/runs/1"] {
        expect! { profiler;
            "{line}" => 0, prints "compared with itself";
            "{line} --limit Ir=2%" => 1, says "nothing newer was saved";
        }
    }
}

#[test]
fn a_run_whose_profile_disagrees_with_its_record_is_marked() {
    let profiler = with_runs(&[1]);
    edit_record(&profiler, 1, |record| record["totals"]["Ir"] = json!(5));
    expect! { profiler;
        "report" => 0, prints "its record says 5 Ir";
        "report --limit Ir=999999999" => 1;
    }
}

#[test]
fn runs_at_once_get_their_own_ids_and_twenty_unnamed_ones_stay() {
    let profiler = Profiler::in_demo();
    expect! { profiler;
        "{TRUE} --save kept" => 0;
        "sweep --tool cachegrind --bin /bin/true --param n=1,2 -- {{n}}" => 0;
    }
    let earlier =
        "for id in $(seq 4 21); do cp -r 1 $id; sed -i 's/\"kept\"/null/' $id/run.json; done";
    profiler.shell(&format!("cd \"$CARGO_PROFILER_STORE/runs\"; {earlier}"));
    for child in [TRUE; 3].map(|line| profiler.spawn(line)) {
        Output::await_end(child).exits(0);
    }
    let ids = Vec::from_iter((1..=3).chain(5..=24).rev().map(|id| id.to_string()));
    assert_eq!(
        json!(column(&profiler.json("runs")["rows"], "id")),
        json!(ids)
    );
}

#[test]
fn a_damaged_or_newer_run_is_named_and_never_stood_in_for() {
    let profiler = with_runs(&[1]);
    profiler
        .write("store/runs/2/run.json", "{")
        .write("store/runs/3/run.json", r#"{"version": 99}"#);
    expect! { profiler;
        "runs" => 0, prints "is damaged", prints "growth";
        "report" => 1, says "needs a newer cargo-profiler";
        "report 1" => 0;
    }
}

#[test]
fn views_find_the_runs_of_the_project_that_is_named() {
    let profiler = with_runs(&[1]);
    profiler
        .write("a/Cargo.toml", MANIFEST)
        .write("a/src/lib.rs", "");
    profiler.shell("cd \"$CARGO_PROFILER_STORE/..\"; mkdir a/target; mv store a/target/profiler");
    let (unset, named) = ("CARGO_PROFILER_STORE=", "--manifest-path $T/a/Cargo.toml");
    expect! { profiler;
        "{unset} report {named}" => 0;
        "{unset} runs --delete 2 {named}" => 1;
        "{unset} diff 1 1 {named}" => 0;
        "{unset} html -o - {named}" => 0;
        "{unset} report --manifest-path $T/missing/Cargo.toml" => 1;
    }
}

#[test]
fn the_page_does_not_trust_the_roots_of_a_run() {
    let profiler = with_runs(&[1]);
    let secret = profiler.path("home/a.rs");
    profiler.write("home/a.rs", "the secret line\n");
    edit_record(&profiler, 1, |record| {
        record["files"] = json!(["theirs"]);
        record["recording"]["roots"] = json!([secret.parent()]);
    });
    let profile = format!("events: Ir\nfl={}\nfn=f\n1 5\n", secret.display());
    profiler.write("store/runs/1/theirs", profile);

    expect! { profiler;
        "html $T/store/runs/1 -o -" => 0, omits "the secret line";
        "html 1 -o -" => 0, omits "the secret line";
        "html 1 -I $T/home -o -" => 0, prints "the secret line";
    }
}

#[test]
fn a_retry_does_not_pass_against_the_run_that_failed() {
    let profiler = Profiler::in_demo();
    let first = profiler.json(TRUE);
    expect! { profiler; "{TRUE} --limit Ir=5" => 3 }
    let retry = profiler.run(&format!("{TRUE} --baseline previous --format json"));
    let retry = retry.says("against the previous run (1,").json();
    assert_eq!(retry["old"], first["totals"]);
}

#[test]
fn growth_is_not_checked_against_an_unlike_previous() {
    expect! { Profiler::in_demo();
        "{TRUE} -- large" => 0;
        "{TRUE} --baseline previous --limit Ir=50% -- small" => 1,
            prints "differ in arguments", says "no earlier run is comparable";
        "diff 1 --limit Ir=50%" => 0;
    }
}

#[test]
fn other_build_settings_are_named() {
    let profiler = Profiler::in_demo();
    let line = "cachegrind --release -p lab --bin inlining";
    expect! { profiler;
        "{line}" => 0;
        "CARGO_TARGET_DIR=$T/target CARGO_PROFILE_RELEASE_OPT_LEVEL=1 {line} --baseline previous" => 0,
            prints "differ in build settings: `opt-level=3` before, `opt-level=1";
    }
}
