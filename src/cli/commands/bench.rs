//! `bench`: exact counts and a gate for the benchmarks that a project has.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::{browse, html};
use crate::browse::{Opened, Suites};
use crate::cli::gate::{self, GateArgs};
use crate::cli::input::StoreArgs;
use crate::cli::output::{OutputArgs, Printer, Use};
use crate::cli::output_file::OutputFile;
use crate::cli::progress::Terminal;
use crate::cli::run_options::meta_pair;
use crate::cli::suite_options::{SuiteArgs, describe_jobs};
use crate::cli::{ExitReason, Usage};
use crate::job::{Baseline, Cargo, ChosenLimits, JudgedSuite, Saver, SuiteJob};
use crate::query::Answer;
use crate::query::bench::{self, SuiteReport};
use crate::query::gate::Limit;
use crate::query::pictures::page::PageOptions;
use crate::record::{Manifest, Project};
use crate::session::SourceOptions;
use crate::store::RunName;

const NO_LIMITS: &str =
    "there are no limits, so no regression can fail this job; add `--limit Ir=2%`";

/// Count what a warm iteration of each benchmark costs, and check what changed
#[derive(clap::Args)]
#[command(mut_arg("jobs", describe_jobs))]
#[command(after_help = "\
It takes criterion, divan and libtest benchmarks as they are. Limits and whole programs can be \
stated in Cargo.toml:
  [package.metadata.profiler]
  limits = [\"Ir=2%\"]
  inputs = [\"corpus\"]   # ignored by git, and needed by the baseline too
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
    #[arg(long, value_name = "REV", conflicts_with = "baseline")]
    #[arg(help_heading = "Compare")]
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
    /// Also write the page of `--format html` to this file
    #[arg(long, value_name = "FILE", conflicts_with = "list")]
    #[arg(help_heading = "Output")]
    page: Option<PathBuf>,
    /// Explore the suite afterwards
    #[arg(long, conflicts_with = "list", help_heading = "Output")]
    browse: bool,
}

impl Args {
    pub fn run(mut self) -> Result<ExitReason> {
        // All that can be refused is refused before the build.
        if self.browse {
            browse::require_terminal()?;
            self.output.skip_pager();
        }
        let printer = self
            .output
            .open(if self.list { Use::View } else { Use::Suite })?;
        let page_file = self.page.as_deref().map(OutputFile::check).transpose()?;
        self.check_comparison()?;
        let mut request = self.suite.request()?;
        request.meta = self.meta.iter().cloned().collect();
        let mut target = self.suite.target();
        let project = Project::find(target.manifest.as_deref())?;
        let manifest = Manifest::read(&project)?;
        let store = self.store.open(Some(&project))?;
        let baseline = Baseline::find(
            self.baseline.take(),
            self.against.take(),
            &store,
            Ok(&project),
        )?;
        let chosen = ChosenLimits::new(&self.gate.limits, &manifest, &baseline)?;
        chosen.add_events(&mut request.settings)?;
        let is_timed = self.time || chosen.limits.all().any(Limit::is_on_time);
        target.is_timed = is_timed;

        let mut cargo = Cargo::new(request, &project, target, manifest, &Terminal)?;
        cargo.checks_names = chosen.are_the_manifests;
        if self.list {
            return printer.print(&bench::list(cargo.list()?.iter()));
        }
        let job = SuiteJob {
            baseline,
            limits: &chosen.limits,
            renames: &self.gate.renames,
            is_timed,
            jobs: self.suite.jobs(),
            saver: Saver {
                store: &store,
                progress: &Terminal,
                name: self.save.take(),
            },
        };
        let JudgedSuite {
            old,
            new,
            judgement,
        } = job.run(cargo)?;

        let mut answer = bench::query(&new, old.as_ref(), job.renames)?;
        answer.warnings.extend(job.baseline.warnings());
        answer
            .warnings
            .extend(chosen.warnings(&new.results.benchmarks));
        let mut verdict = None;
        if !chosen.limits.is_empty() {
            answer.data.mark(&judgement);
            verdict = judgement.as_ref().ok().cloned();
        } else if self.output.is_for_github() {
            answer.warnings.push(NO_LIMITS.to_owned());
        }
        let reason = gate::deliver_judged(answer, Some(judgement), |answer| {
            self.deliver(answer, &printer, page_file, &project)
        })?;

        // A mistake in a limit leaves no verdict to say that a benchmark has failed.
        let reason = if new.run.succeeded() {
            reason
        } else {
            ExitReason::ProgramFailed
        };
        if self.browse {
            let suites = Suites {
                renames: self.gate.renames,
                verdict,
                ..Suites::new(new, old, SourceOptions::default())
            };
            browse::show(Opened::Suite(Box::new(suites)), None)?;
        }
        Ok(reason)
    }

    fn check_comparison(&self) -> Result<()> {
        if self.time && self.baseline.is_some() {
            let problem = "`--time` needs both executables, and a saved suite has none; use \
                           `--against REV` in place of `--baseline`";
            bail!(Usage(problem.to_owned()));
        }
        if self.baseline.is_none() && self.against.is_none() {
            let remedy = "`--against REV` or `--baseline NAME`";
            self.gate.check_without_baseline(remedy)?;
        }
        Ok(())
    }

    /// Prints the report, and writes any page.
    fn deliver(
        &self,
        answer: &Answer<SuiteReport>,
        printer: &Printer,
        page_file: Option<OutputFile>,
        project: &Project,
    ) -> Result<()> {
        if !self.output.is_page() {
            printer.print(answer)?;
            if page_file.is_none() {
                return Ok(());
            }
        }
        let sources = SourceOptions {
            confine_to: Some(vec![project.root().to_owned()]),
            ..SourceOptions::default()
        };
        let page = html::of_suite(answer, &PageOptions::default(), &sources)?;
        if self.output.is_page() {
            printer.print_rendered(answer, &page)?;
        }
        page_file.map_or(Ok(()), |file| file.write(page.as_bytes()))
    }
}
