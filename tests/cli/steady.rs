//! `bench` counts an iteration after a warm-up, and `--time` asks the clock.

use serde_json::json;

use crate::harness::*;
use crate::project::*;

const BENCHMARK: &str = "#![feature(test)]
extern crate test;

#[bench]
fn lazy(bencher: &mut test::Bencher) {
    let table = std::sync::LazyLock::new(|| app::spin(100_000));
    bencher.iter(|| (*table, app::spin(1000)));
}
";

fn with_libtest() -> Profiler {
    let mut project = spinning();
    project.variables.push(("RUSTC_BOOTSTRAP", "1"));
    project.declare("lib.bench = false");
    project.put("benches/lazy.rs", BENCHMARK).commit();
    project
}

#[test]
fn the_work_of_a_first_iteration_is_kept_apart() {
    let profiler = Profiler::in_project("suite");
    let line = "bench --bench steady --bench steady_divan lazy";
    let steady = profiler.json(line);
    let cold = profiler.json(&format!("{line} --cold --baseline 1 --limit Ir=0%"));
    assert_has!(
        json!(names(&steady)),
        ["lazy", "linear/lazy", "steady_divan::lazy"]
    );
    for (steady, cold) in rows(&steady).iter().zip(rows(&cold)) {
        assert_eq!(steady["iteration"], "steady");
        assert!((3000..8000).contains(&steady["totals"].ir()), "{steady}");
        assert!(steady["first"].ir() > 300_000);
        assert_has!(cold, {"iteration": "first", "totals": steady["first"], "old": steady["first"]});
    }
    assert!(steady["notes"][0].text().contains("`--cold`"));
    expect! { profiler; "diff 2 1 --limit Ir=2%" => 1, says "counts a first iteration" }
}

#[test]
fn state_that_cannot_be_warmed_is_pointed_out_and_a_benchmark_gets_to_clean_up() {
    let profiler = Profiler::in_project("suite");
    let suite = profiler.json("bench --bench steady closure cleans --env FOLDER=$T/own");
    assert_eq!(suite["warnings"].list().len(), 1, "{suite}");
    assert_warns(&suite, "costs only about 4,0");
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
        let overhead = row["totals"].ir() - 4 * steps;
        assert!((0..100).contains(&overhead), "{row}");
    }
    let of_an_iteration = profiler.json("report")["totals"].ir() / 256;
    assert!(of_an_iteration.abs_diff(sum(&suite["rows"], |row| &row["totals"]["Ir"])) <= 2);
    expect! { profiler; "report --benchmark amortised" => 0, prints "a batch of 256 iterations" }
    profiler
        .run("report --benchmark amortised --limit Ir=4600")
        .exits(0);
}

#[test]
fn both_sides_get_one_batch_and_a_diff_of_two_batches_compares_iterations() {
    let project = with_libtest();
    let json = |line, code| project.json_with_code(line, code);
    json("bench", 0);
    project.edit("benches/lazy.rs", "spin(1000)", "spin(20_000)");
    assert_eq!(rows(&json("bench", 0))[0]["batch"], 32);
    let suite = json("bench --baseline 1 --limit Ir=2%", 3);
    assert_eq!(rows(&suite)[0]["batch"], 256);
    assert_has!(suite["violations"][0], {"new": rows(&suite)[0]["totals"].ir()});
    let diff = json("diff 1 2 --limit Ir=2%", 3);
    assert_eq!(diff["new"].ir() / diff["old"].ir(), 19);
    assert_eq!(diff["violations"][0]["old"], rows(&suite)[0]["old"]["Ir"]);
}

#[test]
fn no_count_depends_on_which_benchmarks_ran_before() {
    let profiler = Profiler::in_project("suite");
    let [forwards, backwards] = ["allocates amortised ^lazy", "^lazy amortised allocates"]
        .map(|filters| profiler.json(&format!("bench --bench steady --jobs 1 {filters}")));
    assert_eq!(names(&backwards), ["lazy", "amortised", "allocates"]);
    for one in rows(&forwards) {
        let other = row(&backwards, one["name"].text());
        assert_has!(one, {"totals": other["totals"], "first": other["first"]});
    }
}

