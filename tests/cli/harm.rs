//! Profiling leaves the user's files as they were.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::harness::*;
use crate::project::Project;

const MANIFEST: &str = "[package]\nname = 'app'\nedition = '2024'\n\
    [package.metadata.profiler]\nworkloads.whole = { bin = 'app' }\n";

/// Every file under a folder, git's own too, with its content.
fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_file() {
            found.insert(path.clone(), fs::read(path).unwrap());
        } else if !path.ends_with("target") {
            found.extend(files(&path));
        }
    }
    found
}

#[test]
fn no_command_changes_the_checkout_the_index_or_the_refs_under_any_of_gits_variables() {
    let main = ("src/main.rs", "fn main() {}");
    let project = Project::with_files(&[("Cargo.toml", MANIFEST), main]);
    project.edit("src/main.rs", "{}", "{ print!(\"\") }");
    project.commit();
    project.run("bench --list").exits(0);
    project.0.write("app/staged", "mine");
    project.git("add staged");
    project
        .0
        .write("app/untracked", "mine")
        .write("app/.gitignore", "target\n*.lock\n");

    let top = project.0.folder.to_str().unwrap();
    let check = |variables: &[(&str, String)], lines: &[&str]| {
        let before = files(&project.0.folder);
        for line in lines {
            let mut command = project.command(line);
            Output::of(command.envs(variables.to_vec()).output().unwrap()).exits(0);
            assert!(
                files(&project.0.folder) == before,
                "{line} under {variables:?}"
            );
        }
    };
    let mut all = Vec::new();
    for name in project.git("rev-parse --local-env-vars").lines() {
        let (name, value) = match name {
            "GIT_WORK_TREE" => ("GIT_WORK_TREE", top.to_owned()),
            "GIT_DIR" => ("GIT_DIR", ".git".to_owned()),
            "GIT_COMMON_DIR" => ("GIT_COMMON_DIR", ".git".to_owned()),
            "GIT_INDEX_FILE" => ("GIT_INDEX_FILE", format!("{top}/.git/index")),
            "GIT_OBJECT_DIRECTORY" => ("GIT_OBJECT_DIRECTORY", ".git/objects".to_owned()),
            "GIT_CONFIG_PARAMETERS" => ("GIT_CONFIG_PARAMETERS", format!("'core.worktree={top}'")),
            _ => continue,
        };
        fs::remove_dir_all(project.0.path("store")).ok();
        check(&[(name, value.clone())], &["history HEAD~1.."]);
        all.push((name, value));
    }
    project.git(&format!("config core.worktree {top}"));
    check(
        &all,
        &[
            "bench --against HEAD~1",
            "callgrind --against HEAD~1",
            "cachegrind --against HEAD~1",
            "heap --against HEAD~1",
            "sweep --param n=1,2 -- {n}",
        ],
    );
}

#[test]
fn a_repository_that_only_the_variables_name_is_found() {
    let project = Project::spinning("");
    fs::rename(project.0.path("app/.git"), project.0.path("dotfiles")).unwrap();
    project.edit("src/lib.rs", "spin(1000); // one", "spin(2000); // one");
    let mut command = project.command("bench --lib one --against HEAD --limit Ir=2%");
    command.envs([("GIT_DIR", "../dotfiles"), ("GIT_WORK_TREE", ".")]);
    Output::of(command.output().unwrap()).exits(3);
}

#[test]
fn nothing_is_written_or_removed_through_a_link_or_by_its_name_alone() {
    let project = Project::spinning("");
    let mine = ["cargo-profiler-x/checkout/notes", "store/staging/site/lock"];
    for path in mine {
        project.0.write(path, "mine");
    }
    let staging = File::open(project.0.path("store/staging/site")).unwrap();
    staging.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let lock = "app/target/profiler-against/checkout.lock";
    let named = project.0.path("cargo-profiler-x/checkout");
    project.0.write(lock, named.to_str().unwrap());
    project.run("bench --lib one --against HEAD").exits(0);

    fs::remove_file(project.0.path(lock)).unwrap();
    for link in [lock, "app/callgrind.out"] {
        symlink(project.0.path(mine[0]), project.0.path(link)).unwrap();
    }
    project.run("callgrind --lib --against HEAD").exits(1);
    project
        .run("callgrind --lib --keep")
        .exits(1)
        .says("symbolic link");
    assert_eq!(mine.map(|path| project.0.read(path)), ["mine"; 2]);
}

#[test]
fn a_benchmark_of_libtests_returns_however_slow_and_a_slow_one_runs_few_iterations() {
    let benchmarks = r#"#![feature(test)]
        extern crate test;
        use std::{fs, io::Write, sync::LazyLock, thread::sleep, time::Duration};
        fn in_folder(name: &str, run: impl FnOnce()) {
            fs::create_dir(name).unwrap();
            run();
            fs::remove_dir(name).unwrap();
        }
        #[bench]
        fn quick(b: &mut test::Bencher) { in_folder("quick", || b.iter(|| app::spin(100))) }
        #[bench]
        fn lazy(b: &mut test::Bencher) {
            static TABLE: LazyLock<()> = LazyLock::new(|| app::spin(10_000_000));
            in_folder("lazy", || b.iter(|| *TABLE))
        }
        #[bench]
        fn slow(b: &mut test::Bencher) {
            let mut log = fs::File::options().append(true).create(true).open("log").unwrap();
            in_folder("slow", || b.iter(|| (log.write(b"."), sleep(Duration::from_millis(200)))))
        }"#;
    let project = Project::spinning("");
    project.0.write("app/benches/all.rs", benchmarks);
    let output = project.run_with(("RUSTC_BOOTSTRAP", "1"), "bench --time --format json");
    let suite = output
        .exits(0)
        .says("in `slow`, the first iteration")
        .json();
    for (name, iteration) in [("quick", "steady"), ("lazy", "steady"), ("slow", "first")] {
        assert_eq!(row(&suite, name)["iteration"], iteration);
        assert!(row(&suite, name)["time"]["ns"].is_number(), "{suite}");
        assert!(!project.0.folder.join(name).exists(), "{name}");
    }
    assert!(project.0.read("app/log").len() < 30);
}
