//! `html`: the whole profile as one page.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::input::{self, InputArgs};
use crate::cli::options::{IncludeArgs, RootArgs};
use crate::cli::output_file::FileArgs;
use crate::cli::{Outcome, message};
use crate::layout::page::PageData;
use crate::profile::Detail;
use crate::query::options::{EventChoice, Order};
use crate::query::pictures::page::{self, PageOptions};
use crate::render::html;
use crate::session::Input;
use crate::store::StoreChoice;

/// Write a report as one HTML file that works offline
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo profiler html -o report.html --open
  cargo profiler html --baseline main --no-source -o change.html")]
pub struct Args {
    /// Add what changed since this profile or saved run
    #[arg(long, value_name = "OLD")]
    baseline: Option<PathBuf>,
    /// Embed no source text
    #[arg(long)]
    no_source: bool,
    /// The event that the page starts with
    #[arg(long, value_name = "EVENT", help_heading = "Report")]
    sort: Option<String>,
    /// Derived events to add, such as L1m or CEst
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        help_heading = "Report"
    )]
    show: Vec<String>,
    /// Keep the N costliest functions, and those in the flame graph [default: 2000]
    #[arg(short = 'n', value_name = "N", help_heading = "Report")]
    rows: Option<usize>,
    #[command(flatten)]
    root: RootArgs,
    #[command(flatten)]
    include: IncludeArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    file: FileArgs,
}

impl Args {
    pub fn run(mut self) -> Result<Outcome> {
        if self.sort.take_if(|sort| Order::is_calls(sort)).is_some() {
            message::ignored("--sort calls", "`html`");
        }
        let options = PageOptions {
            events: EventChoice {
                sort: self.sort,
                show: self.show,
            },
            most_functions: self.rows,
            without_source: self.no_source,
        };
        let mut sources = self.include.add_to(self.root.source_options());

        self.file.write(|| {
            let mut old =
                self.input
                    .open_baseline(self.baseline.as_deref(), Detail::Lines, &sources)?;
            let inputs = self.input.resolve()?;
            let store = self.input.runs.lookup().store;
            // Cargo takes longer to name the workspace than a usual profile takes to read.
            let (new, trusted) = rayon::join(
                || input::open(&inputs, Detail::Instructions, &sources),
                || {
                    if options.without_source {
                        return Ok(Vec::new());
                    }
                    trusted_folders(&inputs, &sources.roots, &store)
                },
            );
            sources.confine_to = Some(trusted?);
            let mut new = new?.with_sources(sources);
            new.align(old.as_mut())?;

            let answer = page::query(&new, old.as_ref(), &options)?;
            let html = html::render(&PageData::new(&answer))?;
            Ok((html.into_bytes(), answer.warnings))
        })
    }
}

/// A page is passed on, so a profile from elsewhere must not choose the files that go into it.
fn trusted_folders(
    inputs: &[Input],
    roots: &[String],
    store: &StoreChoice,
) -> Result<Vec<PathBuf>> {
    if !roots.is_empty() {
        return Ok(roots.iter().map(PathBuf::from).collect());
    }
    let Some(project) = store.workspace()? else {
        return Ok(Vec::new());
    };
    // A run holds its own source, so one that may be someone else's has no need of ours.
    for input in inputs {
        if let Input::Run(found) = input
            && !found.run.folder.starts_with(project.store_folder())
        {
            return Ok(Vec::new());
        }
    }
    Ok(vec![project.workspace_root])
}
