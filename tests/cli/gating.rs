//! No gate of `bench` passes or fails by accident.

use crate::harness::*;
use crate::project::Project;

const MANIFEST: &str = "[package]\nname = 'app'\nedition = '2024'\n[features]\nfast = []\n";

const LIBRARY: &str = r#"use std::hint::black_box;

#[inline(never)]
pub fn work(steps: u64) {
    (0..black_box(steps)).for_each(|step| _ = black_box(step));
}

#[test]
fn one() {
    work(if cfg!(feature = "fast") { 5000 } else { 10_000 });
}

#[test]
fn two() {
    work(3000);
}
"#;

const AGAINST_HEAD: &str = "bench --lib one --against HEAD --limit Ir=2%";
const AGAINST_PREVIOUS: &str = "bench --lib --baseline previous --limit Ir=2%";

macro_rules! project {
    ($($file:expr),*) => {
        Project::with_files(&[("Cargo.toml", MANIFEST), ("src/lib.rs", LIBRARY), $($file),*])
    };
}

impl Project {
    /// Makes `one` take this many steps.
    fn set_steps(&self, steps: &str) {
        self.0
            .write("app/src/lib.rs", LIBRARY.replace("10_000", steps));
    }

    /// Makes `one` take the number of steps that the package in `dep` holds.
    fn depend_on(&self, dependency: &str) {
        self.0.write(
            "app/Cargo.toml",
            format!("{MANIFEST}[dependencies]\ndep = {dependency}\n"),
        );
        self.set_steps("dep::STEPS");
    }
}

const DEPENDENCY: [(&str, &str); 2] = [
    (
        "dep/Cargo.toml",
        "[package]\nname = 'dep'\nversion = '1.0.0'\nedition = '2024'\n",
    ),
    ("dep/src/lib.rs", "pub const STEPS: u64 = 10_000;\n"),
];

#[test]
fn the_baseline_is_not_built_in_the_users_build_folder() {
    let project = project!();
    project.set_steps("20_000");
    let folder = project.0.path("build");
    for _ in 0..2 {
        let variable = ("CARGO_BUILD_BUILD_DIR", folder.to_str().unwrap());
        project.run_with(variable, AGAINST_HEAD).exits(3);
    }
}

#[test]
fn a_baseline_that_leads_back_to_the_users_changes_is_refused() {
    let project = project!(DEPENDENCY[0], DEPENDENCY[1]);
    project.depend_on(&format!("{{ path = {:?} }}", project.0.path("app/dep")));
    project.commit();
    project.edit("dep/src/lib.rs", "10_000", "20_000");
    project
        .run(AGAINST_HEAD)
        .exits(1)
        .says("from your checkout");
}

#[test]
fn an_unlike_baseline_gives_no_verdict_unless_it_is_named() {
    let project = project!();
    project.run("bench --lib").exits(0);
    for flags in ["--features fast", "--features fast", "--release"] {
        let line = format!("{AGAINST_PREVIOUS} {flags}");
        project
            .run(&line)
            .exits(1)
            .says("no earlier run is comparable");
    }
    project.run("diff previous --limit Ir=2%").exits(1);
    project
        .run("diff previous --benchmark one --limit Ir=2%")
        .exits(1);
    project
        .run("diff 1 2 --limit Ir=2%")
        .exits(0)
        .prints("differ in features");
}

#[test]
fn a_benchmark_that_the_baseline_left_out_is_not_new() {
    let project = project!();
    project.run("bench --lib two").exits(0);
    project.set_steps("20_000");
    project
        .run(AGAINST_PREVIOUS)
        .exits(1)
        .prints("not in the baseline; no verdict");
    project
        .run("diff previous --limit Ir=2%")
        .exits(1)
        .says("may have left this benchmark out");

    project.run("bench --lib").exits(0);
    project.run(&format!("{AGAINST_PREVIOUS} one")).exits(0);
}

#[test]
fn three_dots_mean_the_commit_where_the_branch_left() {
    let project = project!();
    project.git("branch feature");
    project.set_steps("15_000");
    project.commit();
    project.git("switch feature");
    project.set_steps("12_000");
    project.commit();

    let gate = |revision: &str| {
        project.run(&format!(
            "bench --lib one --limit Ir=2% --against {revision}"
        ))
    };
    gate("main").exits(0).prints("is not an ancestor of HEAD");
    assert!(!gate("main...").exits(3).stdout.contains("ancestor"));
    gate("main...HEAD").exits(3);

    project.edit("src/lib.rs", "work(3000)", "does not compile");
    for line in ["bench --lib", "callgrind --lib"] {
        let error = project.run(&format!("{line} --against mian...")).exits(1);
        assert!(!error.says("no commit `mian`").stderr.contains("Compiling"));
    }
}

