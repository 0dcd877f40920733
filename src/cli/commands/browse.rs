//! `browse`: a profile in the terminal, to explore.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::browse::{self, Opened, Palette, Suites};
use crate::cli::input::{self, InputArgs};
use crate::cli::options::{IncludeArgs, RootArgs};
use crate::cli::output::color;
use crate::cli::{ExitReason, message};
use crate::query::options::Order;

/// Explore a profile in the terminal
#[derive(clap::Args)]
#[command(after_help = "\
`?` lists the keys, and `q` quits.

Examples:
  cargo profiler browse                         The latest run, or the benchmarks of a suite
  cargo profiler browse --baseline main --sort D1mr
  cargo profiler callgrind --release --browse   Record first")]
pub struct Args {
    /// Add what changed since this profile or saved run
    #[arg(long, value_name = "OLD")]
    baseline: Option<PathBuf>,
    /// The event to start with
    #[arg(long, value_name = "EVENT", help_heading = "Report")]
    sort: Option<String>,
    #[command(flatten)]
    root: RootArgs,
    #[command(flatten)]
    include: IncludeArgs,
    #[command(flatten)]
    input: InputArgs,
}

impl Args {
    pub fn run(mut self) -> Result<ExitReason> {
        require_terminal()?;
        color::set_up(clap::ColorChoice::Auto);
        if self.sort.take_if(|sort| Order::is_calls(sort)).is_some() {
            message::ignored("--sort calls", "`browse`");
        }
        let (old, new) = self.input.resolve_with(self.baseline.as_deref(), &[])?;
        let sources = self.include.add_to(self.root.source_options());

        let opened = match input::open_suites(old.as_deref(), &new)? {
            Some((old, new)) => Opened::Suite(Box::new(Suites::new(new, old, sources))),
            None => {
                let readings = [Opened::BASELINE_DETAIL.into(), Opened::DETAIL.into()];
                let (old, new) = input::open_aligned(old.as_deref(), &new, readings, &sources)?;
                Opened::profile(new, old)
            }
        };
        show(opened, self.sort)?;
        Ok(ExitReason::Success)
    }
}

pub fn require_terminal() -> Result<()> {
    ensure!(
        browse::is_available(),
        "browsing needs a terminal; `cargo profiler report` prints to a pipe or a file"
    );
    Ok(())
}

pub fn show(opened: Opened, event: Option<String>) -> Result<()> {
    let has_color = color::on_stdout();
    browse::run(opened, event, Palette { has_color })
}
