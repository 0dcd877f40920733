//! A project's benchmarks, as the subject of a job.

use std::mem;

use anyhow::{Result, bail};

use super::{Baseline, Job, Judgement, Progress, Side, Subject, Workspace};
use crate::analysis::groups::stable::Rename;
use crate::notation::counted;
use crate::profile::{Circumstances, Iteration, meta_key, needs_branch_sim, needs_cache_sim};
use crate::query::bench::OpenSuite;
use crate::query::bench::limits::SuiteLimits;
use crate::query::compare::gate::Gate;
use crate::query::compare::limit::Limit;
use crate::query::compare::verdict::Verdict;
use crate::query::warnings::ByName;
use crate::record::bench::{Manifest, Plan, Request, Runner, Setup};
use crate::record::{INSTRUCTIONS, Inputs, Interrupts, Project};
use crate::session::Input;
use crate::store::{Benchmark, PickedBy, Run, Staged, Store};

const OVERRIDDEN: &str = "`--limit` overrides the benchmark's own limits in Cargo.toml";

pub struct Suite {
    pub(super) request: Request,
    /// The user's own.
    manifest: Manifest,
    limits: SuiteLimits,
    uses_manifests_limits: bool,
    /// The manifest's limits, where they would hold but for `--limit`.
    overridden: SuiteLimits,
    project: Project,
    renames: Vec<Rename>,
    is_timed: bool,
}

impl Suite {
    /// The manifest's limits hold if there is a baseline, and `gate` has none.
    pub fn new(
        mut request: Request,
        gate: &Gate,
        baseline: Option<&Baseline>,
        is_timed: bool,
        own: &Workspace,
    ) -> Result<Self> {
        let project = own.project()?;
        request.selection.name_implied_package(project);
        let manifest = Manifest::read(project)?;
        // The manifest's limits are read in any case, so that a mistake shows before it matters.
        let mut limits = SuiteLimits::from_manifest(&manifest)?;
        let uses_manifests_limits = baseline.is_some() && gate.limits.is_empty();
        let mut overridden = SuiteLimits::default();
        if !uses_manifests_limits {
            let replaced = mem::replace(&mut limits, SuiteLimits::for_all(gate.limits.clone()));
            if baseline.is_some() {
                overridden = replaced;
            }
        }

        for limit in limits.all() {
            require_countable(limit)?;
            request.settings.cache_sim |= needs_cache_sim(&limit.event);
            request.settings.branch_sim |= needs_branch_sim(&limit.event);
        }
        let on_time = limits.all().find(|limit| limit.is_on_time());
        if let (Some(limit), Some(Baseline::Saved(_))) = (on_time, baseline) {
            bail!(
                "`{limit}` needs both executables, and a saved suite has none; use `--against REV` \
                 in place of `--baseline`, or give a `--limit` in place of that one"
            );
        }
        Ok(Self {
            is_timed: is_timed || on_time.is_some(),
            request,
            manifest,
            limits,
            uses_manifests_limits,
            overridden,
            project: project.clone(),
            renames: gate.renames.clone(),
        })
    }

    fn plan_own(&self, own: &Workspace) -> Result<Plan> {
        Ok(Plan::build(
            &self.request,
            own.project()?,
            &own.target,
            &self.manifest,
        )?)
    }

    fn build_own(&self, own: &Workspace, progress: &impl Progress) -> Result<Plan> {
        let plan = self.plan_own(own)?;
        if plan.benchmarks().len() == 0 {
            for sentence in &plan.skipped_targets {
                progress.warning(sentence);
            }
            bail!(self.why_empty());
        }
        if self.uses_manifests_limits {
            for warning in plan.check_names(&self.manifest)? {
                progress.warning(&warning);
            }
        }
        Ok(plan)
    }

    fn why_empty(&self) -> String {
        match self.request.filter_words().as_str() {
            "" => "there are no benchmarks; measure tests with `--lib` or `--test NAME`, or add a \
                   workload as `--help` shows"
                .to_owned(),
            words => {
                format!("no benchmark matches `{words}`; `cargo profiler bench --list` shows them")
            }
        }
    }

    /// It may have no benchmarks.
    pub(super) fn plan_other(
        &self,
        checkout: &Workspace,
        progress: &impl Progress,
    ) -> Result<Plan> {
        let project = checkout.project()?;
        // A mistake that was committed must not stop the change that mends it.
        let manifest = Manifest::read(project).unwrap_or_else(|error| {
            progress.warning(&format!("the baseline gets no workloads, because {error}"));
            Manifest::default()
        });
        Ok(Plan::build_baseline(
            &self.request,
            project,
            &checkout.target,
            &manifest,
        )?)
    }

    fn build_baseline(&self, checkout: &Workspace, progress: &impl Progress) -> Result<Plan> {
        let plan = self.plan_other(checkout, progress)?;
        if plan.benchmarks().len() == 0 {
            bail!("none of these benchmarks exists, so nothing can be compared");
        }
        Ok(plan)
    }
}

fn require_countable(limit: &Limit) -> Result<()> {
    let event = &limit.event;
    if limit.is_on_time() && (!limit.needs_baseline() || limit.pattern.is_some()) {
        bail!("`{limit}` cannot be checked; a limit on time is a percentage, such as `time=5%`");
    }
    if event.eq_ignore_ascii_case(INSTRUCTIONS)
        || limit.is_on_time()
        || limit.is_on_allocations()
        || needs_cache_sim(event)
        || needs_branch_sim(event)
    {
        return Ok(());
    }
    bail!(
        "the limit `{limit}` is on no known event; use `{INSTRUCTIONS}`, `allocations`, `time`, or a \
         cache event such as `L1m` or `CEst`"
    )
}

