//! `annotate`

use anyhow::Result;

use crate::analysis::groups::By;
use crate::cli::Outcome;
use crate::cli::input::InputArgs;
use crate::cli::options::{IncludeArgs, ShapeArgs};
use crate::cli::output::OutputArgs;
use crate::profile::Detail;
use crate::report::annotate::{self, AnnotateOptions};

/// Show source with a cost on each line
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo profiler annotate --mine
  cargo profiler annotate --function words::stats --context 5
  cargo profiler annotate --file src/parser.rs -I ../checkout callgrind.out.1234")]
pub struct Args {
    /// Only the lines of the functions that match
    #[arg(long, value_name = "PATTERN")]
    function: Option<String>,
    /// Only the lines of this file
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    /// Lines to show around each costly one
    #[arg(long, value_name = "N", default_value_t = 3)]
    context: u32,
    #[command(flatten)]
    shape: ShapeArgs,
    #[command(flatten)]
    include: IncludeArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let (printer, shape) = (
            self.output.open()?,
            self.shape.shape_of("annotate", By::Line)?,
        );
        let loaded = self.input.load(Detail::Branches)?;
        let analysis = loaded.analysis(self.shape.cut.root.as_deref());
        let options = AnnotateOptions {
            function: self.function,
            file: self.file,
            context: self.context,
        };
        printer.print(&annotate::report(
            &analysis,
            &loaded.sources(&analysis, &self.include.include),
            &shape,
            &options,
        )?)
    }
}
