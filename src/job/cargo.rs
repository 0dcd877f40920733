//! The real [`Measurer`]: cargo builds, git checks out, and valgrind counts.

use std::path::Path;

use anyhow::{Result, bail};

use super::measurer::{Built, Measurer};
use super::progress::Progress;
use crate::query::gate::Acceptance;
use crate::record::bench::{Counted, Failure, GoOn, Plan, Request, Rounds, Task};
use crate::record::{Checkout, Interrupts, Manifest, Project, SharedFiles, Target, Worker};
use crate::store::Benchmark;

pub struct Cargo<'a> {
    request: Request,
    project: &'a Project,
    target: Target,
    manifest: Manifest,
    /// The manifest's limits hold, so the names in it must exist.
    pub checks_names: bool,
    /// Cargo's messages on other commits are not shown, since many are built.
    pub is_quiet: bool,
    progress: &'a (dyn Progress + Sync),
    /// It holds the last commit that was built, whose benchmarks run in it.
    checkout: Option<Checkout>,
    /// A signal must not end this process while it has folders to remove.
    interrupts: Interrupts,
}

impl<'a> Cargo<'a> {
    pub fn new(
        mut request: Request,
        project: &'a Project,
        target: Target,
        manifest: Manifest,
        progress: &'a (dyn Progress + Sync),
    ) -> Result<Self> {
        request.selection.name_implied_package(project);
        Ok(Self {
            request,
            project,
            target,
            manifest,
            checks_names: false,
            is_quiet: false,
            progress,
            checkout: None,
            interrupts: Interrupts::catch()?,
        })
    }

    /// Builds the user's benchmarks, and runs none.
    pub fn list(self) -> Result<Vec<Benchmark>> {
        let suite = self.plan_own()?.suite();
        self.progress.warnings(&suite.recording.warnings);
        Ok(suite.benchmarks)
    }

    /// Stands for all that can move the counts of a commit, apart from its own files.
    pub fn checksum(&self) -> Result<u64> {
        let shared = SharedFiles::find(self.project)?;
        Ok(self.request.checksum(self.project, &self.target, &shared))
    }

    fn plan_own(&self) -> Result<Plan> {
        let (request, interrupts) = (&self.request, &self.interrupts);
        let build = || {
            Plan::build(
                request,
                self.project,
                &self.target,
                &self.manifest,
                interrupts,
            )
        };
        Ok(interrupts.abortable(build)?)
    }

    fn build_own(&self) -> Result<Plan> {
        let plan = self.plan_own()?;
        let suite = plan.suite();
        if suite.benchmarks.is_empty() {
            self.progress.warnings(&suite.recording.warnings);
            match self.request.filter_words().as_str() {
                "" => bail!(
                    "there are no benchmarks; measure tests with `--lib` or `--test NAME`, or add a \
                     workload as `--help` shows"
                ),
                words => bail!(
                    "no benchmark matches `{words}`; `cargo profiler bench --list` shows them"
                ),
            }
        }
        if self.checks_names {
            for warning in plan.check_names(&self.manifest)? {
                self.progress.warning(&warning);
            }
        }
        Ok(plan)
    }

    fn build_other(&mut self, commit: &str) -> Result<Plan> {
        let interrupts = &self.interrupts;
        let checkout = match &mut self.checkout {
            Some(checkout) => checkout,
            None => self
                .checkout
                .insert(Checkout::open(self.project, &self.target, interrupts)?),
        };
        let switched = checkout.switch(commit, self.is_quiet);
        interrupts.check()?;
        let (project, target) = switched?;
        let spinner = || self.progress.running("building".to_owned());
        let _spinner = self.is_quiet.then(spinner);
        let build = || Plan::build_baseline(&self.request, &project, &target, interrupts);
        Ok(interrupts.abortable(build)?)
    }
}

impl Measurer for Cargo<'_> {
    type Build = Plan;
    type Worker = Worker;

    fn build(&mut self, commit: Option<&str>) -> Result<Built<Plan>> {
        let plan = match commit {
            Some(commit) => self.build_other(commit)?,
            None => self.build_own()?,
        };
        let top = self.checkout.as_ref().map(Checkout::top);
        Ok(Built {
            suite: plan.suite(),
            has_outside_code: top.is_some_and(|top| plan.has_code_outside(top)),
            build: plan,
        })
    }

    fn count(
        &self,
        worker: &mut Worker,
        plan: &Plan,
        task: Task,
        folder: &Path,
    ) -> Result<Counted, Failure> {
        plan.count(worker, task, folder, &self.interrupts)
    }

    fn time(
        &self,
        new: (&Plan, usize),
        old: Option<(&Plan, usize)>,
        is_warm: bool,
        go_on: GoOn,
    ) -> Result<Rounds> {
        let rounds = Rounds::of_benchmark(new, old, is_warm, &self.interrupts, go_on);
        Ok(rounds?)
    }

    fn acceptances(&self, old: &str, new: &str) -> Vec<Acceptance> {
        self.project.acceptances(old, new)
    }

    fn check_interrupts(&self) -> Result<()> {
        Ok(self.interrupts.check()?)
    }
}
