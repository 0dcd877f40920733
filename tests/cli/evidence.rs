//! A planted slowdown never passes, under any harness and in any circumstance. Without it, the gate
//! passes wherever both sides can be measured.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::harness::*;
use crate::project::Project;

/// Each has one target of its name, and they share one build of their dependencies.
const HARNESSES: [(&str, &str); 4] = [
    (
        "with_libtest",
        "#![feature(test)]\nextern crate test;\n#[bench]\nfn work(b: &mut test::Bencher) { let n = app::steps(); b.iter(|| app::spin(n)) }",
    ),
    (
        "criterion",
        "fn main() { let n = app::steps(); criterion::Criterion::default().configure_from_args().bench_function(\"work\", |b| b.iter(|| app::spin(n))); }",
    ),
    (
        "divan",
        "fn main() { divan::Divan::from_args().main() }\n#[divan::bench]\nfn work(b: divan::Bencher) { let n = app::steps(); b.bench(|| app::spin(n)) }",
    ),
    ("plain", "fn main() { app::spin(app::steps()) }"),
];
const LIBRARY: &str = "use std::hint::black_box;
pub fn spin(steps: u64) { (0..black_box(steps)).for_each(|step| _ = black_box(step)) }
pub fn steps() -> u64 { STEPS }
";
const FROM_FILE: &str = "std::fs::read_to_string(\"data/steps\").unwrap().parse().unwrap()";
const QUICK: &str = "20000";
const SLOW: &str = "90000";

struct Gate {
    project: Project,
}

impl Gate {
    fn new() -> Self {
        let mut manifest = "[package]\nname = 'app'\nedition = '2024'\n[lib]\nbench = false\n[features]\nextra = []\n\
            [package.metadata.profiler]\n[dependencies]\n[dev-dependencies]\ndivan = '0.1'\n\
            criterion = { version = '0.8', default-features = false, features = ['async'] }\n".to_owned();
        for (name, _) in &HARNESSES[1..] {
            manifest += &format!("[[bench]]\nname = '{name}'\nharness = false\n");
        }
        let lock = fs::read_to_string(testdata("suite/Cargo.lock")).unwrap();
        let project = Project::with_files(&[
            ("Cargo.toml", &manifest),
            ("Cargo.lock", &lock),
            ("src/lib.rs", &LIBRARY.replace("STEPS", QUICK)),
        ]);
        for (name, source) in HARNESSES {
            project.0.write(&format!("app/benches/{name}.rs"), source);
        }
        project.commit();
        project.git("tag start");
        Self { project }
    }

    fn write(&self, path: &str, text: &str) -> &Self {
        self.project.0.write(&format!("app/{path}"), text);
        self
    }

    fn set_steps(&self, steps: &str) -> &Self {
        self.write("src/lib.rs", &LIBRARY.replace("STEPS", steps))
    }

    fn commit(&self) -> &Self {
        self.project.commit();
        self
    }

    fn edit(&self, file: &str, old: &str, new: &str) -> &Self {
        self.project.edit(file, old, new);
        self
    }

    fn shell(&self, script: &str) -> &Self {
        let mut shell = Command::new("sh");
        shell
            .args(["-ec", script])
            .current_dir(&self.project.0.folder);
        Output::of(shell.output().unwrap()).exits(0);
        self
    }

    fn run(&self, targets: &str) -> Output {
        let line = format!("bench {targets} --against HEAD --limit Ir=2%");
        let mut command = self.project.0.command(&line);
        command.env("GIT_LFS_SKIP_SMUDGE", "1");
        Output::of(command.output().unwrap())
    }
}

#[track_caller]
fn expect(output: Output, code: i32, words: &str, circumstance: &str) {
    let all = format!("{}{}", output.stdout, output.stderr);
    assert!(
        output.code == code && all.contains(words),
        "{circumstance}: exit {}\n{all}",
        output.code
    );
}

