//! Where a report goes, and how it looks there: its format, colour and width.

pub mod color;
pub mod github;
mod pager;

use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::ColorChoice;
use same_file::Handle;
use terminal_size::{Height, Width, terminal_size_of};

use super::output_file::{OutputFile, to_stdout};
use super::{ExitReason, Usage, held_messages, message};
use crate::layout::Layout;
use crate::query::Answer;
use crate::render::{Format, Style, render};

/// The values of `--format`. They mirror [`Format`], so that clap stays out of the public API.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum FormatArg {
    Text,
    Json,
    Csv,
    Markdown,
    Github,
    Html,
}

impl From<FormatArg> for Format {
    fn from(format: FormatArg) -> Self {
        match format {
            FormatArg::Text | FormatArg::Html => Self::Text,
            FormatArg::Json => Self::Json,
            FormatArg::Csv => Self::Csv,
            FormatArg::Markdown | FormatArg::Github => Self::Markdown,
        }
    }
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// text, json, csv or markdown; github with `--limit`; html for `bench`
    #[arg(long, value_name = "F", default_value = "text")]
    #[arg(hide_possible_values = true, hide_default_value = true)]
    format: FormatArg,
    /// auto, always or never
    #[arg(long, value_name = "WHEN", default_value_t)]
    #[arg(hide_possible_values = true, hide_default_value = true)]
    color: ColorChoice,
    /// Shorten names to fit N columns [default: the terminal's]
    #[arg(long, value_name = "N")]
    width: Option<NonZero<u16>>,
    /// Do not page a long report
    #[arg(long)]
    no_pager: bool,
    /// Write the report to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// What a report is for, which decides the formats that it has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    View,
    Gate,
    Suite,
}

impl OutputArgs {
    /// For a report that the browser follows, which should not wait for a pager to be quit.
    pub fn skip_pager(&mut self) {
        self.no_pager = true;
    }

    pub fn is_for_github(&self) -> bool {
        self.format == FormatArg::Github
    }

    pub fn is_page(&self) -> bool {
        self.format == FormatArg::Html
    }

    /// Checks the format and the destination, so that they are refused before the slow work.
    pub fn open(&self, report: Use) -> Result<Printer> {
        if self.is_for_github() && report == Use::View {
            let problem =
                "`--format github` reports a gate, and there is none here; use `markdown`";
            bail!(Usage(problem.to_owned()));
        }
        if self.is_page() && report != Use::Suite {
            let problem =
                "`--format html` is for `bench`; `cargo profiler html` writes the page of a run";
            bail!(Usage(problem.to_owned()));
        }
        color::set_up(self.color);
        if self.is_for_github() {
            github::guard_log().context("cannot filter standard error")?;
        }
        Ok(Printer {
            args: self.clone(),
            file: OutputFile::check_unless_stdout(self.output.as_deref())?,
        })
    }
}

/// Prints a report to a destination that has been checked.
pub struct Printer {
    args: OutputArgs,
    /// `None` is standard output.
    file: Option<OutputFile>,
}

impl Printer {
    pub fn print(&self, report: &Answer<impl Layout>) -> Result<ExitReason> {
        if self.args.is_for_github() {
            // The log gets the report too, and standard output nothing but commands.
            let _ = write!(io::stderr(), "\n{}", render(report, Style::default()));
            self.write(&github::commands(report))?;
            github::add_to_summary(report)?;
        } else {
            self.print_rendered(report, &render(report, self.style()))?;
        }
        Ok(ExitReason::Success)
    }

    pub fn print_rendered<T>(&self, report: &Answer<T>, rendered: &str) -> Result<()> {
        if !self.shares_place_with_messages() {
            for warning in &report.warnings {
                message::warning(warning);
            }
            for violation in report.violations.iter().flatten() {
                message::error(&format!("limit exceeded: {}", violation.message));
            }
        }
        self.write(rendered)
    }

    /// Whether the report goes where standard error does. Its own warnings are then enough.
    fn shares_place_with_messages(&self) -> bool {
        let is_text = matches!(self.args.format, FormatArg::Text);
        match (&self.file, Handle::stdout(), Handle::stderr()) {
            (None, ..) if is_text && held_messages::will_follow_the_report() => true,
            (None, Ok(stdout), Ok(stderr)) => stdout == stderr,
            _ => false,
        }
    }

    fn style(&self) -> Style {
        let format = Format::from(self.args.format);
        let terminal_width = self.terminal_size().map(|(Width(width), _)| width);
        let width = self.args.width.map(NonZero::get).or(terminal_width);
        Style {
            format,
            color: format == Format::Text && self.has_color(),
            width: width.map(usize::from),
        }
    }

    fn has_color(&self) -> bool {
        match self.file {
            // The variables are set for a whole session or CI job, and say nothing about one file.
            Some(_) => self.args.color == ColorChoice::Always,
            None => color::on_stdout(),
        }
    }

    /// `None` unless the report goes to a terminal.
    fn terminal_size(&self) -> Option<(Width, Height)> {
        match self.file {
            Some(_) => None,
            None => terminal_size_of(io::stdout()),
        }
    }

    fn write(&self, text: &str) -> Result<()> {
        if let Some(file) = &self.file {
            return file.write(text.as_bytes());
        }
        if self.needs_pager(text) && pager::show(text).is_ok() {
            return Ok(());
        }
        to_stdout(text.as_bytes())
    }

    fn needs_pager(&self, text: &str) -> bool {
        let Some((_, Height(height))) = self.terminal_size() else {
            return false;
        };
        // The shell's next prompt takes a line too.
        !self.args.no_pager && text.lines().count() >= usize::from(height)
    }
}
