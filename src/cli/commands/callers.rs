//! `callers`: who causes the calls to a function.

use anyhow::Result;
use regex::Regex;

use crate::analysis::select::pattern::regex;
use crate::cli::Outcome;
use crate::cli::input::InputArgs;
use crate::cli::options::{NamesakeArgs, ReportArgs};
use crate::cli::output::{OutputArgs, Use};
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
    report: ReportArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub fn run(mut self) -> Result<Outcome> {
        let printer = self.output.open(Use::View)?;
        let selector = self.namesakes.selector(self.pattern);
        let options = self.report.take_callers_options(self.skip);

        let detail = options.grouping.groups().detail();
        let session = self.input.open(detail, &self.report.source_options())?;
        let callees = callers::find_callees(&session, &selector)?;
        printer.print(&callers::query(&session, callees, &options)?)
    }
}
