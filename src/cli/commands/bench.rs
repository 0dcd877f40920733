//! `bench`: exact counts and a gate for the benchmarks that a project has.

use std::num::NonZero;
use std::path::PathBuf;
use std::thread;

use anyhow::Result;
use clap::Parser;

use super::browse;
use crate::browse::Opened;
use crate::cli::build_options::BuildArgs;
use crate::cli::gate::{self, GateArgs};
use crate::cli::input::StoreArgs;
use crate::cli::output::OutputArgs;
use crate::cli::progress::Terminal;
use crate::cli::run_options::{meta_pair, pair};
use crate::cli::{Outcome, Usage, message};
use crate::profile::Iteration;
use crate::query::bench;
use crate::record::bench::Request;
use crate::record::{Kind, Selection, Settings, Target, Valgrind};
use crate::session::SourceOptions;
use crate::store::RunName;
use crate::workflow::{Baseline, Job, Subject, Suite};

/// Count one warm iteration of each benchmark, and check what changed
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
  cargo profiler bench --against origin/main... --limit Ir=2%
  cargo profiler bench parse --save before
  cargo profiler annotate --benchmark parse/large --baseline before")]
pub struct Args {
    #[command(flatten)]
    filters: FilterArgs,
    /// More filters and --skip, where `cargo bench` takes them
    #[arg(last = true, value_name = "ARGS")]
    harness_arguments: Vec<String>,
    /// List the benchmarks, and run none
    #[arg(long, conflicts_with_all = ["save", "baseline", "against", "limits"])]
    list: bool,
    /// Only this benchmark target
    #[arg(long, value_name = "NAME", help_heading = "Target")]
    bench: Vec<String>,
    /// Every benchmark target, and no workloads
    #[arg(long, help_heading = "Target")]
    benches: bool,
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
    /// Count the first iteration, and not one after a warm-up
    #[arg(long, help_heading = "Run")]
    cold: bool,
    /// Also time each benchmark without valgrind; `--limit time=5%` implies it
    #[arg(long, conflicts_with = "list", help_heading = "Run")]
    time: bool,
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
    /// Measure this git revision too; `main...` is where HEAD left main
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

#[derive(clap::Parser)]
#[command(name = "cargo profiler bench --", no_binary_name = true, about = None, long_about = None)]
struct FilterArgs {
    /// Only the benchmarks whose names match one of these
    #[arg(value_name = "FILTER", help_heading = None)]
    filters: Vec<String>,
    /// Leave out the benchmarks whose names match
    #[arg(long, value_name = "FILTER")]
    skip: Vec<String>,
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
        let printer = if self.list {
            self.output.open()?
        } else {
            self.output.open_for_gate()?
        };
        // The selection holds the packages, since there may be several.
        let target = Target {
            package: None,
            ..self.build.target(Kind::Default)
        };
        if self.time && self.baseline.is_some() {
            let problem = "`--time` needs both executables, and a saved suite has none; use \
                           `--against REV` in place of `--baseline`";
            return Err(Usage(problem.to_owned()).into());
        }
        let baseline = Baseline::from_flags(self.baseline.take(), self.against.take());
        if baseline.is_none() {
            self.gate
                .refuse_growth_limits("`--against REV` or `--baseline NAME`")?;
            if !self.gate.renames.is_empty() && self.gate.limits.is_empty() {
                message::ignored("--rename", "`bench` without a baseline or a limit");
            }
        }
        let request = self.request()?;
        let gate = self.gate.into_gate(&self.output);
        let job = Job::new(target, &self.store.choice(), Terminal)?;
        let suite = Suite::new(request, &gate, baseline.as_ref(), self.time, &job.own)?;
        if self.list {
            return printer.print(&bench::list(job.list(&suite)?.iter()));
        }

        let done = job.run(&suite, baseline.as_ref(), self.save)?;
        let mut answer = bench::query(&done.new, done.old.as_ref(), &gate.renames)?;
        answer.warnings.extend(done.warnings);
        if let Some(judgement) = done.judgement.as_ref().filter(|_| suite.has_limits()) {
            answer.data.mark(judgement);
        }
        let mut outcome = gate::print_judged(&printer, answer, done.judgement)?;
        // A benchmark that failed decides the exit code, whatever the gate says of the others.
        if !done.run.succeeded() {
            outcome = Outcome::ProgramFailed;
        }
        if self.browse {
            let suites = Opened::suite(done.new, done.old, SourceOptions::default());
            browse::show(suites, None)?;
        }
        Ok(outcome)
    }

    fn request(&self) -> Result<Request> {
        let more = FilterArgs::try_parse_from(&self.harness_arguments).map_err(|_| {
            Usage("after `--`, `bench` takes only filters and `--skip FILTER`".to_owned())
        })?;
        Ok(Request {
            valgrind: Valgrind::find(self.valgrind.as_deref())?,
            settings: Settings {
                cache_sim: self.cache_sim,
                trace_children: self.trace_children,
                ..Settings::for_benchmarks()
            },
            iteration: if self.cold {
                Iteration::First
            } else {
                Iteration::Steady
            },
            selection: Selection {
                benches: self.bench.clone(),
                all_benches: self.benches,
                tests: self.test.clone(),
                lib: self.lib,
                packages: self.build.package.clone(),
                workspace: self.workspace,
            },
            filters: [self.filters.filters.clone(), more.filters].concat(),
            skipped: [self.filters.skip.clone(), more.skip].concat(),
            environment: self.env.clone(),
            meta: self.meta.iter().cloned().collect(),
            jobs: self.jobs(),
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
}
