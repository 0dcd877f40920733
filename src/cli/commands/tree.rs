//! `tree`: the call tree.

use anyhow::Result;

use crate::analysis::groups::By;
use crate::cli::ExitReason;
use crate::cli::options::NamesakeArgs;
use crate::cli::table::TableArgs;
use crate::profile::Detail;
use crate::query::tree::{self, TreeOptions, TreeStart};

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
    table: TableArgs,
}

impl Args {
    pub fn run(mut self) -> Result<ExitReason> {
        let printer = self.table.printer()?;
        let report = &mut self.table.report;
        report.refuse_other_rows("tree", By::Function)?;
        let mut options = TreeOptions {
            events: report.take_events(),
            order: report.take_order(),
            cut: report.common.take_cut(),
            filter: report.common.take_filter(),
            mine: report.common.take_mine(),
            start: if self.all {
                TreeStart::Roots
            } else {
                TreeStart::Program
            },
            invert: self.invert,
            depth: self.depth,
        };
        if self.from.is_none() {
            self.namesakes.warn_untaken("`tree` without `--from`");
        }

        let session = self.table.open(Detail::Functions)?;
        let mut warning = None;
        if let Some(pattern) = self.from {
            let choice = tree::find_start(&session, &self.namesakes.selector(pattern))?;
            options.start = TreeStart::Function(choice.function);
            warning = choice.warning;
        }
        let mut answer = tree::query(&session, &options)?;
        answer.warnings.extend(warning);
        printer.print(&answer)
    }
}
