//! `runs`

use anyhow::Result;

use crate::cli::Outcome;
use crate::cli::input::RunsArgs;
use crate::cli::message;
use crate::cli::output::OutputArgs;
use crate::report::runs;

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
    runs: RunsArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let (printer, store) = (self.output.open()?, self.runs.store.store()?);
        if !self.delete.is_empty() {
            for name in &self.delete {
                message::status("Deleted", &format!("run {}", store.delete(name)?.id));
            }
            return Ok(Outcome::Success);
        }
        let all = store.runs(&self.runs.conditions)?;
        let newest = &all.runs[self
            .rows
            .map_or(0, |rows| all.runs.len().saturating_sub(rows))..];
        printer.print(&runs::report(
            newest,
            all.unreadable
                .iter()
                .map(|(_, error)| error.to_string())
                .collect(),
        ))
    }
}
