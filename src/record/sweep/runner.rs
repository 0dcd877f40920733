//! Makes the runs of a sweep, several side by side if asked.

use std::io;
use std::num::NonZero;
use std::sync::{Arc, OnceLock, mpsc};

use super::Step;
use crate::profile::meta_key;
use crate::record::error::cannot;
use crate::record::{Interrupts, RecordError, Recorder, Relay};
use crate::store::{Run, Store};

pub struct Runner<'a> {
    pub recorder: &'a Recorder,
    pub store: &'a Store,
    pub interrupts: &'a Interrupts,
    pub relay: Arc<dyn Relay>,
    /// How many runs are made at a time.
    pub parallel: NonZero<usize>,
}

/// What a sweep came to. Both lists are in the order of the plan.
#[derive(Default)]
pub struct Swept {
    pub runs: Vec<Run>,
    /// A sentence for each step that gave no usable run.
    pub failures: Vec<String>,
}

impl Runner<'_> {
    /// Records and saves a run for each step. As each one ends, `on_progress` is called on this
    /// thread with the step and the number of steps that have ended so far.
    pub fn run(
        &self,
        steps: &[Step],
        mut on_progress: impl FnMut(&Step, usize),
    ) -> Result<Swept, RecordError> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.parallel.get().min(steps.len()))
            .build()
            .map_err(io::Error::other)
            .map_err(cannot("start the sweep's threads"))?;
        let sweep_id = &OnceLock::new();
        let mut results: Vec<_> = steps.iter().map(|_| None).collect();
        pool.in_place_scope_fifo(|scope| {
            let (sender, ended) = mpsc::channel();
            for (step, result) in steps.iter().zip(&mut results) {
                let sender = sender.clone();
                scope.spawn_fifo(move |_| {
                    if self.interrupts.signal().is_none() {
                        *result = Some(self.record(step, sweep_id));
                        let _ = sender.send(step);
                    }
                });
            }
            // The loop below ends when the last sender is gone.
            drop(sender);
            for (index, step) in ended.iter().enumerate() {
                on_progress(step, index + 1);
            }
        });

        let mut swept = Swept::default();
        for (step, result) in steps.iter().zip(results) {
            match usable_run(result) {
                Ok(run) => swept.runs.push(run),
                Err(problem) => {
                    let failure = format!("the run with {} is left out: {problem}", step.label);
                    swept.failures.push(failure);
                }
            }
        }
        Ok(swept)
    }

    fn record(&self, step: &Step, sweep_id: &OnceLock<String>) -> Result<Run, RecordError> {
        let mut recorded = self.recorder.record(
            &step.invocation,
            self.store,
            self.interrupts,
            self.relay.clone(),
        )?;
        let time = &recorded.record.time;
        let id = sweep_id.get_or_init(|| format!("{time}-{}", std::process::id()));
        recorded.record.sweep = Some(id.clone());
        Ok(self.store.commit(recorded)?)
    }
}

/// The run if it succeeded, or else what went wrong. A step that never began has no result.
fn usable_run(result: Option<Result<Run, RecordError>>) -> Result<Run, String> {
    match result {
        Some(Ok(run)) if run.succeeded() => Ok(run),
        Some(Ok(run)) => {
            let status = run.meta().get(meta_key::STATUS).map_or("", String::as_str);
            Err(format!("its exit status was {status}"))
        }
        Some(Err(error)) => Err(error.to_string().replace('\n', " ")),
        None => Err("the sweep was interrupted before it".to_owned()),
    }
}
