//! `callgrind` and `cachegrind`: build, run, save, report.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::cli::input::StoreArgs;
use crate::cli::output_file::OutputFile;
use crate::cli::progress::Running;
use crate::cli::run_options::RunArgs;
use crate::cli::view::{View, ViewArgs};
use crate::cli::{Outcome, message};
use crate::notation::{separated, signed_percent};
use crate::profile::comparable::are_comparable;
use crate::profile::{Detail, Recording, meta_key};
use crate::record::{Interrupts, Recorded, Tool};
use crate::session::{Input, Lookup, Session};
use crate::store::{PREVIOUS, Run, RunName, Store};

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

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    view: ViewArgs,
    /// Name the run, and keep it until it is deleted
    #[arg(long, value_name = "NAME", help_heading = "Saved runs")]
    save: Option<RunName>,
    /// Also leave valgrind's file in the current folder
    #[arg(long, help_heading = "Saved runs")]
    keep: bool,
    #[command(flatten)]
    store: StoreArgs,
}

impl Args {
    pub fn run(self, tool: Tool) -> Result<Outcome> {
        let settings = self.run.settings(tool, &self.view.report)?;
        let view = self.view.check()?;
        let mut kept_file = None;
        if self.keep {
            let path = format!("{}.out", tool.name());
            kept_file = Some(OutputFile::check(Path::new(&path))?);
        }
        let (recorder, store) = self.run.prepare(settings, &self.store)?;
        // A baseline that cannot be read should not cost the time of a run.
        let invocation = self.run.invocation();
        let planned = recorder.plan(&invocation);
        let view = view.open_baseline(|name| find_baseline(name, &store, &planned))?;

        let interrupts = Interrupts::catch()?;
        let running = Running::start(format!("{} under {}", recorder.target(), tool.name()));
        let recorded = recorder.record(&invocation, &store, &interrupts, running.relay());
        drop(running);
        let Recorded {
            staging,
            mut record,
            debug,
        } = match recorded {
            Err(error) if interrupts.signal().is_some() => {
                message::error(&error.to_string());
                return Ok(Outcome::ProgramFailed);
            }
            recorded => recorded?,
        };
        // If a run took the baseline's name and then failed the gate, a second try would pass.
        let mut name_now = self.save;
        let name_after_gate = name_now.take_if(|name| record.succeeded() && view.is_gated_by(name));
        if record.succeeded() {
            record.name = name_now.take().map(|name| name.0);
        }
        let run = store.commit(staging, record, &debug)?;
        drop(interrupts);

        announce(&run, &store);
        if let Some(name) = name_now {
            message::warning(&format!("the run failed, so it was not named `{}`", name.0));
        }
        if let Some(file) = kept_file {
            file.write(&valgrinds_output(&run)?)?;
        }

        let outcome = report(&view, &run)?;
        if let Some(name) = name_after_gate {
            replace_baseline(&store, run, &name, outcome)?;
        }
        Ok(outcome)
    }
}

/// A program that failed decides the exit code, whatever becomes of its report.
fn report(view: &View<Session>, run: &Run) -> Result<Outcome> {
    let printed = view.print(&[run.clone().into()], Detail::Lines);
    let status = run.meta().get(meta_key::STATUS);
    if status.is_none_or(|status| status == "0") {
        return printed;
    }
    if let Err(error) = printed {
        message::error(&format!("{error:#}"));
    }
    Ok(Outcome::ProgramFailed)
}

fn replace_baseline(store: &Store, run: Run, name: &RunName, outcome: Outcome) -> Result<()> {
    let id = run.id;
    if outcome == Outcome::Success {
        store.name(run, name)?;
        message::status("Named", &format!("run {id} `{}`", name.0));
    } else {
        message::warning(&format!(
            "run {id} failed its gate, so `{}` is still the baseline; \
             to accept the change, save again without `--limit`",
            name.0
        ));
    }
    Ok(())
}

/// Here `previous` is the run before the one that is about to be recorded.
fn find_baseline(name: &Path, store: &Store, planned: &Recording) -> Result<Vec<Input>> {
    if name == PREVIOUS && Lookup::is_run_name(name) {
        return Ok(vec![store.runs(&[])?.previous_for(planned)?.into()]);
    }
    Ok(Lookup::in_store(Some(store.folder.clone())).resolve(name)?)
}

/// Prints one line: the run's id, and how it compares with the last one like it.
fn announce(run: &Run, store: &Store) {
    let mut text = format!("run {}", run.id);
    if let Some(name) = &run.record.name {
        text += &format!(" as `{name}`");
    }
    if let Some(comparison) = compare_with_previous(run, store) {
        text += &format!(": {comparison}");
    }
    message::status("Saved", &text);
}

fn compare_with_previous(run: &Run, store: &Store) -> Option<String> {
    if !run.succeeded() {
        return None;
    }
    let recording = &run.record.recording;
    let mut earlier = store.runs(&[]).ok()?;
    earlier.runs.retain(|other| other.id < run.id);
    let previous = earlier.previous_for(recording).ok()?.run;
    if !are_comparable(&previous.record.recording, recording) {
        return None;
    }

    let (event, &now) = run.record.totals.first()?;
    let before = *previous.record.totals.get(event)?;
    let change = if before == now {
        "unchanged".to_owned()
    } else {
        signed_percent(before, now)?
    };
    Some(format!(
        "{} {event}, {change} against the previous run ({}, with {})",
        separated(now),
        previous.id,
        separated(before)
    ))
}

/// The files of all threads and processes, one after the other.
fn valgrinds_output(run: &Run) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for file in &run.record.files {
        bytes.extend(fs::read(run.folder.join(file)).context("cannot read the saved run")?);
    }
    Ok(bytes)
}
