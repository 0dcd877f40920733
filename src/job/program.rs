//! `callgrind`, `cachegrind` and `heap`: builds a program, counts each side once, times them
//! if asked, judges, and saves.

use anyhow::{Context, Result};

use super::again;
use super::baseline::Baseline;
use super::progress::{Progress, open};
use super::saving::Saver;
use crate::analysis::syscalls;
use crate::notation::{separated, signed_percent};
use crate::profile::{Detail, Reading};
use crate::query::advice::{self, AdviseOptions};
use crate::query::gate::{Gate, Judgement, Measurement};
use crate::record::bench::Rounds;
use crate::record::{
    Checkout, Interrupts, Invocation, NoProject, Project, RecordError, Recorder, Revision,
    Settings, Target, Valgrind,
};
use crate::session::{Input, Session, SourceOptions};
use crate::store::{Run, Staged, Store};

/// A packed profile of this size has about a hundred thousand chains of callers.
const LARGE_RUN_BYTES: u64 = 5 << 20;
/// Starting any program takes fewer.
const MANY_SYSCALLS: i64 = 500;

/// Which program is to be run and how, however often.
pub struct Runnable {
    pub valgrind: Valgrind,
    pub settings: Settings,
    pub target: Target,
    /// A finished executable can be profiled without one.
    pub project: Result<Project, NoProject>,
}

impl Runnable {
    pub fn project(&self) -> Result<&Project, NoProject> {
        self.project.as_ref().map_err(NoProject::clone)
    }

    /// Builds the user's own target, and says which of their options turn out not to apply.
    pub fn build_own(&self, progress: &dyn Progress) -> Result<Recorder> {
        let recorder = self.build(&self.target, self.project())?;
        if self.target.profile.is_some() && !recorder.is_built() {
            progress
                .warning("`--profile` does not apply, since `--bin` names a finished executable");
        }
        if recorder.is_unoptimised() {
            progress.hint(
                "this build is unoptimised; add `--release` to profile the code that you ship",
            );
        }
        Ok(recorder)
    }

    fn build(&self, target: &Target, project: Result<&Project, NoProject>) -> Result<Recorder> {
        let (valgrind, settings) = (self.valgrind.clone(), self.settings.clone());
        Ok(Recorder::prepare(valgrind, settings, target, project)?)
    }
}

pub struct ProgramJob<'a> {
    pub runnable: &'a Runnable,
    pub invocation: Invocation,
    pub baseline: Baseline,
    pub gate: &'a Gate,

    /// How finely the report needs the baseline and the new run to be read.
    pub old_detail: Detail,
    pub new_reading: Reading,
    pub sources: &'a SourceOptions,
    pub saver: Saver<'a>,
}

/// What there is of a baseline that is another commit.
struct OtherSide {
    staged: Staged,
    recorder: Recorder,
    /// Its program may read files in it.
    _checkout: Checkout,
}

/// The new run has been saved, and so has a baseline that was measured for it.
pub struct JudgedRun {
    pub run: Run,
    pub old: Option<Session>,
    pub new: Session,
    /// `None` if there are no limits.
    pub judgement: Option<Judgement>,
    /// The old and the new measurement, if they were timed.
    pub timed: Option<[Measurement; 2]>,
}

