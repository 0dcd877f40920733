//! `sweep`: how each function's cost grows with the size of the input.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use crate::cli::input::{self, RunsArgs};
use crate::cli::options::ReportArgs;
use crate::cli::output::{OutputArgs, Use};
use crate::cli::output_file::OutputFile;
use crate::cli::progress::{Running, Terminal};
use crate::cli::run_options::{RunArgs, parse_variable};
use crate::cli::{ExitReason, Usage, message};
use crate::job::sweep::{SweepJob, plan};
use crate::profile::needs_dhat;
use crate::query::sweep::runs::Variable;
use crate::query::sweep::{self, Sample, SweepOptions, SweepRows, runs};
use crate::record::{Interrupts, Settings, Tool};
use crate::render::gnuplot;
use crate::render::plot::Plot;
use crate::store::Run;

/// Show how each function's cost grows with the size of the input
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo profiler sweep --release --bin app --param rows=250,500,1000,2000 -- --rows {rows}
  cargo profiler sweep --release --param len=100,1000 --series how=quick,merge --plot a.svg \
-- {how} {len}
  cargo profiler sweep --from-runs --x rows --series commit --where target=app")]
pub struct Args {
    /// The sizes; {KEY} in the arguments and in --env values becomes each one
    #[arg(long, value_name = "KEY=1,2,4", value_parser = parse_variable)]
    #[arg(required_unless_present = "from_runs")]
    #[arg(conflicts_with_all = ["from_runs", "x", "conditions"])]
    param: Option<Variable>,
    /// Variants, each with its own line; with --from-runs, only the KEY
    #[arg(long, value_name = "KEY=A,B", value_parser = parse_variable)]
    series: Option<Variable>,
    /// callgrind, cachegrind or heap [default: heap for one of its events, else callgrind]
    #[arg(long, value_enum, hide_possible_values = true)]
    tool: Option<Tool>,
    /// How many runs to make side by side
    #[arg(long, value_name = "N", default_value = "1")]
    parallel: NonZero<usize>,
    /// Run nothing, and use saved runs
    #[arg(long, requires = "x")]
    from_runs: bool,
    /// With --from-runs, the metadata that holds the size
    #[arg(long, value_name = "KEY")]
    x: Option<String>,
    /// Only the functions that match
    #[arg(long, value_name = "PATTERN")]
    function: Option<String>,
    /// Also draw cost against size
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Also write that plot as a gnuplot script
    #[arg(long, value_name = "FILE.gp")]
    gnuplot: Option<PathBuf>,
    /// Open the plot
    #[arg(long, requires = "plot")]
    open: bool,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    runs: RunsArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub fn run(mut self) -> Result<ExitReason> {
        let printer = self.output.open(Use::View)?;
        let svg_file = self.plot.as_deref().map(OutputFile::check).transpose()?;
        let script_file = self.gnuplot.as_deref().map(OutputFile::check).transpose()?;
        let is_about_heap = self.report.named_events().any(needs_dhat);
        let tool = self.tool.unwrap_or(if is_about_heap {
            Tool::Dhat
        } else {
            Tool::Callgrind
        });
        // Saved runs may have events that no recording of ours has.
        let settings = (!self.from_runs)
            .then(|| self.run.settings(tool, &self.report))
            .transpose()?;
        let options = self.take_options()?;
        self.report.warn_untaken(match options.rows {
            SweepRows::Matching(_) => "`sweep --function`",
            SweepRows::Costliest { .. } => "`sweep`",
        });

        if self.from_runs {
            self.run
                .warn_untaken("`sweep --from-runs`, which picks runs by `--where`");
        }

        let (runs, mut warnings) = match self.param.as_ref().zip(settings) {
            Some((param, settings)) => self.record(param, settings)?,
            None => {
                let lookup = self.runs.lookup(self.run.manifest());
                (lookup.runs()?.at_least_one()?, Vec::new())
            }
        };
        let failed = (!warnings.is_empty()).then_some(ExitReason::ProgramFailed);
        let samples = self.take_samples(runs, &options, &mut warnings)?;

        let mut answer = match sweep::query(&samples, &options) {
            Ok(answer) => answer,
            Err(error) => {
                // The warnings say why runs are missing, which is most often the cause.
                for warning in &warnings {
                    message::warning(warning);
                }
                message::error(&error.to_string());
                return Ok(failed.unwrap_or(ExitReason::Error));
            }
        };
        answer.warnings.splice(..0, warnings);
        printer.print(&answer)?;

        if let Some(file) = svg_file {
            file.deliver(Plot::new(&answer.data)?.svg()?.as_bytes(), self.open)?;
        }
        if let Some(file) = script_file {
            file.deliver(gnuplot::render(&Plot::new(&answer.data)?).as_bytes(), false)?;
        }
        Ok(failed.unwrap_or(ExitReason::Success))
    }

    fn take_options(&mut self) -> Result<SweepOptions, Usage> {
        self.report.refuse_calls("a sweep follows costs")?;
        let size_name = match &self.param {
            Some(param) => param.key.clone(),
            None => self.x.clone().unwrap_or_default(),
        };
        let rows = match self.function.take() {
            Some(pattern) => SweepRows::Matching(pattern),
            None => SweepRows::Costliest {
                cut: self.report.common.take_cut(),
                filter: self.report.common.take_filter(),
            },
        };
        Ok(SweepOptions {
            size_name,
            event: self.report.common.take_event(),
            grouping: self.report.take_grouping(),
            rows,
        })
    }

    /// The usable runs, and why the others are not.
    fn record(&self, param: &Variable, settings: Settings) -> Result<(Vec<Run>, Vec<String>)> {
        let steps = plan(param, self.series.as_ref(), &self.run.invocation())
            .map_err(|error| Usage(error.to_string()))?;
        let runnable = self.run.runnable(settings)?;
        let store = self.runs.store.open(runnable.project().ok())?;
        let recorder = runnable.build_own(&Terminal)?;
        let interrupts = Interrupts::catch()?;
        let running = Arc::new(Running::start(format!("0 of {} runs done", steps.len())));
        let job = SweepJob {
            recorder: &recorder,
            store: &store,
            interrupts: &interrupts,
            relay: running.clone(),
            parallel: self.parallel,
        };
        Ok(job.run(&steps, |step, done| {
            running.step_done(&step.label, done, steps.len());
        }))
    }

    fn take_samples(
        &self,
        runs: Vec<Run>,
        options: &SweepOptions,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Sample>> {
        let sources = self.report.source_options();
        let mut samples = Vec::new();
        for picked in runs::pick(runs, &options.size_name, self.series.as_ref(), warnings) {
            let session = input::open(&[picked.run.into()], options.grouping.detail(), &sources)?;
            samples.push(Sample::take(&session, picked.size, picked.series, options)?);
        }
        Ok(samples)
    }
}
