//! What a reviewer sees of a gate: its report, its annotations, and what a commit accepts.

use crate::project::Project;

const ALLOCATE: &str =
    "spin(1000); // one\n    (0..50).for_each(|n| drop(black_box(Box::new(n))));";

#[test]
fn the_report_opens_with_the_verdict_and_explains_each_limit_in_its_own_event() {
    let project = Project::spinning("");
    project.edit("src/lib.rs", "spin(1000); // one", ALLOCATE);
    project.edit("src/lib.rs", "spin(1000); // two", "spin(1004); // two");
    let limits = "[package.metadata.profiler]\nbenchmarks.two.limits = ['Ir=0%']\n[package]";
    project.edit("Cargo.toml", "[package]", limits);

    let line = "bench --lib --against HEAD --limit Ir=2% --limit allocations=0%";
    let report = project
        .run(line)
        .exits(3)
        .prints("in `two`, `--limit` overrides")
        .stdout;
    let commit = &project.git("rev-parse HEAD")[..7];
    let lines: Vec<&str> = report.lines().collect();
    assert_eq!(lines[0], "Failed: 2 benchmarks, 2 changed, 1 over a limit");
    assert_eq!(
        lines[1],
        format!("Compared {commit} with uncommitted changes against {commit}.")
    );
    assert!(
        lines[3].starts_with("limit exceeded: one: total allocations"),
        "{report}"
    );
    assert!(
        lines[5].trim().starts_with("+50  src/lib.rs:11"),
        "{report}"
    );
    assert!(
        report.contains("1 smaller change") && !report.contains("two: +"),
        "{report}"
    );
}

#[test]
fn a_trailer_accepts_the_benchmarks_that_it_names_and_only_once() {
    let project = Project::spinning("");
    project.edit("src/lib.rs", "spin(1000); // one", "spin(2000); // one");
    project.edit("src/lib.rs", "spin(1000); // two", "spin(2000); // two");
    project.git(
        "commit --all --message=slower --trailer=Profiler-Accept:one --trailer=Profiler-Accept:(",
    );
    let suite = project.json("bench --lib --against HEAD~1 --limit Ir=2%", 3);
    assert_eq!(suite["accepted"][0]["benchmark"], "one");
    assert_eq!(suite["violations"].as_array().unwrap().len(), 1);
    assert!(
        suite["warnings"]
            .to_string()
            .contains("matches no benchmark")
    );
    project
        .run("bench --lib one --against HEAD~1 --limit Ir=2%")
        .exits(0)
        .prints("1 accepted");

    project.edit("src/lib.rs", "spin(2000); // one", "spin(3000); // one");
    project
        .run("bench --lib one --against HEAD --limit Ir=2%")
        .exits(3);
}

#[test]
fn github_gets_the_changed_line_and_no_command_of_a_benchmarks() {
    let project = Project::spinning("");
    project.edit("src/lib.rs", "spin(1000); // one", ALLOCATE);
    project.0.write("summary", "earlier\n");
    let summary = project.0.path("summary");
    let variable = ("GITHUB_STEP_SUMMARY", summary.to_str().unwrap());
    for line in ["bench --lib --against HEAD", "diff 1 2"] {
        let output = project.run_with(variable, &format!("{line} --limit Ir=2% --format github"));
        let commands = output.exits(3).stdout;
        assert!(
            commands.starts_with("::error file=src/lib.rs,line=11,"),
            "{commands}"
        );
        assert!(commands.lines().all(|line| line.starts_with("::")));
    }
    assert!(project.0.read("summary").starts_with("earlier\n\n**Failed"));

    project.edit(
        "src/lib.rs",
        "spin(1000); // two",
        r###"panic!("\n ::add-mask::a ##[error]b");"###,
    );
    let log = project
        .run("bench --lib --format github")
        .exits(4)
        .says("add-mask")
        .stderr;
    assert!(!log.contains("##[") && !log.lines().any(|line| line.trim().starts_with("::")));
    project.run("tree --format github").exits(2);
}