impl ProgramJob<'_> {
    pub fn run(&self) -> Result<JudgedRun> {
        let Saver {
            store, progress, ..
        } = self.saver;
        // A signal must not end this process while it has folders to remove.
        let interrupts = Interrupts::catch()?;
        let recorder = interrupts.abortable(|| self.runnable.build_own(progress))?;

        // A baseline that cannot be read should not cost the time of a run, so it goes first.
        let circumstances = recorder.circumstances(&self.invocation);
        let mut inputs = self.baseline.saved(store, &circumstances)?;
        let mut other_commit = None;
        if let Baseline::Commit(revision) = &self.baseline {
            let other = self.record_commit(revision, &interrupts);
            let other = other.with_context(|| format!("at {revision}"))?;
            inputs = Some(vec![other.staged.found().into()]);
            other_commit = Some((revision, other));
        }
        let old = inputs.map(|inputs| self.open(&inputs, self.old_detail));
        let old = old.transpose()?;

        let mut staged = self.record(&recorder, &interrupts)?;
        let new = match self.open(&[staged.found().into()], self.new_reading) {
            Ok(new) => new,
            Err(error) => {
                // A view that needs less of it may still be able to read it.
                staged.record.failed_gate = true;
                self.announce(&recorder, &store.commit(staged)?);
                return Err(error);
            }
        };
        let mut timed = None;
        if self.runnable.target.is_timed
            && let (Some(old), Some((_, other))) = (&old, &other_commit)
        {
            timed = Some(self.time((&other.recorder, old), (&recorder, &new), &interrupts)?);
        }
        let judgement = match &timed {
            Some([old, new]) => self.gate.check_measurements(old, new),
            None => self.gate.check(old.as_ref(), &new),
        };

        if let Some((revision, other)) = other_commit {
            let run = store.commit(other.staged)?;
            progress.status("Saved", &format!("run {} of {revision}", run.id));
        }
        let baseline = old.as_ref().and_then(|old| Some(&old.first_run()?.run));
        let run = self.saver.save(staged, judgement.as_ref(), baseline)?;
        self.announce(&recorder, &run);
        self.point_to_syscalls(&new);
        if run.succeeded() && !recorder.is_unoptimised() {
            self.point_to_advice(&run);
        }
        Ok(JudgedRun {
            run,
            old,
            new,
            judgement,
            timed,
        })
    }

    fn open(&self, inputs: &[Input], reading: impl Into<Reading>) -> Result<Session> {
        open(inputs, reading.into(), self.sources, self.saver.progress)
    }

    fn point_to_syscalls(&self, session: &Session) {
        if let Some(count @ MANY_SYSCALLS..) = syscalls::count_if_dominant(session.analysis()) {
            self.saver.progress.hint(&format!(
                "{} system calls likely take longer than all these instructions; \
                 `cargo profiler report --mine --by line --sort syscalls` shows where they are made",
                separated(count)
            ));
        }
    }

    fn time(
        &self,
        old: (&Recorder, &Session),
        new: (&Recorder, &Session),
        interrupts: &Interrupts,
    ) -> Result<[Measurement; 2]> {
        let what = format!("{} against the clock", new.0.target());
        let _spinner = self.saver.progress.running(what);
        let go_on =
            |rounds: &_, elapsed| again::needs_another_round(&self.gate.limits, rounds, elapsed);
        let rounds = Rounds::of_program([new.0, old.0], &self.invocation, interrupts, &go_on);
        interrupts.check()?;
        let (mut old, mut new) = (Measurement::of(old.1), Measurement::of(new.1));
        again::note_rounds(rounds.map_err(Into::into), Some(&mut old), &mut new);
        Ok([old, new])
    }

    fn point_to_advice(&self, run: &Run) {
        let Ok(session) = self.open(&[run.clone().into()], Detail::Instructions) else {
            return;
        };
        let report = advice::query(&session, &AdviseOptions::default()).data;
        if report.remediable > 0.0 {
            self.saver.progress.hint(&format!(
                "about {:.0}% of this run has a known remedy; `cargo profiler advise` says which",
                report.remediable
            ));
        }
    }

    fn record_commit(&self, revision: &Revision, interrupts: &Interrupts) -> Result<OtherSide> {
        let what = format!("with {revision}");
        self.saver.progress.status("Comparing", &what);
        let runnable = self.runnable;
        let mut checkout = Checkout::open(runnable.project()?, &runnable.target, interrupts)?;
        let switched = checkout.switch(&revision.commit, false);
        interrupts.check()?;
        let (project, target) = switched?;
        let recorder = interrupts.abortable(|| runnable.build(&target, Ok(&project)))?;
        let staged = self.record(&recorder, interrupts)?;
        interrupts.check()?;
        Ok(OtherSide {
            staged,
            recorder,
            _checkout: checkout,
        })
    }

    fn record(&self, recorder: &Recorder, interrupts: &Interrupts) -> Result<Staged> {
        let what = format!("{} under {}", recorder.target(), recorder.tool().name());
        let relay = self.saver.progress.running(what);
        match recorder.record(&self.invocation, self.saver.store, interrupts, relay) {
            Err(_) if interrupts.signal().is_some() => Err(RecordError::Interrupted.into()),
            staged => Ok(staged?),
        }
    }

    fn announce(&self, recorder: &Recorder, run: &Run) {
        let mut text = run.describe();
        if let Some(comparison) = compare_with_previous(run, self.saver.store) {
            text += &format!(": {comparison}");
        }
        self.saver.progress.status("Saved", &text);
        if recorder.records_stacks_unasked() && Input::from(run.clone()).size() > LARGE_RUN_BYTES {
            self.saver.progress.hint(
                "stacks make this run large and slow, as branching recursion does; \
                 try `--no-stacks` or `--stacks=4`",
            );
        }
    }
}

fn compare_with_previous(run: &Run, store: &Store) -> Option<String> {
    if !run.succeeded() {
        return None;
    }
    let circumstances = run.record.circumstances();
    let mut earlier = store.runs().ok()?;
    earlier.runs.retain(|other| other.id < run.id);
    let previous = earlier.previous_for(&circumstances).ok()?.run;
    let older = previous.record.circumstances();
    if !older.is_comparable_with(&circumstances) {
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
