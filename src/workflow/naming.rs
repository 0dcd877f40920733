//! `--save`: when a run gets its name, and what its record says of the gate.

use anyhow::Result;

use super::{Judgement, Progress};
use crate::query::compare::verdict::Verdict;
use crate::store::{Record, Run, RunName, Store};

/// What is left to do about a run's name, once it has been judged.
pub enum Naming {
    Done,
    /// The run failed.
    Refused(RunName),
    /// The name is the baseline's. If a run took it and then failed the gate, a retry would pass.
    AfterGate(RunName),
}

impl Naming {
    /// Puts the name into `record` if the run can have it at once. `gated_by` is the baseline's
    /// name, if a limit is checked against it.
    pub fn begin(name: Option<RunName>, record: &mut Record, gated_by: Option<&str>) -> Self {
        match name {
            None => Self::Done,
            Some(name) if !record.succeeded() => Self::Refused(name),
            Some(name) if gated_by == Some(&name.0) => Self::AfterGate(name),
            Some(name) => {
                record.name = Some(name.0);
                Self::Done
            }
        }
    }

    /// `judgement` is `None` if there were no limits.
    pub fn finish(
        self,
        run: &mut Run,
        judgement: Option<&Judgement>,
        store: &Store,
        progress: &impl Progress,
    ) -> Result<()> {
        let id = run.id;
        let has_passed =
            judgement.is_none_or(|judgement| judgement.as_ref().is_ok_and(Verdict::has_passed));
        // Even a gate that could not be checked must not pass on a retry, against this very run.
        if !has_passed {
            run.record.failed_gate = true;
            store.update(run)?;
        }
        match self {
            Self::Done => {}
            Self::Refused(RunName(name)) => {
                progress.warning(&format!("the run failed, so it was not named `{name}`"));
            }
            Self::AfterGate(RunName(name)) if has_passed => {
                run.record.name = Some(name.clone());
                store.update(run)?;
                progress.status("Named", &format!("run {id} `{name}`"));
            }
            Self::AfterGate(RunName(name)) => progress.warning(&format!(
                "run {id} failed its gate, so `{name}` is still the baseline; \
                 to accept the change, save again without `--baseline`"
            )),
        }
        Ok(())
    }
}
