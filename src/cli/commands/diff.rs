//! `diff`: what changed between two profiles.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::ExitReason;
use crate::cli::gate::{self, GateArgs};
use crate::cli::input::{self, LookupArgs};
use crate::cli::options::ReportArgs;
use crate::cli::output::{OutputArgs, Use};
use crate::query::compare::diff;
use crate::store::LATEST;

/// Show what changed between two profiles, and whether that is allowed
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo profiler diff previous                  The latest run against the one before it
  cargo profiler diff main --mine --sort D1mr
  cargo profiler diff base.callgrind --limit Ir=2% --limit Ir=5%@parse --format markdown")]
pub struct Args {
    /// The profile or saved run from before the change
    old: PathBuf,
    /// The one from after it
    #[arg(default_value = LATEST)]
    new: PathBuf,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    runs: LookupArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub fn run(mut self) -> Result<ExitReason> {
        let printer = self.output.open(Use::Gate)?;
        let gate = self.gate.into_gate(&self.output);
        let options = self.report.take_diff_options(&gate.renames)?;

        let lookup = self.runs.lookup();
        let detail = gate.detail(options.grouping.detail());
        let sources = self.report.source_options();
        let new = lookup.resolve(&self.new)?;
        let old = lookup.resolve_baseline(&self.old, &new, &gate.renames)?;
        let mut old = input::open(&old, detail, &sources)?;
        let mut new = input::open(&new, detail, &sources)?;
        let judgement = gate.check(Some(&old), &new);
        new.align(Some(&mut old), &gate.renames)?;
        gate::print_judged(&printer, diff::query(&old, &new, &options)?, judgement)
    }
}
