//! The script behind `action.yml`, in the shallow checkouts that GitHub makes.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::*;
use crate::project::Project;

/// It keeps one pull request's comments in a file, and logs its calls.
const GH: &str = r#"#!/bin/sh
echo "$@" >>"$RUNNER_TEMP/calls"
[ -z "$DENIED" ] || { echo "HTTP 403" >&2; exit 1; }
case $2 in
--paginate) echo '[{"id": 1, "user": {"type": "User"}, "body": "Hello"}]'; cat "$RUNNER_TEMP/comments" 2>/dev/null || true ;;
*) jq --raw-input --slurp '[{id: 7, user: {type: "Bot"}, body: .}]' "${6#body=@}" >"$RUNNER_TEMP/comments" ;;
esac
"#;

/// A project in a folder of its repository, and a runner for it.
struct Runner(Project);

impl Runner {
    fn new() -> Self {
        let project = Project::spinning("crates/app/");
        project.git("init --quiet --bare ../remote.git");
        project.0.write("runner/path/gh", GH);
        let gh = project.0.path("runner/path/gh");
        std::fs::set_permissions(gh, PermissionsExt::from_mode(0o755)).unwrap();
        project.0.write("runner/cargo-profiler/bin/.keep", "");
        symlink(
            BINARY,
            project.0.path("runner/cargo-profiler/bin/cargo-profiler"),
        )
        .unwrap();
        Self(project)
    }

    fn id(&self, revision: &str) -> String {
        self.0
            .git(&format!("rev-parse {revision}"))
            .trim()
            .to_owned()
    }

    fn slow_down(&self) {
        self.0.edit(
            "crates/app/src/lib.rs",
            "spin(1000); // one",
            "spin(2000); // one",
        );
    }

    fn add_notes(&self, count: usize) {
        for _ in 0..count {
            self.0.git("commit --allow-empty --message=notes");
        }
    }

    /// As `actions/checkout` does: one commit, fetched by its id.
    fn check_out(&self) {
        self.0.git("push --quiet --force --all ../remote.git");
        let _ = std::fs::remove_dir_all(self.0.0.path("checkout"));
        self.0.git("init --quiet ../checkout");
        let remote = self.0.0.path("remote.git");
        for line in [
            format!("remote add origin file://{}", remote.display()),
            format!("fetch --quiet --depth=1 origin {}", self.id("HEAD")),
            "checkout --quiet FETCH_HEAD".to_owned(),
        ] {
            self.0.git(&format!("-C ../checkout {line}"));
        }
    }

    fn step(&self, step: &str, trigger: &str, event: &Value, variables: &[(&str, &str)]) -> Output {
        let files = &self.0.0;
        files.write("runner/event", event.to_string());
        let path = format!(
            "{}:{}",
            files.path("runner/path").display(),
            std::env::var("PATH").unwrap()
        );
        let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/action"));
        command
            .arg(step)
            .current_dir(files.path("checkout/crates/app"))
            .env_remove("CARGO_TARGET_DIR")
            .env("PATH", path)
            .env("RUNNER_TEMP", files.path("runner"))
            .env("GITHUB_EVENT_NAME", trigger)
            .env("GITHUB_EVENT_PATH", files.path("runner/event"))
            .env("GITHUB_OUTPUT", files.path("runner/output"))
            .env("GITHUB_STEP_SUMMARY", files.path("runner/summary"))
            .env("GITHUB_REPOSITORY", "owner/app")
            .env(
                "PROFILER_ARGS",
                "--lib \\\n  --limit 'Ir=2%' --skip '$(touch ran)'",
            )
            .envs(variables.iter().copied());
        Output::of(command.output().unwrap())
    }

    #[track_caller]
    fn assert_gate(&self, trigger: &str, event: Value, baseline: &str, code: i32) -> Output {
        self.check_out();
        let output = self.step("gate", trigger, &event, &[]).exits(code);
        output.says(&format!("against {:.7}.", self.id(baseline)))
    }
}

#[test]
fn a_pull_request_is_compared_with_what_it_is_merged_into() {
    let runner = Runner::new();
    let project = &runner.0;
    project.git("commit --allow-empty --message=old --trailer=Profiler-Accept:one");
    let stale_base = runner.id("HEAD");
    project.git("switch --quiet --create topic");
    runner.slow_down();
    project.commit();
    project.git("switch --quiet main");
    project.edit(
        "crates/app/src/lib.rs",
        "use std",
        "// The merge has this line.\nuse std",
    );
    project.commit();
    runner.add_notes(12);
    let merge = || {
        project.git("switch --quiet --force-create merge main");
        project.git("merge --no-ff --no-edit topic");
        json!({"pull_request": {"number": 5, "head": {"sha": runner.id("topic")}, "base": {"sha": stale_base}}})
    };

    let output = runner.assert_gate("pull_request", merge(), "main", 3);
    assert!(
        output
            .stdout
            .starts_with("::error file=crates/app/src/lib.rs,line=10,"),
        "{}",
        output.stdout
    );
    assert!(
        project
            .0
            .read("runner/summary")
            .trim()
            .starts_with("**Failed: 2 benchmarks")
    );
    assert!(!project.0.path("checkout/crates/app/ran").exists());
    let outputs = project.0.read("runner/output");
    let page = outputs.lines().find_map(|line| line.strip_prefix("page="));
    assert!(
        std::fs::read_to_string(page.unwrap())
            .unwrap()
            .contains("Failed: 2 benchmarks")
    );

    project.git("switch --quiet topic");
    project.git("commit --allow-empty --message=why --trailer=Profiler-Accept:one");
    runner.add_notes(10);
    let event = merge();
    runner
        .assert_gate("pull_request", event.clone(), "main", 0)
        .says("accepted by");

    // A workflow may check out the branch itself.
    project.git("switch --quiet topic");
    runner.assert_gate("pull_request", event, &stale_base, 0);
}

