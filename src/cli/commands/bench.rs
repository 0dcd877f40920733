//! `bench`: exact counts and a gate for the benchmarks that a project has.

use std::path::PathBuf;

use anyhow::Result;

use super::browse;
use crate::browse::Opened;
use crate::cli::gate::{self, GateArgs};
use crate::cli::input::StoreArgs;
use crate::cli::output::OutputArgs;
use crate::cli::progress::Terminal;
use crate::cli::run_options::meta_pair;
use crate::cli::suite_options::{SuiteArgs, describe_jobs};
use crate::cli::{Outcome, Usage, message};
use crate::query::bench;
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
    suite: SuiteArgs,
    /// List the benchmarks, and run none
    #[arg(long, conflicts_with_all = ["save", "baseline", "against", "limits"], help_heading = None)]
    list: bool,
    /// Also time each benchmark without valgrind; `--limit time=5%` implies it
    #[arg(long, conflicts_with = "list", help_heading = "Run")]
    time: bool,
    /// Note this with the saved suite
    #[arg(long, value_name = "KEY=VALUE", value_parser = meta_pair, help_heading = "Run")]
    meta: Vec<(String, String)>,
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
        let mut request = self.suite.request()?;
        request.meta = self.meta.into_iter().collect();
        let gate = self.gate.into_gate(&self.output);
        let job = Job::new(self.suite.target(), &self.store.choice(), Terminal)?;
        let suite = Suite::new(request, &gate, baseline.as_ref(), self.time, &job.own)?;
        if self.list {
            return printer.print(&bench::list(job.list(&suite)?.iter()));
        }

        let done = job.run(&suite, baseline.as_ref(), self.save)?;
        let mut answer = bench::query(&done.new, done.old.as_ref(), &gate.renames)?;
        answer.warnings.extend(done.warnings);
        if self.output.is_for_github() && !suite.has_limits() {
            let warning =
                "there are no limits, so no regression can fail this job; add `--limit Ir=2%`";
            answer.warnings.push(warning.to_owned());
        }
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
}
