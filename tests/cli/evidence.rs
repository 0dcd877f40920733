//! A planted slowdown never passes, under any harness and in any circumstance. Without it, the gate
//! passes wherever both sides can be measured.

use crate::harness::*;
use crate::project::*;

const LIBRARY: &str = "use std::hint::black_box;
pub fn spin(steps: u64) { (0..black_box(steps)).for_each(|step| _ = black_box(step)) }
pub fn steps() -> u64 { STEPS }
";
const PLAIN: &str = "fn main() { app::spin(app::steps()) }";
const LIBTEST: &str = "#![feature(test)]\nextern crate test;\n#[bench]
fn work(b: &mut test::Bencher) { let n = app::steps(); b.iter(|| app::spin(n)) }";
const CRITERION: &str = r#"fn main() {
    let (n, mut c) = (app::steps(), criterion::Criterion::default().configure_from_args());
    c.bench_function("work", |b| b.iter(|| app::spin(n)));
}"#;
const DIVAN: &str = "fn main() { divan::Divan::from_args().main() }\n#[divan::bench]
fn work(b: divan::Bencher) { let n = app::steps(); b.bench(|| app::spin(n)) }";

const FROM_FILE: &str = r#"std::fs::read_to_string("data/steps").unwrap().parse::<u64>().unwrap()"#;
const QUICK: &str = "20000";
const SLOW: &str = "90000";
const GATE: &str = "GIT_LFS_SKIP_SMUDGE=1 bench --against HEAD --limit Ir=2%";
const ONE_TEST: &str = "bench --lib one --against HEAD --limit Ir=2%";

impl Profiler {
    fn set_steps(&self, steps: &str) -> &Self {
        self.put("src/lib.rs", LIBRARY.replace("STEPS", steps))
    }

    fn add_benchmark(&self, name: &str, source: &str) {
        self.put(&format!("benches/{name}.rs"), source);
        self.declare(&format!("[[bench]]\nname = '{name}'\nharness = false"));
    }
}

/// A project whose one benchmark takes these steps, all committed.
fn taking(steps: &str) -> Profiler {
    let project = with_library(&LIBRARY.replace("STEPS", steps));
    project.declare("lib.bench = false\nfeatures.extra = []");
    project.add_benchmark("plain", PLAIN);
    project.commit();
    project
}

/// `set_steps` makes the new side take some number of steps.
#[track_caller]
fn assert_judged(project: &Profiler, set_steps: impl Fn(&str)) {
    set_steps(QUICK);
    expect! { project; "{GATE}" => 0, prints "Passed: 1 benchmark" }
    set_steps(SLOW);
    expect! { project; "{GATE}" => 3, prints "1 over a limit" }
}

#[test]
fn an_edit_under_each_harness_and_a_main_that_will_not_be_led() {
    let mut project = taking(FROM_FILE);
    project.put("data/steps", QUICK);
    // With the same dependencies and profile, it gets the suite's build of them.
    let suite = read_testdata("suite/Cargo.toml");
    project.declare(&suite[suite.find("[dev-").unwrap()..suite.find("[[bench").unwrap()]);
    project.declare(&suite[suite.find("[profile").unwrap()..]);
    project.put("Cargo.lock", read_testdata("suite/Cargo.lock"));
    project.share_builds();
    project.add_benchmark("criterion", CRITERION);
    project.add_benchmark("divan", DIVAN);
    project.put("benches/with_libtest.rs", LIBTEST).commit();
    expect! { project; "{GATE}" => 0, prints "Passed: 4 benchmarks" }

    project.put("data/steps", SLOW);
    expect! { project; "bench --baseline 1 --limit Ir=2%" => 3, prints "4 over a limit" }
    project.edit("benches/criterion.rs", ".configure_from_args()", "");
    let leave_a_mark = r#"std::fs::write("ran", "").unwrap(); c.bench"#;
    project.edit("benches/criterion.rs", "c.bench", leave_a_mark);
    project.edit("benches/divan.rs", "args()", "args().sample_size(100)");
    expect! { project;
        "bench --bench criterion --baseline 1 --limit Ir=2%" => 1, says "configure_from_args()";
        "bench --bench divan --baseline 1 --limit Ir=2%" => 4, prints "sample_size(";
    }
    assert!(!project.path("app/ran").exists());
    project.edit("benches/divan.rs", "from_args()", "default()");
    project.edit("benches/divan.rs", ".main()", ".run_benches()");
    expect! { project; "bench --bench divan" => 1, says "start with `Divan::from_args()`" }
}

#[test]
fn an_edit_that_keeps_its_age() {
    let project = taking(QUICK);
    assert_judged(&project, |steps| {
        project.set_steps(steps).shell("touch -d 2001-01-01 src/*");
    });
}

#[test]
fn an_ignored_file_gives_no_verdict_until_it_is_among_the_inputs() {
    let project = taking(&format!("{QUICK} + {FROM_FILE}"));
    project.shell("mkdir data; printf 0 >data/steps; echo data >>.gitignore");
    expect! { project; "{GATE}" => 1, prints "`inputs`" }
    project.declare("[package.metadata.profiler]\ninputs = ['data']");
    assert_judged(&project, |steps| {
        project.set_steps(&format!("{steps} + {FROM_FILE}"));
    });
}