impl<P: Progress> Job<P> {
    /// Builds the suite, and runs none of it.
    pub fn list(&self, suite: &Suite) -> Result<Vec<Benchmark>> {
        let interrupts = Interrupts::catch()?;
        let plan = interrupts.abortable(|| suite.plan_own(&self.own))?;
        for sentence in &plan.skipped_targets {
            self.progress.warning(sentence);
        }
        Ok(plan.benchmarks().cloned().collect())
    }
}

impl Subject for Suite {
    type Built = Plan;
    type Opened = OpenSuite;

    const NOUN: &'static str = "suite";
    const IS_REUSABLE: bool = true;

    fn build(&self, checkout: &Workspace, side: Side, progress: &impl Progress) -> Result<Plan> {
        match side {
            Side::Old => self.build_baseline(checkout, progress),
            Side::New => self.build_own(checkout, progress),
        }
    }

    fn circumstances(&self, plan: &Plan) -> Circumstances {
        plan.circumstances()
    }

    fn setup(&self, plan: &Plan) -> Setup {
        plan.setup()
    }

    fn inputs(&self, plan: &Plan) -> Inputs {
        plan.inputs()
    }

    fn measure(
        &self,
        plan: &Plan,
        store: &Store,
        interrupts: &Interrupts,
        progress: &impl Progress,
    ) -> Result<Staged> {
        let count = plan.benchmarks().len();
        let verb = if plan.is_repetition {
            "Repeating"
        } else {
            "Profiling"
        };
        progress.status(verb, &counted(count, "benchmark"));
        progress.while_measuring(count, |on_done| {
            let runner = Runner {
                store,
                interrupts,
                on_done,
            };
            Ok(runner.run(plan)?)
        })
    }

    fn announce(&self, _: &Plan, run: &Run, _: &Store, progress: &impl Progress) {
        let text = format!("{}; views take `--benchmark NAME`", run.describe());
        progress.status("Saved", &text);
    }

    fn open(&self, inputs: &[Input], _: Side, progress: &impl Progress) -> Result<OpenSuite> {
        let found = match inputs {
            [Input::Run(found)] if found.run.is_suite() => found,
            _ => {
                bail!("the baseline is no suite; save one with `cargo profiler bench --save NAME`")
            }
        };
        if found.picked_by == PickedBy::Previous {
            for warning in &found.warnings {
                progress.warning(&warning.message);
            }
            progress.status("Comparing", &format!("with suite {}", found.run.id));
        }
        Ok(OpenSuite::open(*found.clone())?)
    }

    fn match_baseline(&self, plan: &mut Plan, old: &mut OpenSuite) -> Option<String> {
        let (asked, saved) = (
            self.request.iteration,
            old.run.record.circumstances().iteration?,
        );
        let reason = match (asked, saved) {
            (_, Iteration::Tested) => "is from a release that had no warm-up",
            (Iteration::Steady, Iteration::First) => "was measured with `--cold`",
            (Iteration::First, Iteration::Steady) => {
                old.take_first_iterations();
                return None;
            }
            _ => return None,
        };
        plan.count(saved);
        old.has_iterations().then(|| {
            format!(
                "the baseline {reason}, so first iterations are compared, counted in its way; to \
             compare the steady state, save a new baseline"
            )
        })
    }

    fn is_timed(&self) -> bool {
        self.is_timed
    }

    fn time(
        &self,
        old: Option<&Plan>,
        plan: &Plan,
        new: &mut OpenSuite,
        interrupts: &Interrupts,
        progress: &impl Progress,
    ) -> Result<()> {
        if !self.is_timed {
            return Ok(());
        }
        let count = plan.benchmarks().len();
        progress.status("Timing", &counted(count, "benchmark"));
        progress.while_measuring(count, |on_done| {
            for (index, benchmark) in plan.benchmarks().enumerate() {
                let timing = plan.time(index, old, &self.renames, interrupts);
                interrupts.check()?;
                new.timings
                    .push(timing.map_err(|cause| format!("there is no time, because {cause}")));
                on_done(&benchmark.name, None);
            }
            Ok(())
        })
    }

    fn has_limits(&self) -> bool {
        self.limits.all().next().is_some()
    }

    fn judge(&self, old: Option<&OpenSuite>, new: &OpenSuite) -> Option<Judgement> {
        let mut judgement = new.check(old, &self.limits, &self.renames);
        if let Ok(verdict) = &mut judgement {
            let benchmarks = &new.run.record.benchmarks;
            let mut warnings = ByName::default();
            for benchmark in benchmarks.iter().filter(|it| self.overridden.has_own(it)) {
                warnings.add(&benchmark.name, vec![OVERRIDDEN.to_owned()]);
            }
            verdict.warnings.extend(warnings.into_warnings());

            let commit = |suite: &OpenSuite| suite.run.meta().get(meta_key::COMMIT).cloned();
            if let (Some(old), Some(new), true) =
                (old.and_then(commit), commit(new), self.has_limits())
            {
                let names: Vec<&str> = benchmarks.iter().map(|it| it.name.as_str()).collect();
                verdict.accept(&self.project.acceptances(&old, &new), &names);
            }
        }
        Some(judgement)
    }

    /// Measures each benchmark that is past a limit again. That run is not saved.
    fn confirm(
        &self,
        mut plan: Plan,
        new: &OpenSuite,
        verdict: &mut Verdict,
        measure_again: impl FnOnce(&Plan) -> Result<Staged>,
    ) -> Result<()> {
        let indexes = new.past_a_limit(verdict);
        if indexes.is_empty() {
            return Ok(());
        }
        plan.keep_only(&indexes);
        plan.is_repetition = true;
        let staged = measure_again(&plan)?;
        let again = OpenSuite::open(staged.as_run())?;
        new.hold_against_repetition(&again, verdict);
        Ok(())
    }
}
