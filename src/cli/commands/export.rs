//! `export`: a profile in another tool's format.

use anyhow::Result;

use crate::cli::input::InputArgs;
use crate::cli::options::CommonArgs;
use crate::cli::output_file::FileArgs;
use crate::cli::{ExitReason, Usage};
use crate::profile::Detail;
use crate::query::pictures::call_graph::{self, CallGraphOptions};
use crate::query::pictures::flame::{self, FlameOptions};
use crate::query::pictures::{Fineness, samples};
use crate::query::warnings;
use crate::render::{callgrind, dot, folded, pprof};
use crate::session::Session;

#[derive(Clone, Copy, clap::ValueEnum)]
enum FormatArg {
    Folded,
    Pprof,
    Dot,
    Callgrind,
}

/// Write a profile in another tool's format
#[derive(clap::Args)]
#[command(mut_arg("output", FileArgs::make_optional))]
#[command(after_help = "\
Examples:
  cargo profiler export --to callgrind -o baseline.callgrind      To commit, or to pass between CI jobs
  cargo profiler export --to callgrind a.out b.out -o sum.out     In place of cg_merge
  cargo profiler export --to pprof -o profile.pb.gz
  cargo profiler export --to dot --mine | dot -Tsvg > calls.svg")]
pub struct Args {
    /// The format. The report options cut folded and dot, and `--threshold` pprof too
    #[arg(long, value_name = "FORMAT")]
    to: FormatArg,
    #[command(flatten)]
    common: CommonArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    file: FileArgs,
}

/// A file's content, and the warnings that go with it.
type Rendered = Result<(Vec<u8>, Vec<String>)>;

impl Args {
    pub fn run(mut self) -> Result<ExitReason> {
        match self.to {
            FormatArg::Folded => {
                let mut options = self.common.take_flame_options(Fineness::FOLDED);
                options.for_programs = true;
                self.write("folded", Detail::Functions, |session| {
                    folded_stacks(session, &options)
                })
            }
            FormatArg::Pprof if !self.file.is_given() => {
                let advice =
                    "pprof's format is binary; name a file with `-o`, or insist with `-o -`";
                Err(Usage(advice.to_owned()).into())
            }
            FormatArg::Pprof => {
                let fineness = self.common.take_fineness(Fineness::SAMPLES);
                self.write("pprof", Detail::Lines, |session| {
                    let answer = samples::query(session, fineness);
                    Ok((pprof::render(&answer)?, answer.warnings))
                })
            }
            FormatArg::Dot => {
                let options = CallGraphOptions {
                    event: self.common.take_event(),
                    cut: self.common.take_cut(),
                    filter: self.common.take_filter(),
                    mine: self.common.take_mine(),
                };
                let detail = if options.mine {
                    Detail::Lines
                } else {
                    Detail::Functions
                };
                self.write("dot", detail, |session| {
                    let answer = call_graph::query(session, &options)?;
                    Ok((dot::render(&answer).into_bytes(), answer.warnings))
                })
            }
            FormatArg::Callgrind => self.write("callgrind", Detail::Lines, |session| {
                let text = callgrind::render(session.profile());
                Ok((text.into_bytes(), warnings::about(session.profile())))
            }),
        }
    }

    /// Call it once the format has taken the options that it has a use for.
    fn write(
        &self,
        format: &str,
        detail: Detail,
        render: impl FnOnce(&Session) -> Rendered,
    ) -> Result<ExitReason> {
        self.common.warn_untaken(&format!("`export --to {format}`"));
        let sources = self.common.source_options();
        self.file
            .write(|| render(&self.input.open(detail, &sources)?))
    }
}

fn folded_stacks(session: &Session, options: &FlameOptions) -> Rendered {
    let mut answer = flame::query(session, None, options)?;
    // The format itself has no place to mark an estimate.
    if let Some(share @ ..100.0) = answer.data.exact_share {
        answer.warnings.push(format!(
            "{share:.1}% of the cost has an exact stack; the rest is an estimate"
        ));
    }
    Ok((folded::render(&answer.data).into_bytes(), answer.warnings))
}
