//! `cycles`: recursion, with each cycle as a unit.

use anyhow::Result;

use crate::analysis::groups::By;
use crate::cli::ExitReason;
use crate::cli::table::TableArgs;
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
    table: TableArgs,
}

impl Args {
    pub fn run(mut self) -> Result<ExitReason> {
        let printer = self.table.printer()?;
        let report = &mut self.table.report;
        report.refuse_other_rows("cycles", By::Cycle)?;
        let options = CyclesOptions {
            events: report.take_events(),
            order: report.take_order(),
            cut: report.common.take_cut(),
            filter: report.common.take_filter(),
            mine: report.common.take_mine(),
        };

        let session = self.table.open(Detail::Functions)?;
        printer.print(&cycles::query(&session, &options)?)
    }
}
