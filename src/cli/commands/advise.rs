//! `advise`: what to change.

use anyhow::Result;

use crate::analysis::groups::By;
use crate::cli::Outcome;
use crate::cli::input::InputArgs;
use crate::cli::options::{IncludeArgs, ReportArgs};
use crate::cli::output::{OutputArgs, Use};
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
    report: ReportArgs,
    #[command(flatten)]
    include: IncludeArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub fn run(mut self) -> Result<Outcome> {
        let printer = self.output.open(Use::View)?;
        self.report.refuse_other_rows("advise", By::Line)?;
        let options = AdviseOptions {
            cut: self.report.common.take_cut(),
            filter: self.report.common.take_filter(),
        };
        // A finding is always on the line that `--mine` finds, so only the flag's crates matter.
        self.report.common.take_mine();
        self.report.warn_untaken("`advise`");
        let sources = self.include.add_to(self.report.source_options());
        let session = self.input.open(Detail::Instructions, &sources)?;
        printer.print(&advice::query(&session, &options))
    }
}
