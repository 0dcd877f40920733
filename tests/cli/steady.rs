//! `bench` counts an iteration after a warm-up, and `--time` asks the clock.

use serde_json::{Value, json};

use crate::harness::*;
use crate::project::Project;

const LIBTEST: (&str, &str) = ("RUSTC_BOOTSTRAP", "1");
const BENCHMARK: &str = "#![feature(test)]
extern crate test;

#[bench]
fn lazy(bencher: &mut test::Bencher) {
    let table = std::sync::LazyLock::new(|| app::spin(100_000));
    bencher.iter(|| (*table, app::spin(1000)));
}
";

fn with_libtest() -> Project {
    let project = Project::spinning("");
    project.0.write("app/benches/lazy.rs", BENCHMARK);
    project.commit();
    project
}

fn instructions(totals: &Value) -> i64 {
    totals["Ir"].as_i64().unwrap()
}

#[test]
fn the_work_of_a_first_iteration_is_kept_apart() {
    let profiler = Profiler::in_project("suite");
    let line = "bench --bench steady --bench steady_divan lazy";
    let steady = profiler.json(line);
    let cold = profiler.json(&format!("{line} --cold --baseline 1 --limit Ir=0%"));
    assert_eq!(
        names(&steady),
        ["lazy", "linear/lazy", "steady_divan::lazy"]
    );
    for (steady, cold) in rows(&steady).iter().zip(rows(&cold)) {
        assert_eq!(
            (&steady["iteration"], &cold["iteration"]),
            (&json!("steady"), &json!("first"))
        );
        assert!(
            (3000..8000).contains(&instructions(&steady["totals"])),
            "{steady}"
        );
        assert!(instructions(&steady["first"]) > 300_000);
        assert_eq!(
            (&cold["totals"], &cold["old"]),
            (&steady["first"], &steady["first"])
        );
    }
    assert!(steady["notes"][0].as_str().unwrap().contains("`--cold`"));
    profiler
        .run("diff 2 1 --limit Ir=2%")
        .exits(1)
        .says("counts a first iteration");
}

#[test]
fn state_that_cannot_be_warmed_is_pointed_out_and_a_benchmark_gets_to_clean_up() {
    let profiler = Profiler::in_project("suite");
    let suite = profiler.json("bench --bench steady closure cleans --env FOLDER=$T/own");
    let warnings = suite["warnings"].as_array().unwrap();
    assert_eq!(warnings.len(), 1, "{warnings:?}");
    assert!(
        warnings[0]
            .as_str()
            .unwrap()
            .contains("costs only about 4,0")
    );
    assert!(!profiler.path("own").exists());
}

#[test]
fn a_batch_has_what_happens_now_and_then_and_shrinks_as_an_iteration_grows() {
    let profiler = Profiler::in_project("suite");
    let suite = profiler.json("bench --bench steady --bench steady_divan amortised sized long");
    for (name, batch, steps) in [
        ("amortised", 256, 1100),
        ("steady_divan::sized", 256, 1000),
        ("steady_divan::long", 4, 200_000),
    ] {
        let row = row(&suite, name);
        assert_eq!(row["batch"], batch, "{row}");
        assert!(
            (0..100).contains(&(instructions(&row["totals"]) - 4 * steps)),
            "{row}"
        );
    }
    profiler
        .run("report --benchmark amortised")
        .prints("a batch of 256 iterations");
    let sum = instructions(&profiler.json("report")["totals"]) / 256;
    assert!(
        sum.abs_diff(
            rows(&suite)
                .iter()
                .map(|row| instructions(&row["totals"]))
                .sum()
        ) <= 2
    );
    profiler
        .run("report --benchmark amortised --limit Ir=4600")
        .exits(0);
}

#[test]
fn both_sides_get_one_batch_and_a_diff_of_two_batches_compares_iterations() {
    let project = with_libtest();
    let json = |line: &str, code| {
        project
            .run_with(LIBTEST, &format!("{line} --format json"))
            .exits(code)
            .json()
    };
    json("bench", 0);
    project.edit("benches/lazy.rs", "spin(1000)", "spin(20_000)");
    assert_eq!(rows(&json("bench", 0))[0]["batch"], 32);
    let suite = json("bench --baseline 1 --limit Ir=2%", 3);
    assert_eq!(rows(&suite)[0]["batch"], 256);
    assert_eq!(
        suite["violations"][0]["new"],
        rows(&suite)[0]["totals"]["Ir"]
    );
    let diff = json("diff 1 2 --limit Ir=2%", 3);
    assert_eq!(instructions(&diff["new"]) / instructions(&diff["old"]), 19);
    assert_eq!(diff["violations"][0]["old"], rows(&suite)[0]["old"]["Ir"]);
}

#[test]
fn no_count_depends_on_which_benchmarks_ran_before() {
    let profiler = Profiler::in_project("suite");
    let [forwards, backwards] = ["allocates amortised ^lazy", "^lazy amortised allocates"]
        .map(|filters| profiler.json(&format!("bench --bench steady --jobs 1 {filters}")));
    assert_eq!(names(&backwards), ["lazy", "amortised", "allocates"]);
    for one in rows(&forwards) {
        let other = row(&backwards, one["name"].as_str().unwrap());
        assert_eq!(
            (&one["totals"], &one["first"]),
            (&other["totals"], &other["first"])
        );
    }
}

