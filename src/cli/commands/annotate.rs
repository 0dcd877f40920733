//! `annotate`: source with a cost on each line.

use std::path::PathBuf;

use anyhow::Result;

use crate::analysis::groups::By;
use crate::cli::options::IncludeArgs;
use crate::cli::output::Printer;
use crate::cli::table::TableArgs;
use crate::cli::{ExitReason, message};
use crate::profile::Detail;
use crate::query::source::annotate::{self, AnnotateOptions};
use crate::query::source::assembly;
use crate::query::warnings;
use crate::session::Session;

/// Show source with a cost on each line
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo profiler annotate --mine --baseline main
  cargo profiler annotate --function words::stats --asm
  cargo profiler annotate --file src/parser.rs -I ../checkout callgrind.out.1234")]
pub struct Args {
    /// Only the lines of the functions that match
    #[arg(long, value_name = "PATTERN")]
    function: Option<String>,
    /// Only the lines of this file
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    /// Lines to show around each costly one
    #[arg(long, value_name = "N", default_value_t = 3, conflicts_with = "asm")]
    context: u32,
    /// Show the instructions of each line too
    #[arg(long, conflicts_with = "baseline")]
    asm: bool,
    /// Show each line's change since this profile or saved run
    #[arg(long, value_name = "OLD")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    table: TableArgs,
    #[command(flatten)]
    include: IncludeArgs,
}

impl Args {
    pub fn run(mut self) -> Result<ExitReason> {
        let printer = self.table.printer()?;
        let report = &mut self.table.report;
        report.refuse_other_rows("annotate", By::Line)?;
        let options = AnnotateOptions {
            events: report.take_events(),
            cut: report.common.take_cut(),
            filter: report.common.take_filter(),
            mine: report.common.take_mine(),
            inclusive: report.take_inclusive(),
            function: self.function,
            file: self.file,
            context: self.context,
        };
        report.warn_untaken("`annotate`");

        let sources = self.include.add_to(report.source_options());
        if self.asm {
            let session = self.table.input.open(Detail::Instructions, &sources)?;
            return print_assembly(&printer, &session, &options);
        }
        let readings = [Detail::Lines.into(), Detail::Branches.without_chains()];
        let (baseline, session) =
            self.table
                .input
                .open_with(self.baseline.as_deref(), readings, &sources)?;
        printer.print(&annotate::query(&session, baseline.as_ref(), &options)?)
    }
}

/// Without machine code, the source alone is still an answer.
fn print_assembly(
    printer: &Printer,
    session: &Session,
    options: &AnnotateOptions,
) -> Result<ExitReason> {
    if options.inclusive {
        message::ignored("--inclusive", "`annotate --asm`");
    }
    if let Some(answer) = assembly::query(session, options)? {
        return printer.print(&answer);
    }
    let mut answer = annotate::query(session, None, options)?;
    let reason = warnings::why_no_machine_code(session.profile());
    answer
        .warnings
        .push(format!("assembly is not available, since {reason}"));
    printer.print(&answer)
}
