//! `bench`: exact counts and a gate for the benchmarks that a project has.

use std::path::PathBuf;

use anyhow::Result;

use super::{browse, html};
use crate::browse::{Opened, Suites};
use crate::cli::gate::{self, GateArgs};
use crate::cli::input::StoreArgs;
use crate::cli::output::OutputArgs;
use crate::cli::output_file::OutputFile;
use crate::cli::progress::Terminal;
use crate::cli::run_options::meta_pair;
use crate::cli::suite_options::{SuiteArgs, describe_jobs};
use crate::cli::{Outcome, Usage, message};
use crate::job::{Baseline, Cargo, ChosenLimits, SuiteJob};
use crate::query::bench;
use crate::query::gate::Limit;
use crate::query::pictures::page::PageOptions;
use crate::record::Manifest;
use crate::record::Project;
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
    /// Also write the page of `--format html` to this file
    #[arg(
        long,
        value_name = "FILE",
        conflicts_with = "list",
        help_heading = "Output"
    )]
    page: Option<PathBuf>,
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
            self.output.open_for_suite()?
        };
        let page_file = self.page.as_deref().map(OutputFile::check).transpose()?;
        if self.time && self.baseline.is_some() {
            let problem = "`--time` needs both executables, and a saved suite has none; use \
                           `--against REV` in place of `--baseline`";
            return Err(Usage(problem.to_owned()).into());
        }
        if self.baseline.is_none() && self.against.is_none() {
            self.gate
                .refuse_growth_limits("`--against REV` or `--baseline NAME`")?;
            if !self.gate.renames.is_empty() && self.gate.limits.is_empty() {
                message::ignored("--rename", "`bench` without a baseline or a limit");
            }
        }
        let mut request = self.suite.request()?;
        request.meta = self.meta.into_iter().collect();
        let gate = self.gate.into_gate(&self.output);
        let mut target = self.suite.target();
        let project = Project::find(target.manifest.as_deref())?;
        let manifest = Manifest::read(&project)?;
        let store = self.store.open(Some(&project))?;
        let baseline = Baseline::find(self.baseline, self.against, &store, Ok(&project))?;
        let chosen = ChosenLimits::new(&gate.limits, &manifest, &baseline)?;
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
            renames: &gate.renames,
            is_timed,
            name: self.save,
            jobs: self.suite.jobs(),
            store: &store,
            progress: &Terminal,
        };
        let done = job.run(cargo)?;

        let mut answer = bench::query(&done.new, done.old.as_ref(), &gate.renames)?;
        answer.warnings.extend(job.baseline.warnings());
        answer
            .warnings
            .extend(chosen.warnings(&done.run.record.benchmarks));
        match &done.judgement {
            Some(judgement) if !chosen.limits.any().is_empty() => answer.data.mark(judgement),
            _ if self.output.is_for_github() => answer.warnings.push(NO_LIMITS.to_owned()),
            _ => {}
        }
        let verdict = match &done.judgement {
            Some(Ok(verdict)) if answer.data.status.is_some() => Some(verdict.clone()),
            _ => None,
        };
        let sources = SourceOptions {
            confine_to: Some(vec![project.root().to_owned()]),
            ..SourceOptions::default()
        };
        let mut outcome = gate::deliver_judged(answer, done.judgement, |answer| {
            let make_page = || html::of_suite(answer, &PageOptions::default(), &sources);
            let mut page = None;
            if self.output.is_page() {
                printer.print_rendered(answer, page.insert(make_page()?))?;
            } else {
                printer.print(answer)?;
            }
            match page_file {
                Some(file) => file.write(page.map_or_else(make_page, Ok)?.as_bytes()),
                None => Ok(()),
            }
        })?;
        // A mistake in a limit leaves no verdict to say that a benchmark has failed.
        if !done.run.succeeded() {
            outcome = Outcome::ProgramFailed;
        }
        if self.browse {
            let suites = Suites {
                renames: gate.renames,
                verdict,
                ..Suites::new(done.new, done.old, SourceOptions::default())
            };
            browse::show(Opened::Suite(Box::new(suites)), None)?;
        }
        Ok(outcome)
    }
}
