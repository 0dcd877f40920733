//! `--limit`, which every command that prints a report or a diff takes.

use anyhow::{Result, bail};

use super::output::Printer;
use super::{Outcome, message};
use crate::analysis::groups::stable::Rename;
use crate::layout::Layout;
use crate::profile::Detail;
use crate::query::compare::gate;
use crate::query::compare::limit::Limit;
use crate::query::{Answer, QueryError};
use crate::session::Session;

#[derive(clap::Args)]
#[command(next_help_heading = "Compare")]
pub struct GateArgs {
    /// Exit with 3 past EVENT=2% of growth or EVENT=5000000; add ,floor=COUNT to ignore small
    /// costs, and @PATTERN for functions
    #[arg(long = "limit", value_name = "LIMIT")]
    pub limits: Vec<Limit>,
    /// Rewrite names on both sides before they are matched
    #[arg(long = "rename", value_name = "s/RE/TEXT/")]
    pub renames: Vec<Rename>,
}

impl GateArgs {
    /// The coarsest reading of a profile that serves the limits, and a report that needs `least`.
    pub fn detail(&self, least: Detail) -> Detail {
        self.limits.iter().map(Limit::detail).fold(least, Ord::max)
    }

    /// Prints an answer with the verdict. A gate that cannot be checked fails after the report.
    pub fn print_with_verdict(
        &self,
        printer: &Printer,
        mut answer: Answer<impl Layout>,
        old: Option<&Session>,
        new: &Session,
    ) -> Result<Outcome> {
        if self.limits.is_empty() {
            return printer.print(&answer);
        }
        match gate::check(&self.limits, old, new, &self.renames) {
            Ok(verdict) => {
                answer.violations = Some(verdict.violations);
                answer.warnings.extend(verdict.warnings);
                printer.print(&answer)
            }
            Err(error) => print_unchecked(printer, &mut answer, &error),
        }
    }

    /// A missing baseline is a gate that cannot be checked, and exits as such, not as wrong usage.
    pub fn refuse_growth_limits(&self, remedy: &str) -> Result<()> {
        if let Some(limit) = self.limits.iter().find(|limit| limit.needs_baseline()) {
            bail!("`--limit {limit}` limits growth, so it needs a baseline; add {remedy}");
        }
        Ok(())
    }
}

/// Prints an answer whose limits cannot be checked, and then why.
pub fn print_unchecked(
    printer: &Printer,
    answer: &mut Answer<impl Layout>,
    error: &QueryError,
) -> Result<Outcome> {
    let warning = "the gate failed, because its limits could not be checked";
    answer.warnings.push(warning.to_owned());
    printer.print(answer)?;
    message::error(&error.to_string());
    Ok(Outcome::Error)
}