#[test]
fn system_calls_are_counted_by_line_and_gated() {
    let project = with_libtest();
    let write = "(0..3).for_each(|_| _ = std::fs::metadata(\".\"))";
    project.edit("benches/lazy.rs", "app::spin(1000)", write);
    expect! { project;
        "bench --against HEAD --limit syscalls=0%" => 3, prints "syscalls went from 0 to 3",
            prints "Syscalls", prints "mostly waits or runs in the kernel";
    }
    let lines = project.json("report --mine --by line --sort syscalls");
    assert_has!(rows(&lines)[0], {"line": 7, "self": {"syscalls": 3 * 256}});

    project.set_body("one", &write.replace("..3", "..3000"));
    let output = project.run("callgrind --release --lib").exits(0);
    let report = output.says("system calls likely take longer").stdout;
    assert!(!report.contains("syscalls") && !report.contains("sysTime"));
}

#[test]
fn a_large_copy_counts_no_more_than_its_vector_loop() {
    let project = spinning();
    for (test, bytes) in [("one", 2000), ("two", 2100)] {
        let fill = format!("black_box(&mut [0_u8; 4000][..black_box({bytes})]).fill(1);");
        project.set_body(test, &fill);
    }
    let suite = project.json("bench --lib");
    let [small, large] = ["one", "two"].map(|name| row(&suite, name)["totals"].ir());
    assert!(large - small < 100, "{suite}");
}

#[test]
fn what_other_code_has_left_in_the_heap_moves_no_count() {
    let profiler = Profiler::in_project("suite");
    let line = "bench --bench steady allocates --env MESS";
    let [tidy, messy] = ["0000", "9000"].map(|blocks| profiler.json(&format!("{line}={blocks}")));
    let (tidy, messy) = (&rows(&tidy)[0], &rows(&messy)[0]);
    assert_has!(tidy, {"totals": messy["totals"], "first": messy["first"], "allocations": 50});
}

#[test]
fn the_gate_sees_the_steady_work_and_cold_sees_the_first() {
    let project = with_libtest();
    project.edit("benches/lazy.rs", "100_000", "200_000");
    expect! { project;
        "bench --limit Ir=2% --against HEAD" => 0;
        "bench --limit Ir=2% --baseline 1 --cold" => 3;
    }
    project.edit("benches/lazy.rs", "200_000", "100_000");
    project.edit("benches/lazy.rs", "spin(1000)", "spin(1300)");
    expect! { project;
        "bench --limit Ir=2% --baseline 1" => 3, prints "edited line benches/lazy.rs:7";
        "bench --limit Ir=2% --baseline 3" => 0, prints "was measured with `--cold`";
    }
}

#[test]
fn a_static_benchmark_is_counted_without_a_warm_up_and_is_told_what_it_loses() {
    let suite = with_libtest().json("RUSTFLAGS=-Ctarget-feature=+crt-static bench");
    assert_eq!(rows(&suite)[0]["iteration"], "first");
    assert_warns(&suite, "no warm-up");
    assert_warns(
        &suite,
        "linked statically, so no library can be preloaded: random numbers",
    );
}

#[test]
fn a_change_inside_the_allocator_is_called_that() {
    let project = spinning();
    let blocks = "drop(black_box(Vec::from_iter((0..99).map(|_| Vec::<u8>::with_capacity(8)))));";
    project.set_body("one", blocks);
    project.commit();
    project.edit("src/lib.rs", "capacity(8)", "capacity(5000)");
    expect! { project;
        "bench --lib one --against HEAD" => 0, prints "In `one`, the change lies inside `malloc`";
    }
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
    let suite = project.json_with_code("bench --against HEAD --limit Ir=2% --limit time=5%", 3);
    assert_eq!(column(&suite["violations"], "event"), ["time"]);
    assert!(rows(&suite)[0]["time"]["layouts"].as_u64() >= Some(8));
    assert!(
        suite["notes"].to_string().contains("only the clock moved"),
        "{suite:#}"
    );

    expect! { project;
        "bench --against HEAD --time --format csv" => 0, prints "Time change %", prints "only the clock moved";
        "bench --baseline 1 --time" => 2, says "--against";
        "bench --baseline 1 --limit time=5%" => 1, says "--against";
        "bench --against HEAD --limit time=500" => 1, says "a percentage";
    }
}
