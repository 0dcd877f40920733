//! `browse`: a profile in the terminal, to explore.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use crate::browse::{self, Opened, Palette};
use crate::cli::input::{self, InputArgs};
use crate::cli::options::{IncludeArgs, RootArgs};
use crate::cli::output::color;
use crate::cli::{Outcome, message};
use crate::query::bench::OpenSuite;
use crate::query::options::Order;
use crate::session::{Input, SourceOptions};
use crate::store::Run;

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
    pub fn run(mut self) -> Result<Outcome> {
        require_terminal()?;
        color::set_up(clap::ColorChoice::Auto);
        if self.sort.take_if(|sort| Order::is_calls(sort)).is_some() {
            message::ignored("--sort calls", "`browse`");
        }
        let lookup = self.input.runs.lookup();
        let old = self.baseline.map(|name| lookup.resolve(&name));
        let old = old.transpose()?;
        let sources = self.include.add_to(self.root.source_options());

        let opened = open(&self.input.resolve()?, old.as_deref(), sources)?;
        show(opened, self.sort)?;
        Ok(Outcome::Success)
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

fn open(new: &[Input], old: Option<&[Input]>, sources: SourceOptions) -> Result<Opened> {
    let Some(suite) = as_suite(new) else {
        let old = old.map(|old| input::open(old, Opened::BASELINE_DETAIL, &sources));
        let mut old = old.transpose()?;
        let mut new = input::open(new, Opened::DETAIL, &sources)?;
        new.align(old.as_mut())?;
        return Ok(Opened::profile(new, old));
    };
    let old = match old.map(as_suite) {
        None => None,
        Some(Some(old)) => Some(OpenSuite::open(old)?),
        Some(None) => {
            bail!("a suite's baseline must be a suite; pick one benchmark with `--benchmark NAME`")
        }
    };
    Ok(Opened::suite(OpenSuite::open(suite)?, old, sources))
}

fn as_suite(inputs: &[Input]) -> Option<Run> {
    match inputs {
        [Input::Run(found)] if found.run.is_suite() => Some(found.run.clone()),
        _ => None,
    }
}
