//! `callgrind`, `cachegrind` and `heap`: build, run, save, report.

use std::path::Path;

use anyhow::{Context, Result};

use super::browse;
use crate::browse::Opened;
use crate::cli::input::{self, StoreArgs};
use crate::cli::output_file::OutputFile;
use crate::cli::progress::Running;
use crate::cli::run_options::RunArgs;
use crate::cli::saving::Naming;
use crate::cli::view::{View, ViewArgs};
use crate::cli::{Outcome, Usage, message};
use crate::notation::{separated, signed_percent};
use crate::profile::comparable::are_comparable;
use crate::profile::{Recording, meta_key};
use crate::record::{
    Interrupts, Invocation, Project, RecordError, Recorded, Recorder, Revision, Stdin, Target,
    Tool, chains,
};
use crate::session::{Input, Lookup, Session};
use crate::store::{PREVIOUS, Run, RunName, Store};

/// A packed profile of this size has about a hundred thousand chains of callers.
const LARGE_RUN_BYTES: u64 = 5 << 20;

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
    /// Build and run this git revision too, and show what changed since
    #[arg(long, value_name = "REV", help_heading = "Compare")]
    #[arg(conflicts_with_all = ["baseline", "within", "source"])]
    against: Option<String>,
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
    pub fn run(mut self, tool: Tool) -> Result<Outcome> {
        if self.browse {
            browse::require_terminal()?;
            self.view.output.skip_pager();
        }
        let mut settings = self.run.settings(tool, &self.view.report)?;
        let mut invocation = self.run.invocation();
        if let Some(revision) = &self.against {
            self.view.compare_with(revision);
            settings.neutral_paths = true;
            invocation.stdin = Stdin::replayed();
        }
        let view = self.view.into_view()?;
        let sources = view.sources.clone();
        let mut kept = None;
        if self.keep {
            let path = format!("{}.out", tool.name());
            kept = Some(OutputFile::check(Path::new(&path))?);
        }

        // A signal must not end this process while it has folders to remove.
        let interrupts = Interrupts::catch()?;
        let (recorder, store) = interrupts.abortable(|| self.run.prepare(settings, &self.store))?;
        let job = Job {
            invocation: &invocation,
            store: &store,
            interrupts: &interrupts,
        };
        // A baseline that cannot be read should not cost the time of a run.
        let mut baseline = None;
        let view = view.open_baseline(|name| {
            let inputs = match &self.against {
                Some(revision) => {
                    vec![
                        job.record_revision(revision, &recorder, &self.run.target())?
                            .into(),
                    ]
                }
                None => find_baseline(name, &store, &recorder.plan(&invocation))?,
            };
            if self.browse {
                baseline = Some(input::open(&inputs, Opened::BASELINE_DETAIL, &sources)?);
            }
            Ok(inputs)
        })?;

        let Recorded {
            staging,
            mut record,
            debug,
        } = job.record(&recorder)?;
        let naming = Naming::begin(self.save, &mut record, view.gated_by());
        let run = store.commit(staging, record, &debug)?;
        let has_default_stacks = recorder.records_stacks_unasked();
        drop(recorder);
        drop(interrupts);

        announce(&run, &store);
        if has_default_stacks && Input::from(run.clone()).size() > LARGE_RUN_BYTES {
            message::hint(
                "stacks make this run large and slow, as branching recursion does; \
                 try `--no-stacks` or `--stacks=4`",
            );
        }
        if let Some(file) = kept {
            let bytes = chains::kept_file(&run, has_default_stacks);
            file.write(&bytes.context("cannot read the saved run")?)?;
        }
        let outcome = report(&view, &run)?;
        naming.finish(&store, run.clone(), outcome)?;
        if self.browse {
            let session = input::open(&[run.into()], Opened::DETAIL, &sources)?;
            browse::show(Opened::profile(session, baseline), view.event())?;
        }
        Ok(outcome)
    }
}

/// What the runs of both sides have in common.
struct Job<'a> {
    invocation: &'a Invocation,
    store: &'a Store,
    interrupts: &'a Interrupts,
}

impl Job<'_> {
    fn record(&self, recorder: &Recorder) -> Result<Recorded> {
        let running = Running::start(format!(
            "{} under {}",
            recorder.target(),
            recorder.tool().name()
        ));
        let recorded = recorder.record(
            self.invocation,
            self.store,
            self.interrupts,
            running.relay(),
        );
        match recorded {
            Err(_) if self.interrupts.signal().is_some() => Err(RecordError::Interrupted.into()),
            recorded => Ok(recorded?),
        }
    }

    /// Builds another commit, and saves a run of it like those of `recorder`.
    fn record_revision(&self, name: &str, recorder: &Recorder, target: &Target) -> Result<Run> {
        if !recorder.is_built() {
            let advice = "`--against` builds another commit, so it needs a cargo target";
            return Err(Usage(advice.to_owned()).into());
        }
        let project = Project::find(target.manifest.as_deref())?;
        let revision = Revision::find(name, &project)?;
        message::status("Comparing", &format!("with {revision}"));
        let checkout = revision.check_out(&project, target, self.interrupts)?;
        let theirs = self
            .interrupts
            .abortable(|| recorder.for_checkout(&checkout));
        let Recorded {
            staging,
            record,
            debug,
        } = self.record(&theirs.with_context(|| format!("at {revision}"))?)?;
        if self.interrupts.signal().is_some() {
            return Err(RecordError::Interrupted.into());
        }
        let run = self.store.commit(staging, record, &debug)?;
        message::status("Saved", &format!("run {} of {revision}", run.id));
        Ok(run)
    }
}

/// A program that failed decides the exit code, whatever becomes of its report.
fn report(view: &View<Session>, run: &Run) -> Result<Outcome> {
    let printed = view.print(&[run.clone().into()]);
    let status = run.meta().get(meta_key::STATUS);
    if status.is_none_or(|status| status == "0") {
        return printed;
    }
    if let Err(error) = printed {
        message::error(&format!("{error:#}"));
    }
    Ok(Outcome::ProgramFailed)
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
