//! `runs`: list the saved runs, or delete some.

use anyhow::Result;

use crate::cli::input::LookupArgs;
use crate::cli::output::{OutputArgs, Use};
use crate::cli::{ExitReason, message};
use crate::query::runs;

/// List the saved runs, or delete one
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo profiler runs --where target=app --where 'args~large'
  cargo profiler runs --format csv              With all metadata
  cargo profiler runs --delete before")]
pub struct Args {
    /// Delete the run with this name or id
    #[arg(long, value_name = "NAME", conflicts_with_all = ["conditions", "rows"])]
    delete: Vec<String>,
    /// Show only the newest N
    #[arg(short = 'n', value_name = "N")]
    rows: Option<usize>,
    #[command(flatten)]
    runs: LookupArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub fn run(self) -> Result<ExitReason> {
        let printer = self.output.open(Use::View)?;
        let lookup = self.runs.lookup();
        message::ignored_if_given(&[("--benchmark", lookup.benchmark.is_some())], "`runs`");
        if self.delete.is_empty() {
            return printer.print(&runs::query(lookup.runs()?, self.rows));
        }

        let store = lookup.store.find()?;
        for name in &self.delete {
            let run = store.delete(name)?;
            message::status("Deleted", &format!("run {}", run.id));
        }
        Ok(ExitReason::Success)
    }
}
