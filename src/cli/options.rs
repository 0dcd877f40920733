//! The flags that shape a report, and how they become a query's options.
//!
//! Every view accepts the same flags, so that a command line can be changed from one view to the
//! next. A command *takes* the flags that its query has a use for, which unsets them here. Those
//! that are left get a warning.

use std::mem::take;
use std::path::{self, PathBuf};

use regex::Regex;

use super::{Usage, message};
use crate::analysis::Selector;
use crate::analysis::groups::callers::CallerGrouping;
use crate::analysis::groups::{By, Grouping};
use crate::analysis::select::Rename;
use crate::analysis::select::pattern::regex;
use crate::query::callers::CallersOptions;
use crate::query::compare::diff::DiffOptions;
use crate::query::options::{Cut, EventChoice, NameFilter, Order};
use crate::query::pictures::Fineness;
use crate::query::pictures::flame::FlameOptions;
use crate::session::SourceOptions;
use crate::source::paths::tidy;

/// The values of `--by`. They mirror [`By`], so that clap stays out of the public API.
#[derive(Clone, Copy, clap::ValueEnum)]
enum ByArg {
    Function,
    Line,
    File,
    Type,
    Module,
    Crate,
    Object,
    Thread,
    Cycle,
}

impl From<ByArg> for By {
    fn from(by: ByArg) -> Self {
        match by {
            ByArg::Function => Self::Function,
            ByArg::Line => Self::Line,
            ByArg::File => Self::File,
            ByArg::Type => Self::Type,
            ByArg::Module => Self::Module,
            ByArg::Crate => Self::Crate,
            ByArg::Object => Self::Object,
            ByArg::Thread => Self::Thread,
            ByArg::Cycle => Self::Cycle,
        }
    }
}

fn parse_percentage(text: &str) -> Result<f64, &'static str> {
    match text.trim_end_matches('%').parse() {
        Ok(share @ 0.0..=100.0) => Ok(share),
        _ => Err("give a percentage from 0 to 100"),
    }
}

/// The flags that tables and pictures have in common.
#[derive(clap::Args)]
#[command(next_help_heading = "Report")]
pub struct CommonArgs {
    /// Event to rank by, such as Ir, D1mr, L1m or CEst; or `calls`
    #[arg(long, value_name = "EVENT")]
    sort: Option<String>,
    /// Hide what is under this percentage; 0 shows all [default for rows: 0.5]
    #[arg(long, value_name = "PCT", value_parser = parse_percentage)]
    threshold: Option<f64>,
    /// Show at most N rows
    #[arg(short = 'n', value_name = "N")]
    rows: Option<usize>,
    /// Keep the names that match
    #[arg(long, value_name = "RE", value_parser = regex)]
    filter: Option<Regex>,
    /// Drop the names that match
    #[arg(long, value_name = "RE", value_parser = regex)]
    hide: Option<Regex>,
    /// Charge libraries to the code of yours, or of CRATEs, that caused them
    #[arg(long, value_name = "CRATE", num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    mine: Option<Vec<String>>,
    /// The crates of `--mine`, once that has been taken.
    #[arg(skip)]
    crates: Vec<String>,
    #[command(flatten)]
    root: RootArgs,
}

impl CommonArgs {
    /// Takes `--sort` if it names an event.
    pub fn take_event(&mut self) -> Option<String> {
        self.sort.take_if(|sort| !Order::is_calls(sort))
    }

    pub fn take_cut(&mut self) -> Cut {
        Cut {
            threshold: self.threshold.take(),
            most_rows: self.rows.take(),
        }
    }

    pub fn take_filter(&mut self) -> NameFilter {
        NameFilter {
            keep: self.filter.take(),
            hide: self.hide.take(),
        }
    }

    pub fn take_mine(&mut self) -> bool {
        let Some(crates) = self.mine.take() else {
            return false;
        };
        self.crates = crates;
        true
    }

    pub fn source_options(&self) -> SourceOptions {
        SourceOptions {
            crates: self.crates.clone(),
            ..self.root.source_options()
        }
    }

    /// Warns of each flag that was given and not taken. `view` is what the user asked for.
    pub fn warn_untaken(&self, view: &str) {
        if let Some(sort) = &self.sort {
            message::ignored(&format!("--sort {sort}"), view);
        }
        let flags = [
            ("--threshold", self.threshold.is_some()),
            ("-n", self.rows.is_some()),
            ("--filter", self.filter.is_some()),
            ("--hide", self.hide.is_some()),
            ("--mine", self.mine.is_some()),
        ];
        message::ignored_if_given(&flags, view);
    }

    /// `--threshold` replaces the default.
    pub fn take_fineness(&mut self, default: Fineness) -> Fineness {
        self.threshold
            .take()
            .map_or(default, Fineness::of_threshold)
    }

    pub fn take_flame_options(&mut self, default: Fineness) -> FlameOptions {
        FlameOptions {
            event: self.take_event(),
            fineness: self.take_fineness(default),
            filter: self.take_filter(),
            mine: self.take_mine(),
            ..FlameOptions::default()
        }
    }
}

