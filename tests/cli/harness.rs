//! Starts the binary with a store of its own, and reads what it printed.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_cargo-profiler");

pub fn testdata(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("testdata")
        .join(path)
}

#[track_caller]
pub fn require(program: &str) {
    assert!(
        which::which(program).is_ok(),
        "this test needs {program}; install it, as with `sudo apt install {program}`"
    );
}

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(output: std::process::Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "no `{text}` in:\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "no `{text}` in:\n{}",
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("no JSON in:\n{}\n{}", self.stdout, self.stderr))
    }
}

pub struct Profiler {
    /// In command lines, `$T` stands for it.
    pub scratch: TempDir,
    pub folder: PathBuf,
}

impl Profiler {
    /// Works among the sample profiles.
    pub fn new() -> Self {
        Self {
            scratch: TempDir::new().unwrap(),
            folder: testdata("profiles"),
        }
    }

    /// Works in the demo workspace.
    pub fn in_demo() -> Self {
        Self::in_project("demo")
    }

    /// Works in a project of the test data. All tests share its build.
    pub fn in_project(name: &str) -> Self {
        require("valgrind");
        Self {
            folder: testdata(name),
            ..Self::new()
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(BINARY);
        let scratch = self.scratch.path().to_str().unwrap();
        command
            .args(
                shlex::split(line)
                    .unwrap()
                    .iter()
                    .map(|word| word.replace("$T", scratch)),
            )
            .current_dir(&self.folder);
        command
            .env("CARGO_PROFILER_STORE", self.path("store"))
            .env("CARGO_TARGET_DIR", env!("CARGO_TARGET_TMPDIR"));
        // Some dependencies are built again whenever this changes.
        command.env("RUSTC_BOOTSTRAP", "with_libtest");
        for variable in [
            "NO_COLOR",
            "CLICOLOR",
            "CLICOLOR_FORCE",
            "CARGO_TERM_COLOR",
            "RUSTFLAGS",
            "RUST_BACKTRACE",
        ] {
            command.env_remove(variable);
        }
        command
    }

    pub fn run(&self, line: &str) -> Output {
        Output::of(self.command(line).output().unwrap())
    }

    pub fn run_with_input(&self, line: &str, input: &[u8]) -> Output {
        run_with_input(self.command(line), input)
    }

    /// The JSON of a command that must succeed.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        let (options, arguments) = line.split_once(" -- ").unwrap_or((line, ""));
        let arguments = if arguments.is_empty() {
            String::new()
        } else {
            format!(" -- {arguments}")
        };
        self.run(&format!("{options} --format json{arguments}"))
            .exits(0)
            .json()
    }
}

pub fn run_with_input(mut command: Command, input: &[u8]) -> Output {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // The reader may refuse the input before its end.
    let _ = child.stdin.take().unwrap().write_all(input);
    Output::of(child.wait_with_output().unwrap())
}

pub fn rows(report: &Value) -> &[Value] {
    report["rows"].as_array().unwrap()
}

#[track_caller]
pub fn row<'a>(report: &'a Value, name: &str) -> &'a Value {
    rows(report)
        .iter()
        .find(|row| row["name"] == name)
        .unwrap_or_else(|| panic!("no row `{name}` in {report:#}"))
}

#[track_caller]
pub fn labelled<'a>(report: &'a Value, label: &str) -> &'a Value {
    rows(report)
        .iter()
        .find(|row| row["label"] == label)
        .unwrap_or_else(|| panic!("no row `{label}` in {report:#}"))
}

/// The number of the line that ends in `marker`, in a file of the demo workspace.
pub fn line_of(file: &str, marker: &str) -> usize {
    let text = std::fs::read_to_string(testdata("demo").join(file)).unwrap();
    text.lines()
        .position(|line| line.ends_with(marker))
        .unwrap()
        + 1
}

pub fn names(report: &Value) -> Vec<&str> {
    rows(report)
        .iter()
        .map(|row| row["name"].as_str().unwrap())
        .collect()
}

#[track_caller]
pub fn assert_adds_up(report: &Value) {
    for (event, total) in report["totals"].as_object().unwrap() {
        let costs = rows(report)
            .iter()
            .chain([&report["omitted"]])
            .map(|row| row["self"][event].as_i64().unwrap_or(0));
        assert_eq!(costs.sum::<i64>(), *total, "{event}");
    }
}
