//! `callers`

use anyhow::Result;
use regex::Regex;

use crate::analysis::pattern::regex;
use crate::cli::Outcome;
use crate::cli::input::{InputArgs, detail_for};
use crate::cli::options::{NamesakeArgs, ShapeArgs};
use crate::cli::output::OutputArgs;
use crate::report::callers;

/// Show who causes the calls to a function
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo profiler callers malloc --mine --sort calls        Which of your functions allocate
  cargo profiler callers malloc --mine --by line           And on which lines
  cargo profiler callers memcpy --skip '^(alloc|core)::'")]
pub struct Args {
    /// A full name, a `::`-suffix of one, or a regular expression
    pattern: String,
    /// Look through the callers that match, and charge theirs
    #[arg(long, value_name = "RE", value_parser = regex)]
    skip: Option<Regex>,
    #[command(flatten)]
    namesakes: NamesakeArgs,
    #[command(flatten)]
    shape: ShapeArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let (printer, shape) = (self.output.open()?, self.shape.shape());
        let loaded = self.input.load(detail_for(&shape))?;
        let analysis = loaded.analysis(self.shape.cut.root.as_deref());
        printer.print(&callers::report(
            &analysis,
            &shape,
            &self.namesakes.selector(&self.pattern),
            self.skip.as_ref(),
        )?)
    }
}
