//! `cycles`

use anyhow::Result;

use crate::analysis::groups::By;
use crate::cli::Outcome;
use crate::cli::input::InputArgs;
use crate::cli::options::ShapeArgs;
use crate::cli::output::OutputArgs;
use crate::profile::Detail;
use crate::report::cycles;

/// Show recursion, with each cycle as a unit
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo profiler cycles
  cargo profiler cycles --mine --threshold 0")]
pub struct Args {
    #[command(flatten)]
    shape: ShapeArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let (printer, shape) = (
            self.output.open()?,
            self.shape.shape_of("cycles", By::Cycle)?,
        );
        let loaded = self.input.load(Detail::Functions)?;
        printer.print(&cycles::report(
            &loaded.analysis(self.shape.cut.root.as_deref()),
            &shape,
        )?)
    }
}
