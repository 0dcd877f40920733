//! Starts the binary with a store of its own, and checks what it printed.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub use crate::json::*;

pub const BINARY: &str = env!("CARGO_BIN_EXE_cargo-profiler");

/// Runs each command line, and checks its exit code and its output. All texts are format strings.
macro_rules! expect {
    ($profiler:expr; $($line:literal => $code:expr $(, $check:ident $text:literal)*);+ $(;)?) => {{
        let profiler = &$profiler;
        $(profiler.run(&format!($line)).exits($code)$(.$check(&format!($text)))*;)+
    }};
}

pub fn testdata(path: &str) -> PathBuf {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/testdata")).join(path)
}

pub fn read_testdata(path: &str) -> String {
    fs::read_to_string(testdata(path)).unwrap()
}

/// The number of the line that ends in `marker`, in a file of the demo workspace.
pub fn line_of(file: &str, marker: &str) -> usize {
    let text = read_testdata(&format!("demo/{file}"));
    let index = text.lines().position(|line| line.ends_with(marker));
    index.unwrap() + 1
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
    pub fn of(command: &mut Command) -> Self {
        Self::from(command.output().unwrap())
    }

    pub fn await_end(child: Child) -> Self {
        Self::from(child.wait_with_output().unwrap())
    }

    fn from(output: std::process::Output) -> Self {
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    fn check(self, holds: bool, expected: &str) -> Self {
        let (code, stdout, stderr) = (self.code, &self.stdout, &self.stderr);
        assert!(holds, "{expected}, but got {code} and:\n{stdout}\n{stderr}");
        self
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        let holds = self.code == code;
        self.check(holds, &format!("expected exit code {code}"))
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        let holds = self.stdout.contains(text);
        self.check(holds, &format!("expected `{text}` in the report"))
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let holds = self.stderr.contains(text);
        self.check(holds, &format!("expected `{text}` in the messages"))
    }

    /// Neither stream has the text.
    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        let holds = !self.stdout.contains(text) && !self.stderr.contains(text);
        self.check(holds, &format!("expected no `{text}`"))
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
    /// Set for every command.
    pub variables: Vec<(&'static str, &'static str)>,
}

impl Profiler {
    /// Works among the sample profiles.
    pub fn new() -> Self {
        Self {
            scratch: TempDir::new().unwrap(),
            folder: testdata("profiles"),
            // Some dependencies are built again whenever this changes.
            variables: vec![("RUSTC_BOOTSTRAP", "with_libtest")],
        }
    }

    pub fn in_demo() -> Self {
        Self::in_project("demo")
    }

    /// Works in a project of the test data. All tests share its build.
    pub fn in_project(name: &str) -> Self {
        require("valgrind");
        let mut profiler = Self::new();
        profiler.folder = testdata(name);
        profiler.share_builds();
        profiler
    }

    pub fn share_builds(&mut self) {
        let shared = ("CARGO_TARGET_DIR", env!("CARGO_TARGET_TMPDIR"));
        self.variables.push(shared);
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn write_script(&self, name: &str, commands: &str) {
        self.write(name, format!("#!/bin/sh\n{commands}\n"));
        fs::set_permissions(self.path(name), Permissions::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Any program, in the surroundings that the binary gets.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let colour = ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "CARGO_TERM_COLOR"];
        let building = ["CARGO_TARGET_DIR", "RUSTFLAGS", "RUST_BACKTRACE"];
        for variable in colour.into_iter().chain(building) {
            command.env_remove(variable);
        }
        command
            .current_dir(&self.folder)
            .env("CARGO_PROFILER_STORE", self.path("store"))
            .envs([("PROFILER", BINARY), ("EMAIL", "test@example.org")])
            .envs([("GIT_AUTHOR_NAME", "Test"), ("GIT_COMMITTER_NAME", "Test")])
            .envs(self.variables.clone());
        command
    }

    /// As in a shell, the line may start with variables.
    pub fn command(&self, line: &str) -> Command {
        println!("$ {line}");
        let mut command = self.program(BINARY);
        for word in shlex::split(line).unwrap() {
            let word = word.replace("$T", self.scratch.path().to_str().unwrap());
            match word.split_once('=') {
                Some((key, value)) if command.get_args().len() == 0 => command.env(key, value),
                _ => command.arg(word),
            };
        }
        command
    }

    pub fn run(&self, line: &str) -> Output {
        Output::of(&mut self.command(line))
    }

    /// All its streams are pipes.
    pub fn spawn(&self, line: &str) -> Child {
        let mut command = self.command(line);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        command.stderr(Stdio::piped()).spawn().unwrap()
    }

    pub fn run_with_input(&self, line: &str, input: impl AsRef<[u8]>) -> Output {
        let mut child = self.spawn(line);
        // The reader may refuse the input before its end.
        let _ = child.stdin.take().unwrap().write_all(input.as_ref());
        Output::await_end(child)
    }

    /// Runs a script that must succeed, and returns what it printed.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let output = Output::of(self.program("sh").args(["-ec", script]));
        output.exits(0).stdout.trim().to_owned()
    }

    /// The report of a command that must succeed.
    #[track_caller]
    pub fn text(&self, line: &str) -> String {
        self.run(line).exits(0).stdout
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.json_with_code(line, 0)
    }

    #[track_caller]
    pub fn json_with_code(&self, line: &str, code: i32) -> Value {
        let (options, arguments) = line.split_at(line.find(" -- ").unwrap_or(line.len()));
        let output = self.run(&format!("{options} --format json{arguments}"));
        output.exits(code).json()
    }
}

/// Works among the samples, with this as the file `$T/p`.
pub fn with_profile(text: impl AsRef<[u8]>) -> Profiler {
    let profiler = Profiler::new();
    profiler.write("p", text);
    profiler
}
