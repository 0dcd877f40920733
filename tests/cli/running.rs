//! Building and running under the real valgrind, and each way in which that goes wrong.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::harness::*;

const BEHAVE: &str = "--release -p lab --bin behave";
const PARTS: &str = "--release -p lab --bin parts";

#[test]
fn the_totals_are_valgrinds_own() {
    let profiler = Profiler::in_demo();
    for (run, tool) in [(1, "callgrind"), (2, "cachegrind")] {
        let report = profiler.json(&format!("{tool} --release -- 500"));
        let log = profiler
            .read(&format!("store/runs/{run}/valgrind.log"))
            .replace(',', "");
        let stated = log
            .lines()
            .find(|line| line.contains("refs:"))
            .unwrap()
            .rsplit(' ')
            .next()
            .unwrap()
            .to_owned();
        assert_eq!(report["totals"]["Ir"].to_string(), stated);
        assert_eq!(
            report["events"].as_array().unwrap().len(),
            if tool == "callgrind" { 1 } else { 9 }
        );
        // The demo's manifest strips release builds.
        assert_eq!(
            row(&report, "app::matrix::sum_by_columns")["file"],
            "app/src/matrix.rs"
        );
    }
}

#[test]
fn the_program_gets_its_arguments_input_and_cargos_environment() {
    let profiler = Profiler::in_demo();
    let output = profiler.run_with_input(
        &format!("callgrind {BEHAVE} --env EXTRA=secret-value -- 'two words' '' --release %p"),
        b"typed",
    );
    let output = output
        .exits(0)
        .says(r#"["two words", "", "--release", "%p"]"#)
        .says(r#"package: Some("lab"), extra: Some("secret-value")"#);
    assert!(
        output
            .says(r#"input: "typed""#)
            .stdout
            .starts_with("Total Instructions")
    );
    assert!(
        !profiler
            .read("store/runs/1/run.json")
            .contains("secret-value")
    );
}

#[test]
fn targets_are_chosen_as_cargo_would() {
    let profiler = Profiler::in_demo();
    profiler
        .run("callgrind -- 50")
        .exits(0)
        .says("add `--release`");
    profiler
        .run("cachegrind --release --example ten")
        .exits(0)
        .prints("LL 8 MiB 16-way");
    profiler
        .run("callgrind --bench plain --threshold 0")
        .exits(0)
        .prints("app::words::invent");
    profiler
        .run("callgrind --example ten --features loud --locked --offline")
        .exits(0);
    profiler
        .run("runs --where features=loud")
        .prints("example:app/ten");
    profiler
        .run("callgrind --bin nothing")
        .exits(1)
        .says("no bin target named `nothing`");
    profiler
        .run("callgrind -p lab")
        .exits(1)
        .says("could not determine which binary");
}

#[test]
fn any_executable_runs_outside_a_project() {
    let mut profiler = Profiler::in_demo();
    profiler.folder = profiler.path("100% outside");
    std::fs::create_dir(&profiler.folder).unwrap();
    let output = profiler
        .command("cachegrind --bin /bin/true -n 10 --sort dr --keep --store runs")
        .env("VALGRIND_OPTS", "--leak-check=full")
        .output();
    let printed = Output::of(output.unwrap()).exits(0).stdout;
    assert_eq!(
        profiler.run("report cachegrind.out -n 10 --sort dr").stdout,
        printed
    );
    profiler
        .run("callgrind")
        .exits(1)
        .says("Run this in a cargo project");
}

#[test]
fn no_valgrind_is_said_before_building() {
    let profiler = Profiler {
        folder: testdata("demo"),
        ..Profiler::new()
    };
    Output::of(
        profiler
            .command("callgrind")
            .env("PATH", "")
            .output()
            .unwrap(),
    )
    .exits(1)
    .says("apt install valgrind");
}

#[test]
fn a_failed_program_gets_a_marked_report() {
    let profiler = Profiler::in_demo();
    profiler
        .run(&format!("callgrind {BEHAVE} -- panic"))
        .exits(4)
        .prints("it panicked")
        .prints("Total Instructions");
    profiler
        .run(&format!(
            "cachegrind {BEHAVE} --limit Ir=999999999 -- abort"
        ))
        .exits(4)
        .prints("killed by SIGABRT");
    profiler
        .run("report --limit Ir=999999999")
        .exits(1)
        .prints("killed by SIGABRT");
}

#[test]
fn a_run_without_a_profile_is_explained_and_shows_no_earlier_one() {
    let profiler = Profiler::in_demo();
    profiler.run(&format!("callgrind {BEHAVE}")).exits(0);
    let failures = [
        ("-- exec", "--trace-children"),
        (
            "--valgrind-arg=--no-such-option",
            "did not start the program",
        ),
        (
            "--valgrind-arg=--toggle-collect=nothing",
            "nothing was collected",
        ),
    ];
    for (options, message) in failures {
        assert_eq!(
            profiler
                .run(&format!("callgrind {BEHAVE} {options}"))
                .exits(1)
                .says(message)
                .stdout,
            ""
        );
    }
    assert_eq!(rows(&profiler.json("runs")).len(), 1);
}

#[test]
fn children_count_only_when_traced_and_only_for_their_own_work() {
    let profiler = Profiler::in_demo();
    let report = |options: &str| {
        profiler.json(&format!(
            "callgrind {BEHAVE} --by object --threshold 0 {options}"
        ))
    };
    assert!(!names(&report("-- child")).contains(&"true"));
    let traced = report("--trace-children -- child");
    assert!(
        names(&traced).contains(&"true") && traced["warnings"] == serde_json::json!([]),
        "{traced:#}"
    );

    let alone = report("-- fork")["totals"]["Ir"].as_u64().unwrap();
    let forked = report("--trace-children -- fork");
    let with_child = forked["totals"]["Ir"].as_u64().unwrap();
    assert!(
        alone < with_child && with_child < alone * 11 / 10,
        "{forked:#}"
    );
    assert_eq!(forked["warnings"], serde_json::json!([]));
    profiler
        .run(&format!("cachegrind {BEHAVE} --trace-children -- fork"))
        .prints("forked");
}

#[test]
fn an_interrupted_run_is_reported_and_leaves_no_process() {
    let profiler = Profiler::in_demo();
    let mut child = profiler
        .command(&format!("callgrind {BEHAVE} -- wait"))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut messages = BufReader::new(child.stderr.take().unwrap())
        .lines()
        .map(Result::unwrap);
    let waiting = messages
        .find(|line| line.starts_with("waiting as"))
        .unwrap();
    assert!(
        Command::new("kill")
            .args(["-TERM", &child.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
    Output::of(child.wait_with_output().unwrap())
        .exits(4)
        .prints("interrupted (SIGTERM)")
        .prints("Total Instructions");
    for process in waiting
        .split(' ')
        .filter(|word| word.parse::<u32>().is_ok())
    {
        assert!(
            !std::path::Path::new("/proc").join(process).exists(),
            "process {process} lives on"
        );
    }
}

#[test]
fn threads_can_be_told_apart() {
    let profiler = Profiler::in_demo();
    assert_eq!(
        names(&profiler.json(&format!(
            "callgrind {BEHAVE} --separate-threads --by thread -- thread"
        ))),
        ["thread 1", "thread 2"]
    );
}

#[test]
fn a_thread_does_not_blur_the_stacks_of_main() {
    let profiler = Profiler::in_demo();
    profiler
        .run(&format!("callgrind {BEHAVE} -- thread"))
        .exits(0);
    let folded = profiler.run("export --to folded -o -").stdout;
    assert!(
        !folded
            .lines()
            .any(|stack| stack.starts_with("start_thread") && stack.contains("behave::main;")),
        "{folded}"
    );
}

#[test]
fn deterministic_runs_repeat_to_the_instruction() {
    let profiler = Profiler::in_demo();
    let total = |shell: usize| {
        let mut command =
            profiler.command("callgrind --release --deterministic --format json -- 2000");
        command
            .envs((0..shell * 20).map(|at| (format!("NOISE_{at}"), "x".repeat(at))))
            .env("LD_LIBRARY_PATH", "/nowhere".repeat(shell));
        Output::of(command.output().unwrap()).exits(0).json()["totals"]["Ir"].clone()
    };
    let totals = [0, 1, 2, 3, 4].map(total);
    assert!(totals.iter().all(|total| *total == totals[0]), "{totals:?}");
}

#[test]
fn valgrinds_limit_on_threads_is_raised_or_named() {
    let profiler = Profiler::in_demo();
    let report = profiler.json(&format!("callgrind {PARTS} -- threads 520"));
    assert_eq!(row(&report, "parts::spin")["calls"], 520);
    profiler
        .run(&format!(
            "callgrind {PARTS} --valgrind-arg=--max-threads=4 -- threads 9"
        ))
        .exits(1)
        .says("--valgrind-arg=--max-threads=N")
        .says("Max number of threads is too low");
}

#[test]
fn the_main_stack_follows_the_shells_limit() {
    let profiler = Profiler::in_demo();
    // The recursion needs at least 32 MiB.
    let run = |limit: &str| {
        let original = profiler.command(&format!("callgrind {PARTS} -- deep 8000"));
        let script = format!("ulimit -s {limit} && exec \"$@\"");
        Output::of(
            through(&original, "sh", &["-c", &script, "sh"])
                .output()
                .unwrap(),
        )
    };
    run("unlimited").exits(0);
    run("8192")
        .exits(4)
        .prints("ran out of stack")
        .prints("--main-stacksize");
}

/// `original`, given as the last arguments to another program.
fn through(original: &Command, program: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(program);
    command
        .args(arguments)
        .arg(original.get_program())
        .args(original.get_args())
        .current_dir(original.get_current_dir().unwrap());
    for (key, value) in original.get_envs() {
        match value {
            Some(value) => command.env(key, value),
            None => command.env_remove(key),
        };
    }
    command
}

#[test]
fn the_spinner_leaves_typing_alone() {
    use std::io::{Read, Write};

    let profiler = Profiler::in_demo();
    // util-linux's `script` provides the terminal.
    let original = profiler.command(&format!("callgrind {BEHAVE} --no-pager"));
    let in_terminal = r#"exec script --quiet --return --command "stty cols 200; ${*@Q}" /dev/null"#;
    let mut child = through(&original, "bash", &["-c", in_terminal, "bash"])
        .env("TERM", "xterm")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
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
