//! `callgrind` and `cachegrind`: build, run, save, report.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::report::ViewArgs;
use crate::cli::input::{Input, Loaded, StoreArgs};
use crate::cli::output_file::OutputFile;
use crate::cli::progress::Running;
use crate::cli::run_options::RunArgs;
use crate::cli::{Outcome, message};
use crate::profile::Detail;
use crate::record::{Interrupts, Recorded, Tool};
use crate::report::document::{separated, signed_percent};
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
        let settings = self.run.settings(tool, &self.view.shape.shape())?;
        let printer = self.view.open()?;
        let kept = self
            .keep
            .then(|| OutputFile::check(Path::new(&format!("{}.out", tool.name()))))
            .transpose()?;
        let (recorder, store) = self.run.prepare(settings, &self.store)?;
        // Before the run, which may take the baseline's name.
        let baseline = self
            .view
            .baseline
            .as_deref()
            .map(|name| self.baseline(name, &store, recorder.target()))
            .transpose()?;

        let interrupts = Interrupts::catch()?;
        let running = Running::start(format!("{} under {}", recorder.target(), tool.name()));
        let recorded =
            recorder.record(&self.run.invocation(), &store, &interrupts, running.relay());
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
        record.name = self
            .save
            .as_ref()
            .filter(|_| record.succeeded())
            .map(|name| name.0.clone());
        let run = store.commit(staging, record, &debug)?;
        drop(interrupts);
        self.announce(&run, &store);
        if let Some(kept) = kept {
            let files = run
                .record
                .files
                .iter()
                .map(|file| fs::read(run.folder.join(file)));
            kept.write(
                &files
                    .collect::<Result<Vec<_>, _>>()
                    .context("cannot read the saved run")?
                    .concat(),
            )?;
        }

        let has_failed = run
            .meta()
            .get(crate::profile::meta_key::STATUS)
            .is_some_and(|status| status != "0");
        let loaded = Loaded::read(&[Input::saved(run)], Detail::Lines)?;
        let shown = self.view.show(&loaded, baseline.as_ref(), &printer);
        if has_failed {
            shown
                .err()
                .inspect(|error| message::error(&format!("{error:#}")));
            return Ok(Outcome::ProgramFailed);
        }
        shown
    }

    fn baseline(&self, name: &Path, store: &Store, target: &str) -> Result<Loaded> {
        let inputs = match Input::at(name)? {
            Some(inputs) => inputs,
            None if name == PREVIOUS => vec![Input::saved(store.runs(&[])?.last_good(target)?)],
            None => vec![Input::saved(
                store.runs(&[])?.find(&name.to_string_lossy())?,
            )],
        };
        Loaded::read(&inputs, self.view.detail())
    }

    /// One line: the run's id, and how it compares with the last one like it.
    fn announce(&self, run: &Run, store: &Store) {
        let earlier = store.runs(&[]).map(|all| all.runs).unwrap_or_default();
        let previous = earlier.iter().rev().find(|other| {
            other.id < run.id && run.succeeded() && other.succeeded() && other.is_like(run)
        });
        let comparison = previous.and_then(|previous| {
            let (event, &now) = run.record.totals.first()?;
            let before = *previous.record.totals.get(event)?;
            let change = if before == now {
                "unchanged".to_owned()
            } else {
                signed_percent(before, now)?
            };
            Some(format!(
                ": {} {event}, {change} against the previous run ({}, with {})",
                separated(now),
                previous.id,
                separated(before)
            ))
        });
        let name = run.record.name.as_ref().map(|name| format!(" as `{name}`"));
        message::status(
            "Saved",
            &format!(
                "run {}{}{}",
                run.id,
                name.unwrap_or_default(),
                comparison.unwrap_or_default()
            ),
        );
        if let (Some(name), None) = (&self.save, &run.record.name) {
            message::warning(&format!("the run failed, so it was not named `{}`", name.0));
        }
    }
}
