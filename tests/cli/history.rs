//! `history` finds the commits that moved a benchmark, and measures no more than it must.

use std::io::{BufRead, BufReader};

use serde_json::Value;

use crate::harness::*;
use crate::project::*;

/// The report, and how many commits were visited.
#[track_caller]
fn history(project: &Profiler, flags: &str, code: i32) -> (Value, usize) {
    let line = format!("history {flags} --lib --format json");
    let output = project.run(&line).exits(code);
    (output.json(), output.stderr.matches("Visiting").count())
}

fn steps(report: &Value) -> Vec<(&str, &str)> {
    let steps = report["steps"].list().iter();
    Vec::from_iter(steps.map(|step| (step["benchmark"].text(), step["commit"].text())))
}

#[test]
fn each_step_has_its_commit_and_line_and_nothing_is_measured_twice() {
    let project = spinning();
    project.set_body("one", "spin(2000)");
    let slower = project.commit();
    project.edit("src/lib.rs", "use std", "// Every line moves.\nuse std");
    project.set_body("two", "spin(900)");
    let faster = project.commit();
    project.shell("echo not committed >>src/lib.rs");
    let state = project.state();

    let (report, visits) = history(&project, "HEAD~2..HEAD~1", 0);
    assert_eq!((steps(&report), visits), (vec![("one", &*slower)], 2));
    assert_has!(rows(&report)[1], {"subject": "change", "benchmarks": {"one": report["steps"][0]["new"]}});
    assert_eq!(report["steps"][0]["causes"][0]["name"], "src/lib.rs:5");

    let (report, visits) = history(&project, "HEAD~2..", 0);
    assert_eq!(steps(&report), [("one", &*slower), ("two", &*faster)]);
    assert_eq!(visits, 1);
    // The breach is repeated once.
    let (gated, visits) = history(&project, "HEAD~2.. --limit Ir=50% --plot $T/trend.svg", 3);
    assert_eq!((steps(&gated), visits), (vec![("one", &*slower)], 1));
    assert!(project.read("trend.svg").contains("one: 4,0"));
    expect! { project;
        "history HEAD~2.. --lib" => 0, prints "▁██", prints "change   one +9";
        "history HEAD~2.. --lib --format csv" => 0, prints "{faster},change,two,3";
    }
    assert_eq!(project.state(), state);
    assert_has!(project.json("runs"), {"rows": []});
}

#[test]
fn a_step_beside_a_gap_names_every_commit_that_it_may_belong_to() {
    let project = spinning();
    project.set_body("one", "does not build");
    let broken = project.commit();
    project.set_body("one", "panic!()");
    let failing = project.commit();
    project.set_body("one", "spin(2000)");
    project.edit("src/lib.rs", "fn one", "fn first");
    let mended = project.commit();

    let (report, _) = history(&project, "HEAD~3.. --bisect --rename s/one/first/", 0);
    assert_has!(report["steps"][0], {"candidates": [broken, failing, mended]});
    let errors = column(&report["rows"], "error");
    assert!(errors[1].text().contains("does not build") && errors[2].text().contains("`one`"));

    let (report, _) = history(&project, "HEAD~3..", 0);
    assert_eq!(steps(&report), []);
    assert_warns(&report, "--rename");
    assert_eq!(history(&project, "HEAD~2.. --limit Ir=2%", 1).1, 0);
}

#[test]
fn a_step_says_when_the_benchmark_or_the_lock_file_changed() {
    let project = spinning();
    project.put("benches/own.rs", "fn main() { app::spin(1000) }");
    project.declare("[[bench]]\nname = 'own'\nharness = false");
    project.commit();
    project.edit("benches/own.rs", "1000", "90000");
    project.shell("cargo generate-lockfile; git add --force Cargo.lock");
    project.commit();
    expect! { project;
        "history HEAD~2.." => 0, prints "own file, benches/own.rs, changed", prints "Cargo.lock changed", prints "(new)";
    }
}

#[test]
fn an_interruption_loses_only_the_commit_in_hand() {
    let project = spinning();
    project.put("build.rs", "fn main() { loop { std::thread::park() } }");
    project.commit();
    let mut child = project.spawn("history HEAD~1.. one --lib");
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("2 of about 2")));
    project.shell(&format!("kill -INT {}", child.id()));
    Output::await_end(child).exits(4);
    assert_eq!(project.git("worktree list").lines().count(), 1);

    project.shell("git rm build.rs; git commit --amend --allow-empty --message=mended");
    assert_eq!(history(&project, "HEAD~1.. one", 0).1, 1);
}

#[test]
fn a_range_that_cannot_be_walked_is_refused_before_any_build() {
    let mut project = spinning();
    project.commit();
    expect! { project;
        "history HEAD..HEAD~1" => 1, says "is empty";
        "history nope.." => 1, says "no commit `nope`";
        "history HEAD" => 1, says "is no range";
        "history HEAD~1.. --limit time=5%" => 2;
    }
    assert!(!project.path("app/target").exists());
    project.clone_shallowly();
    expect! { project; "history HEAD~1.." => 1, says "git fetch --unshallow" }
}
