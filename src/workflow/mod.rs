//! The jobs: build, check a commit out, measure, save, find a baseline, and judge.
//!
//! A [`Job`] has these steps once. What differs between a [`Program`] and a [`Suite`] is behind
//! [`Subject`]. Nothing here prints: a job reports through [`Progress`], and returns data.

mod baseline;
mod history;
mod naming;
mod program;
mod suite;

use std::sync::Arc;

use anyhow::Result;

pub use baseline::Baseline;
pub use program::{Program, Runnable};
pub use suite::Suite;

use crate::profile::{Circumstances, Reading};
use crate::query::compare::gate::Judgement;
use crate::query::compare::verdict::Verdict;
use crate::record::bench::{OnDone, Setup};
use crate::record::{Inputs, Interrupts, NoProject, Project, Relay, Target};
use crate::session::{Input, Reader, Session, SourceOptions, StoreChoice};
use crate::store::{Run, RunName, Staged, Store, SuiteOrigin};
use baseline::Located;
use naming::Naming;

/// How a job tells the user what it is doing.
pub trait Progress {
    /// A line such as cargo's `Compiling app`.
    fn status(&self, verb: &str, text: &str);
    fn warning(&self, text: &str);
    fn hint(&self, text: &str);
    fn while_running<T>(&self, what: String, run: impl FnOnce(Arc<dyn Relay>) -> T) -> T;
    fn while_measuring<T>(&self, benchmarks: usize, measure: impl FnOnce(&OnDone) -> T) -> T;
    /// `read` is given a wrapper for each of its files.
    fn while_reading<T>(&self, bytes: u64, read: impl FnOnce(&dyn Fn(Reader) -> Reader) -> T) -> T;
}

/// Which side of a comparison is being built or read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Old,
    New,
}

/// What a job measures.
pub trait Subject {
    /// A build that is ready to be measured.
    type Built;
    /// A saved measurement, read back to be judged and shown.
    type Opened;

    /// What messages call a saved measurement.
    const NOUN: &str;
    /// Whether the commit and the circumstances decide all counts. They do not for a program that
    /// reads the user's input.
    const IS_REUSABLE: bool;

    fn build(
        &self,
        checkout: &Workspace,
        side: Side,
        progress: &impl Progress,
    ) -> Result<Self::Built>;

    fn circumstances(&self, built: &Self::Built) -> Circumstances;

    /// This and the next are asked only of a subject that is reusable.
    fn setup(&self, _: &Self::Built) -> Setup {
        Setup::default()
    }

    /// What the build read.
    fn inputs(&self, _: &Self::Built) -> Inputs {
        Inputs::default()
    }

    fn measure(
        &self,
        built: &Self::Built,
        store: &Store,
        interrupts: &Interrupts,
        progress: &impl Progress,
    ) -> Result<Staged>;

    /// Tells the user of a measurement that has just been saved.
    fn announce(&self, built: &Self::Built, run: &Run, store: &Store, progress: &impl Progress);

    fn open(&self, inputs: &[Input], side: Side, progress: &impl Progress) -> Result<Self::Opened>;

    /// Makes the measurement to come count what the baseline does. It returns a warning if that is
    /// not what the user asked for.
    fn match_baseline(&self, _built: &mut Self::Built, _old: &mut Self::Opened) -> Option<String> {
        None
    }

    /// Whether [`Self::time`] needs the build of the baseline.
    fn is_timed(&self) -> bool {
        false
    }

    /// Adds what the clock says to a measurement.
    fn time(
        &self,
        _old: Option<&Self::Built>,
        _built: &Self::Built,
        _new: &mut Self::Opened,
        _interrupts: &Interrupts,
        _progress: &impl Progress,
    ) -> Result<()> {
        Ok(())
    }

    fn has_limits(&self) -> bool;

    /// `None` if there is nothing to check.
    fn judge(&self, old: Option<&Self::Opened>, new: &Self::Opened) -> Option<Judgement>;

    /// Makes sure that the breaches in a verdict are no accident, where that can be done.
    fn confirm(
        &self,
        _built: Self::Built,
        _new: &Self::Opened,
        _verdict: &mut Verdict,
        _measure_again: impl FnOnce(&Self::Built) -> Result<Staged>,
    ) -> Result<()> {
        Ok(())
    }
}

/// Where to build, and what: in the user's own files, or in those of another commit.
pub struct Workspace {
    /// A finished executable can be profiled without one.
    project: Result<Project, NoProject>,
    target: Target,
}

