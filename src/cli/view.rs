//! The report that `report`, `callgrind` and `cachegrind` print: a table, or a diff with a
//! baseline.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::gate::{self, GateArgs};
use super::options::{IncludeArgs, ReportArgs};
use super::output::{OutputArgs, Printer, Use};
use super::{ExitReason, Usage, message};

use crate::profile::{Detail, Reading};
use crate::query::compare::diff::{self, DiffOptions};
use crate::query::gate::{Gate, Judgement, Measurement};
use crate::query::top::{self, TopOptions, inlining_hint};
use crate::session::{Session, SourceOptions};

#[derive(clap::Args)]
pub struct ViewArgs {
    #[command(flatten)]
    pub report: ReportArgs,
    /// List the functions or lines of one crate, module, type, file or object
    #[arg(long, value_name = "NAME", conflicts_with = "baseline")]
    #[arg(help_heading = "Report")]
    within: Option<String>,
    /// Append the source of each function in the table
    #[arg(long, conflicts_with = "baseline", help_heading = "Report")]
    source: bool,
    #[command(flatten)]
    include: IncludeArgs,
    /// Show what changed since this profile or saved run
    #[arg(long, value_name = "OLD", help_heading = "Compare")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

impl ViewArgs {
    /// Checks all that can be checked before there is a profile, since a recording takes long.
    ///
    /// With `is_diff`, the command has a baseline that `--baseline` does not name.
    pub fn into_view(mut self, is_diff: bool) -> Result<View> {
        let has_default_rows =
            self.report.has_default_rows() && self.within.is_none() && !self.source;
        let question = if is_diff || self.baseline.is_some() {
            Question::Diff(self.report.take_diff_options(&self.gate.renames)?)
        } else {
            self.gate.check_without_baseline("`--baseline OLD`")?;
            Question::Top(self.take_top_options()?)
        };
        Ok(View {
            question,
            has_default_rows,
            printer: self.output.open(Use::Gate)?,
            sources: self.include.add_to(self.report.source_options()),
            baseline: self.baseline,
            gate: self.gate.into_gate(&self.output),
        })
    }

    fn take_top_options(&mut self) -> Result<TopOptions, Usage> {
        let options = TopOptions {
            events: self.report.take_events(),
            order: self.report.take_order(),
            cut: self.report.common.take_cut(),
            filter: self.report.common.take_filter(),
            grouping: self.report.take_grouping(),
            within: self.within.take(),
            with_source: self.source,
        };
        options.check().map_err(|error| Usage(error.to_string()))?;
        Ok(options)
    }
}

/// A report that waits for its profile.
pub struct View {
    question: Question,
    /// No option says what a row stands for.
    has_default_rows: bool,
    printer: Printer,
    pub sources: SourceOptions,
    pub baseline: Option<PathBuf>,
    pub gate: Gate,
}

enum Question {
    Top(TopOptions),
    Diff(DiffOptions),
}

impl View {
    /// The event that `--sort` names.
    pub fn event(&self) -> Option<String> {
        match &self.question {
            Question::Top(options) => options.events.sort.clone(),
            Question::Diff(options) => options.events.sort.clone(),
        }
    }

    /// The coarsest reading of a profile that serves this report.
    pub fn detail(&self) -> Detail {
        self.gate.detail(match &self.question {
            Question::Top(_) if self.has_default_rows && self.sources.roots.is_empty() => {
                Detail::Overview
            }
            Question::Top(options) => options.detail(),
            Question::Diff(options) => options.grouping.detail(),
        })
    }

    /// How to read the profile that is reported on.
    pub fn reading(&self, is_saved_run: bool) -> Reading {
        let mut detail = self.detail();
        // The report of a saved run ends with its hottest lines.
        if detail > Detail::Overview && is_saved_run {
            detail = Detail::Lines;
        }
        match &self.question {
            Question::Top(options) if !options.needs_chains() && self.gate.limits.is_empty() => {
                detail.without_chains()
            }
            _ => detail.into(),
        }
    }

    pub fn print(
        &self,
        old: Option<&Session>,
        new: &Session,
        judgement: Option<Judgement>,
        about_baseline: Vec<String>,
        timed: Option<[Measurement; 2]>,
    ) -> Result<ExitReason> {
        let options = match &self.question {
            Question::Top(options) if self.has_default_rows => options.by_default_for(new),
            Question::Top(options) => options.clone(),
            Question::Diff(options) => {
                let old = old.context("a diff needs a baseline")?;
                let mut answer = diff::query(old, new, options)?;
                answer.warnings.extend(about_baseline);
                if let Some([old, new]) = &timed {
                    answer.add_clock(old, new);
                }
                return gate::print_judged(&self.printer, answer, judgement);
            }
        };
        let answer = top::query(new, &options)?;
        let hint = inlining_hint::find(&answer.data);
        let reason = gate::print_judged(&self.printer, answer, judgement)?;
        if let Some(hint) = hint {
            message::hint(&hint);
        }
        Ok(reason)
    }
}
