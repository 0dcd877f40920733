//! `html`: a whole profile or suite as one page.

use std::path::PathBuf;

use anyhow::Result;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use crate::cli::input::{self, InputArgs};
use crate::cli::options::{IncludeArgs, RootArgs};
use crate::cli::output_file::FileArgs;
use crate::cli::{ExitReason, message};
use crate::layout::{self, page::PageData};
use crate::profile::Detail;
use crate::query::Answer;
use crate::query::bench::{self, SuiteReport};
use crate::query::options::{EventChoice, Order};
use crate::query::pictures::page::{self, PageOptions};
use crate::render::html::{self, BenchmarkPage};
use crate::session::{Input, SourceOptions};
use crate::store::StoreChoice;

const FUNCTIONS_OF_A_BENCHMARK: usize = 100;
const FAILED_ITS_GATE: &str =
    "this suite did not pass its gate; `bench --format html` shows a verdict";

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
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    #[arg(help_heading = "Report")]
    show: Vec<String>,
    /// Keep the N costliest functions, and those in the flame graph [default: 2000, or 100 for each benchmark]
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
    pub fn run(mut self) -> Result<ExitReason> {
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
            let (old, new) = self.input.resolve_with(self.baseline.as_deref(), &[])?;
            let store = self.input.runs.lookup().store;
            let mut trusted = Vec::new();
            if !options.without_source {
                trusted = trusted_folders(&new, &sources.roots, &store)?;
            }
            sources.confine_to = Some(trusted);

            if let Some((old, new)) = input::open_suites(old.as_deref(), &new)? {
                let mut answer = bench::query(&new, old.as_ref(), &[])?;
                if new.run.record.failed_gate {
                    answer.warnings.push(FAILED_ITS_GATE.to_owned());
                }
                let html = of_suite(&answer, &options, &sources)?;
                return Ok((html.into_bytes(), answer.warnings));
            }
            let readings = [Detail::Lines.into(), Detail::Instructions.into()];
            let (old, new) = input::open_aligned(old.as_deref(), &new, readings, &sources)?;
            let answer = page::query(&new, old.as_ref(), &options)?;
            let html = html::render(&PageData::new(&answer))?;
            Ok((html.into_bytes(), answer.warnings))
        })
    }
}

pub fn of_suite(
    answer: &Answer<SuiteReport>,
    options: &PageOptions,
    sources: &SourceOptions,
) -> Result<String> {
    let options = PageOptions {
        most_functions: options.most_functions.or(Some(FUNCTIONS_OF_A_BENCHMARK)),
        ..options.clone()
    };
    let pages = answer.data.rows.par_iter().map(|row| {
        let Some((old, new)) = row.open(sources)? else {
            return Ok(None);
        };
        let page = page::query(&new, old.as_ref(), &options)?;
        Ok(Some(BenchmarkPage::new(&row.label, &PageData::new(&page))?))
    });
    let pages: Vec<Option<BenchmarkPage>> = pages.collect::<Result<_>>()?;
    Ok(html::render_suite(&layout::document(answer), &pages)?)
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
