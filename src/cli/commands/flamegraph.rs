//! `flamegraph`

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::Outcome;
use crate::cli::input::InputArgs;
use crate::cli::options::CutArgs;
use crate::cli::output_file::FileArgs;
use crate::profile::Detail;
use crate::render::flamegraph;
use crate::report::flame::{self, PICTURE_RESOLUTION};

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
    cut: CutArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    file: FileArgs,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        self.file.write(|| {
            let old = self
                .input
                .load_baseline(self.baseline.as_ref(), Detail::Functions)?;
            let (new, root) = (
                self.input.load(Detail::Functions)?,
                self.cut.root.as_deref(),
            );
            let old = old.as_ref().map(|old| old.analysis(root));
            let flame = flame::report(
                &new.analysis(root),
                old.as_ref(),
                &self.cut.shape(),
                self.invert,
                PICTURE_RESOLUTION,
            )?;
            Ok((flamegraph::render(&flame)?.into_bytes(), flame.warnings))
        })
    }
}
