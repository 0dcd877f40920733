//! `bench`: exact counts and a gate for the benchmarks that a project has.

mod measure;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Result, bail};

use super::browse;
use crate::browse::Opened;
use crate::cli::build_options::BuildArgs;
use crate::cli::gate::{self, GateArgs};
use crate::cli::input::StoreArgs;
use crate::cli::output::{OutputArgs, Printer};
use crate::cli::run_options::{meta_pair, pair};
use crate::cli::saving::Naming;
use crate::cli::{Outcome, message};
use crate::profile::{needs_branch_sim, needs_cache_sim};
use crate::query::bench::limits::SuiteLimits;
use crate::query::bench::{self, OpenSuite};
use crate::query::compare::limit::Limit;
use crate::record::bench::{Manifest, Plan, Request};
use crate::record::{
    DEFAULT_STACK_DEPTH, Interrupts, Kind, Project, Revision, Selection, Settings, Stacks, Target,
    Valgrind,
};
use crate::session::{Input, Lookup, SourceOptions};
use crate::store::{PREVIOUS, Run, RunName, Store};
use measure::Measurer;

/// Count one iteration of each benchmark, and check what changed
#[derive(clap::Args)]
#[command(mut_arg("jobs", describe_jobs))]
#[command(after_help = "\
It takes criterion, divan and libtest benchmarks as they are. Limits and whole programs can be \
stated in Cargo.toml:
  [package.metadata.profiler]
  limits = [\"Ir=2%\"]
  benchmarks.\"parse/large\".limits = [\"Ir=1%\", \"allocations=0%\"]
  workloads.big-file = { bin = \"app\", args = [\"big.txt\"], stdin = \"words.txt\" }

Examples:
  cargo profiler bench --against origin/main --limit Ir=2%
  cargo profiler bench parse --save before
  cargo profiler annotate --benchmark parse/large --baseline before")]
pub struct Args {
    /// Only the benchmarks whose names match, as for `cargo bench`
    filter: Option<String>,
    /// List the benchmarks, and run none
    #[arg(long, conflicts_with_all = ["save", "baseline", "against", "limits"])]
    list: bool,
    /// Only this benchmark target
    #[arg(long, value_name = "NAME", help_heading = "Target")]
    bench: Vec<String>,
    /// The tests and benchmarks of this integration test
    #[arg(long, value_name = "NAME", help_heading = "Target")]
    test: Vec<String>,
    /// The tests and benchmarks in the library
    #[arg(long, help_heading = "Target")]
    lib: bool,
    /// Every package of the workspace
    #[arg(long, conflicts_with = "package", help_heading = "Target")]
    workspace: bool,
    #[command(flatten)]
    build: BuildArgs,
    /// Also count cache misses
    #[arg(long, help_heading = "Run")]
    cache_sim: bool,
    /// Count the processes that a benchmark starts
    #[arg(long, help_heading = "Run")]
    trace_children: bool,
    /// Set a variable for the benchmarks, which get no others of yours
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair, help_heading = "Run")]
    env: Vec<(String, String)>,
    /// Note this with the saved suite
    #[arg(long, value_name = "KEY=VALUE", value_parser = meta_pair, help_heading = "Run")]
    meta: Vec<(String, String)>,
    /// The valgrind to use [default: from PATH]
    #[arg(long, value_name = "PATH", help_heading = "Run")]
    valgrind: Option<PathBuf>,
    /// Show what changed since this saved suite
    #[arg(long, value_name = "NAME", help_heading = "Compare")]
    baseline: Option<PathBuf>,
    /// Measure this git revision too, and show what changed since
    #[arg(
        long,
        value_name = "REV",
        conflicts_with = "baseline",
        help_heading = "Compare"
    )]
    against: Option<String>,
    #[command(flatten)]
    gate: GateArgs,
    /// Name the suite, and keep it until it is deleted
    #[arg(long, value_name = "NAME", help_heading = "Saved runs")]
    save: Option<RunName>,
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    output: OutputArgs,
    /// Explore the suite afterwards
    #[arg(long, conflicts_with = "list", help_heading = "Output")]
    browse: bool,
}

