//! A target is built and started as cargo would, however cargo is configured.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::harness::*;

const MANIFEST: &str = "[package]\nname = \"tiny\"\nedition = \"2024\"\n";
const PRINT_VARIABLES: &str = "\
fn main() {
    for (key, value) in std::env::vars() {
        println!(\"{key}={value}\"); // hot
    }
    println!(\"arguments: {:?}\", std::env::args().skip(1).collect::<Vec<_>>());
}
";

/// Works in a package of its own, at `$T/tiny`.
fn in_tiny_package() -> Profiler {
    let mut profiler = Profiler::in_demo();
    profiler
        .write("tiny/Cargo.toml", MANIFEST)
        .write("tiny/src/main.rs", PRINT_VARIABLES);
    profiler.folder = profiler.path("tiny");
    profiler
}

/// A command that builds into the package's own `target`.
fn command(profiler: &Profiler, line: &str) -> Command {
    let mut command = profiler.command(line);
    command.env_remove("CARGO_TARGET_DIR");
    command
}

fn run(command: &mut Command) -> Output {
    Output::of(command.output().unwrap())
}

fn host_triple() -> String {
    let output = run(Command::new("rustc").arg("--print=host-tuple"));
    output.stdout.trim().to_owned()
}

#[test]
fn an_included_configuration_cannot_take_the_run_away() {
    let profiler = in_tiny_package();
    let triple = host_triple();
    let included = format!(
        "build.target = '{triple}'\nbuild.jobs = 'default'\nenv.FROM_FILE = 'yes'\n\
         target.{triple}.runner = ['false']\ntarget.'cfg(all())'.runner = 'false'\n"
    );
    profiler
        .write("tiny/.cargo/config.toml", "include = ['more.toml']\n")
        .write("tiny/.cargo/more.toml", included);

    let mut command = command(&profiler, "callgrind -j 1 --deterministic -- word");
    let output = run(command.env("CARGO_BUILD_JOBS", "default"))
        .exits(0)
        .says("arguments: [\"word\"]")
        .says("FROM_FILE=yes")
        .prints("Total Instructions");
    assert!(!output.stderr.contains("locate"), "{}", output.stderr);
}

#[test]
fn the_program_sees_cargos_variables_and_none_of_the_builds() {
    let profiler = in_tiny_package();
    let script = "fn main() { println!(\"cargo::rustc-env=FROM_SCRIPT=yes\"); }";
    profiler
        .write("tiny/build.rs", script)
        .write("tiny/.cargo/config.toml", "env.FROM_FILE = 'yes'\n");

    let plain = run(&mut command(&profiler, "callgrind")).exits(0);
    for name in ["_RUNNER=", "_WRAPPER=", "_HOOK="] {
        assert!(!plain.stderr.contains(name), "{}", plain.stderr);
    }

    let mut command = command(&profiler, "callgrind --deterministic");
    command.envs([("FROM_FILE", "yes"), ("FROM_SHELL", "yes")]);
    let fixed = run(&mut command)
        .exits(0)
        .says("\nCARGO=")
        .says("FROM_SCRIPT=yes")
        .says("FROM_FILE=yes")
        .says("target/profiler-dev:");
    for name in ["FROM_SHELL", "RUSTUP_"] {
        assert!(!fixed.stderr.contains(name), "{}", fixed.stderr);
    }
}

#[track_caller]
fn assert_finds_the_users_line(profiler: &Profiler, command: &mut Command) {
    run(command).exits(0);
    let report = profiler.json("report --mine --by line --threshold 0 -n 99");
    let mut lines = rows(&report).iter();
    let line = lines.find(|row| row["file"] == "src/main.rs" && row["line"] == 3);
    let source = line.unwrap_or_else(|| panic!("{report:#}"))["source"].to_string();
    assert!(source.contains("// hot"), "{report:#}");
}

#[test]
fn remapped_paths_are_still_the_users() {
    let profiler = in_tiny_package();
    let flags = format!("--remap-path-prefix={}=/build", profiler.folder.display());
    for tool in ["callgrind", "cachegrind"] {
        let mut command = command(&profiler, tool);
        assert_finds_the_users_line(&profiler, command.env("RUSTFLAGS", &flags));
    }
}

#[test]
fn a_member_built_before_a_move_is_still_the_users() {
    let mut profiler = in_tiny_package();
    run(&mut command(&profiler, "callgrind")).exits(0);
    fs::rename(profiler.path("tiny"), profiler.path("moved")).unwrap();
    profiler.folder = profiler.path("moved");
    assert_finds_the_users_line(&profiler, &mut command(&profiler, "callgrind"));
}

#[test]
fn a_binarys_unit_tests_can_be_chosen() {
    let profiler = Profiler::in_demo();
    let report = profiler.json("callgrind --release -p lab --unit-test parts");
    assert_eq!(row(&report, "parts::spin")["calls"], 1);
    profiler.run("runs").prints("unit-test:lab/parts");
}

#[test]
fn a_missing_profile_is_named_as_the_user_wrote_it() {
    let profiler = Profiler::in_demo();
    let output = profiler.run("callgrind --profile nope").exits(1);
    let output = output.says("profile `nope` is not defined");
    assert!(!output.stderr.contains("profiler-nope"));
}

#[test]
fn wrong_usage_exits_with_2() {
    let profiler = Profiler::in_demo();
    for line in [
        "callgrind --bin /bin/true -p lab",
        "cachegrind --bin /bin/true --features loud",
        "callgrind --release --only '('",
        "callgrind -j 0",
        "-- /bin/true",
    ] {
        profiler.run(line).exits(2);
    }
    profiler
        .run("callgrind --bin /bin/true --profile lto --with-harness")
        .exits(0)
        .says("`--profile` does not apply")
        .says("`--with-harness` does not apply");
}

#[test]
fn the_users_own_wrapper_of_rustc_still_runs() {
    let profiler = in_tiny_package();
    let main = "fn main() { println!(\"wrapped: {}\", cfg!(wrapped)); }";
    let setting = "build.rustc-wrapper = './wrapper'";
    profiler
        .write("tiny/src/main.rs", main)
        .write("tiny/wrapper", "#!/bin/sh\nexec \"$@\" --cfg wrapped\n")
        .write("tiny/.cargo/more.toml", setting);
    fs::set_permissions(profiler.path("tiny/wrapper"), Permissions::from_mode(0o755)).unwrap();

    for (configuration, variable) in [
        (setting, None),
        ("include = ['more.toml']", None),
        ("build.rustc-workspace-wrapper = './wrapper'", None),
        ("", Some(("RUSTC_WRAPPER", "./wrapper"))),
    ] {
        profiler.write("tiny/.cargo/config.toml", configuration);
        run(command(&profiler, "cachegrind").envs(variable))
            .exits(0)
            .says("wrapped: true");
        fs::remove_dir_all(profiler.path("tiny/target")).unwrap();
    }
}
