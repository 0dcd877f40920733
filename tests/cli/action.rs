//! The script behind `action.yml`, in the shallow checkouts that GitHub makes.

use std::env;

use serde_json::{Value, json};

use crate::harness::*;
use crate::project::*;

/// It keeps one pull request's comments in a file, and logs its calls.
const GH: &str = r#"echo "$@" >>"$RUNNER_TEMP/calls"
[ -z "$DENIED" ] || { echo "HTTP 403" >&2; exit 1; }
case $2 in
--paginate) echo '[{"id": 1, "user": {"type": "User"}, "body": "Hello"}]'; cat "$RUNNER_TEMP/comments" 2>/dev/null || true ;;
*) jq --raw-input --slurp '[{id: 7, user: {type: "Bot"}, body: .}]' "${6#body=@}" >"$RUNNER_TEMP/comments" ;;
esac"#;
const TOOL: &str = "runner/cargo-profiler/bin/cargo-profiler";
/// Where only the choice of the baseline is tested, this stands for the tool.
const SHOWS_BASELINE: &str = r#"git rev-parse --verify "$3^{commit}" | sed 's/^/against /' >&2"#;
const ACCEPT: &str = "commit --allow-empty --message=why --trailer=Profiler-Accept:one";
const LIBRARY: &str = "crates/app/src/lib.rs";

/// A project in a folder of its repository, and a runner for it.
fn runner() -> Profiler {
    let runner = with_files(&[("crates/app/Cargo.toml", MANIFEST), (LIBRARY, SPINNING)]);
    runner.git("init --quiet --bare ../remote.git");
    runner.write_script("runner/path/gh", GH);
    runner.write_script(TOOL, SHOWS_BASELINE);
    runner
}

impl Profiler {
    fn id(&self, revision: &str) -> String {
        self.git(&format!("rev-parse {revision}"))
    }

