//! `history` finds the commits that moved a benchmark, and measures no more than it must.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::harness::*;
use crate::project::Project;

impl Project {
    /// Commits a change of a test's steps, and returns the commit's id.
    fn commit_steps(&self, test: &str, old: u32, new: u32) -> String {
        let line = |steps| format!("spin({steps}); // {test}");
        self.edit("src/lib.rs", &line(old), &line(new));
        self.commit_as(&format!("{test}-{new}"))
    }

    fn commit_as(&self, subject: &str) -> String {
        self.git("add --all");
        self.git(&format!("commit --allow-empty --message={subject}"));
        self.git("rev-parse HEAD").trim().to_owned()
    }

    /// The report, and how many commits were visited.
    #[track_caller]
    fn history(&self, flags: &str, code: i32) -> (Value, usize) {
        let output = self
            .run(&format!("history {flags} --lib --format json"))
            .exits(code);
        (output.json(), output.stderr.matches("Visiting").count())
    }
}

fn steps(report: &Value) -> Vec<(&str, &str)> {
    let steps = report["steps"].as_array().unwrap().iter();
    steps
        .map(|step| {
            (
                step["benchmark"].as_str().unwrap(),
                step["commit"].as_str().unwrap(),
            )
        })
        .collect()
}

#[test]
fn each_step_has_its_commit_and_line_and_nothing_is_measured_twice() {
    let project = Project::spinning("");
    let slower = project.commit_steps("one", 1000, 2000);
    project.0.write("app/NOTES", "words");
    project.commit_as("notes");
    project.edit("src/lib.rs", "use std", "// Every line moves.\nuse std");
    let faster = project.commit_steps("two", 1000, 900);
    project.0.write(
        "app/src/lib.rs",
        project.0.read("app/src/lib.rs") + "not committed",
    );
    let state = ["status --porcelain", "worktree list"].map(|line| project.git(line));

    let (report, visits) = project.history("HEAD~3..HEAD~1", 0);
    assert_eq!((steps(&report), visits), (vec![("one", &*slower)], 3));
    assert_eq!(rows(&report)[1]["subject"], "one-2000");
    assert_eq!(
        rows(&report)[1]["benchmarks"]["one"],
        report["steps"][0]["new"]
    );
    assert_eq!(report["steps"][0]["causes"][0]["name"], "src/lib.rs:5");

    let (report, visits) = project.history("HEAD~3..", 0);
    assert_eq!(
        (steps(&report), visits),
        (vec![("one", &*slower), ("two", &*faster)], 1)
    );
    // The breach is repeated once.
    let (gated, visits) = project.history("HEAD~3.. --limit Ir=50% --plot $T/trend.svg", 3);
    assert_eq!((steps(&gated), visits), (vec![("one", &*slower)], 1));
    assert!(project.0.read("trend.svg").contains("one: 4,0"));
    project
        .run("history HEAD~3.. --lib")
        .exits(0)
        .prints("▁███")
        .prints("one-2000   one +9");
    project
        .run("history HEAD~3.. --lib --format csv")
        .exits(0)
        .prints(&format!("{faster},two-900,two,3"));

    assert_eq!(
        ["status --porcelain", "worktree list"].map(|line| project.git(line)),
        state
    );
    assert_eq!(project.json("runs", 0)["rows"], json!([]));
}

#[test]
fn a_step_beside_a_gap_names_every_commit_that_it_may_belong_to() {
    let project = Project::spinning("");
    project.edit("src/lib.rs", "pub fn", "pub fun");
    let broken = project.commit_as("broken");
    project.edit("src/lib.rs", "pub fun", "pub fn");
    project.edit(
        "src/lib.rs",
        "fn one() {",
        "fn one() { assert!(black_box(false));",
    );
    let failing = project.commit_as("failing");
    project.edit(
        "src/lib.rs",
        "fn one() { assert!(black_box(false));",
        "fn first() {",
    );
    let mended = project.commit_steps("one", 1000, 2000);

    let (report, _) = project.history("HEAD~3.. --bisect --rename s/one/first/", 0);
    assert_eq!(
        report["steps"][0]["candidates"],
        json!([broken, failing, mended])
    );
    let errors: Vec<_> = rows(&report)
        .iter()
        .map(|row| row["error"].as_str())
        .collect();
    assert!(errors[1].unwrap().contains("does not build") && errors[2].unwrap().contains("`one`"));

    let (report, _) = project.history("HEAD~3..", 0);
    assert!(steps(&report).is_empty() && report["warnings"].to_string().contains("--rename"));
    assert_eq!(project.history("HEAD~2.. --limit Ir=2%", 1).1, 0);
}

#[test]
fn a_step_says_when_the_benchmark_or_the_lock_file_changed() {
    let project = Project::spinning("");
    project
        .0
        .write("app/benches/own.rs", "fn main() { app::spin(1000) }");
    project.edit(
        "Cargo.toml",
        "[package]",
        "[[bench]]\nname = 'own'\nharness = false\n[package]",
    );
    project.commit();
    project.edit("benches/own.rs", "1000", "90000");
    project.run("bench").exits(0);
    project.git("add --force Cargo.lock");
    project.commit();
    let report = project.run("history HEAD~2..").exits(0);
    report
        .prints("own file, benches/own.rs, changed")
        .prints("Cargo.lock changed")
        .prints("(new)");
}

#[test]
fn an_interruption_loses_only_the_commit_in_hand() {
    let project = Project::spinning("");
    project.0.write(
        "app/build.rs",
        "fn main() { std::thread::sleep(std::time::Duration::MAX) }",
    );
    project.commit();
    let mut command = project.command("history HEAD~1.. --lib");
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("2 of about 2")));
    assert!(
        Command::new("kill")
            .args(["-INT", &child.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(child.wait().unwrap().code(), Some(4));
    assert_eq!(project.git("worktree list").lines().count(), 1);

    project.git("rm build.rs");
    project.git("commit --amend --allow-empty --message=mended");
    assert_eq!(project.history("HEAD~1..", 0).1, 1);
}

#[test]
fn a_range_that_cannot_be_walked_is_refused_before_any_build() {
    let mut project = Project::spinning("");
    project.commit_as("second");
    for (range, cause) in [
        ("HEAD..HEAD~1", "is empty"),
        ("nope..", "no commit `nope`"),
        ("HEAD", "is no range"),
    ] {
        project
            .run(&format!("history {range}"))
            .exits(1)
            .says(cause);
    }
    project.run("history HEAD~1.. --limit time=5%").exits(2);
    assert!(!project.0.path("app/target").exists());

    project.git(&format!(
        "clone --depth=1 file://{} ../shallow",
        project.0.folder.display()
    ));
    project.0.folder = project.0.path("shallow");
    project
        .run("history HEAD~1..")
        .exits(1)
        .says("git fetch --unshallow");
}
