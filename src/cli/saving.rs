//! `--save`: when a run gets its name.

use anyhow::Result;

use super::{Outcome, message};
use crate::store::{Record, Run, RunName, Store};

/// What is left to do about a run's name, once its report has been printed.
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

    pub fn finish(self, store: &Store, mut run: Run, outcome: Outcome) -> Result<()> {
        let id = run.id;
        if outcome == Outcome::LimitExceeded {
            run.record.failed_gate = true;
            store.update(&run)?;
        }
        match self {
            Self::Done => {}
            Self::Refused(RunName(name)) => {
                message::warning(&format!("the run failed, so it was not named `{name}`"));
            }
            Self::AfterGate(RunName(name)) if outcome == Outcome::Success => {
                run.record.name = Some(name.clone());
                store.update(&run)?;
                message::status("Named", &format!("run {id} `{name}`"));
            }
            Self::AfterGate(RunName(name)) => message::warning(&format!(
                "run {id} failed its gate, so `{name}` is still the baseline; \
                 to accept the change, save again without `--baseline`"
            )),
        }
        Ok(())
    }
}
