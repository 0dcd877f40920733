//! What every view that prints a table takes: how to shape it, what to read, and where it goes.

use anyhow::Result;

use super::input::InputArgs;
use super::options::ReportArgs;
use super::output::{OutputArgs, Printer, Use};
use crate::profile::Detail;
use crate::session::Session;

#[derive(clap::Args)]
pub struct TableArgs {
    #[command(flatten)]
    pub report: ReportArgs,
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl TableArgs {
    pub fn printer(&self) -> Result<Printer> {
        self.output.open(Use::View)
    }

    /// Call it once `--mine` has been taken, since that may name crates.
    pub fn open(&self, detail: Detail) -> Result<Session> {
        self.input.open(detail, &self.report.source_options())
    }
}
