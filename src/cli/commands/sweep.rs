//! `sweep`

use std::num::NonZero;
use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexMap;

use crate::cli::input::{Input, Loaded, RunsArgs, detail_for};
use crate::cli::options::ShapeArgs;
use crate::cli::output::OutputArgs;
use crate::cli::output_file::OutputFile;
use crate::cli::progress::Running;
use crate::cli::run_options::{RunArgs, parse_variable};
use crate::cli::{Outcome, Usage, message};
use crate::record::sweep::{Runner, Variable, parse_size, plan};
use crate::record::{Interrupts, Tool};
use crate::render::gnuplot;
use crate::render::plot::Plot;
use crate::report::document::counted;
use crate::report::sweep::{self, Sample};
use crate::store::Run;

/// Show how each function's cost grows with the size of the input
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo profiler sweep --release --bin app --param rows=250,500,1000,2000 -- --rows {rows}
  cargo profiler sweep --release --param len=100,1000 --series how=quick,merge --plot a.svg -- {how} {len}
  cargo profiler sweep --from-runs --x rows --series commit --where target=app")]
pub struct Args {
    /// The sizes; {KEY} in the arguments and in --env values becomes each one
    #[arg(long, value_name = "KEY=1,2,4", value_parser = parse_variable, required_unless_present = "from_runs", conflicts_with_all = ["from_runs", "x", "conditions"])]
    param: Option<Variable>,
    /// Variants, each with its own line; with --from-runs, only the KEY
    #[arg(long, value_name = "KEY=A,B", value_parser = parse_variable)]
    series: Option<Variable>,
    /// callgrind or cachegrind
    #[arg(
        long,
        value_enum,
        default_value_t,
        hide_possible_values = true,
        hide_default_value = true
    )]
    tool: Tool,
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
    shape: ShapeArgs,
    #[command(flatten)]
    runs: RunsArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let printer = self.output.open()?;
        let check = |path: &Option<PathBuf>| path.as_deref().map(OutputFile::check).transpose();
        let (svg_file, script_file) = (check(&self.plot)?, check(&self.gnuplot)?);
        let mut warnings = Vec::new();
        let (key, runs) = match &self.param {
            Some(param) => (param.key.as_str(), self.record(param, &mut warnings)?),
            None => (
                self.x.as_deref().unwrap_or_default(),
                self.runs
                    .store
                    .store()?
                    .runs(&self.runs.conditions)?
                    .at_least_one()?,
            ),
        };
        let outcome = if warnings.is_empty() {
            Outcome::Success
        } else {
            Outcome::ProgramFailed
        };

        let samples = self.samples(key, runs, &mut warnings)?;
        let mut report =
            match sweep::report(&samples, key, &self.shape.shape(), self.function.as_deref()) {
                Ok(report) => report,
                Err(error) => {
                    warnings
                        .iter()
                        .for_each(|warning| message::warning(warning));
                    message::error(&error.to_string());
                    return Ok(if outcome == Outcome::Success {
                        Outcome::Error
                    } else {
                        outcome
                    });
                }
            };
        report.warnings.splice(..0, warnings);
        printer.print(&report)?;
        if svg_file.is_some() || script_file.is_some() {
            let plot = Plot::new(&report.body, self.function.is_none())?;
            svg_file
                .map(|file| file.deliver(plot.svg()?.as_bytes(), self.open))
                .transpose()?;
            script_file
                .map(|file| file.deliver(gnuplot::render(&plot).as_bytes(), false))
                .transpose()?;
        }
        Ok(outcome)
    }

    /// The runs that succeeded, in the order of the plan. Each that did not gets a warning.
    fn record(&self, param: &Variable, warnings: &mut Vec<String>) -> Result<Vec<Run>> {
        let steps = plan(param, self.series.as_ref(), &self.run.invocation())
            .map_err(|error| Usage(error.to_string()))?;
        let settings = self.run.settings(self.tool, &self.shape.shape())?;
        let (recorder, store) = self.run.prepare(settings, &self.runs.store)?;
        let interrupts = Interrupts::catch()?;
        let running = Running::start(format!("0 of {} runs done", steps.len()));
        let runner = Runner {
            recorder: &recorder,
            store: &store,
            interrupts: &interrupts,
            relay: running.relay(),
            parallel: self.parallel,
        };
        let swept = runner.run(&steps, |step, done| {
            running.step_done(&step.label, done, steps.len());
        })?;
        warnings.extend(swept.failures);
        Ok(swept.runs)
    }

    /// One for each size and series, from the newest run that has them.
    fn samples(
        &self,
        key: &str,
        runs: Vec<Run>,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Sample>> {
        let mut newest: IndexMap<(u64, Option<String>), Run> = IndexMap::new();
        let (mut unusable, mut repeated) = (0, 0);
        for run in runs.into_iter().filter(|run| run.meta().contains_key(key)) {
            let series = self
                .series
                .as_ref()
                .map(|series| (run.meta().get(&series.key).cloned(), &series.values));
            let is_wanted = series.as_ref().is_none_or(|(value, wanted)| {
                value
                    .as_ref()
                    .is_some_and(|value| wanted.is_empty() || wanted.contains(value))
            });
            match parse_size(&run.meta()[key]).filter(|_| run.succeeded()) {
                _ if !is_wanted => {}
                Some(size) => {
                    repeated += usize::from(
                        newest
                            .insert((size.to_bits(), series.and_then(|(value, _)| value)), run)
                            .is_some(),
                    )
                }
                None => unusable += 1,
            }
        }
        if unusable > 0 {
            warnings.push(format!(
                "left out {} that failed, or whose `{key}` is not a number above zero",
                counted(unusable, "", "run")
            ));
        }
        if repeated > 0 {
            let runs = counted(repeated, "older", "run");
            warnings.push(format!(
                "left out {runs} with the same `{key}` as a newer one; tell them apart with `--series KEY` or `--where`"
            ));
        }
        let tools: indexmap::IndexSet<_> = newest
            .values()
            .map(|run| run.meta().get(crate::profile::meta_key::TOOL))
            .collect();
        if tools.len() > 1 {
            warnings.push("these runs come from different tools, which count differently; choose one with `--where tool=callgrind`".to_owned());
        }
        let shape = self.shape.shape();
        let sample = |((size, series), run): ((u64, Option<String>), Run)| {
            let loaded = Loaded::read(&[Input::saved(run)], detail_for(&shape))?;
            Ok(Sample::new(
                &loaded.analysis(self.shape.cut.root.as_deref()),
                &shape,
                f64::from_bits(size),
                series,
            )?)
        };
        newest.into_iter().map(sample).collect()
    }
}
