//! Where a report goes, and how it looks there: colour, width, and the pager.

use std::env;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, anyhow};
use clap::ColorChoice;
use terminal_size::{Height, Width, terminal_size_of};

use super::options::one_of;
use super::output_file::OutputFile;
use super::{Outcome, message};
use crate::platform;
use crate::record::Interrupts;
use crate::render::{Format, Style, render};
use crate::report::{Body, Report};

const FORMATS: [(&str, Format); 4] = [
    ("text", Format::Text),
    ("json", Format::Json),
    ("csv", Format::Csv),
    ("markdown", Format::Markdown),
];

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// text, json, csv or markdown
    #[arg(long, value_name = "F", value_parser = one_of(&FORMATS), default_value = "text", hide_possible_values = true, hide_default_value = true)]
    format: Format,
    /// auto, always or never
    #[arg(
        long,
        value_name = "WHEN",
        default_value_t,
        hide_possible_values = true,
        hide_default_value = true
    )]
    color: ColorChoice,
    /// Shorten names to fit N columns [default: the terminal's]
    #[arg(long, value_name = "N")]
    width: Option<std::num::NonZero<u16>>,
    /// Do not page a long report
    #[arg(long)]
    no_pager: bool,
    /// Write the report to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// A destination that has been checked.
pub struct Printer<'a> {
    args: &'a OutputArgs,
    file: Option<OutputFile>,
}

impl OutputArgs {
    pub fn open(&self) -> Result<Printer<'_>> {
        match self.forced_color() {
            Some(true) => anstream::ColorChoice::Always.write_global(),
            Some(false) => anstream::ColorChoice::Never.write_global(),
            None => {}
        }
        let file = self
            .output
            .as_deref()
            .filter(|path| *path != "-")
            .map(OutputFile::check)
            .transpose()?;
        Ok(Printer { args: self, file })
    }

    fn forced_color(&self) -> Option<bool> {
        let variable = |name: &str| env::var(name).ok().filter(|value| !value.is_empty());
        match (self.color, variable("CARGO_TERM_COLOR").as_deref()) {
            (ColorChoice::Always, _) => Some(true),
            (ColorChoice::Never, _) => Some(false),
            _ if variable("NO_COLOR").is_some() => Some(false),
            _ if variable("CLICOLOR_FORCE").is_some_and(|value| value != "0") => Some(true),
            (_, Some("always")) => Some(true),
            (_, Some("never")) => Some(false),
            _ => None,
        }
    }
}

impl Printer<'_> {
    pub fn print<B: Body>(&self, report: &Report<B>) -> Result<Outcome> {
        let is_terminal = self.file.is_none() && io::stdout().is_terminal();
        let size = terminal_size_of(io::stdout()).filter(|_| is_terminal);
        let is_text = self.args.format == Format::Text;
        let shows_color = || match is_terminal {
            true => env::var_os("TERM").is_none_or(|term| term != "dumb"),
            false => self.file.is_none() && platform::pipes_to_color_pager(),
        };
        let style = Style {
            format: self.args.format,
            color: is_text && self.args.forced_color().unwrap_or_else(shows_color),
            width: self
                .args
                .width
                .map(u16::from)
                .or(size.map(|(Width(width), _)| width))
                .map(usize::from),
        };
        let text = render(report, style);

        // On one screen, the report's own copy is enough.
        if !(is_terminal && is_text && io::stderr().is_terminal()) {
            report
                .warnings
                .iter()
                .for_each(|warning| message::warning(warning));
            report.violations.iter().flatten().for_each(|violation| {
                message::error(&format!("limit exceeded: {}", violation.message))
            });
        }
        let is_long =
            size.is_some_and(|(_, Height(height))| text.lines().count() >= usize::from(height));
        match &self.file {
            Some(file) => file.write(text.as_bytes())?,
            None if is_long && !self.args.no_pager && page(&text).is_some() => {}
            None => to_stdout(text.as_bytes())?,
        }
        Ok(if report.violations.iter().flatten().next().is_some() {
            Outcome::LimitExceeded
        } else {
            Outcome::Success
        })
    }
}

/// A reader that has quit is no error.
pub fn to_stdout(bytes: &[u8]) -> Result<()> {
    match io::stdout()
        .write_all(bytes)
        .and_then(|()| io::stdout().flush())
    {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(anyhow!("cannot write to standard output: {error}"))
        }
        _ => Ok(()),
    }
}

/// `None` if there is no pager to start.
fn page(text: &str) -> Option<()> {
    let words = shlex::split(&env::var("PAGER").unwrap_or_else(|_| "less".to_owned()))?;
    let (pager, arguments) = words.split_first()?;
    // In the pager, Ctrl-C only stops a search.
    let _interrupts = Interrupts::catch();
    let defaults = env::var_os("LESS").unwrap_or_else(|| "FRX".into());
    // The user's own `LESS` may lack `-R`, and the colours would show as codes.
    let raw = Path::new(pager).ends_with("less").then_some("-R");
    let mut child = Command::new(pager)
        .args(arguments)
        .args(raw)
        .env("LESS", defaults)
        .stdin(Stdio::piped())
        .spawn()
        .ok()?;
    // Quitting the pager early breaks the pipe.
    let _ = child.stdin.take()?.write_all(text.as_bytes());
    let _ = child.wait();
    Some(())
}
