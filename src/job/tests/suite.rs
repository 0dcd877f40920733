use std::num::NonZero;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::fake::{Benchmarks, Fake, Mishap, OWN, Silent};
use super::scratch_store;
use crate::job::{Baseline, Saver, SuiteJob};
use crate::query::gate::{Outcome, Status, SuiteLimits, Verdict};
use crate::record::Revision;
use crate::store::{Store, TargetState};

fn main_branch() -> Baseline {
    Baseline::Commit(Revision {
        name: "main".to_owned(),
        commit: "main".to_owned(),
        warnings: Vec::new(),
    })
}

fn run(fake: &Fake, baseline: Baseline, limit: &str, store: &Store) -> Result<Verdict> {
    let job = SuiteJob {
        baseline,
        limits: &SuiteLimits::for_all(Vec::from_iter(limit.parse())),
        renames: &[],
        is_timed: limit.starts_with("time"),
        jobs: NonZero::<usize>::MIN,
        saver: Saver {
            store,
            progress: &Silent,
            name: None,
        },
    };
    Ok(job.run(fake)?.judgement?)
}

fn gate(fake: &Fake) -> Verdict {
    run(fake, main_branch(), "Ir=2%", &scratch_store().0).unwrap()
}

/// Both sides also have a benchmark that is unchanged, in a target of its own.
fn sides(mut old: Benchmarks, mut new: Benchmarks) -> Fake {
    old.insert(0, ("other", vec![500]));
    new.insert(0, ("other", vec![500]));
    Fake::with([("main", old), (OWN, new)])
}

fn one(old: &[i64], new: &[i64]) -> Fake {
    sides(vec![("one", old.to_vec())], vec![("one", new.to_vec())])
}

#[test]
fn each_pair_of_runs_has_its_status_and_only_a_breach_is_repeated() {
    for (old, new, status, runs) in [
        (&[1000][..], &[1020][..], Status::Passed, 2),
        (&[1000], &[1021], Status::Over, 3),
        (&[1000], &[1100, 1200], Status::NoVerdict, 3),
        (&[1000], &[20_000, 20_100], Status::Over, 3),
        (&[], &[1000], Status::NoVerdict, 2),
        (&[1000], &[], Status::Failed, 2),
    ] {
        let fake = one(old, new);
        assert_eq!(
            (gate(&fake).status(), fake.runs_of("one")),
            (status, runs),
            "{old:?} {new:?}"
        );
    }
}

#[test]
fn a_clear_time_stops_early_and_an_undecided_one_passes_only_if_it_leans_under() {
    let one_wild_round = [&[2000][..], &[1000; 99]].concat();
    for (new, status, rounds) in [
        (&[1000, 1040][..], Status::Passed, 8),
        (&[1060, 1200], Status::Over, 8),
        (&one_wild_round, Status::Passed, 12),
        (&[1000, 1090], Status::Passed, 24),
        (&[1000, 1200], Status::NoVerdict, 24),
    ] {
        let fake = one(&[1000], new);
        let verdict = run(&fake, main_branch(), "time=5%", &scratch_store().0).unwrap();
        assert_eq!(
            verdict.warnings.concat().contains("undecided"),
            rounds == 24
        );
        assert_eq!(
            (verdict.status(), fake.rounds.load(Relaxed)),
            (status, rounds),
            "{new:?}"
        );
    }
}

#[test]
fn new_and_removed_benchmarks_pass_unless_nothing_else_is_compared() {
    let (old, new) = (vec![("gone", vec![1])], vec![("added", vec![9])]);
    let verdict = gate(&sides(old.clone(), new.clone()));
    let outcomes = Vec::from_iter(verdict.cases.iter().map(|case| case.outcome.clone()));
    assert_eq!(outcomes, [Outcome::Within, Outcome::New, Outcome::Removed]);
    assert_eq!(verdict.status(), Status::Passed);
    assert_eq!(
        gate(&Fake::with([("main", old), (OWN, new)])).status(),
        Status::NoVerdict
    );
}

#[test]
fn a_target_that_only_one_side_lists_has_no_verdict_and_one_that_both_skip_passes() {
    let skipped = TargetState::Skipped("cargo needs a feature".to_owned());
    let unlisted = TargetState::Unlisted("it lists nothing".to_owned());
    for (state, both) in [
        (skipped, Status::Passed),
        (unlisted, Status::NoVerdict),
        (TargetState::NotBuilt, Status::Passed),
    ] {
        for (commits, status) in [
            (&["main"][..], Status::NoVerdict),
            (&[OWN], Status::NoVerdict),
            (&["main", OWN], both),
        ] {
            let mut fake = one(&[1000], &[1000]);
            fake.states
                .extend(commits.iter().map(|&it| (it.to_owned(), state.clone())));
            assert_eq!(gate(&fake).status(), status, "{state:?} in {commits:?}");
        }
    }
}

#[test]
fn a_trailer_accepts_a_breach_or_a_failed_baseline_but_no_failure() {
    for (old, new, trailer, status) in [
        (&[1000][..], &[2000][..], "one", Status::Passed),
        (&[1000], &[2000], "other", Status::Over),
        (&[], &[1000], "^on", Status::Passed),
        (&[1000], &[], "one", Status::Failed),
    ] {
        let fake = Fake {
            trailers: vec![trailer],
            ..one(old, new)
        };
        assert_eq!(gate(&fake).status(), status, "{old:?} {new:?} {trailer}");
    }
}

#[test]
fn a_suite_that_failed_its_gate_does_not_become_the_baseline() {
    let (store, _folder) = scratch_store();
    run(&one(&[], &[1000]), Baseline::None, "", &store).unwrap();
    let status = |baseline| {
        run(&one(&[], &[2000]), baseline, "Ir=2%", &store)
            .unwrap()
            .status()
    };
    assert_eq!(
        [status(Baseline::Previous), status(Baseline::Previous)],
        [Status::Over; 2]
    );
    let latest = store.runs().unwrap().find("latest").unwrap();
    assert_eq!(
        status(Baseline::Saved(vec![latest.into()])),
        Status::NoVerdict
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn no_mishap_at_any_step_ends_in_a_pass(
        count in 1000..9000_i64,
        factor in 1..3_i64,
        limit in prop::sample::select(&["Ir=2%", "time=5%"][..]),
        mishap in prop::sample::select(&[Mishap::Fails, Mishap::GivesNothing, Mishap::IsIncomplete, Mishap::Interrupted][..]),
        step in any::<prop::sample::Index>(),
    ) {
        let undisturbed = one(&[count], &[count * factor]);
        let status = run(&undisturbed, main_branch(), limit, &scratch_store().0).unwrap().status();
        prop_assert_eq!(status, if factor == 1 { Status::Passed } else { Status::Over });

        let (store, _folder) = scratch_store();
        let mut fake = one(&[count], &[count * factor]);
        fake.mishap = Some((mishap, step.index(undisturbed.steps.load(Relaxed))));
        let status = run(&fake, main_branch(), limit, &store).map(|verdict| verdict.status());
        // A limit on time needs no count.
        let may_pass = factor == 1 && limit != "Ir=2%" && matches!(mishap, Mishap::GivesNothing | Mishap::IsIncomplete);
        if !may_pass {
            prop_assert_ne!(status.ok(), Some(Status::Passed));
            let runs = store.runs().unwrap().runs;
            prop_assert!(runs.iter().all(|run| run.record.failed_gate || run.meta()["commit"] != OWN));
        }
    }
}
