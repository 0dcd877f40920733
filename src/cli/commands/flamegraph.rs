//! `flamegraph`: the stacks as an SVG picture.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::ExitReason;
use crate::cli::input::InputArgs;
use crate::cli::options::CommonArgs;
use crate::cli::output_file::FileArgs;
use crate::profile::Detail;
use crate::query::pictures::{Fineness, flame};
use crate::render::flamegraph;

/// Draw a flame graph as SVG
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo profiler flamegraph -o flame.svg --open
  cargo profiler flamegraph --sort D1mr --invert -o misses.svg
  cargo profiler flamegraph --baseline previous -o change.svg")]
pub struct Args {
    /// Go from the costliest functions up to their callers
    #[arg(long)]
    invert: bool,
    /// Colour by what changed since this profile or saved run
    #[arg(long, value_name = "OLD")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    common: CommonArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    file: FileArgs,
}

impl Args {
    pub fn run(mut self) -> Result<ExitReason> {
        let mut options = self.common.take_flame_options(Fineness::PICTURE);
        options.invert = self.invert;
        self.common.warn_untaken("`flamegraph`");
        let sources = self.common.source_options();

        self.file.write(|| {
            let readings = [Detail::Functions.into(); 2];
            let (old, new) = self
                .input
                .open_with(self.baseline.as_deref(), readings, &sources)?;
            let answer = flame::query(&new, old.as_ref(), &options)?;
            Ok((flamegraph::render(&answer)?.into_bytes(), answer.warnings))
        })
    }
}
