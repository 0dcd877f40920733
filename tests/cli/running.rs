//! Building and running under the real valgrind, and each way in which that goes wrong.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;

use crate::harness::*;

const BEHAVE: &str = "--release -p lab --bin behave";
const PARTS: &str = "--release -p lab --bin parts";

#[test]
fn the_totals_are_valgrinds_own() {
    let profiler = Profiler::in_demo();
    for (run, tool, events) in [(1, "callgrind", 1), (2, "cachegrind", 9)] {
        let report = profiler.json(&format!("{tool} --release -- 500"));
        let log = profiler.read(&format!("store/runs/{run}/valgrind.log"));
        let stated = log.lines().find(|line| line.contains("refs:")).unwrap();
        let total = format!(" {}", report["totals"].ir());
        assert!(stated.replace(',', "").ends_with(&total));
        assert_eq!(report["events"].list().len(), events);
        // The demo's manifest strips release builds.
        assert_has!(row(&report, "app::matrix::sum_by_columns"), {"file": "app/src/matrix.rs"});
    }
}

#[test]
fn the_program_gets_its_arguments_input_and_cargos_environment() {
    let profiler = Profiler::in_demo();
    let line = format!("callgrind {BEHAVE} --env EXTRA=secret -- 'two words' '' --release %p");
    let output = profiler
        .run_with_input(&line, "typed")
        .says(r#"["two words", "", "--release", "%p"]"#)
        .says(r#"package: Some("lab"), extra: Some("secret")"#)
        .says(r#"input: "typed""#);
    assert!(output.exits(0).stdout.starts_with("Total Instructions"));
    assert!(!profiler.read("store/runs/1/run.json").contains("secret"));
}

#[test]
fn targets_are_chosen_as_cargo_would() {
    expect! { Profiler::in_demo();
        "callgrind -- 50" => 0, says "add `--release`";
        "cachegrind --release --example ten" => 0, prints "LL 8 MiB 16-way";
        "callgrind --bench plain --threshold 0" => 0, prints "app::words::invent";
        "callgrind --example ten --features loud --locked --offline" => 0;
        "runs --where features=loud" => 0, prints "example:app/ten";
        "callgrind --bin nothing" => 1, says "no bin target named `nothing`";
        "callgrind -p lab" => 1, says "could not determine which binary";
    }
}

#[test]
fn any_executable_runs_outside_a_project() {
    let mut profiler = Profiler::in_demo();
    profiler.folder = profiler.path("100% outside");
    std::fs::create_dir(&profiler.folder).unwrap();
    let line = "VALGRIND_OPTS=--leak-check=full cachegrind --bin /bin/true --keep --store runs";
    let printed = profiler.text(&format!("{line} -n 10 --sort dr"));
    assert_eq!(
        profiler.text("report cachegrind.out -n 10 --sort dr"),
        printed
    );
    profiler
        .run("callgrind")
        .exits(1)
        .says("Run this in a cargo project");
}

#[test]
fn no_valgrind_is_said_before_building() {
    expect! { Profiler::in_demo(); "PATH= callgrind" => 1, says "apt install valgrind" }
}

#[test]
fn a_failed_program_gets_a_marked_report() {
    expect! { Profiler::in_demo();
        "callgrind {BEHAVE} -- panic" => 4, prints "it panicked", prints "Total Instructions";
        "cachegrind {BEHAVE} --limit Ir=999999999 -- abort" => 4, prints "killed by SIGABRT";
        "report --limit Ir=999999999" => 1, prints "killed by SIGABRT";
    }
}

#[test]
fn a_run_without_a_profile_is_explained_and_shows_no_earlier_one() {
    let profiler = Profiler::in_demo();
    expect! { profiler; "callgrind {BEHAVE}" => 0 }
    expect! { profiler;
        "callgrind {BEHAVE} -- exec" => 1, says "--trace-children", omits "Total";
        "callgrind {BEHAVE} --valgrind-arg=--no-such-option" => 1, says "did not start the program", omits "Total";
        "callgrind {BEHAVE} --valgrind-arg=--toggle-collect=nothing" => 1, says "nothing was collected", omits "Total";
    }
    assert_eq!(rows(&profiler.json("runs")).len(), 1);
}

#[test]
fn children_count_only_when_traced_and_only_for_their_own_work() {
    let profiler = Profiler::in_demo();
    let line = format!("callgrind {BEHAVE} --by object --threshold 0");
    let report = |options| profiler.json(&format!("{line} {options}"));
    assert!(!names(&report("-- child")).contains(&"true"));
    let traced = report("--trace-children -- child");
    assert!(names(&traced).contains(&"true"));
    assert_has!(traced, {"warnings": []});

    let alone = report("-- fork")["totals"].ir();
    let forked = report("--trace-children -- fork");
    assert!((alone + 1..alone * 11 / 10).contains(&forked["totals"].ir()));
    assert_has!(forked, {"warnings": []});
    profiler
        .run(&format!("cachegrind {BEHAVE} --trace-children -- fork"))
        .prints("forked");
}

#[test]
fn an_interrupted_run_is_reported_and_leaves_no_process() {
    let profiler = Profiler::in_demo();
    let mut child = profiler.spawn(&format!("callgrind {BEHAVE} -- wait"));
    drop(child.stdin.take());
    let mut messages = BufReader::new(child.stderr.take().unwrap()).lines();
    let waiting = messages.find(|line| line.as_ref().unwrap().starts_with("waiting as"));
    profiler.shell(&format!("kill -TERM {}", child.id()));
    let output = Output::await_end(child).exits(4);
    output
        .prints("interrupted (SIGTERM)")
        .prints("Total Instructions");
    for process in waiting
        .unwrap()
        .unwrap()
        .split(' ')
        .flat_map(str::parse::<u32>)
    {
        profiler.shell(&format!("test ! -e /proc/{process}"));
    }
}

#[test]
fn threads_can_be_told_apart_and_do_not_blur_the_stacks_of_main() {
    let profiler = Profiler::in_demo();
    let line = format!("callgrind {BEHAVE} --separate-threads --by thread -- thread");
    assert_eq!(names(&profiler.json(&line)), ["thread 1", "thread 2"]);

    profiler.text(&format!("callgrind {BEHAVE} -- thread"));
    for stack in profiler.text("export --to folded").lines() {
        assert!(!stack.starts_with("start_thread") || !stack.contains("behave::main;"));
    }
}

#[test]
fn deterministic_runs_repeat_to_the_instruction() {
    let profiler = Profiler::in_demo();
    let total = |shell: usize| {
        let mut command =
            profiler.command("callgrind --release --deterministic --format json -- 2000");
        command.envs((0..shell * 20).map(|at| (format!("NOISE_{at}"), "x".repeat(at))));
        command.env("LD_LIBRARY_PATH", "/nowhere".repeat(shell));
        Output::of(&mut command).exits(0).json()["totals"].ir()
    };
    assert_eq!([1, 4].map(total), [total(0); 2]);
}

#[test]
fn valgrinds_limit_on_threads_is_raised_or_named() {
    let profiler = Profiler::in_demo();
    let report = profiler.json(&format!("callgrind {PARTS} -- threads 520"));
    assert_eq!(row(&report, "parts::spin")["calls"], 520);
    expect! { profiler;
        "callgrind {PARTS} --valgrind-arg=--max-threads=4 -- threads 9" => 1,
            says "--valgrind-arg=--max-threads=N", says "Max number of threads is too low";
    }
}

#[test]
fn the_main_stack_follows_the_shells_limit() {
    let profiler = Profiler::in_demo();
    // The recursion needs at least 32 MiB.
    let run = |limit| {
        let script = format!("ulimit -s {limit}; \"$PROFILER\" callgrind {PARTS} -- deep 8000");
        Output::of(profiler.program("sh").args(["-ec", &script]))
    };
    run("unlimited").exits(0);
    let output = run("8192").exits(4);
    output.prints("ran out of stack").prints("--main-stacksize");
}

#[test]
fn the_spinner_leaves_typing_alone() {
    let profiler = Profiler::in_demo();
    // util-linux's `script` provides the terminal.
    let line = format!("stty cols 200; TERM=xterm \"$PROFILER\" callgrind {BEHAVE} --no-pager");
    let mut script = profiler.program("script");
    script.args(["--quiet", "--return", "--command", &line, "/dev/null"]);
    script.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = script.spawn().unwrap();
    let mut keyboard = child.stdin.take().unwrap();
    let mut terminal = BufReader::new(child.stdout.take().unwrap());

    // The program reads its input right after this line.
    let mut screen = String::new();
    while !screen.contains("package: ") {
        assert_ne!(terminal.read_line(&mut screen).unwrap(), 0, "{screen}");
    }
    assert!(screen.contains("Profiling"), "{screen}");

    for keys in ["slow", "ly typed\n\x04"] {
        std::thread::sleep(std::time::Duration::from_secs(1));
        keyboard.write_all(keys.as_bytes()).unwrap();
    }
    terminal.read_to_string(&mut screen).unwrap();
    assert!(child.wait().unwrap().success(), "{screen}");
    assert!(screen.contains("slowly typed\r\n"), "{screen:?}");
}
