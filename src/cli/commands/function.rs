//! `function`: one function's cost, callers and call sites.

use anyhow::Result;

use crate::cli::ExitReason;
use crate::cli::options::NamesakeArgs;
use crate::cli::table::TableArgs;
use crate::profile::Detail;
use crate::query::function;

/// Show one function's cost, callers and call sites
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo profiler function words::count
  cargo profiler function strcmp --object libc callgrind.out.1234")]
pub struct Args {
    /// A full name, a `::`-suffix of one, or a regular expression
    pattern: String,
    #[command(flatten)]
    namesakes: NamesakeArgs,
    #[command(flatten)]
    table: TableArgs,
}

impl Args {
    pub fn run(mut self) -> Result<ExitReason> {
        let printer = self.table.printer()?;
        let report = &mut self.table.report;
        let selector = self.namesakes.selector(self.pattern);
        let options = report.take_callers_options(None);

        let session = self.table.open(Detail::Lines)?;
        let choice = selector.one(session.analysis())?;
        let mut answer = function::query(&session, choice.function, &options)?;
        answer.warnings.extend(choice.warning);
        printer.print(&answer)
    }
}
