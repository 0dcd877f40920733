//! Profiling leaves the user's files as they were.

use crate::harness::*;
use crate::project::*;

/// A checksum of every file, git's own too.
const FILES: &str = "find . -name target -prune -o -type f -exec cksum {} + | sort";

#[test]
fn no_command_changes_the_checkout_the_index_or_the_refs_under_any_of_gits_variables() {
    // The first two commits have no project, and so are checked out in no time.
    let project = with_files(&[("notes", "old")]);
    project.put("notes", "new").commit();
    let workload = "[package.metadata.profiler]\nworkloads.whole = { bin = 'app' }";
    project.put("Cargo.toml", format!("{MANIFEST}{workload}"));
    project.put("src/main.rs", "fn main() {}").commit();
    project.put("src/main.rs", "fn main() { () }").commit();
    project.text("bench --list");
    project.shell("echo mine | tee staged >untracked; git add staged; echo '*.x' >>.gitignore");

    let variables = [
        "GIT_WORK_TREE=$T/app",
        "GIT_DIR=.git",
        "GIT_COMMON_DIR=.git",
        "GIT_INDEX_FILE=$T/app/.git/index",
        "GIT_OBJECT_DIRECTORY=.git/objects",
        "GIT_CONFIG_PARAMETERS=\"'core.worktree=$T/app'\"",
    ];
    let before = project.shell(FILES);
    for variable in variables {
        project.shell("rm -rf ../store");
        expect! { project; "{variable} history HEAD~3..HEAD~2" => 1, says "2 of about 2", says "no commit of" }
        assert_eq!(project.shell(FILES), before, "{variable}");
    }

    project.git("config core.worktree \"$PWD\"");
    let (all, before) = (variables.join(" "), project.shell(FILES));
    expect! { project;
        "{all} history HEAD~1.." => 0;
        "{all} bench --against HEAD~1" => 0;
        "{all} callgrind --against HEAD~1" => 0;
        "{all} cachegrind --against HEAD~1" => 0;
        "{all} heap --against HEAD~1" => 0;
        "{all} sweep --param n=1,2 -- {{n}}" => 0;
    }
    assert_eq!(project.shell(FILES), before);
}

#[test]
fn a_repository_that_only_the_variables_name_is_found() {
    let project = spinning();
    project.shell("mv .git ../dotfiles");
    project.set_body("one", "spin(2000)");
    expect! { project; "GIT_DIR=../dotfiles GIT_WORK_TREE=. bench --lib one --against HEAD --limit Ir=2%" => 3 }
}

#[test]
fn nothing_is_written_or_removed_through_a_link_or_by_its_name_alone() {
    let project = spinning();
    let mine = ["cargo-profiler-x/checkout/notes", "store/staging/site/lock"];
    for path in mine {
        project.write(path, "mine");
    }
    project.shell("touch -d 2001-01-01 ../store/staging/site");
    let lock = "app/target/profiler-against/checkout.lock";
    let named = project.path("cargo-profiler-x/checkout");
    project.write(lock, named.to_str().unwrap());
    expect! { project; "bench --lib one --against HEAD" => 0 }

    project.shell(&format!(
        "cd ..; ln -sf \"$PWD/{}\" {lock}; cp -P {lock} app/callgrind.out",
        mine[0]
    ));
    project.run("callgrind --lib --against HEAD").exits(1);
    expect! { project; "callgrind --lib --keep" => 1, says "symbolic link" }
    assert_eq!(mine.map(|path| project.read(path)), ["mine"; 2]);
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
    let project = spinning();
    project.put("benches/all.rs", benchmarks);
    let output = project
        .run("RUSTC_BOOTSTRAP=1 bench --time --format json")
        .exits(0);
    let suite = output.says("in `slow`, the first iteration").json();
    for (name, iteration) in [("quick", "steady"), ("lazy", "steady"), ("slow", "first")] {
        assert_eq!(row(&suite, name)["iteration"], iteration);
        assert!(row(&suite, name)["time"]["ns"].is_number(), "{suite}");
        assert!(!project.folder.join(name).exists(), "{name}");
    }
    assert!(project.read("app/log").len() < 30);
}
