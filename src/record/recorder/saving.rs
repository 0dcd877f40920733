//! Makes a saved run of the files that valgrind left, with all that casts doubt on its figures.

use std::fs::File;
use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;
use std::{io, slice};

use super::{Invocation, Recorder};
use crate::parse::Parser;
use crate::profile::{
    ALLOCATIONS, DebugInfo, Detail, Iteration, Kind, Meta, Profile, Recording, SYSCALLS, Warning,
    dhat_event, meta_key,
};
use crate::record::error::cannot;
use crate::record::notes::inlined_allocator::{self, InlinedAllocator};
use crate::record::notes::programs::Programs;
use crate::record::notes::{allocator, debug_info, lazy, metadata, roots};
use crate::record::pace::Regions;
use crate::record::process::environment::Environment;
use crate::record::process::run::Finished;
use crate::record::process::supervise::Exit;
use crate::record::scope::{self, TestHeap};
use crate::record::tool::failure::{self, FailedExit};
use crate::record::tool::outputs::{CountedDumps, Outputs};
use crate::record::tool::{arm64, chains, dumps, outputs, syscalls};
use crate::record::{RecordError, Tool};
use crate::store::Record;

/// A run whose files have been saved.
pub struct Made {
    pub record: Record,
    /// The counted part of the program asked for the time.
    pub reads_the_clock: bool,
    /// How long it took to fill a `LazyLock` or the like, in a benchmark that was too slow to repeat.
    pub lazy_nanoseconds: u64,
}

impl Recorder {
    /// `iteration` is `None` unless the run had a pace.
    pub(super) fn save(
        &self,
        finished: &Finished,
        iteration: Option<Iteration>,
        folder: &Path,
        invocation: &Invocation,
        environment: &Environment,
    ) -> Result<Made, RecordError> {
        let mut recording = self.new_recording(self.circumstances(invocation));
        recording.benchmark.clone_from(&invocation.benchmark);
        recording.iteration = iteration;
        let pace = invocation.mode.pace();
        if pace.is_some_and(|pace| pace.timekeeping.times_nothing) {
            recording.warn(scope::times_nothing());
        }
        let mut files = self.keep_files(finished, folder, &mut recording)?;
        let mut test_heap = None;
        if finished.scope.sorts_stacks() {
            test_heap = TestHeap::keep_in(&folder.join(&files[0]))
                .map_err(cannot("rewrite DHAT's file"))?;
        }
        let profile = Arc::new(self.read_within_limits(folder, &files, &mut recording)?);
        self.add_warnings(finished, &profile, &mut recording)?;
        recording
            .warnings
            .extend(environment.warning(&self.executable));
        recording.kind = profile.kind();
        add_outcome(&mut recording.meta, &finished.exit, &profile);
        metadata::add_declared(&mut recording, &environment.meta_file());
        recording.meta.extend(invocation.meta.clone());
        let mut programs = Programs(vec![self.debug_info(&profile, &mut recording)]);
        let mut program_of_file = Vec::new();
        // Only callgrind gives the addresses by which another program's debug info is looked up.
        if self.tool() == Tool::Callgrind {
            if self.settings.trace_children {
                for file in &files {
                    let process = read(folder, slice::from_ref(file))?;
                    program_of_file.push(programs.index_for(&process, &profile, &recording.roots));
                }
            }
            programs.warn_of_others(&profile, &mut recording);
        }

        if profile.kind() == Kind::Heap {
            self.add_unseen_blocks(&folder.join(&files[0]), &programs.0[0], &mut recording)?;
        }
        if let Some(heap) = test_heap {
            add_test_heap(&heap, &mut recording)?;
        }
        if self.settings.many_calls {
            let reason =
                "with `--many-calls`, system calls from outside the function may be counted";
            recording
                .inexact
                .insert(SYSCALLS.to_owned(), reason.to_owned());
        }
        if self.tool() == Tool::Callgrind
            && let Some(reason) = self.why_no_allocations(folder, &files, &profile, &programs)?
        {
            recording.inexact.insert(ALLOCATIONS.to_owned(), reason);
        }

        // Chains of callers make a file several times as large, and repeat so much that they pack well.
        if self.settings.stack_depth(self.is_built()).is_some() {
            files = outputs::compress(folder, &files).map_err(cannot("compress the profile"))?;
        }
        let events = profile.events.recorded().into_iter();
        let totals = events
            .map(|event| (event.name.clone(), profile.total(&event)))
            .collect();
        let mut record = Record::new(files, totals, recording);
        record.programs = program_of_file;
        record.save_in(folder, &programs.0)?;
        Ok(Made {
            record,
            reads_the_clock: scope::reads_the_clock(&profile),
            lazy_nanoseconds: match pace {
                Some(pace) if pace.is_test => {
                    lazy::time_of_filling(profile, pace.timekeeping.nanoseconds)
                }
                _ => 0,
            },
        })
    }