fn describe_jobs(option: clap::Arg) -> clap::Arg {
    option.help("How many benchmarks to run at once [default: all cores]")
}

impl Args {
    pub fn run(mut self) -> Result<Outcome> {
        if self.browse {
            browse::require_terminal()?;
            self.output.skip_pager();
        }
        let printer = self.output.open()?;
        // The selection holds the packages, since there may be several.
        let target = Target {
            package: None,
            ..self.build.target(Kind::Default)
        };
        let project = Project::find(target.manifest.as_deref())?;
        let manifest = Manifest::read(&project)?;
        let store = self.store.choice().for_project(Some(&project))?;

        // All that can be refused is, before the long wait for the build.
        let limits = self.limits(&manifest)?;
        let request = self.request(&project, &limits)?;
        let revision = self
            .against
            .as_ref()
            .map(|name| Revision::find(name, &project));
        let revision = revision.transpose()?;
        let mut baseline = match &self.baseline {
            Some(name) if name != PREVIOUS => Some(find_suite(name, &store)?),
            _ => None,
        };

        let commit_before_build = project.pristine_commit();
        let interrupts = Interrupts::catch()?;
        let plan = interrupts.abortable(|| Plan::build(&request, &project, &target, &manifest))?;
        if self.list {
            let benchmarks: Vec<_> = plan.benchmarks().cloned().collect();
            drop(plan);
            drop(interrupts);
            return printer.print(&bench::list(benchmarks.iter()));
        }
        if plan.benchmarks().len() == 0 {
            bail!(self.why_empty());
        }
        if self.uses_manifests_limits() {
            for warning in plan.check_names(&manifest)? {
                message::warning(&warning);
            }
        }

        let measurer = Measurer {
            request: &request,
            project: &project,
            target: &target,
            store: &store,
            interrupts: &interrupts,
            jobs: self.jobs(),
        };
        if let Some(revision) = &revision {
            baseline = Some(measurer.suite_of(revision)?);
        } else if self.baseline.is_some() && baseline.is_none() {
            baseline = Some(previous_suite(&plan, &store)?);
        }
        // Saving the new suite may remove an old one that has no name, so that is read first.
        let old = baseline.map(OpenSuite::open).transpose()?;

        let mut measured = measurer.measure_own(&plan, commit_before_build)?;
        measured
            .record
            .recording
            .meta
            .extend(self.meta.iter().cloned());
        let gated_by = old.as_ref().and_then(|old| old.run.record.name.as_deref());
        let gated_by = gated_by.filter(|_| limits.all().next().is_some());
        let naming = Naming::begin(self.save.clone(), &mut measured.record, gated_by);
        let run = store.commit_suite(measured.staging, measured.record)?;
        drop(plan);
        drop(interrupts);

        announce(&run);
        let new = OpenSuite::open(run)?;
        let outcome = self.report(&printer, &new, old.as_ref(), &limits)?;
        naming.finish(&store, new.run.clone(), outcome)?;
        if self.browse {
            browse::show(Opened::suite(new, old, SourceOptions::default()), None)?;
        }
        Ok(outcome)
    }

    fn selection(&self, project: &Project) -> Selection {
        let mut packages = self.build.package.clone();
        // Spelling out the member that the current folder implies keeps its suites apart.
        if let [only] = project.default_packages()[..]
            && packages.is_empty()
            && !self.workspace
            && project.has_several_packages()
        {
            packages.push(only.to_owned());
        }
        Selection {
            benches: self.bench.clone(),
            tests: self.test.clone(),
            lib: self.lib,
            packages,
            workspace: self.workspace,
        }
    }

    fn has_baseline(&self) -> bool {
        self.baseline.is_some() || self.against.is_some()
    }

    fn uses_manifests_limits(&self) -> bool {
        self.has_baseline() && self.gate.limits.is_empty()
    }