#[test]
fn cargos_configuration() {
    let project = taking(r#"option_env!("N").unwrap_or("20000").parse().unwrap()"#);
    for (steps, code) in [(QUICK, 0), (SLOW, 3)] {
        project.put(".cargo/config.toml", format!("env.N = '{steps}'"));
        project.git("add .cargo");
        expect! { project; "{GATE}" => code, prints "cargo's `env.N`" }
    }
}

#[test]
fn a_file_in_git_lfs() {
    require("git-lfs");
    let project = taking(FROM_FILE);
    project.shell("git lfs install --local --skip-smudge; git lfs track 'data/*'");
    project.put("data/steps", QUICK).commit();
    assert_judged(&project, |steps| _ = project.put("data/steps", steps));
}

#[test]
fn a_shallow_submodule() {
    let project = taking(FROM_FILE);
    project.shell(&format!(
        "git init ../data; cd ../data; printf {QUICK} >steps; git add steps; git commit -m old
        git commit --allow-empty -m new; cd ../app
        git -c protocol.file.allow=always submodule add --depth=1 \"file://$PWD/../data\" data
        git update-index --cacheinfo 160000,$(git -C ../data rev-parse HEAD~),data
        git commit -m old"
    ));
    assert_judged(&project, |steps| _ = project.put("data/steps", steps));
}

#[test]
fn a_target_that_is_no_longer_built() {
    let project = taking(QUICK);
    project.add_benchmark("other", PLAIN);
    project.commit();
    let needs_feature = "'other'\nrequired-features = ['extra']";
    project.edit("Cargo.toml", "'other'", needs_feature);
    expect! { project; "{GATE}" => 1, prints "--features extra" }
    project.set_steps(SLOW);
    expect! { project; "bench --baseline 1 --limit Ir=2%" => 3, prints "not measured" }
}

#[test]
fn counts_that_differ_from_run_to_run_give_no_verdict() {
    let project = spinning();
    for test in ["one", "two"] {
        let is_first_run = format!("std::fs::create_dir({test:?}).is_ok()");
        project.set_body(
            test,
            &format!("spin(if {is_first_run} {{ 9000 }} else {{ 90_000 }})"),
        );
    }
    expect! { project;
        "bench --lib --against HEAD --limit Ir=2%" => 1, prints "unsteady", says "in `one` and 1 more";
    }
}

#[test]
fn a_build_from_a_cache_cannot_supply_other_code() {
    let project = spinning();
    project.text(ONE_TEST);
    project.set_body("one", "spin(2000)");
    project.shell("find target -exec touch -d '+1 hour' {} +");
    expect! { project; "{ONE_TEST}" => 3 }
}

#[test]
fn a_configuration_that_git_does_not_track_holds_for_both_sides() {
    let project = spinning();
    project.set_body("one", "spin(if cfg!(a) && cfg!(b) { 9000 } else { 1000 })");
    project.commit();
    project.put(".cargo/config.toml", "build.rustflags = ['--cfg=a']");
    project.write(".cargo/config.toml", "build.rustflags = ['--cfg=b']");
    let line = "bench --lib one --against HEAD --limit Ir=0%";
    expect! { project; "{line}" => 0, prints "git does not track .cargo/config.toml" }
    project.git("add .cargo");
    expect! { project; "{line}" => 3, prints "cargo's `build.rustflags`" }
}

#[test]
fn a_commit_is_built_with_its_own_toolchain() {
    require("rustup");
    let project = spinning();
    project.put("rust-toolchain.toml", "toolchain.path = '/no/such/one'");
    project.commit();
    project.git("rm rust-toolchain.toml");
    expect! { project; "RUSTUP_TOOLCHAIN_SOURCE=default {ONE_TEST}" => 1, says "/no/such/one" }
}

#[test]
fn a_benchmark_that_hangs_is_named_and_fails() {
    let project = spinning();
    project.set_body("one", "loop { std::thread::park() }");
    expect! { project; "bench --lib one --timeout 1" => 4, prints "in `one`, it timed out" }
}

#[test]
fn a_trailer_is_a_name_even_if_the_filter_leaves_that_benchmark_out() {
    let project = spinning();
    project.edit("src/lib.rs", "fn two", "fn one_large");
    project.commit();
    project.set_body("two", "spin(2000)");
    project.git("commit --all --message=slower --trailer=Profiler-Accept:one");
    expect! { project; "bench --lib large --against HEAD~1 --limit Ir=2%" => 3 }
}

#[test]
fn messages_name_the_true_cause() {
    let project = spinning();
    project.write_script("old", "echo valgrind-3.18.1");
    expect! { project;
        "bench --lib --valgrind $T/old" => 1, says "3.19 or later";
        "callgrind --lib --limit Peak=5" => 1, says "counts no event `Peak`";
        "heap --lib --sort Ir" => 1, says "counts no event `Ir`";
        "cachegrind --lib --limit allocations=5" => 1, says "counts no event";
    }
    assert!(!project.path("app/target").exists());
    expect! { project; "RUSTFLAGS='-C debuginfo=0' callgrind --lib" => 0, prints "`-Cdebuginfo=0`" }

    project.write("dep/Cargo.toml", "[package]\nname = 'dep'\n");
    project.write("dep/src/lib.rs", "");
    project.declare("dependencies.dep.path = '../dep'");
    project.commit();
    expect! { project; "{ONE_TEST}" => 1, says "lies outside the repository" }
}
