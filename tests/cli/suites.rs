//! `bench` and `--against` on a small project with a history: gates, causes and the store.

use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::json;

use crate::harness::*;
use crate::project::Project;

const MANIFEST: &str = r#"
[package]
name = "app"
edition = "2024"

[package.metadata.profiler]
workloads.whole = { bin = "app" }
"#;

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

impl Project {
    fn new() -> Self {
        Self::with_files(&[
            ("Cargo.toml", MANIFEST),
            ("src/lib.rs", LIBRARY),
            ("src/main.rs", MAIN),
        ])
    }

    /// Moves every line down, and makes one of them allocate.
    fn regress(&self) {
        self.edit(
            "src/lib.rs",
            "use std::collections",
            "// A comment.\nuse std::collections",
        );
        self.edit(
            "src/lib.rs",
            "black_box(&word);",
            "black_box(&word.repeat(40).to_uppercase());",
        );
    }

    /// Signals `bench --against HEAD` once it has checked that out, and returns its exit code.
    fn interrupt(&self, signal: &str) -> Option<i32> {
        let worktrees = self.git("worktree list");
        let mut command = self.command("bench --against HEAD");
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        while self.git("worktree list") == worktrees {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(10));
        }
        let killed = Command::new("kill")
            .args([signal, &child.id().to_string()])
            .status();
        assert!(killed.unwrap().success());
        child.wait().unwrap().code()
    }

    /// All that `--against` must leave as it is.
    fn state(&self) -> [String; 3] {
        ["status --porcelain", "worktree list", "for-each-ref"].map(|line| self.git(line))
    }
}

#[test]
fn unchanged_code_counts_the_same_in_another_checkout() {
    let project = Project::new();
    project.edit(
        "src/lib.rs",
        "use std::collections",
        "// A comment.\nuse std::collections",
    );
    for line in ["bench", "bench --lib"] {
        let suite = project.json(&format!("{line} --against HEAD --limit Ir=0%"), 0);
        for row in rows(&suite) {
            assert_eq!(row["totals"], row["old"]);
            assert_eq!(row["allocations"], row["old_allocations"]);
        }
    }
    let diff = project.json(
        "diff previous --benchmark counts --mine --by line --threshold 0",
        0,
    );
    assert_eq!(diff["rows"], json!([]));
}

#[test]
fn a_regression_is_traced_to_its_line() {
    let project = Project::new();
    project.regress();
    let state = project.state();
    let line = "bench --lib --against main --limit Ir=2% --limit allocations=0%";
    let suite = project.json(line, 3);
    assert_eq!(project.state(), state);

    let counts = row(&suite, "counts");
    assert_eq!(
        counts["allocations"],
        counts["old_allocations"].as_i64().unwrap() + 2000
    );
    assert_eq!(counts["causes"][0]["name"], "src/lib.rs:10");
    assert_eq!(
        counts["causes"][0]["source"],
        "black_box(&word.repeat(40).to_uppercase());"
    );
    assert_eq!(row(&suite, "idles")["causes"], json!([]));
    let violations = suite["violations"].as_array().unwrap();
    assert!(violations.len() == 2 && violations.iter().all(|each| each["benchmark"] == "counts"));

    project
        .run(line)
        .exits(3)
        .prints("over Ir=2%, allocations=0%");
    project
        .run("diff 1 --limit Ir=2%")
        .exits(3)
        .prints("lib:app counts: total Ir");
    let listing = project.json("annotate --benchmark counts --baseline 1 --mine", 0);
    let line = rows(&listing).iter().find(|row| row["line"] == 10).unwrap();
    assert!(
        line["new"]["Ir"].as_i64().unwrap() > 100_000 + line["old"]["Ir"].as_i64().unwrap_or(0)
    );
}

#[test]
fn the_gate_takes_its_limits_from_the_flags_or_the_manifest() {
    let project = Project::new();
    project.run("bench --save base").exits(0);
    project.regress();
    let table = "[package.metadata.profiler]\n";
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
        project.0.write(
            "app/Cargo.toml",
            MANIFEST.replace(table, &format!("{table}{settings}\n")),
        );
        let output = project.run(&format!("bench --baseline base {flags}"));
        assert_eq!(output.code, code, "{settings} {flags}: {}", output.stderr);
    }
    assert_eq!(row(&project.json("runs", 0), "base")["id"], "1");

    project.edit("Cargo.toml", "limits", "limit");
    project
        .run("bench")
        .exits(1)
        .says("unknown key `limit`; did you mean `limits`?");
}