/// The flags of a view that is a table.
#[derive(clap::Args)]
#[command(next_help_heading = "Report")]
pub struct ReportArgs {
    #[command(flatten)]
    pub common: CommonArgs,
    /// Events to give columns
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    show: Vec<String>,
    /// Rank by cost with callees
    #[arg(long)]
    inclusive: bool,
    /// Rank by cost divided by calls
    #[arg(long)]
    per_call: bool,
    /// Rows: function, line, file, type, module, crate, object, thread or cycle
    #[arg(long, value_name = "KEY", hide_possible_values = true)]
    by: Option<ByArg>,
}

impl ReportArgs {
    /// The events that the flags name, which a recording must therefore count.
    pub fn named_events(&self) -> impl Iterator<Item = &str> {
        self.common
            .sort
            .iter()
            .chain(&self.show)
            .map(String::as_str)
            .filter(|event| !Order::is_calls(event))
    }

    pub fn ranks_by_calls(&self) -> bool {
        self.per_call || self.common.sort.as_deref().is_some_and(Order::is_calls)
    }

    pub fn has_default_rows(&self) -> bool {
        self.by.is_none() && self.common.mine.is_none() && !self.inclusive && !self.ranks_by_calls()
    }

    pub fn groups_by_thread(&self) -> bool {
        matches!(self.by, Some(ByArg::Thread))
    }

    pub fn source_options(&self) -> SourceOptions {
        self.common.source_options()
    }

    pub fn warn_untaken(&self, view: &str) {
        self.common.warn_untaken(view);
        let flags = [
            ("--show", !self.show.is_empty()),
            ("--inclusive", self.inclusive),
            ("--per-call", self.per_call),
        ];
        message::ignored_if_given(&flags, view);
    }

    pub fn take_events(&mut self) -> EventChoice {
        EventChoice {
            sort: self.common.take_event(),
            show: take(&mut self.show),
        }
    }

    pub fn take_order(&mut self) -> Order {
        let calls = self.common.sort.take_if(|sort| Order::is_calls(sort));
        Order {
            by_calls: calls.is_some(),
            per_call: take(&mut self.per_call),
        }
    }

    pub fn take_inclusive(&mut self) -> bool {
        take(&mut self.inclusive)
    }

    pub fn take_grouping(&mut self) -> Grouping {
        Grouping {
            by: self.take_by(),
            mine: self.common.take_mine(),
            inclusive: self.take_inclusive(),
        }
    }

    pub fn take_callers_options(&mut self, skip: Option<Regex>) -> CallersOptions {
        CallersOptions {
            events: self.take_events(),
            order: self.take_order(),
            cut: self.common.take_cut(),
            filter: self.common.take_filter(),
            grouping: CallerGrouping {
                by: self.take_by(),
                mine: self.common.take_mine(),
                skip,
            },
        }
    }

    pub fn take_diff_options(&mut self, renames: &[Rename]) -> Result<DiffOptions, Usage> {
        self.refuse_calls("a diff compares costs")?;
        Ok(DiffOptions {
            events: self.take_events(),
            cut: self.common.take_cut(),
            filter: self.common.take_filter(),
            grouping: self.take_grouping(),
            renames: renames.to_vec(),
        })
    }

    fn take_by(&mut self) -> By {
        self.by.take().map(By::from).unwrap_or_default()
    }

    /// For a view whose rows can only be `rows`.
    pub fn refuse_other_rows(&mut self, command: &str, rows: By) -> Result<(), Usage> {
        let by = self.take_by();
        if by == rows || by == By::Function {
            return Ok(());
        }
        Err(Usage(format!(
            "`{command}` cannot group its rows; drop `--by`, or use `report`"
        )))
    }

    /// For a view that knows nothing of calls. `view_does` says what it does instead.
    pub fn refuse_calls(&mut self, view_does: &str) -> Result<(), Usage> {
        if self.take_order().uses_calls() {
            return Err(Usage(format!(
                "{view_does}; drop `--per-call` and `--sort calls`"
            )));
        }
        Ok(())
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Report")]
pub struct RootArgs {
    /// A folder of your code; may be repeated [default: the run's workspace]
    #[arg(long, value_name = "DIR")]
    root: Vec<PathBuf>,
}

impl RootArgs {
    pub fn source_options(&self) -> SourceOptions {
        let mut options = SourceOptions::default();
        for root in &self.root {
            let root = path::absolute(root).unwrap_or_else(|_| root.clone());
            options.roots.push(tidy(&root.to_string_lossy()));
        }
        options
    }
}

/// Chooses among functions of one name.
#[derive(clap::Args)]
pub struct NamesakeArgs {
    /// Among equal names, the one in this executable or library
    #[arg(long, value_name = "NAME")]
    object: Option<String>,
    /// Among equal names, the one in this source file
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
}

impl NamesakeArgs {
    /// For a command line that names no function.
    pub fn warn_untaken(&self, view: &str) {
        let flags = [
            ("--object", self.object.is_some()),
            ("--file", self.file.is_some()),
        ];
        message::ignored_if_given(&flags, view);
    }

    pub fn selector(self, pattern: String) -> Selector {
        Selector {
            pattern,
            object: self.object,
            file: self.file,
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Report")]
pub struct IncludeArgs {
    /// Also look for source files here
    #[arg(short = 'I', long = "include", value_name = "DIR")]
    include: Vec<PathBuf>,
}

impl IncludeArgs {
    pub fn add_to(self, options: SourceOptions) -> SourceOptions {
        SourceOptions {
            include: self.include,
            ..options
        }
    }
}
