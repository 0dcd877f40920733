//! `sweep`: runs one build at several input sizes, and saves each run.

mod plan;

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

pub use plan::{Step, plan};

use super::counting::in_parallel;
use crate::profile::meta_key;
use crate::record::{Interrupts, RecordError, Recorder, Relay};
use crate::store::{Run, Store};

pub struct SweepJob<'a> {
    pub recorder: &'a Recorder,
    pub store: &'a Store,
    pub interrupts: &'a Interrupts,
    pub relay: Arc<dyn Relay>,
    /// How many runs are made at a time.
    pub parallel: NonZero<usize>,
}

impl SweepJob<'_> {
    /// Returns the usable runs, and a sentence for each other step. As a step ends, `on_end` gets it
    /// and the number that have ended so far.
    pub fn run(
        &self,
        steps: &[Step],
        on_end: impl Fn(&Step, usize) + Sync,
    ) -> (Vec<Run>, Vec<String>) {
        let (sweep_id, ended) = (OnceLock::new(), AtomicUsize::new(0));
        let results = in_parallel(steps.len(), self.parallel, |(): &mut (), place| {
            self.interrupts.signal().is_none().then(|| {
                let result = self.record(&steps[place], &sweep_id);
                on_end(&steps[place], ended.fetch_add(1, Ordering::Relaxed) + 1);
                result
            })
        });

        let (mut runs, mut failures) = (Vec::new(), Vec::new());
        for (Step { label, .. }, result) in steps.iter().zip(results) {
            match usable_run(result) {
                Ok(run) => runs.push(run),
                Err(cause) => failures.push(format!("the run with {label} is left out: {cause}")),
            }
        }
        (runs, failures)
    }

    fn record(&self, step: &Step, sweep_id: &OnceLock<String>) -> Result<Run, RecordError> {
        let (recorder, relay) = (self.recorder, self.relay.clone());
        let mut recorded = recorder.record(&step.invocation, self.store, self.interrupts, relay)?;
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
