//! The command line: the only code that prints, or picks an exit code.

mod build_options;
mod commands;
mod gate;
mod held_messages;
mod input;
mod message;
mod options;
mod output;
mod output_file;
mod progress;
mod run_options;
mod suite_options;
mod table;
mod view;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::analysis::select::pattern::PatternError;
use crate::query::QueryError;
use crate::record::{RecordError, Tool};
use commands::{
    advise, annotate, bench, browse, callers, completions, cycles, diff, explain, export,
    flamegraph, function, history, html, internal, profile, report, runs, sweep, tree,
};
use held_messages::HeldMessages;

/// Find where a Rust program's instructions and cache misses go
#[derive(Parser)]
#[command(
    name = "cargo-profiler",
    bin_name = "cargo profiler",
    version,
    max_term_width = 110,
    args_override_self = true
)]
#[command(after_help = "\
A PROFILE is a file (plain or gzip), `-` for standard input, a folder of profiles, or a saved run: \
its name, its id, `latest` (the default) or `previous`. Several are summed. \
A PATTERN is a function's full name or a `::`-suffix of it, else a regular expression.

Exit codes: 0 success, 1 error, 2 wrong usage, 3 limit exceeded, 4 the program failed.

Examples:
  cargo profiler callgrind --release --bin app -- input.txt
  cargo profiler report --mine --by line
  cargo profiler diff previous")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Build and run under callgrind, which counts instructions and calls
    #[command(after_help = profile::CALLGRIND_EXAMPLES)]
    Callgrind(profile::Args),
    /// Build and run under cachegrind, which counts cache misses and no calls
    #[command(after_help = profile::CACHEGRIND_EXAMPLES, mut_args(run_options::hide_callgrind_only))]
    Cachegrind(profile::Args),
    /// Build and run under DHAT, which counts the bytes that each line allocates
    #[command(after_help = profile::HEAP_EXAMPLES, mut_args(run_options::hide_for_heap))]
    Heap(profile::Args),
    Bench(bench::Args),
    History(history::Args),
    Report(report::Args),
    Advise(advise::Args),
    Browse(browse::Args),
    Explain(explain::Args),
    Function(function::Args),
    Callers(callers::Args),
    Tree(tree::Args),
    Cycles(cycles::Args),
    Annotate(annotate::Args),
    Diff(diff::Args),
    Runs(runs::Args),
    Flamegraph(flamegraph::Args),
    Html(html::Args),
    Export(export::Args),
    Sweep(sweep::Args),
    Completions(completions::Args),
}

/// How a command ended, short of an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ExitReason {
    Success = 0,
    /// The error has been printed.
    Error = 1,
    LimitExceeded = 3,
    ProgramFailed = 4,
}

/// Options that make no sense together, in a way that clap cannot see.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

const WRONG_USAGE: u8 = 2;

/// Runs the command that this process was started with.
#[must_use]
pub fn run_command_line() -> ExitCode {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    // Cargo passes the subcommand's name along.
    if arguments.get(1).is_some_and(|first| first == "profiler") {
        arguments.remove(1);
    }
    if let Some(result) = internal::run(&arguments) {
        return conclude(result).into();
    }

    let cli = Cli::parse_from(arguments);
    let held = HeldMessages::start();
    let result = cli.command.run();
    let has_failed = matches!(result, Err(_) | Ok(ExitReason::Error));
    let code = conclude(result);
    output::github::finish_log();
    if let Some(held) = held {
        // The user may have quit the pager already.
        let _ = held.release(has_failed);
    }
    code.into()
}

/// Prints the error, if there is one, and gives the exit code.
fn conclude(result: anyhow::Result<ExitReason>) -> u8 {
    match result {
        Ok(reason) => reason as u8,
        Err(error) => {
            message::error(&format!("{error:#}"));
            exit_code(&error)
        }
    }
}

fn exit_code(error: &anyhow::Error) -> u8 {
    let pattern = match error.downcast_ref() {
        Some(QueryError::Pattern(error)) => Some(error),
        _ => error.downcast_ref::<PatternError>(),
    };
    if error.is::<Usage>() || matches!(pattern, Some(PatternError::Invalid(..))) {
        return WRONG_USAGE;
    }
    match error.downcast_ref() {
        Some(error) if RecordError::is_wrong_usage(error) => WRONG_USAGE,
        Some(RecordError::Interrupted) => ExitReason::ProgramFailed as u8,
        _ => ExitReason::Error as u8,
    }
}

impl Command {
    fn run(self) -> anyhow::Result<ExitReason> {
        match self {
            Self::Callgrind(args) => args.run(Tool::Callgrind),
            Self::Cachegrind(args) => args.run(Tool::Cachegrind),
            Self::Heap(args) => args.run(Tool::Dhat),
            Self::Bench(args) => args.run(),
            Self::History(args) => args.run(),
            Self::Report(args) => args.run(),
            Self::Advise(args) => args.run(),
            Self::Browse(args) => args.run(),
            Self::Explain(args) => args.run(),
            Self::Function(args) => args.run(),
            Self::Callers(args) => args.run(),
            Self::Tree(args) => args.run(),
            Self::Cycles(args) => args.run(),
            Self::Annotate(args) => args.run(),
            Self::Diff(args) => args.run(),
            Self::Runs(args) => args.run(),
            Self::Flamegraph(args) => args.run(),
            Self::Html(args) => args.run(),
            Self::Export(args) => args.run(),
            Self::Sweep(args) => args.run(),
            Self::Completions(args) => args.run(),
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn every_command_has_a_short_help_that_ends_with_examples() {
        let mut cli = super::Cli::command();
        cli.build();
        for command in cli
            .get_subcommands_mut()
            .filter(|command| command.get_name() != "help")
        {
            let help = command.render_help().to_string();
            assert!(help.lines().count() <= 90, "{help}");
            assert!(
                help.rsplit("\n\n").next().unwrap().starts_with("Examples:"),
                "{help}"
            );
        }
    }
}
