//! `advise`: what to change.

use anyhow::Result;

use crate::analysis::groups::By;
use crate::cli::ExitReason;
use crate::cli::options::IncludeArgs;
use crate::cli::table::TableArgs;
use crate::profile::Detail;
use crate::query::advice::{self, AdviseOptions};

/// Say what to change, ranked by measured cost
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo profiler advise                         Findings of at least 1% of the latest run
  cargo profiler advise --benchmark parse/large
  cargo profiler advise --hide default-hasher --format json")]
pub struct Args {
    #[command(flatten)]
    table: TableArgs,
    #[command(flatten)]
    include: IncludeArgs,
}

impl Args {
    pub fn run(mut self) -> Result<ExitReason> {
        let printer = self.table.printer()?;
        let report = &mut self.table.report;
        report.refuse_other_rows("advise", By::Line)?;
        let options = AdviseOptions {
            cut: report.common.take_cut(),
            filter: report.common.take_filter(),
        };
        // A finding is always on the line that `--mine` finds, so only the flag's crates matter.
        report.common.take_mine();
        report.warn_untaken("`advise`");
        let sources = self.include.add_to(report.source_options());
        let session = self.table.input.open(Detail::Instructions, &sources)?;
        printer.print(&advice::query(&session, &options))
    }
}
