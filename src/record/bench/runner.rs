//! Measures the benchmarks of a plan side by side, and puts their runs together as a suite.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use indexmap::IndexMap;
use rayon::iter::{IndexedParallelIterator, IntoParallelRefIterator, ParallelIterator};

use super::benchmark;
use super::plan::{Plan, Step};
use crate::profile::{Circumstances, Recording, Warning, WarningKind, meta_key};
use crate::record::error::cannot;
use crate::record::process::supervise::Supervisor;
use crate::record::{Interrupts, Invocation, RecordError, Relay};
use crate::store::{Record, Staged, Staging, Store};

/// What the list of runs shows as a suite's target.
const SUITE: &str = "suite";
/// How much of the end of a failed benchmark's output is shown.
const OUTPUT_BYTES: usize = 4000;

/// Called as each benchmark ends, with its name, and with its output if it failed.
pub type OnDone<'a> = dyn Fn(&str, Option<&str>) + Sync + 'a;

pub struct Runner<'a> {
    pub store: &'a Store,
    pub interrupts: &'a Interrupts,
    pub on_done: &'a OnDone<'a>,
}

impl Runner<'_> {
    pub fn run(&self, plan: &Plan) -> Result<Staged, RecordError> {
        let staging = self.store.stage()?;
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(plan.request.jobs.get().min(plan.steps.len()).max(1))
            .build()
            .map_err(io::Error::other)
            .map_err(cannot("start the threads that run benchmarks"))?;
        let results: Vec<Result<Record, String>> = pool.install(|| {
            let steps = plan.steps.par_iter().enumerate().with_max_len(1);
            steps
                .map(|(index, step)| self.measure(plan, step, index, &staging))
                .collect()
        });
        self.interrupts.check()?;
        let record = suite_record(plan, results);
        Ok(Staged { staging, record })
    }

    /// A benchmark that fails is an error in words, and stops no other.
    fn measure(
        &self,
        plan: &Plan,
        step: &Step,
        index: usize,
        staging: &Staging,
    ) -> Result<Record, String> {
        if self.interrupts.signal().is_some() {
            return Err(RecordError::Interrupted.to_string());
        }
        if let Some(fault) = &step.benchmark.error {
            (self.on_done)(&step.benchmark.name, Some(fault));
            return Err(fault.clone());
        }
        let output = Arc::new(LastOutput::default());
        let supervisor = Supervisor {
            interrupts: self.interrupts,
            relay: output.clone(),
        };

        let result = record(plan, step, index, staging, supervisor);
        let output = output.0.lock().unwrap_or_else(PoisonError::into_inner);
        let output = String::from_utf8_lossy(&output);
        let has_failed = result.is_err() && self.interrupts.signal().is_none();
        (self.on_done)(&step.benchmark.name, has_failed.then_some(&output));
        result
    }
}

/// The end of what a benchmark prints.
#[derive(Default)]
struct LastOutput(Mutex<Vec<u8>>);

impl Relay for LastOutput {
    fn takes_output(&self) -> bool {
        true
    }

    fn output(&self, bytes: &[u8]) {
        let mut output = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        output.extend_from_slice(bytes);
        let surplus = output.len().saturating_sub(OUTPUT_BYTES);
        output.drain(..surplus);
    }

    fn hint(&self, _: &str) {}
}

fn record(
    plan: &Plan,
    step: &Step,
    index: usize,
    staging: &Staging,
    supervisor: Supervisor,
) -> Result<Record, String> {
    let folder = staging
        .add_benchmark(index)
        .map_err(|error| error.to_string())?;
    let recorder = &plan.recorders[step.recorder];
    let iteration = plan.request.iteration;
    benchmark::measure(recorder, &step.invocation, iteration, &folder, &supervisor).map_err(
        |error| match error {
            RecordError::NothingCollected(cause) => cause,
            error => error.to_string().replace('\n', " "),
        },
    )
}

fn suite_record(plan: &Plan, results: Vec<Result<Record, String>>) -> Record {
    let mut recording = match plan.recorders.first() {
        Some(recorder) => recorder.new_recording(plan.circumstances()),
        None => Recording::default(),
    };
    recording.meta.extend(plan.request.meta.clone());
    let mut totals: IndexMap<String, i64> = IndexMap::new();
    let mut benchmarks = Vec::new();
    for (step, result) in plan.steps.iter().zip(results) {
        let mut benchmark = step.benchmark.clone();
        match result {
            Ok(record) => {
                for (event, total) in record.totals {
                    *totals.entry(event).or_default() += total;
                }
            }
            Err(error) => {
                recording.warn(Warning {
                    kind: WarningKind::Failed,
                    message: format!("the benchmark `{}` failed: {error}", benchmark.name),
                });
                benchmark.error = Some(error);
            }
        }
        benchmarks.push(benchmark);
    }

    let skipped = plan.skipped_targets.iter();
    recording.warnings.extend(skipped.map(Warning::notice));
    let status = if recording.doubt().is_none() {
        "0"
    } else {
        "failed"
    };
    recording
        .meta
        .insert(meta_key::STATUS.to_owned(), status.to_owned());
    Record::of_suite(benchmarks, totals, recording)
}

impl Plan {
    /// What is known about the suite before it is measured: what all of its runs have in common.
    pub fn circumstances(&self) -> Circumstances {
        let invocation = Invocation {
            environment: self.request.environment.clone(),
            ..Invocation::default()
        };
        let first = self.recorders.first();
        let shared = first.map(|recorder| recorder.circumstances(&invocation));
        Circumstances {
            target: Some(SUITE.to_owned()),
            arguments: None,
            selection: Some(self.request.selected()),
            features: Some(self.target.feature_flags().join(" ")),
            part: Some(String::new()),
            iteration: Some(self.request.iteration),
            ..shared.unwrap_or_default()
        }
    }
}
