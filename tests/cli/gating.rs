//! No gate of `bench` passes or fails by accident.

use crate::harness::*;
use crate::project::*;

const AGAINST_HEAD: &str = "bench --lib one --against HEAD --limit Ir=2%";
const AGAINST_PREVIOUS: &str = "bench --lib --baseline previous --limit Ir=2%";
const AGAINST_FIRST: &str = "bench --baseline 1 --limit Ir=2%";

#[test]
fn the_baseline_is_not_built_in_the_users_build_folder() {
    let project = spinning();
    project.set_body("one", "spin(2000)");
    expect! { project;
        "CARGO_BUILD_BUILD_DIR=$T/build {AGAINST_HEAD}" => 3;
        "CARGO_BUILD_BUILD_DIR=$T/build {AGAINST_HEAD}" => 3;
    }
}

#[test]
fn a_baseline_that_leads_back_to_the_users_changes_is_refused() {
    let project = spinning();
    project.put("dep/Cargo.toml", MANIFEST.replace("app", "dep"));
    project.put("dep/src/lib.rs", "pub const STEPS: u64 = 1000;");
    let path = project.path("app/dep");
    project.declare(&format!("dependencies.dep.path = {path:?}"));
    project.set_body("one", "spin(dep::STEPS)");
    project.commit();
    project.edit("dep/src/lib.rs", "1000", "2000");
    expect! { project; "{AGAINST_HEAD}" => 1, says "from your checkout" }
}

#[test]
fn an_unlike_baseline_gives_no_verdict_unless_it_is_named() {
    let project = spinning();
    project.declare("features.fast = []");
    expect! { project;
        "bench --lib one" => 0;
        "{AGAINST_PREVIOUS} one --features fast" => 1, says "no earlier run is comparable";
        "{AGAINST_PREVIOUS} one --features fast" => 1, says "no earlier run is comparable";
        "{AGAINST_PREVIOUS} one --release" => 1, says "no earlier run is comparable";
        "diff previous --limit Ir=2%" => 1;
        "diff previous --benchmark one --limit Ir=2%" => 1;
        "diff 1 2 --limit Ir=2%" => 0, prints "differ in features";
    }
}

#[test]
fn a_benchmark_that_the_baseline_left_out_is_not_new() {
    expect! { spinning();
        "bench --lib two" => 0;
        "{AGAINST_PREVIOUS}" => 1, prints "not in the baseline; no verdict";
        "diff previous --limit Ir=2%" => 1, says "may have left this benchmark out";
        "bench --lib --baseline 2 --limit Ir=2% one" => 0;
    }
}

#[test]
fn three_dots_mean_the_commit_where_the_branch_left() {
    let project = spinning();
    let fork = &project.git("rev-parse HEAD")[..7];
    project.commit();
    project.git("switch --create feature HEAD~");
    project.put("src/lib.rs", "#[test]\nfn other() {}").commit();
    expect! { project;
        "bench --lib one --against mian..." => 1, says "no commit `mian`", omits "Compiling";
        "callgrind --lib --against mian..." => 1, says "no commit `mian`", omits "Compiling";
        "bench --lib other --against main...HEAD" => 1, says "with `main...HEAD` ({fork})";
        "cachegrind --lib --against main" => 0, prints "is not an ancestor of HEAD";
        "cachegrind --lib --against main..." => 0, says "with `main...` ({fork})", omits "ancestor";
    }
}

#[test]
fn filters_and_skips_are_taken_before_and_after_two_dashes() {
    let project = spinning();
    let listed = |arguments| project.json(&format!("bench --lib --list {arguments}"));
    assert_eq!(names(&listed("one two")), ["one", "two"]);
    assert_eq!(names(&listed("--skip tw")), ["one"]);
    assert_eq!(names(&listed("-- o --skip one")), ["two"]);
    expect! { project; "bench --benches" => 1, says "there are no benchmarks" }
}

/// A plain `main` as a benchmark target.
fn with_plain(body: &str) -> Profiler {
    let project = spinning();
    let main = format!("fn main() {{ let start = std::time::Instant::now(); {body} }}");
    project.put("benches/plain.rs", main);
    project.declare("lib.bench = false\n[[bench]]\nname = 'plain'\nharness = false");
    project
}

#[test]
fn a_plain_main_is_gated_though_it_prints_its_time() {
    let project = with_plain(r#"app::spin(100_000); println!("{:?}", start.elapsed());"#);
    expect! { project; "bench" => 0; "{AGAINST_FIRST}" => 0 }
    project.edit("benches/plain.rs", "100_000", "200_000");
    expect! { project; "bench" => 0; "diff 1 --limit Ir=2%" => 3 }
}

#[test]
fn a_count_that_follows_the_clock_gets_no_verdict() {
    expect! { with_plain("while start.elapsed().as_millis() < 400 { app::spin(10_000) }");
        "bench --limit Ir=99_000_000_000" => 1, prints "follows the clock";
    }
}

#[test]
fn work_in_a_child_gets_a_verdict_only_if_it_is_counted() {
    let project = spinning();
    project.set_body("one", r#"_ = std::process::Command::new("true").status()"#);
    expect! { project;
        "bench --lib one --limit Ir=99_000_000" => 1, prints "no verdict", says "--trace-children";
        "bench --lib one --limit Ir=99_000_000 --trace-children" => 0;
    }
}

#[test]
fn a_seed_from_the_clock_repeats_even_where_it_is_inlined() {
    let project = spinning();
    let main = "fn main() { app::spin(fastrand::u64(..100_000)) }";
    project.put("src/main.rs", main);
    project.declare("dependencies.fastrand = '2'\nprofile.release.lto = true");
    let line = "callgrind --release --deterministic --only app::spin";
    assert_eq!(project.json(line)["totals"], project.json(line)["totals"]);
}

#[test]
fn a_baseline_takes_the_compiled_dependencies() {
    let project = spinning();
    // Its build script writes a source file into the build's folder.
    project.declare("dependencies.serde_core = { version = '1', default-features = false }");
    project.commit();
    project.set_body("one", "spin(2000)");
    let output = project.run(&format!("{AGAINST_HEAD} --profile dev"));
    let log = output.exits(3).stderr;
    assert_eq!(log.matches("Compiling serde_core").count(), 1, "{log}");
}
