//! `callers`: who causes the calls to a function.

use anyhow::Result;
use regex::Regex;

use crate::analysis::select::pattern::regex;
use crate::cli::ExitReason;
use crate::cli::options::NamesakeArgs;
use crate::cli::table::TableArgs;
use crate::query::callers;

/// Show who causes the calls to a function
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo profiler callers malloc --mine --sort calls        Which of your functions allocate
  cargo profiler callers 'malloc|calloc|realloc' --mine --by line
  cargo profiler callers memcpy --skip '^(alloc|core)::'")]
pub struct Args {
    /// A full name, a `::`-suffix of one, or a regular expression; it may match several
    pattern: String,
    /// Look through the callers that match, and charge theirs
    #[arg(long, value_name = "RE", value_parser = regex)]
    skip: Option<Regex>,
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
        let options = report.take_callers_options(self.skip);

        let detail = options.grouping.groups().detail();
        let session = self.table.open(detail)?;
        let callees = callers::find_callees(&session, &selector)?;
        printer.print(&callers::query(&session, callees, &options)?)
    }
}
