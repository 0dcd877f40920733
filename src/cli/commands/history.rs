//! `history`: which commit changed what a benchmark costs.

use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::cli::gate::{self, GateArgs};
use crate::cli::input::StoreArgs;
use crate::cli::output::{OutputArgs, Use};
use crate::cli::output_file::OutputFile;
use crate::cli::progress::Terminal;
use crate::cli::suite_options::{SuiteArgs, describe_jobs};
use crate::cli::{ExitReason, Usage};
use crate::job::{Baseline, Cargo, ChosenLimits, Counter, HistoryJob};
use crate::query::gate::BreachDetail;
use crate::query::history::{self, Search};
use crate::record::{CommitRange, Manifest, Project, changed_files};
use crate::render::trend;

/// Measure the benchmarks at each commit of a range, and find the commits that moved them
#[derive(clap::Args)]
#[command(mut_arg("jobs", describe_jobs), mut_arg("limits", describe_limits))]
#[command(after_help = "\
Examples:
  cargo profiler history v1.2.0..HEAD --bisect
  cargo profiler history HEAD~20.. parse --limit Ir=5% --plot trend.svg")]
pub struct Args {
    /// Git's A..B; it follows first parents, and starts with A itself
    range: String,
    #[command(flatten)]
    suite: SuiteArgs,
    /// Measure the two ends, and then only what it takes to find the steps between them
    #[arg(long, help_heading = "Compare")]
    bisect: bool,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    output: OutputArgs,
    /// Also draw the trends into this SVG file
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    plot: Option<PathBuf>,
}

fn describe_limits(option: clap::Arg) -> clap::Arg {
    option.help("A step is what crosses EVENT=2% [default: 1% of Ir]; exit with 3 if B is past it against A")
}

impl Args {
    pub fn run(self) -> Result<ExitReason> {
        let mut limits = self.gate.limits.iter();
        if let Some(limit) = limits.find(|limit| limit.is_on_time() || limit.pattern.is_some()) {
            bail!(Usage(format!(
                "`--limit {limit}` does not apply to `history`, which keeps only totals of counts; \
                 check it with `bench --against`"
            )));
        }
        let printer = self.output.open(Use::Gate)?;
        let plot = self.plot.as_deref().map(OutputFile::check).transpose()?;
        let gate = self.gate.into_gate(&self.output);
        let target = self.suite.target();
        let project = Project::find(target.manifest.as_deref())?;
        let manifest = Manifest::read(&project)?;
        let mut request = self.suite.request()?;
        ChosenLimits::new(&gate.limits, &manifest, &Baseline::None)?
            .add_events(&mut request.settings)?;
        let range = CommitRange::find(&self.range, &project)?;
        let mut cargo = Cargo::new(request, &project, target, manifest, &Terminal)?;
        cargo.is_quiet = true;

        let job = HistoryJob {
            checksum: cargo.checksum()?,
            counter: Counter {
                jobs: self.suite.jobs(),
                store: &self.store.open(Some(&project))?,
                progress: &Terminal,
            },
        };
        let search = Search::new(gate.limits, gate.renames, self.bisect);
        let history = job.run(cargo, range.commits, search)?;
        let mut answer = history::query(&history, &|old, new| {
            changed_files(project.root(), old, new)
        });
        answer.warnings.splice(..0, range.warning);
        let has_counts = answer.data.series.iter().any(|it| !it.counted().is_empty());
        let svg = plot.is_some().then(|| trend::svg(&answer.data));
        let mut judgement = history.judge(BreachDetail::AdviceAndLines);
        if let Some(Ok(verdict)) = &mut judgement {
            for breach in &mut verdict.violations {
                breach.root = project.root().to_str().map(str::to_owned);
            }
            for breach in verdict.accepted.clone() {
                let commit = breach.accepted_by.unwrap_or_default();
                verdict.warn(format!("accepted by {commit:.7}: {}", breach.message));
            }
        }
        let reason = gate::print_judged(&printer, answer, judgement)?;

        if !has_counts {
            bail!(
                "no commit of the range has a benchmark that could be counted; `cargo profiler bench --list` shows those of your checkout"
            );
        }
        if let (Some(file), Some(svg)) = (plot, svg) {
            file.deliver(svg?.as_bytes(), false)?;
        }
        Ok(reason)
    }
}
