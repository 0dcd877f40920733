//! The report that `report`, `callgrind` and `cachegrind` print: a table, or a diff with a
//! baseline.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::gate::GateArgs;
use super::options::{IncludeArgs, ReportArgs};
use super::output::{OutputArgs, Printer};
use super::{Outcome, Usage, input, message};
use crate::profile::Detail;
use crate::query::compare::diff::{self, DiffOptions};
use crate::query::top::{self, TopOptions, inlining_hint};
use crate::session::{Input, Session, SourceOptions};

#[derive(clap::Args)]
pub struct ViewArgs {
    #[command(flatten)]
    pub report: ReportArgs,
    /// List the functions or lines of one crate, module, type, file or object
    #[arg(
        long,
        value_name = "NAME",
        conflicts_with = "baseline",
        help_heading = "Report"
    )]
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
    /// Makes the report a diff, as `--baseline` does.
    pub fn compare_with(&mut self, baseline: &str) {
        self.baseline = Some(baseline.into());
    }

    /// Checks all that can be checked before there is a profile, since a recording takes long.
    pub fn into_view(mut self) -> Result<View<PathBuf>> {
        let has_default_rows =
            self.report.has_default_rows() && self.within.is_none() && !self.source;
        let question = match self.baseline.take() {
            Some(baseline) => {
                Question::Diff(baseline, self.report.take_diff_options(&self.gate.renames)?)
            }
            None => {
                self.gate.refuse_growth_limits("`--baseline OLD`")?;
                if !self.gate.renames.is_empty() && self.gate.limits.is_empty() {
                    message::ignored("--rename", "a report without `--baseline` or `--limit`");
                }
                Question::Top(self.take_top_options()?)
            }
        };
        Ok(View {
            question,
            has_default_rows,
            printer: self.output.open()?,
            sources: self.include.add_to(self.report.source_options()),
            gate: self.gate,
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

/// A report that waits for its profile. The baseline `B` is a name at first, and then a session.
pub struct View<B> {
    question: Question<B>,
    /// No option says what a row stands for.
    has_default_rows: bool,
    printer: Printer,
    pub sources: SourceOptions,
    gate: GateArgs,
}

enum Question<B> {
    Top(TopOptions),
    Diff(B, DiffOptions),
}

impl<B> View<B> {
    /// The event that `--sort` names.
    pub fn event(&self) -> Option<String> {
        match &self.question {
            Question::Top(options) => options.events.sort.clone(),
            Question::Diff(_, options) => options.events.sort.clone(),
        }
    }

    /// The coarsest reading of a profile that serves this report.
    pub fn detail(&self) -> Detail {
        self.gate.detail(match &self.question {
            Question::Top(_) if self.has_default_rows && self.sources.roots.is_empty() => {
                Detail::Overview
            }
            Question::Top(options) => options.detail(),
            Question::Diff(_, options) => options.grouping.detail(),
        })
    }
}

impl View<PathBuf> {
    /// Reads the baseline, if there is one. `resolve` says what its name stands for.
    pub fn open_baseline(
        self,
        resolve: impl FnOnce(&Path) -> Result<Vec<Input>>,
    ) -> Result<View<Session>> {
        let detail = self.detail();
        let Self {
            question,
            has_default_rows,
            printer,
            sources,
            gate,
        } = self;
        let question = match question {
            Question::Top(options) => Question::Top(options),
            Question::Diff(name, options) => {
                Question::Diff(input::open(&resolve(&name)?, detail, &sources)?, options)
            }
        };
        Ok(View {
            question,
            has_default_rows,
            printer,
            sources,
            gate,
        })
    }
}

impl View<Session> {
    /// The name of the saved run that a limit is checked against, if there is one.
    pub fn gated_by(&self) -> Option<&str> {
        match &self.question {
            Question::Diff(baseline, _) if !self.gate.limits.is_empty() => {
                baseline.saved_run()?.run.record.name.as_deref()
            }
            _ => None,
        }
    }

    pub fn print(&self, inputs: &[Input]) -> Result<Outcome> {
        let mut detail = self.detail();
        // The report of a saved run ends with its hottest lines.
        if detail > Detail::Overview && inputs.iter().any(Input::is_run) {
            detail = Detail::Lines;
        }
        let reading = match &self.question {
            Question::Top(options) if !options.needs_chains() && self.gate.limits.is_empty() => {
                detail.without_chains()
            }
            _ => detail.into(),
        };
        let session = input::open(inputs, reading, &self.sources)?;
        match &self.question {
            Question::Diff(baseline, options) => {
                let answer = diff::query(baseline, &session, options)?;
                self.gate
                    .print_with_verdict(&self.printer, answer, Some(baseline), &session)
            }
            Question::Top(options) => {
                let options = if self.has_default_rows {
                    options.by_default_for(&session)
                } else {
                    options.clone()
                };
                let answer = top::query(&session, &options)?;
                let hint = inlining_hint::find(&answer.data);
                let outcome =
                    self.gate
                        .print_with_verdict(&self.printer, answer, None, &session)?;
                if let Some(hint) = hint {
                    message::hint(&hint);
                }
                Ok(outcome)
            }
        }
    }
}
