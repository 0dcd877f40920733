//! `report`: the totals and the costliest rows of a profile.

use anyhow::Result;

use crate::cli::Outcome;
use crate::cli::input::{self, InputArgs};
use crate::cli::view::ViewArgs;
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
        let view = self.view.into_view(false)?;
        let baseline = view.baseline.as_deref();
        let mut old = self
            .input
            .open_baseline(baseline, view.detail(), &view.sources)?;

        let inputs = self.input.resolve()?;
        let reading = view.reading(inputs.iter().any(Input::is_run));
        let mut new = input::open(&inputs, reading, &view.sources)?;
        new.align(old.as_mut())?;
        view.print(
            old.as_ref(),
            &new,
            view.gate.check(old.as_ref(), &new),
            Vec::new(),
            None,
        )
    }
}