impl Workspace {
    pub fn project(&self) -> Result<&Project, NoProject> {
        self.project.as_ref().map_err(NoProject::clone)
    }
}

pub struct Job<P> {
    pub own: Workspace,
    pub store: Store,
    progress: P,
}

/// A measurement that has been saved and judged.
pub struct Judged<T> {
    pub run: Run,
    pub old: Option<T>,
    pub new: T,
    pub judgement: Option<Judgement>,
    /// What the report must say about the choice of the baseline.
    pub warnings: Vec<String>,
}

impl<P: Progress> Job<P> {
    pub fn new(target: Target, store: &StoreChoice, progress: P) -> Result<Self> {
        let project = Project::find(target.manifest.as_deref());
        Ok(Self {
            store: store.for_project(project.as_ref().ok())?,
            own: Workspace { project, target },
            progress,
        })
    }

    /// Measures `subject` in the user's checkout, saves that under `name`, and judges it.
    pub fn run<S: Subject>(
        &self,
        subject: &S,
        baseline: Option<&Baseline>,
        name: Option<RunName>,
    ) -> Result<Judged<S::Opened>> {
        // All that can be refused is refused before the long wait for the build.
        let source = baseline.map(|baseline| self.locate(baseline)).transpose()?;
        let mut warnings = Vec::from_iter(source.as_ref().and_then(Located::warning));
        let commit_before_build = self.pristine_commit::<S>();

        // A signal must not end this process while it has folders to remove.
        let interrupts = Interrupts::catch()?;
        let mut built =
            interrupts.abortable(|| subject.build(&self.own, Side::New, &self.progress))?;

        // The baseline is read first. One that cannot be read should not cost the time of a run,
        // and saving the new run may remove it from the store.
        let mut old = None;
        let mut old_build = None;
        let mut gated_by = None;
        if let Some(source) = source {
            let inputs;
            (inputs, old_build) = self.fetch(source, subject, &built, &interrupts)?;
            let old = old.insert(subject.open(&inputs, Side::Old, &self.progress)?);
            warnings.extend(subject.match_baseline(&mut built, old));
            gated_by = baseline::name_of(&inputs).filter(|_| subject.has_limits());
        }

        let measure =
            |built: &S::Built| subject.measure(built, &self.store, &interrupts, &self.progress);
        let mut staged = measure(&built)?;
        // The user may have edited a file or switched branches in the meantime.
        if let Some(commit) = commit_before_build
            && self.pristine_commit::<S>().as_ref() == Some(&commit)
        {
            staged.record.origin = self.origin(&commit, subject, &built, &self.own)?;
        }
        let naming = Naming::begin(name, &mut staged.record, gated_by.as_deref());
        let mut run = self.store.commit(staged)?;
        subject.announce(&built, &run, &self.store, &self.progress);

        let mut new = subject.open(&[run.clone().into()], Side::New, &self.progress)?;
        let old_built = old_build.as_ref().map(|build| &build.built);
        subject.time(old_built, &built, &mut new, &interrupts, &self.progress)?;
        let mut judgement = subject.judge(old.as_ref(), &new);
        let on_limits = judgement.as_ref().filter(|_| subject.has_limits());
        naming.finish(&mut run, on_limits, &self.store, &self.progress)?;
        if let Some(Ok(verdict)) = &mut judgement {
            subject.confirm(built, &new, verdict, measure)?;
        }
        Ok(Judged {
            run,
            old,
            new,
            judgement,
            warnings,
        })
    }

    /// `None` if the build read a file that is no part of the commit.
    fn origin<S: Subject>(
        &self,
        commit: &str,
        subject: &S,
        built: &S::Built,
        checkout: &Workspace,
    ) -> Result<Option<SuiteOrigin>> {
        let inputs = subject.inputs(built);
        if !checkout.project()?.has_committed(&inputs.files) {
            return Ok(None);
        }
        Ok(Some(self.own.project()?.origin(
            commit,
            inputs.variables,
            subject.setup(built),
        )))
    }

    fn pristine_commit<S: Subject>(&self) -> Option<String> {
        let project = self.own.project().ok().filter(|_| S::IS_REUSABLE)?;
        project.pristine_commit()
    }
}

/// Reads and sums some profiles.
pub fn open(
    inputs: &[Input],
    reading: Reading,
    sources: &SourceOptions,
    progress: &impl Progress,
) -> Result<Session> {
    let bytes = inputs.iter().map(Input::size).sum();
    let session = progress.while_reading(bytes, |watch| Session::open(inputs, reading, watch))?;
    Ok(session.with_sources(sources.clone()))
}
