//! `html`

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::Outcome;
use crate::cli::input::InputArgs;
use crate::cli::options::IncludeArgs;
use crate::cli::output_file::FileArgs;
use crate::profile::Detail;
use crate::record::Project;
use crate::render::html;
use crate::report::page;
use crate::report::shape::Shape;
use crate::source::finder::{Search, Sources};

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
    /// Where your code lives [default: the run's workspace]
    #[arg(long, value_name = "DIR", help_heading = "Report")]
    root: Option<PathBuf>,
    #[command(flatten)]
    include: IncludeArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    file: FileArgs,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        self.file.write(|| {
            let old = self
                .input
                .load_baseline(self.baseline.as_ref(), Detail::Functions)?;
            let (new, root) = (self.input.load(Detail::Lines)?, self.root.as_deref());
            let (analysis, old) = (
                new.analysis(root),
                old.as_ref().map(|old| old.analysis(root)),
            );

            // A page is passed on, so a profile from elsewhere must not choose the files in it.
            let mut trusted: Vec<PathBuf> =
                new.workspaces.iter().chain(&self.root).cloned().collect();
            if trusted.is_empty() && !self.no_source {
                trusted.extend(Project::find(None).map(|project| project.root().to_owned()));
            }
            let search = Search {
                confine_to: Some(trusted),
                ..new.search(&analysis, &self.include.include)
            };
            let sources = (!self.no_source).then(|| Sources::new(&new.profile, search));
            let shape = Shape {
                sort: self.sort.clone(),
                show: self.show.clone(),
                rows: self.rows,
                ..Shape::default()
            };
            let page = page::report(&analysis, sources.as_ref(), old.as_ref(), &shape)?;
            Ok((html::render(&page)?.into_bytes(), page.warnings))
        })
    }
}
