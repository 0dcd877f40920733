//! `export`: a profile in another tool's format.

use anyhow::Result;

use crate::cli::input::InputArgs;
use crate::cli::options::CommonArgs;
use crate::cli::output_file::FileArgs;
use crate::cli::{Outcome, Usage};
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

/// A format, with the options that it has a use for.
enum Export {
    Folded(FlameOptions),
    Pprof(Fineness),
    Dot(CallGraphOptions),
    Callgrind,
}

impl Args {
    pub fn run(mut self) -> Result<Outcome> {
        let export = match self.to {
            FormatArg::Folded => Export::Folded(FlameOptions {
                for_programs: true,
                ..self.common.take_flame_options(Fineness::FOLDED)
            }),
            FormatArg::Pprof => Export::Pprof(self.common.take_fineness(Fineness::SAMPLES)),
            FormatArg::Dot => Export::Dot(CallGraphOptions {
                event: self.common.take_event(),
                cut: self.common.take_cut(),
                filter: self.common.take_filter(),
                mine: self.common.take_mine(),
            }),
            FormatArg::Callgrind => Export::Callgrind,
        };
        if matches!(export, Export::Pprof(_)) && !self.file.is_given() {
            let advice = "pprof's format is binary; name a file with `-o`, or insist with `-o -`";
            return Err(Usage(advice.to_owned()).into());
        }
        self.common
            .warn_untaken(&format!("`export --to {}`", export.name()));
        self.file.write(|| {
            let session = self
                .input
                .open(export.detail(), &self.common.source_options())?;
            export.render(&session)
        })
    }
}

impl Export {
    fn name(&self) -> &'static str {
        match self {
            Self::Folded(_) => "folded",
            Self::Pprof(_) => "pprof",
            Self::Dot(_) => "dot",
            Self::Callgrind => "callgrind",
        }
    }

    fn detail(&self) -> Detail {
        match self {
            Self::Callgrind | Self::Pprof(_) => Detail::Lines,
            Self::Dot(options) if options.mine => Detail::Lines,
            Self::Folded(_) | Self::Dot(_) => Detail::Functions,
        }
    }

    /// The file's content, and the warnings that go with it.
    fn render(&self, session: &Session) -> Result<(Vec<u8>, Vec<String>)> {
        match self {
            Self::Callgrind => {
                let profile = session.profile();
                Ok((
                    callgrind::render(profile).into_bytes(),
                    warnings::about(profile),
                ))
            }
            Self::Pprof(fineness) => {
                let answer = samples::query(session, *fineness);
                Ok((pprof::render(&answer)?, answer.warnings))
            }
            Self::Dot(options) => {
                let answer = call_graph::query(session, options)?;
                Ok((dot::render(&answer).into_bytes(), answer.warnings))
            }
            Self::Folded(options) => {
                let mut answer = flame::query(session, None, options)?;
                // The format itself has no place to mark an estimate.
                if let Some(share @ ..100.0) = answer.data.exact_share {
                    answer.warnings.push(format!(
                        "{share:.1}% of the cost has an exact stack; the rest is an estimate"
                    ));
                }
                Ok((folded::render(&answer.data).into_bytes(), answer.warnings))
            }
        }
    }
}
