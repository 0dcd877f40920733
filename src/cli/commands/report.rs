//! `report`: the totals and the costliest rows of a profile.

use anyhow::Result;

use crate::cli::ExitReason;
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
    pub fn run(self) -> Result<ExitReason> {
        let view = self.view.into_view(false)?;
        let renames = &view.gate.renames;
        let (old, inputs) = self.input.resolve_with(view.baseline.as_deref(), renames)?;
        let mut old = old
            .map(|old| input::open(&old, view.detail(), &view.sources))
            .transpose()?;
        let reading = view.reading(inputs.iter().any(Input::is_run));
        let mut new = input::open(&inputs, reading, &view.sources)?;
        let judgement = view.gate.check(old.as_ref(), &new);
        new.align(old.as_mut(), renames)?;
        view.print(old.as_ref(), &new, judgement, Vec::new(), None)
    }
}
