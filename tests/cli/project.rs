//! A small cargo project with a history of its own.

use std::process::Command;

use serde_json::Value;

use crate::harness::*;

const SPINNING: &str = "use std::hint::black_box;

#[inline(never)]
pub fn spin(steps: u64) {
    (0..black_box(steps)).for_each(|step| _ = black_box(step));
}

#[test]
fn one() {
    spin(1000); // one
}

#[test]
fn two() {
    spin(1000); // two
}
";

/// A git repository with one commit.
pub struct Project(pub Profiler);

impl Project {
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let mut profiler = Profiler::in_demo();
        profiler.folder = profiler.path("app");
        profiler.write("app/.gitignore", "target\nCargo.lock\n");
        for (path, text) in files {
            profiler.write(&format!("app/{path}"), text);
        }
        let project = Self(profiler);
        project.git("init --initial-branch=main");
        project.commit();
        project
    }

    /// A library in this folder of its repository, with the tests `one` and `two`.
    pub fn spinning(folder: &str) -> Self {
        Self::with_files(&[
            (
                &format!("{folder}Cargo.toml"),
                "[package]\nname = 'app'\nedition = '2024'\n",
            ),
            (&format!("{folder}src/lib.rs"), SPINNING),
        ])
    }

    pub fn git(&self, line: &str) -> String {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.org"])
            .args(line.split(' '))
            .current_dir(&self.0.folder);
        Output::of(git.output().unwrap()).exits(0).stdout
    }

    pub fn commit(&self) {
        self.git("add --all");
        self.git("commit --message=change");
    }

    pub fn edit(&self, file: &str, old: &str, new: &str) {
        let path = format!("app/{file}");
        let text = self.0.read(&path);
        assert!(text.contains(old));
        self.0.write(&path, text.replacen(old, new, 1));
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.0.command(line);
        command.env_remove("CARGO_TARGET_DIR");
        command
    }

    pub fn run(&self, line: &str) -> Output {
        Output::of(self.command(line).output().unwrap())
    }

    pub fn run_with(&self, variable: (&str, &str), line: &str) -> Output {
        Output::of(
            self.command(line)
                .env(variable.0, variable.1)
                .output()
                .unwrap(),
        )
    }

    #[track_caller]
    pub fn json(&self, line: &str, code: i32) -> Value {
        self.run(&format!("{line} --format json"))
            .exits(code)
            .json()
    }
}