#[test]
fn system_calls_are_counted_by_line_and_gated() {
    let project = with_libtest();
    let write = "(0..3).for_each(|_| _ = std::fs::metadata(\".\"))";
    project.edit("benches/lazy.rs", "app::spin(1000)", write);
    let line = "bench --against HEAD --limit syscalls=0%";
    let output = project.run_with(LIBTEST, line).exits(3);
    output
        .prints("syscalls went from 0 to 3")
        .prints("Syscalls")
        .prints("mostly waits or runs in the kernel");
    let lines = project.json("report --mine --by line --sort syscalls", 0);
    assert_eq!(
        (
            &rows(&lines)[0]["line"],
            &rows(&lines)[0]["self"]["syscalls"]
        ),
        (&json!(7), &json!(3 * 256))
    );

    project.edit(
        "src/lib.rs",
        "spin(1000); // one",
        &write.replace("..3", "..3000"),
    );
    let output = project
        .run("callgrind --release --lib")
        .exits(0)
        .says("system calls likely take longer");
    assert!(
        !output.stdout.contains("syscalls") && !output.stdout.contains("sysTime"),
        "{}",
        output.stdout
    );
}

#[test]
fn a_large_copy_counts_no_more_than_its_vector_loop() {
    let project = Project::spinning("");
    for (test, bytes) in [("one", 2000), ("two", 2100)] {
        let fill = format!("black_box(&mut [0_u8; 4000][..black_box({bytes})]).fill(1);");
        project.edit("src/lib.rs", &format!("spin(1000); // {test}"), &fill);
    }
    let suite = project.json("bench --lib", 0);
    let [small, large] = ["one", "two"].map(|name| instructions(&row(&suite, name)["totals"]));
    assert!(large - small < 100, "{suite}");
}

#[test]
fn what_other_code_has_left_in_the_heap_moves_no_count() {
    let profiler = Profiler::in_project("suite");
    let [tidy, messy] = ["0000", "9000"].map(|blocks| {
        profiler.json(&format!(
            "bench --bench steady allocates --env MESS={blocks}"
        ))
    });
    assert_eq!(rows(&tidy)[0]["totals"], rows(&messy)[0]["totals"]);
    assert_eq!(rows(&tidy)[0]["first"], rows(&messy)[0]["first"]);
    assert_eq!(rows(&tidy)[0]["allocations"], 50);
}

#[test]
fn the_gate_sees_the_steady_work_and_cold_sees_the_first() {
    let project = with_libtest();
    let gate = |flags: &str| project.run_with(LIBTEST, &format!("bench --limit Ir=2% {flags}"));
    project.edit("benches/lazy.rs", "100_000", "200_000");
    gate("--against HEAD").exits(0);
    gate("--against HEAD --cold").exits(3);

    project.edit("benches/lazy.rs", "200_000", "100_000");
    project.edit("benches/lazy.rs", "spin(1000)", "spin(1300)");
    gate("--against HEAD")
        .exits(3)
        .prints("edited line benches/lazy.rs:7");
    gate("--baseline 3")
        .exits(0)
        .prints("was measured with `--cold`");
}

#[test]
fn a_static_benchmark_is_counted_without_a_warm_up() {
    let project = with_libtest();
    // No library can be preloaded into a static program.
    let mut command = project.command("bench --format json");
    command.envs([LIBTEST, ("RUSTFLAGS", "-Ctarget-feature=+crt-static")]);
    let suite = Output::of(command.output().unwrap()).exits(0).json();
    assert_eq!(rows(&suite)[0]["iteration"], "first");
    assert!(suite["warnings"].to_string().contains("no warm-up"));
}

#[test]
fn a_change_inside_the_allocator_is_called_that() {
    let project = Project::spinning("");
    let blocks = "drop(black_box(Vec::from_iter((0..99).map(|_| Vec::<u8>::with_capacity(8)))));";
    project.edit("src/lib.rs", "spin(1000); // one", blocks);
    project.commit();
    project.edit("src/lib.rs", "capacity(8)", "capacity(5000)");
    project
        .run("bench --lib --against HEAD")
        .exits(0)
        .prints("In `one`, the change lies inside `malloc`");
}

#[test]
fn the_clock_times_the_region_and_not_its_set_up() {
    let profiler = Profiler::in_project("suite");
    let suite = profiler.json("bench --bench steady sleeps --time");
    let time = |name| row(&suite, name)["time"]["ns"].as_f64().unwrap();
    assert!(
        time("sleeps") >= 2e6 && time("sleeps in its set-up") < 2e6,
        "{suite}"
    );
    assert!(row(&suite, "sleeps")["time"]["change"].is_null());
}

#[test]
fn a_limit_on_time_sees_what_no_count_does() {
    let project = with_libtest();
    let sleep = "std::thread::sleep(std::time::Duration::from_micros(test::black_box(10)))";
    project.edit("benches/lazy.rs", "app::spin(1000)", sleep);
    project.commit();
    project.edit("benches/lazy.rs", "(10)", "(20_000)");
    let line = "bench --against HEAD --limit Ir=2% --limit time=5% --format json";
    let suite = project.run_with(LIBTEST, line).exits(3).json();
    assert_eq!(suite["violations"].as_array().unwrap().len(), 1);
    assert_eq!(suite["violations"][0]["event"], "time");
    assert!(rows(&suite)[0]["time"]["layouts"].as_u64() >= Some(8));
    assert!(
        suite["notes"].to_string().contains("only the clock moved"),
        "{suite:#}"
    );

    project
        .run("bench --baseline 1 --time")
        .exits(2)
        .says("--against");
    project
        .run("bench --baseline 1 --limit time=5%")
        .exits(1)
        .says("--against");
    project
        .run("bench --against HEAD --limit time=500")
        .exits(1)
        .says("a percentage");
}
