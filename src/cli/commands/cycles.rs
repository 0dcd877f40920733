//! `cycles`: recursion, with each cycle as a unit.

use anyhow::Result;

use crate::analysis::groups::By;
use crate::cli::Outcome;
use crate::cli::input::InputArgs;
use crate::cli::options::ReportArgs;
use crate::cli::output::{OutputArgs, Use};
use crate::profile::Detail;
use crate::query::cycles::{self, CyclesOptions};

/// Show recursion, with each cycle as a unit
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo profiler cycles
  cargo profiler cycles --mine --threshold 0")]
pub struct Args {
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub fn run(mut self) -> Result<Outcome> {
        let printer = self.output.open(Use::View)?;
        self.report.refuse_other_rows("cycles", By::Cycle)?;
        let options = CyclesOptions {
            events: self.report.take_events(),
            order: self.report.take_order(),
            cut: self.report.common.take_cut(),
            filter: self.report.common.take_filter(),
            mine: self.report.common.take_mine(),
        };

        let session = self
            .input
            .open(Detail::Functions, &self.report.source_options())?;
        printer.print(&cycles::query(&session, &options)?)
    }
}