    /// Puts the profiles that count into `folder`, and returns their names.
    fn keep_files(
        &self,
        finished: &Finished,
        folder: &Path,
        recording: &mut Recording,
    ) -> Result<Vec<String>, RecordError> {
        let outputs = &finished.outputs;
        if !outputs.launched.is_complete() {
            let log = outputs.launched.messages();
            return Err(failure::no_profile(&finished.exit, &log));
        }

        let action = format!("keep valgrind's files in {}", folder.display());
        let counted = match &finished.regions {
            Some(regions) => count_turns(regions, recording, outputs),
            None => finished
                .scope
                .count(outputs, &self.settings, self.program()),
        };
        let counted = counted.map_err(cannot(&action))?;
        if recording.benchmark.is_some() {
            recording.mostly_waits =
                syscalls::mostly_wait(&counted.launched).map_err(cannot(&action))?;
        }
        let files = outputs.keep(&counted, folder).map_err(cannot(&action))?;
        if self.settings.counts_syscalls() {
            for file in &files {
                syscalls::drop_times(&folder.join(file)).map_err(cannot(&action))?;
            }
        }
        recording.exact_calls = counted.is_cut && !self.settings.passes("--toggle-collect");
        recording.warnings.extend(counted.warnings);
        Ok(files)
    }

    /// Stacks that nobody asked for must not be the reason that a run is lost.
    fn read_within_limits(
        &self,
        folder: &Path,
        files: &[String],
        recording: &mut Recording,
    ) -> Result<Profile, RecordError> {
        match read(folder, files) {
            Err(RecordError::Parse(error))
                if error.is_past_limit() && self.records_stacks_unasked() => {}
            outcome => return outcome,
        }
        for name in files {
            chains::drop_from(&folder.join(name))
                .map_err(cannot(format!("rewrite valgrind's {name}")))?;
        }
        recording.warn(Warning::notice(
            "this run has too many stacks to keep; `--no-stacks` records the same much faster",
        ));
        read(folder, files)
    }

    fn add_warnings(
        &self,
        finished: &Finished,
        profile: &Profile,
        recording: &mut Recording,
    ) -> Result<(), RecordError> {
        match FailedExit::of(&finished.exit, &finished.outputs.launched.messages()) {
            Some(failure) if recording.benchmark.is_some() => {
                return Err(RecordError::BenchmarkFailed(failure.explain("")));
            }
            Some(failure) => recording.warnings.insert(0, failure.into_warning()),
            None => finished.scope.check(&self.settings, profile)?,
        }
        recording.warnings.extend(finished.dropped_calls.clone());
        recording.warnings.extend(finished.scope.warnings(profile));
        if arm64::needs_repair(self.tool(), &self.executable) {
            let warning = arm64::unwinding_warning(profile, self.settings.only.is_some());
            recording.warnings.extend(warning);
            if self.settings.many_calls {
                recording.warn(arm64::toggle_warning());
            }
        }

        // The store must know that a run is unusable without reading its profile.
        for warning in &profile.provenance.recording.warnings {
            if warning.fails_gate() {
                recording.warn(warning.clone());
            }
        }
        Ok(())
    }

    /// Says so if the program has blocks that DHAT did not see. `file` is DHAT's.
    fn add_unseen_blocks(
        &self,
        file: &Path,
        debug: &DebugInfo,
        recording: &mut Recording,
    ) -> Result<(), RecordError> {
        let linked = self.allocator.as_ref();
        let unseen = allocator::warning_if_unseen(&self.executable, file);
        let warning = linked
            .and_then(allocator::Linked::why_not_replaceable)
            .or(unseen.map_err(cannot("read DHAT's file"))?)
            .or(allocator::notice_if_custom(debug));
        recording.warnings.extend(warning);
        Ok(())
    }

