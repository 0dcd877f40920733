//! Counts benchmarks side by side, and puts their runs together as a suite.

use std::num::NonZero;

use anyhow::Result;
use rayon::iter::{IndexedParallelIterator, IntoParallelRefIterator, ParallelIterator};

use super::again;
use super::measurer::{Built, Measurer};
use super::progress::Progress;
use crate::notation::counted;
use crate::profile::{Warning, WarningKind, meta_key};
use crate::query::bench::OpenSuite;
use crate::record::bench::Failure;
use crate::store::{Record, Staged, Store, benchmark_folder};

pub struct Counter<'a> {
    pub store: &'a Store,
    pub progress: &'a dyn Progress,
    /// How many benchmarks run at once.
    pub jobs: NonZero<usize>,
}

impl Counter<'_> {
    /// The suite has the benchmarks with these indexes, and is not saved yet.
    pub fn count<M: Measurer>(
        &self,
        measurer: &M,
        built: &Built<M::Build>,
        indexes: &[usize],
        verb: &str,
    ) -> Result<(Staged, OpenSuite)> {
        self.progress
            .status(verb, &counted(indexes.len(), "benchmark"));
        let staging = self.store.stage()?;
        let tally = self.progress.measuring(indexes.len());
        let count = |(place, &index): (usize, &usize)| {
            let benchmark = &built.suite.benchmarks[index];
            tally.started(&benchmark.name);
            let folder = benchmark_folder(staging.path(), place);
            let result = match &benchmark.error {
                Some(fault) => Err(Failure::without_output(fault)),
                None => again::count(measurer, &built.build, index, &folder),
            };
            match &result {
                Err(failure) if measurer.check_interrupts().is_ok() => {
                    tally.ended(&benchmark.name, Some(&failure.output));
                }
                _ => tally.ended(&benchmark.name, None),
            }
            result
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.jobs.get().min(indexes.len()));
        let in_parallel = indexes.par_iter().enumerate().with_max_len(1);
        let runs = pool.build()?.install(|| in_parallel.map(count).collect());
        drop(tally);
        measurer.check_interrupts()?;

        let record = suite_of(&built.suite, indexes, runs);
        let staged = Staged { staging, record };
        let opened = OpenSuite::open(staged.found())?;
        Ok((staged, opened))
    }
}

fn suite_of(listed: &Record, indexes: &[usize], runs: Vec<Result<Record, Failure>>) -> Record {
    let mut suite = Record::of_suite(Vec::new(), listed.targets.clone(), listed.recording.clone());
    for (&index, run) in indexes.iter().zip(runs) {
        let benchmark = suite.benchmarks.push_mut(listed.benchmarks[index].clone());
        match run {
            Ok(run) => {
                for (event, total) in run.totals {
                    *suite.totals.entry(event).or_default() += total;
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
