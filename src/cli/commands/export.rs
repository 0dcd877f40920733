//! `export`

use anyhow::Result;

use crate::cli::Outcome;
use crate::cli::input::InputArgs;
use crate::cli::options::CutArgs;
use crate::cli::output_file::FileArgs;
use crate::profile::Detail;
use crate::render::{callgrind, dot, folded, pprof};
use crate::report;
use crate::report::flame::{self, EXPORT_RESOLUTION};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Export {
    Folded,
    Pprof,
    Dot,
    Callgrind,
}

/// Write a profile in another tool's format
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo profiler export --to callgrind -o baseline.callgrind      To commit, or to pass between CI jobs
  cargo profiler export --to callgrind a.out b.out -o sum.out     In place of cg_merge
  cargo profiler export --to pprof -o profile.pb.gz
  cargo profiler export --to dot --threshold 2 -o calls.dot")]
pub struct Args {
    /// The format. Only folded and dot are cut by the report options
    #[arg(long, value_name = "FORMAT")]
    to: Export,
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
            let loaded = self.input.load(if matches!(self.to, Export::Callgrind) {
                Detail::Lines
            } else {
                Detail::Functions
            })?;
            let (analysis, shape) = (
                || loaded.analysis(self.cut.root.as_deref()),
                self.cut.shape(),
            );
            let mut warnings = report::warnings(&loaded.profile);
            let bytes = match self.to {
                Export::Callgrind => callgrind::render(&loaded.profile).into_bytes(),
                Export::Pprof => pprof::render(&analysis())?,
                Export::Dot => dot::render(&analysis(), &shape)?.into_bytes(),
                Export::Folded => {
                    let flame = flame::report(&analysis(), None, &shape, false, EXPORT_RESOLUTION)?;
                    // The format has no place to say so.
                    let estimate = flame.exact_share.filter(|&share| share < 100.0);
                    warnings.clone_from(&flame.warnings);
                    warnings.extend(estimate.map(|share| {
                        format!(
                            "{share:.1}% of the cost has an exact stack; the rest is an estimate"
                        )
                    }));
                    folded::render(&flame).into_bytes()
                }
            };
            Ok((bytes, warnings))
        })
    }
}
