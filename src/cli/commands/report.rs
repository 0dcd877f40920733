//! `report`: the totals and the costliest rows of a profile.

use anyhow::Result;

use crate::cli::Outcome;
use crate::cli::input::InputArgs;
use crate::cli::view::ViewArgs;

/// Show totals and the costliest rows
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo profiler report --mine --by line        The lines of yours that cause the cost
  cargo profiler report --by crate              Which crates it is spent in
  cargo profiler report callgrind.out.1234 -n 20 --inclusive
  cargo profiler report --limit Ir=5000000      Exit with 3 above that many instructions")]
pub struct Args {
    #[command(flatten)]
    view: ViewArgs,
    #[command(flatten)]
    input: InputArgs,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let lookup = self.input.runs.lookup();
        let view = self
            .view
            .into_view()?
            .open_baseline(|name| Ok(lookup.resolve(name)?))?;

        view.print(&self.input.resolve()?)
    }
}
