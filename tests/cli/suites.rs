//! `bench` and `--against` on a small project with a history: gates, causes and the store.

use std::time::Duration;

use crate::harness::*;
use crate::project::*;

const WORKLOAD: &str = "[package.metadata.profiler]\nworkloads.whole = { bin = 'app' }";

const LIBRARY: &str = r#"use std::collections::HashMap;
use std::hint::black_box;

#[inline(never)]
pub fn count(words: u32) -> usize {
    let mut seen = HashMap::new();
    for number in 0..words {
        let word = format!("w{}", number % 97);
        black_box(&word);
        seen.insert(word, number);
    }
    seen.len()
}

#[test]
fn counts() {
    black_box(count(1000));
}

#[test]
fn idles() {
    black_box(0);
}
"#;

const MAIN: &str = r#"fn main() {
    let input = std::io::read_to_string(std::io::stdin()).unwrap();
    println!("{}", app::count(1000 + 100 * input.len() as u32));
}
"#;

/// Since its commit, every line has moved down.
fn counting() -> Profiler {
    let project = with_library(LIBRARY);
    project.declare(WORKLOAD);
    project.put("src/main.rs", MAIN).commit();
    project.edit("src/lib.rs", "use std", "// A comment.\nuse std");
    project
}

/// Makes one line allocate.
fn regress(project: &Profiler) {
    project.edit("src/lib.rs", "(&word)", "(&word.repeat(40).to_uppercase())");
}

