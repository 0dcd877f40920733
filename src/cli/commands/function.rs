//! `function`

use anyhow::Result;

use crate::cli::Outcome;
use crate::cli::input::InputArgs;
use crate::cli::options::{NamesakeArgs, ShapeArgs};
use crate::cli::output::OutputArgs;
use crate::profile::Detail;
use crate::report::function;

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
    shape: ShapeArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let (printer, shape) = (self.output.open()?, self.shape.shape());
        let loaded = self.input.load(Detail::Lines)?;
        let analysis = loaded.analysis(self.shape.cut.root.as_deref());
        printer.print(&function::report(
            &analysis,
            &shape,
            &self.namesakes.selector(&self.pattern),
        )?)
    }
}
