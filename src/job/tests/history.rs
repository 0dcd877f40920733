use std::num::NonZero;

use super::fake::{Benchmarks, Fake, Silent};
use super::scratch_store;
use crate::job::{Counter, HistoryJob};
use crate::query::gate::{BreachDetail, Status};
use crate::query::history::{self, History, LoggedCommit, Search};
use crate::store::Store;

/// The commits are named by their numbers.
fn commits(all: impl IntoIterator<Item = Benchmarks>) -> Fake {
    let numbered = all.into_iter().enumerate();
    Fake {
        commits: numbered
            .map(|(number, benchmarks)| (number.to_string(), benchmarks))
            .collect(),
        ..Fake::default()
    }
}

fn walk(fake: &Fake, limit: &str, bisects: bool, store: &Store) -> History {
    let ids = (0..fake.commits.len()).map(|number| number.to_string());
    let commits = ids.map(|id| LoggedCommit {
        subject: id.clone(),
        id,
    });
    let counter = Counter {
        jobs: NonZero::<usize>::MIN,
        store,
        progress: &Silent,
    };
    let job = HistoryJob {
        checksum: 1,
        counter,
    };
    let search = Search::new(Vec::from_iter(limit.parse()), Vec::new(), bisects);
    job.run(fake, commits.collect(), search).unwrap()
}

fn status(history: &History) -> Status {
    history.judge(BreachDetail::None).unwrap().unwrap().status()
}

/// Each step as its benchmark and commit, and then the notes and warnings.
fn findings(history: &History) -> (Vec<String>, String) {
    let answer = history::query(history, &|_, _| Vec::new());
    let steps = answer.data.steps.iter();
    let steps = steps.map(|step| {
        format!(
            "{} at {}",
            step.label,
            step.commits.last().unwrap().commit.id
        )
    });
    (
        steps.collect(),
        answer.data.notes.concat() + &answer.warnings.concat(),
    )
}

#[test]
fn a_bisection_finds_every_step_and_measures_only_what_moved() {
    let cost = |number| match number {
        0..3 => 1000,
        3 => 2000,
        _ => 2500,
    };
    let fake = commits((0..=16).map(|number| vec![("one", vec![cost(number)]), ("two", vec![5])]));
    let (store, _folder) = scratch_store();
    let history = walk(&fake, "Ir=2%", true, &store);
    let (steps, notes) = findings(&history);
    assert_eq!(steps, ["one at 3", "one at 4"]);
    assert!(notes.contains("later undone"));
    assert_eq!(status(&history), Status::Over);
    let built = history.points.iter().filter(|point| point.is_built());
    assert_eq!(built.count(), 6);
    assert_eq!(fake.runs_of("two"), 2);

    let runs = fake.runs_of("one");
    walk(&fake, "Ir=2%", true, &store);
    assert_eq!(fake.runs_of("one"), runs);
}

#[test]
fn a_rise_that_no_one_commit_causes_is_called_spread() {
    let fake = commits((0..=8).map(|number| vec![("one", vec![1000 + 10 * number])]));
    let (steps, notes) = findings(&walk(&fake, "Ir=5%", true, &scratch_store().0));
    assert!(
        steps.is_empty() && notes.contains("spread over the 8 commits"),
        "{notes}"
    );
}

#[test]
fn a_bisection_follows_a_benchmark_from_its_first_commit() {
    let named = [
        ("two", 1000),
        ("added", 1000),
        ("added", 2000),
        ("added", 2000),
    ];
    let fake = commits(named.map(|(name, count)| vec![("one", vec![5]), (name, vec![count])]));
    assert_eq!(
        findings(&walk(&fake, "", true, &scratch_store().0)).0,
        ["added at 2"]
    );
}

#[test]
fn no_commit_is_blamed_for_an_unsteady_count() {
    let counts = [[1000, 1300], [1200, 1050], [1000, 1100], [1300, 1000]];
    let fake = commits(counts.map(|counts| vec![("one", counts.to_vec())]));
    for bisects in [false, true] {
        let history = walk(&fake, "Ir=2%", bisects, &scratch_store().0);
        let (steps, warnings) = findings(&history);
        assert!(steps.is_empty(), "{steps:?}");
        assert!(bisects || warnings.contains("unsteady"), "{warnings}");
        assert_ne!(status(&history), Status::Over);
    }
}
