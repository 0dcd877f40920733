//! Saves a measurement once it has been judged, so that no unfinished one can pass for a baseline.

use anyhow::Result;

use super::progress::Progress;
use crate::query::gate::{Judgement, Status};
use crate::store::{Run, RunName, Staged, Store};

pub struct Saver<'a> {
    pub store: &'a Store,
    pub progress: &'a dyn Progress,
    /// What the user wants the run to be called.
    pub name: Option<RunName>,
}

impl Saver<'_> {
    /// `gate` is `None` if there were no limits. `old` is the saved run that it was held against.
    pub fn save(
        &self,
        mut new: Staged,
        gate: Option<&Judgement>,
        old: Option<&Run>,
    ) -> Result<Run> {
        let record = &mut new.record;
        // Even a gate that could not be checked must not pass on a retry, against this very run.
        record.failed_gate = match gate {
            Some(Ok(verdict)) => verdict.status() != Status::Passed,
            Some(Err(_)) => true,
            None => false,
        };
        if let Some(RunName(name)) = &self.name {
            let is_the_baselines = old.is_some_and(|run| run.record.name.as_ref() == Some(name));
            if !record.succeeded() {
                self.progress
                    .warning(&format!("the run failed, so it was not named `{name}`"));
            } else if record.failed_gate && is_the_baselines {
                self.progress.warning(&format!(
                    "the run failed its gate, so `{name}` is still the baseline; \
                     to accept the change, save again without `--baseline`"
                ));
            } else {
                record.name = Some(name.clone());
            }
        }
        Ok(self.store.commit(new)?)
    }
}
