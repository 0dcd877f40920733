//! A target is built and started as cargo would, however cargo is configured.

use crate::harness::*;
use crate::project::*;

const PRINT_VARIABLES: &str = r#"fn main() {
    for (key, value) in std::env::vars() {
        println!("{key}={value}"); // hot
    }
    println!("arguments: {:?}", std::env::args().skip(1).collect::<Vec<_>>());
}"#;

#[test]
fn an_included_configuration_cannot_take_the_run_away() {
    let project = with_main(PRINT_VARIABLES);
    let triple = project.shell("rustc --print=host-tuple");
    let included = format!(
        "build.target = '{triple}'\nbuild.jobs = 'default'\nenv.FROM_FILE = 'yes'\n\
         target.{triple}.runner = ['false']\ntarget.'cfg(all())'.runner = 'false'\n"
    );
    project.put(".cargo/config.toml", "include = ['more.toml']\n");
    project.put(".cargo/more.toml", included);
    expect! { project;
        "CARGO_BUILD_JOBS=default callgrind -j 1 --deterministic -- word" => 0,
            says "arguments: [\"word\"]", says "FROM_FILE=yes", prints "Total Instructions", omits "locate ";
    }
}

#[test]
fn the_program_sees_cargos_variables_and_none_of_the_builds() {
    let project = with_main(PRINT_VARIABLES);
    let script = r#"fn main() { println!("cargo::rustc-env=FROM_SCRIPT=yes"); }"#;
    project.put("build.rs", script);
    project.put(".cargo/config.toml", "env.FROM_FILE = 'yes'\n");
    expect! { project;
        "callgrind" => 0, omits "_RUNNER=", omits "_WRAPPER=", omits "_HOOK=";
        "FROM_FILE=yes FROM_SHELL=yes callgrind --deterministic" => 0,
            says "\nCARGO=", says "FROM_SCRIPT=yes", says "FROM_FILE=yes", says "target/profiler-dev:",
            omits "FROM_SHELL", omits "RUSTUP_";
    }
}

#[track_caller]
fn assert_finds_the_users_line(project: &Profiler, line: &str) {
    project.text(line);
    let report = project.json("report --mine --by line --threshold 0 -n 99");
    let is_hot = |row: &_| has(row, &serde_json::json!({"file": "src/main.rs", "line": 3}));
    let source = row_where(&report, is_hot)["source"].text();
    assert!(source.contains("// hot"), "{report:#}");
}

#[test]
fn remapped_paths_are_still_the_users() {
    let project = with_main(PRINT_VARIABLES);
    for tool in ["callgrind", "cachegrind"] {
        let line = format!("RUSTFLAGS=--remap-path-prefix=$T/app=/build {tool}");
        assert_finds_the_users_line(&project, &line);
    }
}

#[test]
fn a_member_built_before_a_move_is_still_the_users() {
    let mut project = with_main(PRINT_VARIABLES);
    project.text("callgrind");
    project.shell("mv ../app ../moved");
    project.folder = project.path("moved");
    assert_finds_the_users_line(&project, "callgrind");
}

#[test]
fn a_binarys_unit_tests_can_be_chosen() {
    let profiler = Profiler::in_demo();
    let report = profiler.json("callgrind --release -p lab --unit-test parts");
    assert_eq!(row(&report, "parts::spin")["calls"], 1);
    expect! { profiler; "runs" => 0, prints "unit-test:lab/parts" }
}

#[test]
fn a_wrong_or_idle_option_is_named_as_the_user_wrote_it() {
    expect! { Profiler::in_demo();
        "callgrind --profile nope" => 1, says "profile `nope` is not defined", omits "profiler-nope";
        "callgrind --bin /bin/true -p lab" => 2;
        "cachegrind --bin /bin/true --features loud" => 2;
        "callgrind --release --only '('" => 2;
        "callgrind -j 0" => 2;
        "-- /bin/true" => 2;
        "callgrind --bin /bin/true --profile lto --with-harness" => 0,
            says "`--profile` does not apply", says "`--with-harness` does not apply";
    }
}

#[test]
fn the_users_own_wrapper_of_rustc_still_runs() {
    let project = with_main(r#"fn main() { println!("wrapped: {}", cfg!(wrapped)); }"#);
    let setting = "build.rustc-wrapper = './wrapper'";
    project.put(".cargo/more.toml", setting);
    project.write_script("app/wrapper", r#"exec "$@" --cfg wrapped"#);
    for (configuration, variable) in [
        (setting, ""),
        ("include = ['more.toml']", ""),
        ("build.rustc-workspace-wrapper = './wrapper'", ""),
        ("", "RUSTC_WRAPPER=./wrapper"),
    ] {
        project.put(".cargo/config.toml", configuration);
        expect! { project; "{variable} cachegrind" => 0, says "wrapped: true" }
        project.shell("rm -r target");
    }
}