    /// Why the calls of a run do not show all of its allocations.
    fn why_no_allocations(
        &self,
        folder: &Path,
        files: &[String],
        profile: &Profile,
        programs: &Programs,
    ) -> Result<Option<String>, RecordError> {
        let linked = self.allocator.as_ref();
        if let Some(reason) = linked.and_then(allocator::Linked::why_not_countable) {
            return Ok(Some(reason));
        }
        for debug in &programs.0 {
            let Some(inlined) = InlinedAllocator::find(profile, debug) else {
                continue;
            };
            let mut parser = Parser::new(Detail::Lines);
            let frames = inlined.frame_for_each_instruction();
            parser.start_run(&debug.object, Recording::default(), frames)?;
            if !inlined.passes_everything_on(&read_with(parser, folder, files)?) {
                return Ok(Some(inlined_allocator::NOT_COUNTED.to_owned()));
            }
        }
        Ok(None)
    }

    fn debug_info(&self, profile: &Arc<Profile>, recording: &mut Recording) -> DebugInfo {
        let Self {
            executable,
            symbolizer,
            settings,
            launch,
            ..
        } = self;
        let mut debug = debug_info::resolve(
            executable,
            symbolizer,
            launch.build.as_ref(),
            settings,
            profile,
            recording,
        );

        if let Some(build) = &launch.build {
            roots::add_former(&mut recording.roots, &build.member_crates, profile, &debug);
        } else if !roots::has_file_under(profile, &recording.roots) {
            // The executable came from somewhere else than the project around it.
            recording.roots.clear();
        }
        debug_info::keep_sources(&mut debug, executable, profile, &recording.roots);
        debug
    }
}

/// No child process is counted, since those of one turn cannot be told from those of another.
fn count_turns<'a>(
    regions: &Regions,
    recording: &mut Recording,
    outputs: &'a Outputs,
) -> io::Result<CountedDumps<'a>> {
    let all = &outputs.launched.dumps;
    let mut counted = CountedDumps {
        is_cut: true,
        ..CountedDumps::default()
    };
    if recording.iteration == Some(Iteration::Steady) {
        recording.batch = NonZero::new(regions.pace.batch() as u16);
        counted.launched = regions.dumps_of_batch(all)?;
        counted.warnings.extend(regions.cold_state(all)?);
    } else {
        counted.launched = regions.dumps_of(0..1, all)?;
    }
    if dumps::start_a_process(&counted.launched)? {
        counted.warnings.push(scope::children_not_counted());
    }
    Ok(counted)
}

fn add_test_heap(heap: &TestHeap, recording: &mut Recording) -> Result<(), RecordError> {
    if !heap.has_run_a_test && recording.doubt().is_none() {
        return Err(RecordError::NoTestRan);
    }
    // The stacks that are left are whole, so no call from outside the tests is among them.
    recording.exact_calls = true;
    if let Some(doubt) = heap.doubt_about_peak() {
        recording.warn(Warning::notice(&doubt));
        recording.inexact.insert(dhat_event::PEAK.to_owned(), doubt);
    }
    Ok(())
}

fn add_outcome(meta: &mut Meta, exit: &Exit, profile: &Profile) {
    meta.insert(meta_key::STATUS.to_owned(), failure::status(exit));
    if let Some(cache) = profile.provenance.recording.meta.get(meta_key::CACHE) {
        meta.insert(meta_key::CACHE.to_owned(), cache.clone());
    }
}

fn read(folder: &Path, files: &[String]) -> Result<Profile, RecordError> {
    read_with(Parser::new(Detail::Addresses), folder, files)
}

fn read_with(mut parser: Parser, folder: &Path, files: &[String]) -> Result<Profile, RecordError> {
    for name in files {
        let file = File::open(folder.join(name));
        parser.read(
            name,
            file.map_err(cannot(format!("read valgrind's {name}")))?,
        )?;
    }
    Ok(parser.finish())
}