/// Signals `bench --against HEAD` once it has checked that out.
fn interrupt(project: &Profiler, signal: &str) -> Option<i32> {
    let worktrees = project.git("worktree list");
    let mut child = project.spawn("bench --against HEAD");
    while project.git("worktree list") == worktrees {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    project.shell(&format!("kill -{signal} {}", child.id()));
    child.wait().unwrap().code()
}

#[test]
fn unchanged_code_counts_the_same_in_another_checkout() {
    let project = counting();
    for line in ["bench", "bench --lib counts"] {
        let suite = project.json(&format!("{line} --against HEAD --limit Ir=0%"));
        let row = &rows(&suite)[0];
        assert_has!(row, {"totals": row["old"], "allocations": row["old_allocations"]});
    }
    let diff = project.json("diff previous --benchmark counts --mine --by line --threshold 0");
    assert_has!(diff, {"rows": []});
}

#[test]
fn a_regression_is_traced_to_its_line() {
    let project = counting();
    regress(&project);
    let state = project.state();
    let limits = "--limit Ir=2% --limit allocations=0%";
    let suite = project.json_with_code(&format!("bench --lib --against main {limits}"), 3);
    assert_eq!(project.state(), state);

    let counts = row(&suite, "counts");
    assert_has!(counts, {"allocations": counts["old_allocations"].int() + 2000});
    let source = "black_box(&word.repeat(40).to_uppercase());";
    assert_has!(counts["causes"][0], {"name": "src/lib.rs:10", "source": source});
    assert_has!(row(&suite, "idles"), {"causes": []});
    assert_eq!(column(&suite["violations"], "benchmark"), ["counts"; 2]);

    expect! { project;
        "diff 1 --limit Ir=2%" => 3, prints "lib:app counts: total Ir";
        "bench --lib counts --baseline 1 {limits}" => 3, prints "over Ir=2%, allocations=0%";
    }
    let listing = project.json("annotate --benchmark counts --baseline 1 --mine");
    let line = row_where(&listing, |row| row["line"] == 10);
    assert!(line["new"].ir() > 100_000 + line["old"]["Ir"].as_i64().unwrap_or(0));
}

#[test]
fn the_gate_takes_its_limits_from_the_flags_or_the_manifest() {
    let project = counting();
    project.text("bench --save base");
    regress(&project);
    for (settings, flags, code) in [
        ("", "", 0),
        ("limits = ['Ir=2%']", "", 3),
        ("limits = ['Ir=2%']", "--limit Ir=9999%", 0),
        (
            "limits = ['Ir=2%']\nbenchmarks.whole.limits = ['Ir=9999%']",
            "",
            0,
        ),
        ("benchmarks.hole.limits = ['Ir=2%']", "", 1),
        ("benchmarks.count.limits = ['Ir=2%']", "--lib", 1),
        ("benchmarks.counts.limits = ['Ir=2%']", "", 0),
        ("limits = ['Irr=2%']", "", 1),
        ("limits = ['Ir=2%@app::count']", "--save base", 3),
        ("limits = ['Ir=2%@missing']", "", 1),
    ] {
        println!("{settings}");
        project.put("Cargo.toml", format!("{MANIFEST}{WORKLOAD}\n{settings}"));
        expect! { project; "bench --baseline base {flags}" => code }
    }
    assert_eq!(row(&project.json("runs"), "base")["id"], "1");

    project.edit("Cargo.toml", "limits", "limit");
    expect! { project; "bench" => 1, says "unknown key `limit`; did you mean `limits`?" }
}

#[test]
fn both_sides_of_a_run_get_the_same_input() {
    let project = counting();
    let line = "callgrind --release --deterministic --only app::count --against HEAD --format json";
    let diff = project.run_with_input(line, "ten bytes.").exits(0).json();
    assert_eq!(diff["old"], diff["new"]);

    regress(&project);
    expect! { project;
        "cachegrind --release --against HEAD --limit Ir=2%" => 3;
        "callgrind --bin /bin/true --against HEAD" => 2;
    }
}

#[test]
fn a_missing_revision_names_the_fetch_and_a_broken_one_leaves_nothing_behind() {
    let mut project = counting();
    project.edit("src/lib.rs", "seen.len()", "does not compile");
    project.commit();
    project.edit("src/lib.rs", "does not compile", "seen.len()");
    project.commit();
    let state = project.state();
    expect! { project; "bench --against HEAD~1" => 1, says "at `HEAD~1`" }
    assert_eq!(project.state(), state);

    project.git("branch stable HEAD~2");
    project.clone_shallowly();
    let error = project.run("bench --against origin/stable").exits(1).stderr;
    let (_, fetch) = error.rsplit_once("`git ").unwrap();
    project.git(fetch.split('`').next().unwrap());
    expect! { project; "bench --against origin/stable" => 0 }
}

#[test]
fn an_interruption_removes_the_other_checkout_and_saves_nothing() {
    let project = counting();
    project.put("build.rs", "fn main() { loop { std::thread::park() } }");
    project.commit();
    project.git("rm build.rs");
    let state = project.state();

    assert_eq!(interrupt(&project, "INT"), Some(4));
    assert_eq!(project.state(), state);
    assert_has!(project.json("runs"), {"rows": []});
}

#[test]
fn what_a_kill_leaves_is_removed_the_next_time() {
    let project = counting();
    regress(&project);
    let state = project.state();
    assert_eq!(interrupt(&project, "KILL"), None);
    expect! { project; "bench --against HEAD" => 0 }
    assert_eq!(project.state(), state);
}

#[test]
fn every_package_that_is_named_is_taken() {
    let project = counting();
    project.declare("[workspace]\nmembers = ['other']");
    project.put("other/Cargo.toml", MANIFEST.replace("app", "other"));
    project.put("other/src/lib.rs", "#[test]\nfn elsewhere() {}\n");
    let listed = |flags| names(&project.json(&format!("bench --list {flags}"))).join(" ");
    assert_eq!(listed("--lib -p app -p other"), "counts idles elsewhere");
    assert_eq!(listed("--lib"), "counts idles");
    assert_eq!(listed("-p 'a*'"), "whole");
}

#[test]
fn a_suite_of_format_2_opens_whole() {
    let json = |line| Profiler::new().json(&format!("{line} --store ../store-v2"));
    assert_has!(json("report after"), {"totals": row(&json("runs"), "after")["totals"]});
    let diff = json("diff before after --benchmark counts --mine --by line");
    assert_has!(rows(&diff)[0], {"source": "black_box(&word.repeat(40).to_uppercase());"});
    assert_eq!(json("report 2/1")["totals"], diff["new"]);
}
