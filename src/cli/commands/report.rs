//! `report`, whose options `callgrind` and `cachegrind` take too.

use std::path::PathBuf;

use anyhow::Result;

use super::diff::GateArgs;
use crate::cli::input::{InputArgs, Loaded, detail_for};
use crate::cli::options::{IncludeArgs, ShapeArgs};
use crate::cli::output::{OutputArgs, Printer};
use crate::cli::{Outcome, message};
use crate::profile::Detail;
use crate::report::flat::{self, FlatOptions};

/// Show totals and the costliest rows
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo profiler report --mine --by line        The lines of yours that cause the cost
  cargo profiler report --by crate              Which crates it is spent in
  cargo profiler report callgrind.out.1234 -n 20 --inclusive
  cargo profiler report --limit Ir=5000000      Exit with 3 above that many instructions")]
pub struct Args {
    #[command(flatten)]
    view: ViewArgs,
    #[command(flatten)]
    input: InputArgs,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let (view, printer) = (&self.view, self.view.open()?);
        let baseline = self
            .input
            .load_baseline(view.baseline.as_ref(), view.detail())?;
        view.show(
            &self.input.load_for_report(view.detail())?,
            baseline.as_ref(),
            &printer,
        )
    }
}

#[derive(clap::Args)]
pub struct ViewArgs {
    #[command(flatten)]
    pub shape: ShapeArgs,
    /// List the functions of one crate, module, type, file or object
    #[arg(
        long,
        value_name = "NAME",
        conflicts_with = "baseline",
        help_heading = "Report"
    )]
    within: Option<String>,
    /// Append the source of each function in the table
    #[arg(long, conflicts_with = "baseline", help_heading = "Report")]
    source: bool,
    #[command(flatten)]
    include: IncludeArgs,
    /// Show what changed since this profile or saved run
    #[arg(long, value_name = "OLD", help_heading = "Compare")]
    pub baseline: Option<PathBuf>,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl ViewArgs {
    /// Checks all that can be checked before there is a profile.
    pub fn open(&self) -> Result<Printer<'_>> {
        if let Some(limit) = self
            .gate
            .limits
            .iter()
            .find(|limit| limit.needs_baseline() && self.baseline.is_none())
        {
            anyhow::bail!(
                "`--limit {limit}` limits growth, so it needs a baseline; add `--baseline OLD`"
            );
        }
        self.output.open()
    }

    pub fn detail(&self) -> Detail {
        if self.source {
            Detail::Lines
        } else {
            detail_for(&self.shape.shape())
        }
    }

    pub fn show(
        &self,
        loaded: &Loaded,
        baseline: Option<&Loaded>,
        printer: &Printer,
    ) -> Result<Outcome> {
        if let Some(baseline) = baseline {
            return self.gate.show_diff(baseline, loaded, &self.shape, printer);
        }
        let (analysis, shape) = (
            loaded.analysis(self.shape.cut.root.as_deref()),
            self.shape.shape(),
        );
        let options = FlatOptions {
            within: self.within.clone(),
            source: self.source,
        };
        let report = flat::report(
            &analysis,
            &loaded.sources(&analysis, &self.include.include),
            &shape,
            &options,
        )?;
        let outcome = self.gate.show(report, None, &analysis, printer)?;
        flat::inlining_hint(&analysis, &shape)
            .filter(|_| self.within.is_none())
            .inspect(|hint| message::hint(hint));
        Ok(outcome)
    }
}
