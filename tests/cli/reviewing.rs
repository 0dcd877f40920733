//! What a reviewer sees of a gate: its report, its annotations, and what a commit accepts.

use crate::harness::*;
use crate::project::*;

const ALLOCATE: &str = "spin(1000);\n    (0..50).for_each(|n| drop(black_box(Box::new(n))))";

#[test]
fn the_report_opens_with_the_verdict_and_explains_each_limit_in_its_own_event() {
    let project = spinning();
    let commit = &project.git("rev-parse HEAD")[..7];
    project.set_body("one", ALLOCATE);
    project.set_body("two", "spin(1004)");
    project.declare("[package.metadata.profiler]\nbenchmarks.two.limits = ['Ir=0%']");

    let report = project.run("bench --lib --against HEAD --limit Ir=2% --limit allocations=0%");
    let report = report.exits(3).prints("in `two`, `--limit` overrides");
    let report = report.prints("1 smaller change").omits("two: +").stdout;
    let opening = format!(
        "Failed: 2 benchmarks, 2 changed, 1 over a limit\n\
         Compared {commit} with uncommitted changes against {commit}.\n\n\
         limit exceeded: one: total allocations"
    );
    assert!(report.starts_with(&opening), "{report}");
    let culprit = report.lines().nth(5).unwrap();
    assert!(culprit.trim().starts_with("+50  src/lib.rs:11"), "{report}");
}

#[test]
fn a_trailer_accepts_the_benchmarks_that_it_names_and_only_once() {
    let project = spinning();
    project.set_body("one", "spin(2000)");
    project.set_body("two", "spin(2000)");
    project.git("commit -am slower --trailer=Profiler-Accept:one --trailer='Profiler-Accept:('");
    let suite = project.json_with_code("bench --lib --against HEAD~1 --limit Ir=2%", 3);
    assert_eq!(column(&suite["accepted"], "benchmark"), ["one"]);
    assert_eq!(column(&suite["violations"], "benchmark"), ["two"]);
    assert_warns(&suite, "matches no benchmark");
    expect! { project; "bench --lib one --baseline 1 --limit Ir=2%" => 0, prints "1 accepted" }

    project.set_body("one", "spin(3000)");
    expect! { project; "bench --lib one --baseline 2 --limit Ir=2%" => 3 }
}

#[test]
fn github_gets_the_changed_line_and_no_command_of_a_benchmarks() {
    let project = spinning();
    project.set_body("one", ALLOCATE);
    project.write("summary", "earlier\n");
    for view in ["bench --lib one --against HEAD", "diff 1 2"] {
        let line = format!("GITHUB_STEP_SUMMARY=$T/summary {view} --limit Ir=2% --format github");
        let commands = project.run(&line).exits(3).stdout;
        assert!(commands.starts_with("::error file=src/lib.rs,line=11,"));
        assert!(commands.lines().all(|line| line.starts_with("::")));
    }
    assert!(project.read("summary").starts_with("earlier\n\n**Failed"));

    project.set_body("two", r###"panic!("\n ::add-mask::a ##[error]b")"###);
    let output = project.run("bench --lib two --format github");
    let log = output.exits(4).says("add-mask").stderr;
    assert!(!log.contains("##[") && !log.lines().any(|line| line.trim().starts_with("::")));
    expect! { project; "tree --format github" => 2 }
}