/// Its name; the targets to measure; how to set it up with some number of steps on the new side;
/// and the exit code and the words of the gate without and with the slowdown.
type Circumstance = (
    &'static str,
    &'static str,
    fn(&Gate, &str),
    [(i32, &'static str); 2],
);

const JUDGED: [(i32, &str); 2] = [(0, "Passed: 1 benchmark"), (3, "1 over a limit")];

const CIRCUMSTANCES: &[Circumstance] = &[
    (
        "an edit",
        "",
        |gate, steps| _ = gate.set_steps(steps),
        [(0, "Passed: 4 benchmarks"), (3, "4 over a limit")],
    ),
    (
        "an edit that keeps its age",
        "--bench plain",
        |gate, steps| {
            _ = gate
                .set_steps(steps)
                .shell("touch -d 2001-01-01 src/lib.rs")
        },
        JUDGED,
    ),
    (
        "an ignored file",
        "--bench with_libtest",
        |gate, steps| {
            gate.write(".gitignore", "Cargo.lock\ndata")
                .write("data/steps", "0");
            let from_file = |steps| format!("{steps} + {{ let n: u64 = {FROM_FILE}; n }}");
            gate.set_steps(&from_file(QUICK))
                .commit()
                .set_steps(&from_file(steps));
        },
        [(1, "`inputs`"); 2],
    ),
    (
        "the same among the inputs",
        "--bench with_libtest",
        |gate, steps| {
            CIRCUMSTANCES[2].2(gate, steps);
            gate.edit("Cargo.toml", "profiler]", "profiler]\ninputs = ['data']");
        },
        JUDGED,
    ),
    (
        "cargo's configuration",
        "--bench plain",
        |gate, steps| {
            gate.set_steps(&format!(
                "option_env!(\"N\").unwrap_or(\"{QUICK}\").parse().unwrap()"
            ))
            .commit();
            gate.write(".cargo/config.toml", &format!("env.N = '{steps}'"))
                .shell("git add .cargo");
        },
        [(0, "cargo's `env.N`"), (3, "1 over a limit")],
    ),
    (
        "a file in Git LFS",
        "--bench plain",
        |gate, steps| {
            gate.shell("git lfs install --local --skip-smudge; git lfs track 'data/*'");
            gate.write("data/steps", QUICK)
                .set_steps(FROM_FILE)
                .commit()
                .write("data/steps", steps);
        },
        JUDGED,
    ),
    (
        "a shallow submodule",
        "--bench plain",
        |gate, steps| {
            gate.shell(&format!(
                "git() {{ command git -c user.name=Test -c user.email=test@example.org -c protocol.file.allow=always \"$@\"; }}
                rm -rf ../data .git/modules; git init ../data; cd ../data
                printf {QUICK} >steps; git add steps; git commit -m old
                printf {steps} >steps; git commit --allow-empty -am new; cd ../app
                git submodule add --depth=1 \"file://$PWD/../data\" data
                git update-index --cacheinfo 160000,$(git -C ../data rev-parse HEAD~),data"
            ));
            gate.set_steps(FROM_FILE)
                .project
                .git("commit --message=old --include src");
        },
        JUDGED,
    ),
    (
        "a target that is no longer built",
        "",
        |gate, steps| {
            _ = gate.set_steps(steps).edit(
                "Cargo.toml",
                "'plain'",
                "'plain'\nrequired-features = ['extra']",
            )
        },
        [(1, "--features extra"), (3, "not measured")],
    ),
    (
        "a main that ignores its arguments",
        "--bench criterion",
        |gate, steps| {
            _ = gate
                .set_steps(steps)
                .edit("benches/criterion.rs", ".configure_from_args()", "")
        },
        [(1, "configure_from_args()"); 2],
    ),
    (
        "a main that overrules the iterations",
        "--bench divan",
        |gate, steps| {
            _ = gate
                .edit("benches/divan.rs", "args()", "args().sample_size(100)")
                .commit()
                .set_steps(steps)
        },
        [(4, "sample_size("); 2],
    ),
];

#[test]
fn no_slowdown_passes_and_all_else_does_that_can_be_measured() {
    require("git-lfs");
    let gate = Gate::new();
    for (name, targets, set_up, expected) in CIRCUMSTANCES {
        for (steps, (code, words)) in [QUICK, SLOW].into_iter().zip(expected) {
            gate.shell("git reset --hard start; rm -rf data .cargo");
            set_up(&gate, steps);
            expect(gate.run(targets), *code, words, name);
        }
    }
}

#[test]
fn a_build_from_a_cache_cannot_supply_other_code() {
    let project = Project::spinning("");
    let line = "bench --lib one --against HEAD --limit Ir=2%";
    project.run(line).exits(0);
    project.edit("src/lib.rs", "spin(1000); // one", "spin(2000); // one");
    let mut restore = Command::new("find");
    restore.args(["target", "-exec", "touch", "-d", "+1 hour", "{}", "+"]);
    Output::of(restore.current_dir(&project.0.folder).output().unwrap()).exits(0);
    project.run(line).exits(3);
}

#[test]
fn a_configuration_that_git_does_not_track_holds_for_both_sides() {
    let project = Project::spinning("");
    project.edit(
        "src/lib.rs",
        "spin(1000); // one",
        "spin(if cfg!(a) && cfg!(b) { 9000 } else { 1000 });",
    );
    project
        .0
        .write("app/.cargo/config.toml", "build.rustflags = ['--cfg=a']");
    project.git("commit --all --message=flags");
    project
        .0
        .write(".cargo/config.toml", "build.rustflags = ['--cfg=b']");
    let line = "bench --lib one --against HEAD --limit Ir=0%";
    project
        .run(line)
        .exits(0)
        .prints("git does not track .cargo/config.toml");
    project.git("add .cargo");
    project
        .run(line)
        .exits(3)
        .prints("cargo's `build.rustflags`");
}

#[test]
fn a_commit_is_built_with_its_own_toolchain() {
    require("rustup");
    let project = Project::spinning("");
    project.0.write(
        "app/rust-toolchain.toml",
        "toolchain.path = '/no/such/toolchain'",
    );
    project.commit();
    project.git("rm rust-toolchain.toml");
    let source = ("RUSTUP_TOOLCHAIN_SOURCE", "default");
    project
        .run_with(source, "bench --lib --against HEAD")
        .exits(1)
        .says("/no/such/toolchain");
}

#[test]
fn a_benchmark_that_hangs_is_named_and_fails() {
    let project = Project::spinning("");
    project.edit(
        "src/lib.rs",
        "spin(1000); // one",
        "loop { std::thread::park() }",
    );
    project
        .run("bench --lib one --timeout 2")
        .exits(4)
        .prints("in `one`, it timed out");
}

#[test]
fn a_trailer_is_a_name_even_if_the_filter_leaves_that_benchmark_out() {
    let project = Project::spinning("");
    project.edit("src/lib.rs", "fn two", "fn one_large");
    project.commit();
    project.edit("src/lib.rs", "spin(1000); // two", "spin(2000);");
    project.git("commit --all --message=slower --trailer=Profiler-Accept:one");
    project
        .run("bench --lib large --against HEAD~1 --limit Ir=2%")
        .exits(3);
}

#[test]
fn messages_name_the_true_cause() {
    let project = Project::spinning("");
    project.0.write("old", "#!/bin/sh\necho valgrind-3.18.1\n");
    fs::set_permissions(project.0.path("old"), PermissionsExt::from_mode(0o755)).unwrap();
    for (line, cause) in [
        ("bench --lib --valgrind $T/old", "3.19 or later"),
        ("callgrind --lib --limit Peak=5", "counts no event `Peak`"),
        ("heap --lib --sort Ir", "counts no event `Ir`"),
        ("cachegrind --lib --limit allocations=5", "counts no event"),
    ] {
        project.run(line).exits(1).says(cause);
    }
    assert!(!project.0.path("app/target").exists());
    project
        .run_with(("RUSTFLAGS", "-C debuginfo=0"), "callgrind --lib")
        .exits(0)
        .prints("`-Cdebuginfo=0`");

    project
        .0
        .write("dep/Cargo.toml", "[package]\nname = 'dep'\n")
        .write("dep/src/lib.rs", "");
    project.edit(
        "Cargo.toml",
        "[package]",
        "dependencies.dep.path = '../dep'\n[package]",
    );
    project.commit();
    project
        .run("bench --lib --against HEAD")
        .exits(1)
        .says("lies outside the repository");
}
