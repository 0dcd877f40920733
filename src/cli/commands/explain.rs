//! `explain`: why a line or a function costs so much.

use std::path::Path;

use anyhow::Result;

use crate::analysis::groups::By;
use crate::analysis::select::pattern::is_named;
use crate::cli::ExitReason;
use crate::cli::input::InputArgs;
use crate::cli::options::{IncludeArgs, NamesakeArgs};
use crate::cli::table::TableArgs;
use crate::profile::Detail;
use crate::query::explain::subject::{self, Found};
use crate::query::explain::{self, ExplainOptions};
use crate::session::{Session, SourceOptions};
use crate::store::{LATEST, PREVIOUS};

/// Show what the cost of a line or a function is made of
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo profiler explain                        The hottest line of your code
  cargo profiler explain src/words.rs:22 --sort D1mr
  cargo profiler explain Parser::expr before")]
pub struct Args {
    /// A line, or a function by its name or label [default: your hottest line]
    #[arg(value_name = "FILE:LINE|PATTERN")]
    place: Option<String>,
    #[command(flatten)]
    namesakes: NamesakeArgs,
    #[command(flatten)]
    table: TableArgs,
    #[command(flatten)]
    include: IncludeArgs,
}

impl Args {
    pub fn run(mut self) -> Result<ExitReason> {
        let printer = self.table.printer()?;
        let report = &mut self.table.report;
        report.refuse_other_rows("explain", By::Line)?;
        let options = ExplainOptions {
            events: report.take_events(),
            cut: report.common.take_cut(),
        };
        // A line is always explained as `--mine` counts it, so only the flag's crates matter.
        report.common.take_mine();
        report.warn_untaken("`explain`");
        let mut sources = self.include.add_to(report.source_options());

        if let Some(profile) = self
            .place
            .take_if(|place| is_profile(place, &self.table.input, &sources))
        {
            self.table.input.add_first(profile.into());
        }
        let mut session = self.table.input.open(Detail::Instructions, &sources)?;
        let found: Found = match self.place {
            None => {
                self.namesakes.warn_untaken("`explain` without a PATTERN");
                let event = session
                    .profile()
                    .measure_or_first(options.events.sort.as_deref())?;
                subject::hottest_line(session.analysis(), &event)?.into()
            }
            Some(place) => match subject::parse_place(&place) {
                Some((path, line)) => {
                    self.namesakes.warn_untaken("a line");
                    if let Some(dependency) = subject::dependency_of(session.analysis(), path) {
                        sources.crates.push(dependency);
                        session = session.with_sources(sources);
                    }
                    subject::line(session.analysis(), path, line)?.into()
                }
                None => subject::function(session.analysis(), &self.namesakes.selector(place))?,
            },
        };

        let mut answer = explain::query(&session, found.subject, &options)?;
        answer.warnings.extend(found.warning);
        printer.print(&answer)
    }
}

/// Whether the first argument is a PROFILE, and the place was left out.
fn is_profile(word: &str, input: &InputArgs, sources: &SourceOptions) -> bool {
    let path = Path::new(word);
    if word == "-" || path.is_file() || (word.contains('/') && path.is_dir()) {
        return true;
    }
    if input.names_profiles() || word.contains(':') || input.runs.lookup().run(word).is_err() {
        return false;
    }
    // A run may be called `main`, as a function is. The function wins.
    let is_function = |latest: Session| {
        let functions = &latest.analysis().functions;
        functions
            .name_ids()
            .any(|name| is_named(functions.text(name), word))
    };
    word == LATEST
        || word == PREVIOUS
        || !input
            .open(Detail::Functions, sources)
            .is_ok_and(is_function)
}
