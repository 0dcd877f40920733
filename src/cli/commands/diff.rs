//! `diff`, and the gate that other commands share with it.

use std::path::PathBuf;
use std::slice;

use anyhow::Result;

use crate::analysis::Analysis;
use crate::analysis::difference::Rename;
use crate::cli::input::{Loaded, RunsArgs, detail_for};
use crate::cli::options::ShapeArgs;
use crate::cli::output::{OutputArgs, Printer};
use crate::cli::{Outcome, message};
use crate::report::gate::{self, Limit};
use crate::report::{Body, Report, diff};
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
    shape: ShapeArgs,
    #[command(flatten)]
    runs: RunsArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let printer = self.output.open()?;
        let load = |name| {
            self.runs
                .load(slice::from_ref(name), |_| detail_for(&self.shape.shape()))
        };
        self.gate
            .show_diff(&load(&self.old)?, &load(&self.new)?, &self.shape, &printer)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Compare")]
pub struct GateArgs {
    /// Exit with 3 past EVENT=2% of growth or EVENT=5000000; add @PATTERN for functions
    #[arg(long = "limit", value_name = "LIMIT")]
    pub limits: Vec<Limit>,
    /// Rewrite names on both sides before they are matched
    #[arg(long = "rename", value_name = "s/RE/TEXT/")]
    renames: Vec<Rename>,
}

impl GateArgs {
    pub fn show_diff(
        &self,
        old: &Loaded,
        new: &Loaded,
        shape: &ShapeArgs,
        printer: &Printer,
    ) -> Result<Outcome> {
        let (old, new) = (
            old.analysis(shape.cut.root.as_deref()),
            new.analysis(shape.cut.root.as_deref()),
        );
        self.show(
            diff::report(&old, &new, &shape.shape(), &self.renames)?,
            Some(&old),
            &new,
            printer,
        )
    }

    /// Prints a report with the verdict. A gate that cannot be checked fails after the report.
    pub fn show<B: Body>(
        &self,
        mut report: Report<B>,
        old: Option<&Analysis>,
        new: &Analysis,
        printer: &Printer,
    ) -> Result<Outcome> {
        match gate::check(&self.limits, old, new, &self.renames) {
            Ok(_) if self.limits.is_empty() => printer.print(&report),
            Ok(verdict) => {
                report.violations = Some(verdict.violations);
                report.warnings.extend(verdict.warnings);
                printer.print(&report)
            }
            Err(error) => {
                report
                    .warnings
                    .push("the gate failed, because its limits could not be checked".to_owned());
                printer.print(&report)?;
                message::error(&error.to_string());
                Ok(Outcome::Error)
            }
        }
    }
}
