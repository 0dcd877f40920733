//! `tree`

use anyhow::Result;

use crate::analysis::groups::By;
use crate::cli::Outcome;
use crate::cli::input::InputArgs;
use crate::cli::options::{NamesakeArgs, ShapeArgs};
use crate::cli::output::OutputArgs;
use crate::profile::Detail;
use crate::report::tree::{self, TreeOptions};

/// Show the call tree, from where the cost starts to branch
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo profiler tree --depth 3
  cargo profiler tree --from Parser::expr --threshold 2
  cargo profiler tree --invert                  From the costliest functions up to their callers")]
pub struct Args {
    /// Start at this function
    #[arg(long, value_name = "PATTERN", conflicts_with = "all")]
    from: Option<String>,
    /// Start at the roots, with the loader and the runtime
    #[arg(long)]
    all: bool,
    /// Go from the costliest functions up to their callers
    #[arg(long)]
    invert: bool,
    /// Show at most N levels below the start
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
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
        let (printer, shape) = (
            self.output.open()?,
            self.shape.shape_of("tree", By::Function)?,
        );
        let loaded = self.input.load(Detail::Functions)?;
        let from = self.from.map(|pattern| self.namesakes.selector(&pattern));
        let options = TreeOptions {
            from,
            all: self.all,
            invert: self.invert,
            depth: self.depth,
        };
        printer.print(&tree::report(
            &loaded.analysis(self.shape.cut.root.as_deref()),
            &shape,
            &options,
        )?)
    }
}
