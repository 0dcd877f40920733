//! A small cargo project with a build and a history of its own, at `$T/app`.

use crate::harness::*;

pub const MANIFEST: &str = "[package]\nname = 'app'\nedition = '2024'\n";

pub const SPINNING: &str = "use std::hint::black_box;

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
pub fn with_files(files: &[(&str, &str)]) -> Profiler {
    require("valgrind");
    let mut project = Profiler::new();
    project.folder = project.path("app");
    project.put(".gitignore", "target\nCargo.lock\n");
    for (path, text) in files {
        project.put(path, text);
    }
    project.git("init --initial-branch=main");
    project.commit();
    project
}

pub fn with_main(source: &str) -> Profiler {
    with_files(&[("Cargo.toml", MANIFEST), ("src/main.rs", source)])
}

pub fn with_library(source: &str) -> Profiler {
    with_files(&[("Cargo.toml", MANIFEST), ("src/lib.rs", source)])
}

/// A library with the tests `one` and `two`.
pub fn spinning() -> Profiler {
    with_library(SPINNING)
}

impl Profiler {
    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        self.shell(&format!("git {line}"))
    }

    /// Returns the commit's id.
    pub fn commit(&self) -> String {
        self.shell("git add --all; git commit -qm change --allow-empty; git rev-parse HEAD")
    }

    /// Writes a file of the project.
    pub fn put(&self, file: &str, text: impl AsRef<[u8]>) -> &Self {
        self.write(&format!("app/{file}"), text)
    }

    #[track_caller]
    pub fn edit(&self, file: &str, old: &str, new: &str) {
        let text = self.read(&format!("app/{file}"));
        assert!(text.contains(old));
        self.put(file, text.replacen(old, new, 1));
    }

    /// Puts some tables, or keys of none, into the manifest.
    pub fn declare(&self, toml: &str) {
        self.edit("Cargo.toml", "[package]", &format!("{toml}\n[package]"));
    }

    /// Replaces the body of a test of [`SPINNING`].
    pub fn set_body(&self, test: &str, body: &str) {
        let (text, marker) = (self.read("app/src/lib.rs"), format!("// {test}"));
        let line = text.lines().find(|line| line.ends_with(&marker));
        self.edit("src/lib.rs", line.unwrap(), &format!("{body}; {marker}"));
    }

    /// Goes on in a clone that has only the last commit.
    pub fn clone_shallowly(&mut self) {
        self.git("clone --depth=1 \"file://$PWD\" ../shallow");
        self.folder = self.path("shallow");
    }

    /// All that a build of another commit must leave as it is.
    pub fn state(&self) -> String {
        self.shell("git status --porcelain; git worktree list; git for-each-ref")
    }
}