    fn limits(&self, manifest: &Manifest) -> Result<SuiteLimits> {
        // The manifest is read in any case, so that a mistake in it shows before it matters.
        let mut limits = SuiteLimits::from_manifest(manifest)?;
        if !self.uses_manifests_limits() {
            limits = SuiteLimits::for_all(self.gate.limits.clone());
        }
        if !self.has_baseline() {
            self.gate
                .refuse_growth_limits("`--against REV` or `--baseline NAME`")?;
        }
        if let Some(limit) = limits.all().find(|limit| !can_be_counted(limit)) {
            bail!(
                "the limit `{limit}` is on no known event; use `Ir`, `allocations`, or a cache event \
                 such as `L1m` or `CEst`"
            );
        }
        Ok(limits)
    }

    fn request(&self, project: &Project, limits: &SuiteLimits) -> Result<Request> {
        let settings = Settings {
            cache_sim: self.cache_sim || limits.all().any(|limit| needs_cache_sim(&limit.event)),
            branch_sim: limits.all().any(|limit| needs_branch_sim(&limit.event)),
            trace_children: self.trace_children,
            // Without stacks, a change in one line would spill over to others that call the same
            // code.
            stacks: Stacks::Depth(DEFAULT_STACK_DEPTH),
            deterministic: true,
            neutral_paths: true,
            ..Settings::default()
        };
        Ok(Request {
            valgrind: Valgrind::find(self.valgrind.as_deref())?,
            settings,
            selection: self.selection(project),
            filter: self.filter.clone(),
            environment: self.env.clone(),
        })
    }

    /// As in cargo, a negative number leaves that many cores free.
    fn jobs(&self) -> NonZero<usize> {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let jobs = match self.build.jobs.as_deref().map(str::parse::<isize>) {
            Some(Ok(jobs @ 1..)) => jobs.unsigned_abs(),
            Some(Ok(free)) => cores.saturating_add_signed(free),
            _ => cores,
        };
        NonZero::new(jobs).unwrap_or(NonZero::<usize>::MIN)
    }

    fn why_empty(&self) -> String {
        match &self.filter {
            Some(filter) => {
                format!("no benchmark matches `{filter}`; `cargo profiler bench --list` shows them")
            }
            None => "there are no benchmarks; measure tests with `--lib` or `--test NAME`, or add \
                     a workload as `--help` shows"
                .to_owned(),
        }
    }

    /// A benchmark that failed decides the exit code, whatever the gate says of the others.
    fn report(
        &self,
        printer: &Printer,
        new: &OpenSuite,
        old: Option<&OpenSuite>,
        limits: &SuiteLimits,
    ) -> Result<Outcome> {
        let mut answer = bench::query(new, old, &self.gate.renames)?;
        let outcome = match bench::check(&mut answer, limits, &self.gate.renames) {
            Ok(()) => printer.print(&answer)?,
            Err(error) => gate::print_unchecked(printer, &mut answer, &error)?,
        };
        if answer.data.has_failures() {
            return Ok(Outcome::ProgramFailed);
        }
        Ok(outcome)
    }
}

fn can_be_counted(limit: &Limit) -> bool {
    let event = &limit.event;
    event.eq_ignore_ascii_case("Ir")
        || limit.is_on_allocations()
        || needs_cache_sim(event)
        || needs_branch_sim(event)
}

fn previous_suite(plan: &Plan, store: &Store) -> Result<Run> {
    let found = store.runs(&[])?.previous_for(&plan.recording())?;
    for warning in &found.warnings {
        message::warning(&warning.message);
    }
    message::status("Comparing", &format!("with suite {}", found.run.id));
    Ok(found.run)
}

fn find_suite(name: &Path, store: &Store) -> Result<Run> {
    let inputs = Lookup::in_store(Some(store.folder.clone())).resolve(name)?;
    match &inputs[..] {
        [Input::Run(found)] if found.run.is_suite() => Ok(found.run.clone()),
        _ => bail!(
            "`{}` is no suite; save one with `cargo profiler bench --save NAME`",
            name.display()
        ),
    }
}

fn announce(run: &Run) {
    let mut text = format!("suite {}", run.id);
    if let Some(name) = &run.record.name {
        text += &format!(" as `{name}`");
    }
    message::status("Saved", &format!("{text}; views take `--benchmark NAME`"));
}