#[test]
fn the_suggested_rename_compares_a_renamed_benchmark() {
    let project = project!();
    project.run("bench --lib").exits(0);
    project.set_steps("20_000");
    project.edit("src/lib.rs", "fn one", "fn one_large");

    let line = "bench --lib --baseline 1 --limit Ir=2%";
    let flag = "--rename 's,^one$,one_large,'";
    project.run(line).exits(0).prints(flag);
    let suite = project.json(&format!("{line} {flag}"), 3);
    assert_eq!(suite["violations"][0]["benchmark"], "one_large");
    assert_eq!(
        (&suite["removed"], &suite["warnings"]),
        (&[0; 0].into(), &[0; 0].into())
    );
    project
        .run("diff 1 --limit Ir=2% --rename s/one/one_large/")
        .exits(3);
}

#[test]
fn filters_and_skips_are_taken_before_and_after_two_dashes() {
    let project = project!();
    for (arguments, expected) in [
        ("one two", &["one", "two"][..]),
        ("--skip tw", &["one"]),
        ("-- o --skip one", &["two"]),
    ] {
        let list = project.run(&format!("bench --lib --list --format json {arguments}"));
        assert_eq!(names(&list.exits(0).json()), expected);
    }
    project
        .run("bench --benches")
        .exits(1)
        .says("there are no benchmarks");
}

/// A plain `main` as a benchmark target.
fn with_main(body: &str) -> Project {
    let manifest = format!("{MANIFEST}[[bench]]\nname = 'plain'\nharness = false\n");
    let main =
        format!("use std::time::Instant;\nfn main() {{ let start = Instant::now(); {body} }}");
    let project = Project::with_files(&[
        ("Cargo.toml", &manifest),
        ("src/lib.rs", LIBRARY),
        ("benches/plain.rs", &main),
    ]);
    project.run("bench --save base").exits(0);
    project
}

const AGAINST_BASE: &str = "bench --baseline base --limit Ir=2%";

#[test]
fn a_plain_main_is_gated_though_it_prints_its_time() {
    let project = with_main(r#"app::work(100_000); println!("{:?}", start.elapsed());"#);
    project.run(AGAINST_BASE).exits(0);
    project.edit("benches/plain.rs", "100_000", "200_000");
    project.run(AGAINST_BASE).exits(3);
}

#[test]
fn a_count_that_follows_the_clock_gets_no_verdict() {
    let project = with_main("while start.elapsed().as_millis() < 400 { app::work(10_000) }");
    project
        .run(AGAINST_BASE)
        .exits(1)
        .prints("follows the clock");
}

#[test]
fn work_in_a_child_gets_a_verdict_only_if_it_is_counted() {
    let project = with_main(r#"_ = (start, std::process::Command::new("true").status());"#);
    project
        .run(AGAINST_BASE)
        .exits(1)
        .prints("no verdict")
        .says("--trace-children");
    project
        .run("bench --trace-children --limit Ir=99_000_000")
        .exits(0);
}

#[test]
fn a_static_executable_is_told_what_it_loses() {
    let project = project!();
    let flags = ("RUSTFLAGS", "-Ctarget-feature=+crt-static");
    let output = project.run_with(flags, "bench --lib one").exits(0);
    output.prints("linked statically, so no library can be preloaded: random numbers");
}

#[test]
fn a_seed_from_the_clock_repeats_even_where_it_is_inlined() {
    let project = project!((
        "src/main.rs",
        "fn main() { app::work(fastrand::u64(..100_000)) }"
    ));
    let tables = "[dependencies]\nfastrand = '2'\n[profile.release]\nlto = true\n";
    project
        .0
        .write("app/Cargo.toml", format!("{MANIFEST}{tables}"));
    let line = "callgrind --release --deterministic --only app::work";
    assert_eq!(
        project.json(line, 0)["totals"],
        project.json(line, 0)["totals"]
    );
}

#[test]
fn a_baseline_takes_the_compiled_dependencies() {
    let project = Project::spinning("");
    // Its build script writes a source file into the build's folder.
    project.edit(
        "Cargo.toml",
        "[package]",
        "[dependencies]\nserde_core = '1'\n[package]",
    );
    project.commit();
    project.edit("src/lib.rs", "spin(1000); // one", "spin(2000); // one");
    let line = "bench --lib one --against HEAD --limit Ir=2%";
    let log = project.run(line).exits(3).stderr;
    assert_eq!(log.matches("Compiling serde_core").count(), 1, "{log}");
}