#[test]
fn a_push_and_a_merge_queue_are_compared_with_what_was_there_before() {
    let runner = Runner::new();
    let push = |before: &str| json!({"before": before, "repository": {"default_branch": "main"}});
    let no_commit = "0".repeat(40);
    runner.check_out();
    runner
        .step("gate", "push", &push(&no_commit), &[])
        .exits(0)
        .prints("first commit");

    runner.0.git("switch --quiet --create topic");
    runner.slow_down();
    runner.0.commit();
    runner.add_notes(2);
    runner.assert_gate("push", push(&runner.id("HEAD~2")), "HEAD~2", 0);
    // The first is a new branch, and the second a forced push whose old commit is gone.
    for before in [no_commit, "1".repeat(40)] {
        runner.assert_gate("push", push(&before), "main", 3);
    }
    let queue = json!({"merge_group": {"base_sha": runner.id("main")}});
    runner.assert_gate("merge_group", queue, "main", 3);

    runner
        .0
        .git("commit --allow-empty --message=why --trailer=Profiler-Accept:one");
    runner
        .0
        .git("push --quiet ../remote.git topic:refs/pull/5/head");
    runner.0.git("switch --quiet --create queue main");
    runner.0.git("merge --squash topic");
    runner.0.commit();
    let base = runner.id("main");
    let head = format!("refs/heads/gh-readonly-queue/main/pr-5-{base}");
    let queue = json!({"merge_group": {"base_sha": base, "head_ref": head}});
    runner
        .assert_gate("merge_group", queue, "main", 0)
        .says("accepted by");
}

#[test]
fn any_failure_of_git_is_an_error() {
    let runner = Runner::new();
    runner.add_notes(2);
    runner.check_out();
    let push = json!({"before": runner.id("HEAD~2"), "repository": {"default_branch": "main"}});
    let foreign = [
        ("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"),
        ("GIT_CONFIG_GLOBAL", "/dev/null"),
        ("GIT_CONFIG_NOSYSTEM", "1"),
    ];
    runner
        .step("gate", "push", &push, &foreign)
        .exits(1)
        .says("safe.directory");
    std::fs::remove_dir_all(runner.0.0.path("remote.git")).unwrap();
    for event in [&push, &json!({"repository": {"default_branch": "main"}})] {
        runner
            .step("gate", "push", event, &[])
            .exits(1)
            .says("::error::");
    }
}

#[test]
fn each_job_has_one_comment_and_none_without_permission() {
    let runner = Runner::new();
    let files = &runner.0.0;
    runner.check_out();
    let event = json!({"pull_request": {"number": 5}});
    let report = files.path("runner/report");
    let comment = |text: &str, denied| {
        files.write("runner/report", text);
        let variables = [
            ("PROFILER_REPORT", report.to_str().unwrap()),
            ("DENIED", denied),
            ("PROFILER_PAGE_URL", "https://example.org/page"),
        ];
        runner
            .step("comment", "pull_request", &event, &variables)
            .exits(0)
    };

    comment("first", "");
    comment("second", "");
    comment("third", "yes").prints("::warning::Cannot comment");
    let calls = files.read("runner/calls");
    assert_eq!(
        calls
            .matches("POST repos/owner/app/issues/5/comments")
            .count(),
        1
    );
    assert_eq!(
        calls
            .matches("PATCH repos/owner/app/issues/comments/7")
            .count(),
        1
    );
    assert!(files.read("runner/comments").contains("second"));
    assert!(
        files
            .read("runner/comments")
            .contains("(https://example.org/page)")
    );

    let other_job = [
        ("PROFILER_REPORT", report.to_str().unwrap()),
        ("PROFILER_MATRIX", "{}"),
    ];
    runner
        .step("comment", "pull_request", &event, &other_job)
        .exits(0);
    assert_eq!(files.read("runner/calls").matches("POST").count(), 2);
}

#[test]
fn the_caches_have_keys_and_a_cached_tool_is_not_built_again() {
    let runner = Runner::new();
    runner.check_out();
    runner.step("prepare", "push", &json!({}), &[]).exits(0);
    let outputs = runner.0.0.read("runner/output");
    assert!(
        outputs.contains("tool-key=cargo-profiler-") && outputs.contains("app/target/profiler-*\n")
    );
    assert_eq!(
        runner
            .step("install", "push", &json!({}), &[])
            .exits(0)
            .stderr,
        ""
    );
}
