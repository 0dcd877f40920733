//! The rules by which saved runs are found, named and kept.

use indexmap::IndexMap;
use tempfile::TempDir;

use super::*;
use crate::profile::{Recording, Warning, WarningKind};

struct Scratch {
    store: Store,
    _folder: TempDir,
}

impl Scratch {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self {
            store: Store {
                folder: folder.path().to_owned(),
            },
            _folder: folder,
        }
    }

    fn save(&self, record: Record) -> Run {
        let staging = self.store.stage().unwrap();
        self.store.commit(Staged { staging, record }).unwrap()
    }

    fn id_of(&self, wanted: &str) -> Option<u64> {
        let found = self.store.runs().unwrap().find(wanted);
        found.ok().map(|found| found.run.id)
    }
}

fn recording(target: &str, arguments: &str) -> Recording {
    let meta = [("target", target), ("args", arguments)];
    Recording {
        meta: meta.map(|(key, value)| (key.into(), value.into())).into(),
        ..Recording::default()
    }
}

fn run(target: &str, arguments: &str) -> Record {
    Record::new(
        vec!["callgrind.out".into()],
        IndexMap::new(),
        recording(target, arguments),
    )
}

fn named(name: &str) -> Record {
    let mut record = run("app", "");
    record.name = Some(name.to_owned());
    record
}

fn benchmark(target: &str) -> Benchmark {
    Benchmark {
        name: "parse".to_owned(),
        target: target.to_owned().into(),
        package: "app".to_owned(),
        harness: None,
        file: None,
        error: None,
    }
}

fn suite(selection: &str, features: &str) -> Record {
    let mut recording = recording("suite", selection);
    recording.meta.insert("features".into(), features.into());
    Record::of_suite(vec![benchmark("bench:a")], Vec::new(), recording)
}

#[test]
fn previous_is_the_last_comparable_run_or_else_the_last_of_its_target() {
    let scratch = Scratch::new();
    for (target, arguments) in [
        ("app", "big"),
        ("app", "small"),
        ("tool", "big"),
        ("app", "big"),
    ] {
        scratch.save(run(target, arguments));
    }
    assert_eq!(scratch.id_of(PREVIOUS), Some(1));
    scratch.save(run("app", "huge"));
    assert_eq!(scratch.id_of(PREVIOUS), Some(4));
    scratch.save(run("other", ""));
    assert_eq!(scratch.id_of(PREVIOUS), None);
}

#[test]
fn previous_passes_over_a_run_that_failed_or_failed_its_gate() {
    let scratch = Scratch::new();
    scratch.save(run("app", ""));
    let mut past_limit = run("app", "");
    past_limit.failed_gate = true;
    scratch.save(past_limit);
    let mut failed = run("app", "");
    failed.recording.warn(Warning {
        kind: WarningKind::Failed,
        message: String::new(),
    });
    scratch.save(failed);
    scratch.save(run("app", ""));
    assert_eq!(scratch.id_of(PREVIOUS), Some(1));
}

#[test]
fn the_previous_suite_is_one_with_the_same_filter_or_else_any_that_is_comparable() {
    let scratch = Scratch::new();
    for (selection, features) in [("", ""), ("two", ""), ("", "fast"), ("", "")] {
        scratch.save(suite(selection, features));
    }
    assert_eq!(scratch.id_of(PREVIOUS), Some(1));
    scratch.save(suite("one", "fast"));
    assert_eq!(scratch.id_of(PREVIOUS), Some(3));
}

#[test]
fn a_name_moves_to_the_newer_run_and_does_not_return() {
    let scratch = Scratch::new();
    scratch.save(named("base"));
    scratch.save(named("base"));
    assert_eq!(scratch.id_of("base"), Some(2));
    scratch.store.delete("base").unwrap();
    assert_eq!((scratch.id_of("base"), scratch.id_of("1")), (None, Some(1)));
}

#[test]
fn only_unnamed_runs_expire() {
    let scratch = Scratch::new();
    scratch.save(named("base"));
    for _ in 0..21 {
        scratch.save(run("app", ""));
    }
    let kept = ["base", "2", "3"].map(|wanted| scratch.id_of(wanted));
    assert_eq!(kept, [Some(1), None, Some(3)]);
}

#[test]
fn an_older_run_does_not_pass_for_a_latest_that_is_damaged() {
    let scratch = Scratch::new();
    scratch.save(run("app", ""));
    let damaged = scratch.save(run("app", ""));
    fs::write(damaged.folder.join("run.json"), "{").unwrap();
    assert_eq!((scratch.id_of(LATEST), scratch.id_of("1")), (None, Some(1)));
}

#[test]
fn a_benchmark_stays_the_same_when_its_target_gains_a_package() {
    assert!(benchmark("bench:a").is_same(&benchmark("bench:app/a")));
    assert!(!benchmark("bench:a").is_same(&benchmark("test:a")));
    assert!(!benchmark("bench:a").is_same(&benchmark("bench:b")));
}

#[test]
fn a_name_cannot_be_taken_for_anything_else() {
    for name in [
        "", "7", "+7", "latest", "previous", "a/b", "-x", ".hidden", "a\nb",
    ] {
        assert!(name.parse::<RunName>().is_err(), "{name:?}");
    }
    assert!("main-1.2".parse::<RunName>().is_ok());
}

#[test]
fn an_index_of_version_1_opens_whole() {
    let store = Store {
        folder: "testdata/history-v1".into(),
    };
    let [first, second, broken] = [
        "0be3f1fd04a9ed613e495544b15ee2418b710217",
        "21282cefd1ef82ffc39bdb899c4a4dc55c84936e",
        "c47bbd3baa33272134f1e359197dfeb5c379f178",
    ]
    .map(|commit| store.indexed(commit).remove(0));
    let [old, new] = [&first, &second].map(|entry| entry.benchmarks[0].counts.as_ref().unwrap());
    assert_eq!(
        (old.totals.get("ir"), new.totals.allocations),
        (Some(("Ir", 1539)), Some(30))
    );
    let culprit = &new.lines.changes_since(&old.lines, "allocations")[0];
    assert_eq!(
        (culprit.name().as_str(), culprit.growth()),
        ("src/lib.rs:5", 20)
    );
    assert!(broken.problem().unwrap().contains("does not build"));
}