    fn use_real_tool(&self) {
        self.write_script(TOOL, r#"exec "$PROFILER" "$@""#);
    }

    /// Commits a regression to the new branch `topic`.
    fn slow_down(&self) {
        self.git("switch --quiet --create topic");
        self.edit(LIBRARY, "spin(1000); // one", "spin(2000); // one");
        self.commit();
    }

    fn add_notes(&self, count: usize) {
        (0..count).for_each(|_| _ = self.commit());
    }

    /// As `actions/checkout` does: one commit, fetched by its id.
    fn check_out(&self) {
        self.shell(
            "git push --force --all ../remote.git; id=$(git rev-parse HEAD)
            rm -rf ../checkout; git init ../checkout; cd ../checkout
            git remote add origin \"file://$PWD/../remote.git\"
            git fetch --depth=1 origin $id; git checkout FETCH_HEAD",
        );
    }

    fn step(&self, step: &str, trigger: &str, event: &Value) -> Output {
        self.write("runner/event", event.to_string());
        let (own, others) = (self.path("runner/path"), env::var("PATH").unwrap());
        let arguments = "--lib one \\\n  --limit 'Ir=2%' --skip '$(touch ran)'";
        let mut command = self.program(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/action"));
        command
            .current_dir(self.path("checkout/crates/app"))
            .env("PATH", format!("{}:{others}", own.display()))
            .env("RUNNER_TEMP", self.path("runner"))
            .env("GITHUB_EVENT_NAME", trigger)
            .env("GITHUB_EVENT_PATH", self.path("runner/event"))
            .env("GITHUB_OUTPUT", self.path("runner/output"))
            .env("GITHUB_STEP_SUMMARY", self.path("runner/summary"))
            .env("GITHUB_REPOSITORY", "owner/app")
            .env("PROFILER_REPORT", self.path("runner/report"))
            .env("PROFILER_PAGE_URL", "https://example.org/page")
            .env("PROFILER_ARGS", arguments);
        Output::of(command.arg(step))
    }

    #[track_caller]
    fn gate_against(&self, baseline: &str, trigger: &str, event: &Value) -> Output {
        self.check_out();
        let output = self.step("gate", trigger, event);
        output.says(&format!("against {:.7}", self.id(baseline)))
    }
}

fn push(before: &str) -> Value {
    json!({"before": before, "repository": {"default_branch": "main"}})
}

#[test]
fn a_pull_request_is_compared_with_what_it_is_merged_into() {
    let runner = runner();
    runner.use_real_tool();
    runner.git(ACCEPT);
    let stale_base = runner.id("HEAD");
    runner.slow_down();
    runner.git("switch --quiet main");
    runner.edit(LIBRARY, "use std", "// The merge has this line.\nuse std");
    runner.add_notes(13);
    let merge = || {
        runner.shell("git switch --force-create merge main; git merge --no-ff --no-edit topic");
        json!({"pull_request": {"number": 5, "head": {"sha": runner.id("topic")}, "base": {"sha": stale_base}}})
    };

    let output = runner.gate_against("main", "pull_request", &merge());
    let commands = output.exits(3).stdout;
    assert!(commands.starts_with("::error file=crates/app/src/lib.rs,line=10,"));
    let summary = runner.read("runner/summary");
    assert!(summary.trim().starts_with("**Failed: 1 benchmark"));
    assert!(!runner.path("checkout/crates/app/ran").exists());
    runner.shell("grep -q 'Failed: 1 benchmark' $(sed -n s/^page=//p ../runner/output)");

    runner.shell(&format!("git switch topic; git {ACCEPT}"));
    runner.add_notes(10);
    let event = merge();
    let output = runner.gate_against("main", "pull_request", &event);
    output.exits(0).says("accepted by");

    // A workflow may check out the branch itself.
    runner.git("switch --quiet topic");
    runner.write_script(TOOL, SHOWS_BASELINE);
    runner.gate_against(&stale_base, "pull_request", &event);
}

#[test]
fn a_push_and_a_merge_queue_are_compared_with_what_was_there_before() {
    let runner = runner();
    let no_commit = "0".repeat(40);
    runner.check_out();
    let output = runner.step("gate", "push", &push(&no_commit));
    output.exits(0).prints("first commit");

    runner.slow_down();
    runner.add_notes(2);
    runner.gate_against("HEAD~2", "push", &push(&runner.id("HEAD~2")));
    // The first is a new branch, and the second a forced push whose old commit is gone.
    for before in [no_commit, "1".repeat(40)] {
        runner.gate_against("main", "push", &push(&before));
    }
    let base = runner.id("main");
    let mut queue = json!({"merge_group": {"base_sha": base}});
    runner.gate_against("main", "merge_group", &queue);

    runner.git(ACCEPT);
    runner.git("push --quiet ../remote.git topic:refs/pull/5/head");
    runner.shell("git switch --create queue main; git merge --squash topic");
    runner.commit();
    let head = format!("refs/heads/gh-readonly-queue/main/pr-5-{base}");
    queue["merge_group"]["head_ref"] = head.into();
    runner.use_real_tool();
    let output = runner.gate_against("main", "merge_group", &queue);
    output.exits(0).says("accepted by");
}

#[test]
fn any_failure_of_git_is_an_error() {
    let mut runner = runner();
    runner.add_notes(2);
    runner.check_out();
    let push = push(&runner.id("HEAD~2"));
    runner.shell("rm -rf ../remote.git");
    for event in [&push, &json!({"repository": {"default_branch": "main"}})] {
        let output = runner.step("gate", "push", event);
        output.exits(1).says("::error::");
    }
    runner.variables.extend([
        ("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"),
        ("GIT_CONFIG_GLOBAL", "/dev/null"),
        ("GIT_CONFIG_NOSYSTEM", "1"),
    ]);
    let output = runner.step("gate", "push", &push);
    output.exits(1).says("safe.directory");
}

#[test]
fn each_job_has_one_comment_and_none_without_permission() {
    let mut runner = runner();
    runner.check_out();
    let event = json!({"pull_request": {"number": 5}});
    let comment = |runner: &Profiler, text: &str| {
        runner.write("runner/report", text);
        runner.step("comment", "pull_request", &event).exits(0)
    };
    let calls = |runner: &Profiler, call| runner.read("runner/calls").matches(call).count();

    comment(&runner, "first");
    comment(&runner, "second");
    assert_eq!(calls(&runner, "POST repos/owner/app/issues/5/comments"), 1);
    assert_eq!(calls(&runner, "PATCH repos/owner/app/issues/comments/7"), 1);
    let comments = runner.read("runner/comments");
    assert!(comments.contains("second") && comments.contains("(https://example.org/page)"));

    runner.variables.push(("PROFILER_MATRIX", "{}"));
    comment(&runner, "of another job");
    runner.variables.push(("DENIED", "yes"));
    comment(&runner, "third").prints("::warning::Cannot comment");
    assert_eq!((calls(&runner, "POST"), calls(&runner, "PATCH")), (2, 1));
}

#[test]
fn the_caches_have_keys_and_a_cached_tool_is_not_built_again() {
    let runner = runner();
    runner.use_real_tool();
    runner.check_out();
    runner.step("prepare", "push", &json!({})).exits(0);
    let outputs = runner.read("runner/output");
    assert!(outputs.contains("tool-key=cargo-profiler-"));
    assert!(outputs.contains("app/target/profiler-*\n"));
    let output = runner.step("install", "push", &json!({}));
    assert_eq!(output.exits(0).stderr, "");
}
