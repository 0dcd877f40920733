//! `--limit`, which every command that prints a report or a diff takes.

use anyhow::{Result, bail};

use super::output::{OutputArgs, Printer};
use super::{ExitReason, message};
use crate::analysis::select::Rename;
use crate::layout::Layout;
use crate::query::Answer;
use crate::query::gate::{BreachDetail, Gate, Judgement, Limit, Status};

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
    pub fn into_gate(self, output: &OutputArgs) -> Gate {
        Gate {
            limits: self.limits,
            renames: self.renames,
            detail: if output.is_for_github() {
                BreachDetail::AdviceAndLines
            } else {
                BreachDetail::Advice
            },
        }
    }

    /// For a command without a baseline, which `remedy` would give it. A limit on growth is then a gate
    /// that cannot be checked, and exits as such, not as wrong usage.
    pub fn check_without_baseline(&self, remedy: &str) -> Result<()> {
        if !self.renames.is_empty() && self.limits.is_empty() {
            message::ignored("--rename", "a report without a baseline or a limit");
        }
        if let Some(limit) = self.limits.iter().find(|limit| limit.needs_baseline()) {
            bail!("`--limit {limit}` limits growth, so it needs a baseline; add {remedy}");
        }
        Ok(())
    }
}

/// Prints an answer with the verdict. A gate that cannot be checked fails after the report.
pub fn print_judged(
    printer: &Printer,
    answer: Answer<impl Layout>,
    judgement: Option<Judgement>,
) -> Result<ExitReason> {
    deliver_judged(answer, judgement, |answer| printer.print(answer).map(drop))
}

pub fn deliver_judged<T>(
    mut answer: Answer<T>,
    judgement: Option<Judgement>,
    deliver: impl FnOnce(&Answer<T>) -> Result<()>,
) -> Result<ExitReason> {
    let (status, error) = match judgement {
        None => (Status::Passed, None),
        Some(Ok(verdict)) => {
            let (status, error) = (verdict.status(), verdict.why_unchecked());
            answer.violations = Some(verdict.violations);
            answer.warnings.extend(verdict.warnings);
            (status, Some(error))
        }
        Some(Err(error)) => (Status::NoVerdict, Some(error)),
    };
    if status == Status::NoVerdict {
        let warning = "the gate failed, because its limits could not be checked";
        answer.warnings.push(warning.to_owned());
    }
    deliver(&answer)?;
    Ok(match status {
        Status::Passed => ExitReason::Success,
        Status::Over => ExitReason::LimitExceeded,
        Status::Failed => ExitReason::ProgramFailed,
        Status::NoVerdict => {
            if let Some(error) = error {
                message::error(&error.to_string());
            }
            ExitReason::Error
        }
    })
}
