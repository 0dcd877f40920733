//! `callgrind`, `cachegrind` and `heap`: build, run, save, report.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::browse;
use crate::browse::Opened;
use crate::cli::input::StoreArgs;
use crate::cli::output_file::OutputFile;
use crate::cli::progress::Terminal;
use crate::cli::run_options::RunArgs;
use crate::cli::view::ViewArgs;
use crate::cli::{ExitReason, Usage, message};
use crate::job::{Baseline, JudgedRun, ProgramJob, Saver};
use crate::profile::meta_key;
use crate::query::gate::Limit;
use crate::record::{RecordError, Settings, Stdin, Tool, kept_file};
use crate::store::{Run, RunName};

pub const CALLGRIND_EXAMPLES: &str = "\
Examples:
  cargo profiler callgrind --release --bin app -- input.txt
  cargo profiler callgrind --release --cache-sim --mine --by line --sort D1mr
  cargo profiler callgrind --release --test parser -- parses_large_file
  cargo profiler callgrind --release --deterministic --baseline main --limit Ir=2%";

pub const CACHEGRIND_EXAMPLES: &str = "\
Examples:
  cargo profiler cachegrind --release --bin app --sort D1mr
  cargo profiler cachegrind --bin ./path/to/program -n 10 -- input.txt";

pub const HEAP_EXAMPLES: &str = "\
Examples:
  cargo profiler heap --release --bin app -- input.txt
  cargo profiler heap --release --sort Peak            What holds the peak; Leaked is what is left
  cargo profiler heap --release --baseline main --limit Peak=5% --limit Blocks=0%";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    view: ViewArgs,
    /// Name the run, and keep it until it is deleted
    #[arg(long, value_name = "NAME", help_heading = "Saved runs")]
    save: Option<RunName>,
    /// Build and run this git revision too; `main...` is where HEAD left main
    #[arg(long, value_name = "REV", help_heading = "Compare")]
    #[arg(conflicts_with_all = ["baseline", "within", "source"])]
    against: Option<String>,
    /// Also time both sides, which runs the program many times
    #[arg(long, requires = "against", help_heading = "Compare")]
    time: bool,
    /// Explore the run afterwards
    #[arg(long, help_heading = "Output")]
    browse: bool,
    /// Also leave valgrind's file in the current folder
    #[arg(long, help_heading = "Saved runs")]
    keep: bool,
    #[command(flatten)]
    store: StoreArgs,
}

impl Args {
    pub fn run(mut self, tool: Tool) -> Result<ExitReason> {
        if self.browse {
            browse::require_terminal()?;
            self.view.output.skip_pager();
        }
        let mut settings = self.run.settings(tool, &self.view.report)?;
        let mut invocation = self.run.invocation();
        if self.against.is_some() {
            settings.neutral_paths = true;
            invocation.stdin = Stdin::replayed();
        }
        let view = self.view.into_view(self.against.is_some())?;
        for limit in &view.gate.limits {
            limit.check()?;
            if !limit.is_on_time() {
                settings.count_event(&limit.event)?;
            }
        }
        let is_timed = self.time || view.gate.limits.iter().any(Limit::is_on_time);
        if is_timed {
            check_timing(&settings, self.against.is_some())?;
        }
        let kept = self.keep.then(|| file_to_keep(tool)).transpose()?;

        let mut runnable = self.run.runnable(settings)?;
        runnable.target.is_timed = is_timed;
        let project = runnable.project().ok();
        if self.against.is_some() && runnable.target.executable(project).is_some() {
            return Err(RecordError::NoOtherCommit.into());
        }
        let store = self.store.open(project)?;
        let saved = view.baseline.clone();
        let mut job = ProgramJob {
            runnable: &runnable,
            invocation,
            baseline: Baseline::find(saved, self.against, &store, runnable.project())?,
            gate: &view.gate,

            old_detail: view.detail(),
            new_reading: view.reading(true),
            sources: &view.sources,
            saver: Saver {
                store: &store,
                progress: &Terminal,
                name: self.save,
            },
        };
        if self.browse {
            job.old_detail = Opened::BASELINE_DETAIL;
            job.new_reading = Opened::DETAIL.into();
        }
        let JudgedRun {
            run,
            old,
            new,
            judgement,
            timed,
        } = job.run()?;

        if let Some(file) = kept {
            let bytes = kept_file(&run, &runnable.settings);
            file.write(&bytes.context("cannot read the saved run")?)?;
        }
        let warnings = job.baseline.warnings();
        let printed = view.print(old.as_ref(), &new, judgement, warnings, timed);
        let reason = exit_reason(&run, printed)?;
        if self.browse {
            browse::show(Opened::profile(new, old), view.event())?;
        }
        Ok(reason)
    }
}

fn check_timing(settings: &Settings, has_other_commit: bool) -> Result<(), Usage> {
    let problem = if settings.tool == Tool::Dhat {
        "`heap` does not time a program; use `callgrind`"
    } else if !has_other_commit {
        "a time needs both executables, and a saved run has none; use `--against REV` in place of `--baseline`"
    } else if settings.only.is_some() {
        "a time is that of the whole process, so it does not go with `--only`; write a benchmark for that function"
    } else {
        return Ok(());
    };
    Err(Usage(problem.to_owned()))
}

/// The user has not named this file, so it must not lead to one of theirs.
fn file_to_keep(tool: Tool) -> Result<OutputFile> {
    let name = format!("{}.out", tool.name());
    ensure!(
        !Path::new(&name).is_symlink(),
        "`--keep` would write through the symbolic link {name}; remove the link"
    );
    OutputFile::check(Path::new(&name))
}

/// A program that failed decides the exit code, whatever becomes of its report.
fn exit_reason(run: &Run, printed: Result<ExitReason>) -> Result<ExitReason> {
    let status = run.meta().get(meta_key::STATUS);
    if status.is_none_or(|status| status == "0") {
        return printed;
    }
    if let Err(error) = printed {
        message::error(&format!("{error:#}"));
    }
    Ok(ExitReason::ProgramFailed)
}
