//! One run of one program, as the subject of a job.

use anyhow::Result;

use super::{Judgement, Progress, Side, Subject, Workspace};
use crate::notation::{separated, signed_percent};
use crate::profile::{Circumstances, Detail, Reading};
use crate::query::compare::gate::Gate;
use crate::record::{Interrupts, Invocation, RecordError, Recorder, Settings, Valgrind};
use crate::session::{Input, Session, SourceOptions};
use crate::store::{Run, Staged, Store};

/// A packed profile of this size has about a hundred thousand chains of callers.
const LARGE_RUN_BYTES: u64 = 5 << 20;

/// How a program is to be run, however often.
pub struct Runnable {
    pub valgrind: Valgrind,
    pub settings: Settings,
}

impl Runnable {
    /// Builds the user's own target, and says which of their options turn out not to apply.
    pub fn build_own(&self, own: &Workspace, progress: &impl Progress) -> Result<Recorder> {
        let recorder = self.build(own)?;
        if own.target.profile.is_some() && !recorder.is_built() {
            progress
                .warning("`--profile` does not apply, since `--bin` names a finished executable");
        }
        if self.settings.with_harness && !recorder.is_test() {
            progress.warning("`--with-harness` does not apply, since the target is not a test");
        }
        if recorder.is_unoptimised() {
            progress.hint(
                "this build is unoptimised; add `--release` to profile the code that you ship",
            );
        }
        Ok(recorder)
    }

    fn build(&self, checkout: &Workspace) -> Result<Recorder> {
        let (valgrind, settings) = (self.valgrind.clone(), self.settings.clone());
        Ok(Recorder::prepare(
            valgrind,
            settings,
            &checkout.target,
            checkout.project(),
        )?)
    }
}

pub struct Program<'a> {
    pub runnable: Runnable,
    pub invocation: Invocation,
    pub gate: &'a Gate,
    /// How finely the report needs the baseline and the new run to be read.
    pub old_detail: Detail,
    pub new_reading: Reading,
    pub sources: &'a SourceOptions,
}

impl Subject for Program<'_> {
    type Built = Recorder;
    type Opened = Session;

    const NOUN: &'static str = "run";
    const IS_REUSABLE: bool = false;

    fn build(
        &self,
        checkout: &Workspace,
        side: Side,
        progress: &impl Progress,
    ) -> Result<Recorder> {
        match side {
            Side::Old => self.runnable.build(checkout),
            Side::New => self.runnable.build_own(checkout, progress),
        }
    }

    fn circumstances(&self, recorder: &Recorder) -> Circumstances {
        recorder.circumstances(&self.invocation)
    }

    fn measure(
        &self,
        recorder: &Recorder,
        store: &Store,
        interrupts: &Interrupts,
        progress: &impl Progress,
    ) -> Result<Staged> {
        let what = format!("{} under {}", recorder.target(), recorder.tool().name());
        let record = |relay| recorder.record(&self.invocation, store, interrupts, relay);
        match progress.while_running(what, record) {
            Err(_) if interrupts.signal().is_some() => Err(RecordError::Interrupted.into()),
            staged => Ok(staged?),
        }
    }

    fn announce(&self, recorder: &Recorder, run: &Run, store: &Store, progress: &impl Progress) {
        let mut text = run.describe();
        if let Some(comparison) = compare_with_previous(run, store) {
            text += &format!(": {comparison}");
        }
        progress.status("Saved", &text);
        if recorder.records_stacks_unasked() && Input::from(run.clone()).size() > LARGE_RUN_BYTES {
            progress.hint(
                "stacks make this run large and slow, as branching recursion does; \
                 try `--no-stacks` or `--stacks=4`",
            );
        }
    }

    fn open(&self, inputs: &[Input], side: Side, progress: &impl Progress) -> Result<Session> {
        let reading = match side {
            Side::Old => self.old_detail.into(),
            Side::New => self.new_reading,
        };
        super::open(inputs, reading, self.sources, progress)
    }

    fn has_limits(&self) -> bool {
        !self.gate.limits.is_empty()
    }

    fn judge(&self, old: Option<&Session>, new: &Session) -> Option<Judgement> {
        self.gate.check(old, new)
    }
}

fn compare_with_previous(run: &Run, store: &Store) -> Option<String> {
    if !run.succeeded() {
        return None;
    }
    let circumstances = run.record.circumstances();
    let mut earlier = store.runs(&[]).ok()?;
    earlier.runs.retain(|other| other.id < run.id);
    let previous = earlier.previous_for(&circumstances).ok()?.run;
    if !previous
        .record
        .circumstances()
        .is_comparable_with(&circumstances)
    {
        return None;
    }

    let (event, &now) = run.record.totals.first()?;
    let before = *previous.record.totals.get(event)?;
    let change = if before == now {
        "unchanged".to_owned()
    } else {
        signed_percent(before, now)?
    };
    Some(format!(
        "{} {event}, {change} against the previous run ({}, with {})",
        separated(now),
        previous.id,
        separated(before)
    ))
}
