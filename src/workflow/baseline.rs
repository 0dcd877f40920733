//! Finds what a measurement is compared with: a saved run, a file, or another commit.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{Job, Progress, Side, Subject, Workspace};
use crate::record::bench::Setup;
use crate::record::{Checkout, Interrupts, RecordError, Revision};
use crate::session::{Input, Lookup};
use crate::store::{PREVIOUS, Run};

/// A baseline, as the user names it.
pub enum Baseline {
    /// Anything that a PROFILE can be.
    Saved(PathBuf),
    Commit(String),
}

impl Baseline {
    /// From `--baseline` and `--against`, of which at most one is given.
    pub fn from_flags(saved: Option<PathBuf>, commit: Option<String>) -> Option<Self> {
        saved.map(Self::Saved).or(commit.map(Self::Commit))
    }
}

/// A baseline, as far as it can be found before the build.
pub(super) enum Located {
    Saved(Vec<Input>),
    /// The run before the one that is about to be made. Which that is depends on the build.
    Previous,
    Commit(Revision),
}

impl Located {
    pub(super) fn warning(&self) -> Option<String> {
        match self {
            Self::Commit(revision) => revision.warning(),
            Self::Saved(_) | Self::Previous => None,
        }
    }
}

/// The build of another commit, with the files that it runs in.
pub(super) struct OtherBuild<S: Subject> {
    pub(super) built: S::Built,
    workspace: Workspace,
    _checkout: Checkout,
}

impl<P: Progress> Job<P> {
    pub(super) fn locate(&self, baseline: &Baseline) -> Result<Located> {
        match baseline {
            Baseline::Saved(name) if name == PREVIOUS && Lookup::is_run_name(name) => {
                Ok(Located::Previous)
            }
            Baseline::Saved(name) => {
                let lookup = Lookup::in_store(Some(self.store.folder.clone()));
                Ok(Located::Saved(lookup.resolve(name)?))
            }
            Baseline::Commit(name) => {
                let project = self.own.project();
                if self.own.target.executable(project.clone().ok()).is_some() {
                    return Err(RecordError::NoOtherCommit.into());
                }
                Ok(Located::Commit(Revision::find(name, project?)?))
            }
        }
    }

    /// `built` is the user's own build, which the baseline is to be like. The baseline's own build
    /// is returned too, if the subject is timed.
    pub(super) fn fetch<S: Subject>(
        &self,
        source: Located,
        subject: &S,
        built: &S::Built,
        interrupts: &Interrupts,
    ) -> Result<(Vec<Input>, Option<OtherBuild<S>>)> {
        let revision = match source {
            Located::Saved(inputs) => return Ok((inputs, None)),
            Located::Previous => {
                let previous = self
                    .store
                    .runs(&[])?
                    .previous_for(&subject.circumstances(built))?;
                return Ok((vec![previous.into()], None));
            }
            Located::Commit(revision) => revision,
        };

        if S::IS_REUSABLE
            && let Some(run) = self.reusable(&revision.commit, subject.setup(built))?
        {
            let text = format!("{} {} for {revision}", S::NOUN, run.id);
            self.progress.status("Reusing", &text);
            let build = || self.build_at(&revision, subject, interrupts);
            return Ok((
                vec![run.into()],
                subject.is_timed().then(build).transpose()?,
            ));
        }
        self.progress
            .status("Comparing", &format!("with {revision}"));
        let build = self.build_at(&revision, subject, interrupts)?;
        let run = self.measure_at(&revision, subject, &build, interrupts)?;
        Ok((vec![run.into()], subject.is_timed().then_some(build)))
    }

    fn build_at<S: Subject>(
        &self,
        revision: &Revision,
        subject: &S,
        interrupts: &Interrupts,
    ) -> Result<OtherBuild<S>> {
        let mut checkout = Checkout::open(self.own.project()?, &self.own.target, interrupts)?;
        let switched = checkout.switch(&revision.commit);
        interrupts.check()?;
        let (project, target) = switched.with_context(|| format!("at {revision}"))?;
        let workspace = Workspace {
            project: Ok(project),
            target,
        };
        let built = interrupts
            .abortable(|| subject.build(&workspace, Side::Old, &self.progress))
            .with_context(|| format!("at {revision}"))?;
        Ok(OtherBuild {
            built,
            workspace,
            _checkout: checkout,
        })
    }

    fn measure_at<S: Subject>(
        &self,
        revision: &Revision,
        subject: &S,
        build: &OtherBuild<S>,
        interrupts: &Interrupts,
    ) -> Result<Run> {
        let mut staged = subject
            .measure(&build.built, &self.store, interrupts, &self.progress)
            .with_context(|| format!("at {revision}"))?;
        interrupts.check()?;

        if S::IS_REUSABLE {
            staged.record.origin =
                self.origin(&revision.commit, subject, &build.built, &build.workspace)?;
        }
        let run = self.store.commit(staged)?;
        let text = format!("{} {} of {revision}", S::NOUN, run.id);
        self.progress.status("Saved", &text);
        Ok(run)
    }

    /// One of the user's suites, or else a copy of one that `history` has kept.
    fn reusable(&self, commit: &str, setup: Setup) -> Result<Option<Run>> {
        let project = self.own.project()?;
        let stands_in = |run: &Run| project.reusable_origin(run, commit, setup).is_some();
        if let Some(run) = self.store.runs(&[])?.runs.into_iter().rfind(stands_in) {
            return Ok(Some(run));
        }
        let kept = self
            .store
            .for_history()
            .runs(&[])?
            .runs
            .into_iter()
            .rfind(stands_in);
        Ok(kept.map(|run| self.store.import(&run)).transpose()?)
    }
}

/// The name of the saved run that a baseline is, if it has one.
pub(super) fn name_of(baseline: &[Input]) -> Option<String> {
    match baseline {
        [Input::Run(found)] => found.run.record.name.clone(),
        _ => None,
    }
}
