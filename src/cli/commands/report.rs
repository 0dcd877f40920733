//! `report`: the totals and the costliest rows of a profile.

use anyhow::Result;

use crate::cli::Outcome;
use crate::cli::input::InputArgs;
use crate::cli::view::ViewArgs;
use crate::profile::Detail;
use crate::session::Input;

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

        let inputs = self.input.resolve()?;
        // The report of a saved run ends with its hottest lines.
        let detail = if inputs.iter().any(Input::is_run) {
            Detail::Lines
        } else {
            view.detail()
        };
        view.print(&inputs, detail)
    }
}
