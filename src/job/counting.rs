//! Counts benchmarks side by side, and puts their runs together as a suite.

use std::num::NonZero;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::Result;

use super::again;
use super::measurer::{Built, Measurer};
use super::progress::Progress;
use crate::notation::{Mean, counted};
use crate::profile::{Warning, WarningKind, meta_key};
use crate::query::bench::OpenSuite;
use crate::query::gate::Results;
use crate::record::bench::{Failure, Task};
use crate::store::{Record, Staged, Store, benchmark_folder};

pub struct Counter<'a> {
    pub store: &'a Store,
    pub progress: &'a dyn Progress,
    /// How many benchmarks run at once.
    pub jobs: NonZero<usize>,
}

impl Counter<'_> {
    /// The suite has the benchmarks of these tasks, and is not saved yet.
    pub fn count<M: Measurer>(
        &self,
        measurer: &M,
        built: &Built<M::Build>,
        tasks: &[Task],
        verb: &str,
    ) -> Result<(Staged, OpenSuite)> {
        self.progress
            .status(verb, &counted(tasks.len(), "benchmark"));
        let staging = self.store.stage()?;
        let tally = self.progress.measuring(tasks.len());
        let count = |worker: &mut M::Worker, place: usize| {
            let benchmark = &built.suite.benchmarks[tasks[place].index];
            tally.started(&benchmark.name);
            let folder = benchmark_folder(staging.path(), place);
            let result = match &benchmark.error {
                Some(fault) => Err(Failure::without_output(fault)),
                None => again::count(measurer, worker, &built.build, tasks[place], &folder),
            };
            match &result {
                Err(failure) if measurer.check_interrupts().is_ok() => {
                    tally.ended(&benchmark.name, Some(&failure.output));
                }
                _ => tally.ended(&benchmark.name, None),
            }
            result
        };
        let runs = in_parallel(tasks.len(), self.jobs, count);
        drop(tally);
        measurer.check_interrupts()?;

        let record = suite_of(&built.suite, tasks, runs);
        let staged = Staged { staging, record };
        let opened = OpenSuite::open(staged.found())?;
        Ok((staged, opened))
    }

    /// Counts some benchmarks as they have been counted, and notes the second count with the first.
    pub fn repeat<M: Measurer>(
        &self,
        measurer: &M,
        built: &Built<M::Build>,
        results: &mut Results,
        indexes: &[usize],
    ) -> Result<()> {
        if indexes.is_empty() {
            return Ok(());
        }
        let tasks = Vec::from_iter(indexes.iter().map(|&it| Task::new(it, results.batch(it))));
        let (_, second) = self.count(measurer, built, &tasks, "Repeating")?;
        for (&index, second) in indexes.iter().zip(&second.results.measurements) {
            if let Some(first) = &mut results.measurements[index] {
                first.note_repeat(second.as_ref());
            }
        }
        Ok(())
    }
}

/// Each thread takes the next place that is left, and keeps its worker until there is none.
pub(super) fn in_parallel<W: Default, T: Send + Sync>(
    places: usize,
    threads: NonZero<usize>,
    work: impl Fn(&mut W, usize) -> T + Sync,
) -> Vec<T> {
    let results = Vec::from_iter((0..places).map(|_| OnceLock::new()));
    let next = AtomicUsize::new(0);
    thread::scope(|scope| {
        for _ in 0..threads.get().min(places) {
            scope.spawn(|| {
                let mut worker = W::default();
                loop {
                    let place = next.fetch_add(1, Ordering::Relaxed);
                    let Some(result) = results.get(place) else {
                        break;
                    };
                    result.get_or_init(|| work(&mut worker, place));
                }
            });
        }
    });
    results
        .into_iter()
        .filter_map(OnceLock::into_inner)
        .collect()
}

fn suite_of(listed: &Record, tasks: &[Task], runs: Vec<Result<Record, Failure>>) -> Record {
    let mut suite = Record::of_suite(Vec::new(), listed.targets.clone(), listed.recording.clone());
    for (task, run) in tasks.iter().zip(runs) {
        let benchmark = suite
            .benchmarks
            .push_mut(listed.benchmarks[task.index].clone());
        match run {
            Ok(run) => {
                let batch = run.recording.iterations();
                for (event, sum) in run.totals {
                    *suite.totals.entry(event).or_default() += Mean { sum, batch }.rounded();
                }
            }
            Err(Failure { cause, .. }) => {
                suite.recording.warn(Warning {
                    kind: WarningKind::Failed,
                    message: format!("the benchmark `{}` failed: {cause}", benchmark.name),
                });
                benchmark.error = Some(cause);
            }
        }
    }
    let status = if suite.succeeded() { "0" } else { "failed" };
    let meta = &mut suite.recording.meta;
    meta.insert(meta_key::STATUS.to_owned(), status.to_owned());
    suite
}
