//! Measures the suite of the user's checkout or of another commit, and shows the progress.

use std::num::NonZero;

use anyhow::{Context, Result, bail};

use crate::cli::{message, progress};
use crate::notation::counted;
use crate::record::bench::{Manifest, Measured, Plan, Request, Runner};
use crate::record::{Interrupts, Project, Revision, Target};
use crate::render::printable;
use crate::store::{Run, Store};

pub struct Measurer<'a> {
    pub request: &'a Request,
    /// The user's own.
    pub project: &'a Project,
    pub target: &'a Target,
    pub store: &'a Store,
    pub interrupts: &'a Interrupts,
    pub jobs: NonZero<usize>,
}

impl Measurer<'_> {
    /// `commit_before_build` is the project's pristine commit as it was then.
    pub fn measure_own(
        &self,
        plan: &Plan,
        commit_before_build: Option<String>,
    ) -> Result<Measured> {
        let mut measured = self.measure(plan)?;
        // The user may have edited a file or switched branches in the meantime.
        if let Some(commit) = commit_before_build
            && self.project.pristine_commit().as_ref() == Some(&commit)
        {
            measured.record.reusable_for = Some(self.reuse_key(&commit));
        }
        Ok(measured)
    }

    /// The saved suite of another commit, which is measured unless it has been before.
    pub fn suite_of(&self, revision: &Revision) -> Result<Run> {
        let key = Some(self.reuse_key(&revision.commit));
        let mut newest_first = self.store.runs(&[])?.runs.into_iter().rev();
        if let Some(run) =
            newest_first.find(|run| run.record.reusable_for == key && run.succeeded())
        {
            message::status("Reusing", &format!("suite {} for {revision}", run.id));
            return Ok(run);
        }

        message::status("Comparing", &format!("with {revision}"));
        let mut measured = self
            .measure_revision(revision)
            .with_context(|| format!("at {revision}"))?;
        measured.record.reusable_for = key;
        let run = self.store.commit_suite(measured.staging, measured.record)?;
        message::status("Saved", &format!("suite {} of {revision}", run.id));
        Ok(run)
    }

    fn measure_revision(&self, revision: &Revision) -> Result<Measured> {
        let checkout = revision.check_out(self.project, self.target, self.interrupts)?;
        // A mistake that was committed must not stop the change that mends it.
        let manifest = Manifest::read(&checkout.project).unwrap_or_else(|error| {
            message::warning(&format!("{revision} gets no workloads, because {error}"));
            Manifest::default()
        });
        let plan = self.interrupts.abortable(|| {
            Plan::build_baseline(self.request, &checkout.project, &checkout.target, &manifest)
        })?;
        if plan.benchmarks().len() == 0 {
            bail!("none of these benchmarks exists, so nothing can be compared");
        }
        self.measure(&plan)
    }

    fn reuse_key(&self, commit: &str) -> String {
        format!(
            "{commit}; {}",
            self.request.circumstances(self.project, self.target)
        )
    }

    fn measure(&self, plan: &Plan) -> Result<Measured> {
        let count = plan.benchmarks().len();
        message::status("Profiling", &counted(count, "benchmark"));
        let bar = progress::benchmarks(count);
        let runner = Runner {
            store: self.store,
            interrupts: self.interrupts,
            jobs: self.jobs,
            on_done: &|name, failure| {
                if let Some(output) = failure {
                    bar.suspend(|| message::error(format!("`{name}` failed\n{output}").trim_end()));
                }
                bar.set_message(printable::line(name).into_owned());
                bar.inc(1);
            },
        };
        Ok(runner.run(plan)?)
    }
}