#[test]
fn both_sides_of_a_run_get_the_same_input() {
    let project = Project::new();
    project.edit(
        "src/lib.rs",
        "use std::collections",
        "// A comment.\nuse std::collections",
    );
    let line = "callgrind --release --deterministic --only app::count --against HEAD --format json";
    let diff = run_with_input(project.command(line), b"ten bytes.")
        .exits(0)
        .json();
    assert_eq!(diff["old"], diff["new"]);

    project.regress();
    project
        .run("cachegrind --release --against HEAD --limit Ir=2%")
        .exits(3);
    project
        .run("callgrind --bin /bin/true --against HEAD")
        .exits(2);
}

#[test]
fn a_missing_revision_names_the_fetch_and_a_broken_one_leaves_nothing_behind() {
    let mut project = Project::new();
    project.edit("src/lib.rs", "seen.len()", "does not compile");
    project.commit();
    project.edit("src/lib.rs", "does not compile", "seen.len()");
    project.commit();
    let state = project.state();
    project
        .run("bench --against HEAD~1")
        .exits(1)
        .says("at `HEAD~1`");
    assert_eq!(project.state(), state);

    project.git("branch stable HEAD~2");
    project.git(&format!(
        "clone --depth=1 file://{} ../shallow",
        project.0.folder.display()
    ));
    project.0.folder = project.0.path("shallow");
    let error = project.run("bench --against origin/stable").exits(1).stderr;
    let (_, fetch) = error.rsplit_once("`git ").unwrap();
    project.git(fetch.split('`').next().unwrap());
    project.run("bench --against origin/stable").exits(0);
}

#[test]
fn an_interruption_removes_the_other_checkout_and_saves_nothing() {
    let project = Project::new();
    project.0.write(
        "app/build.rs",
        "fn main() { std::thread::sleep(std::time::Duration::MAX) }",
    );
    project.commit();
    project.git("rm build.rs");
    let state = project.state();

    assert_eq!(project.interrupt("-INT"), Some(4));
    assert_eq!(project.state(), state);
    assert_eq!(project.json("runs", 0)["rows"], json!([]));
}

#[test]
fn what_a_kill_leaves_is_removed_the_next_time() {
    let project = Project::new();
    project.regress();
    let state = project.state();
    assert_eq!(project.interrupt("-KILL"), None);
    project.run("bench --against HEAD").exits(0);
    assert_eq!(project.state(), state);
}

#[test]
fn every_package_that_is_named_is_taken() {
    let project = Project::new();
    project.edit(
        "Cargo.toml",
        "[package]",
        "[workspace]\nmembers = ['other']\n[package]",
    );
    project
        .0
        .write(
            "app/other/Cargo.toml",
            "[package]\nname = 'other'\nedition = '2024'\n",
        )
        .write("app/other/src/lib.rs", "#[test]\nfn elsewhere() {}\n");
    for (flags, expected) in [
        (
            "--lib -p app -p other",
            &["counts", "idles", "elsewhere"][..],
        ),
        ("--lib", &["counts", "idles"]),
        ("-p 'a*'", &["whole"]),
    ] {
        assert_eq!(
            names(&project.json(&format!("bench --list {flags}"), 0)),
            expected
        );
    }
}

#[test]
fn a_suite_of_format_2_opens_whole() {
    let profiler = Profiler::new();
    let runs = profiler.json("runs --store ../store-v2");
    assert_eq!(
        profiler.json("report after --store ../store-v2")["totals"],
        row(&runs, "after")["totals"]
    );
    let diff =
        profiler.json("diff before after --store ../store-v2 --benchmark counts --mine --by line");
    assert_eq!(
        rows(&diff)[0]["source"],
        "black_box(&word.repeat(40).to_uppercase());"
    );
    assert_eq!(
        profiler.json("report 2/1 --store ../store-v2")["totals"],
        diff["new"]
    );
}
