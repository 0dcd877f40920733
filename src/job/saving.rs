//! Saves a measurement once it has been judged, so that no unfinished one can pass for a baseline.

use anyhow::Result;

use super::progress::Progress;
use crate::query::gate::{Judgement, Status};
use crate::store::{Run, RunName, Staged, Store};

/// A measurement that has been judged and saved.
pub struct Done<T> {
    pub run: Run,
    pub old: Option<T>,
    pub new: T,
    /// `None` if there was nothing to check.
    pub judgement: Option<Judgement>,
}

/// `judgement` is `None` if there were no limits. `baseline` is the saved run that it was held against.
pub fn save(
    mut staged: Staged,
    name: Option<&RunName>,
    judgement: Option<&Judgement>,
    baseline: Option<&Run>,
    store: &Store,
    progress: &dyn Progress,
) -> Result<Run> {
    let record = &mut staged.record;
    // Even a gate that could not be checked must not pass on a retry, against this very run.
    record.failed_gate = match judgement {
        Some(Ok(verdict)) => verdict.status() != Status::Passed,
        Some(Err(_)) => true,
        None => false,
    };
    if let Some(RunName(name)) = name {
        let is_the_baselines = baseline.is_some_and(|run| run.record.name.as_ref() == Some(name));
        if !record.succeeded() {
            progress.warning(&format!("the run failed, so it was not named `{name}`"));
        } else if record.failed_gate && is_the_baselines {
            progress.warning(&format!(
                "the run failed its gate, so `{name}` is still the baseline; \
                 to accept the change, save again without `--baseline`"
            ));
        } else {
            record.name = Some(name.clone());
        }
    }
    Ok(store.commit(staged)?)
}
