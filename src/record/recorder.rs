//! One build, and any number of runs of it: from the command line to a run that is ready to save.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use tempfile::TempDir;

use super::build::launch::Launch;
use super::error::cannot;
use super::notes::inlined_allocator::{self, InlinedAllocator};
use super::notes::programs::Programs;
use super::notes::{allocator, debug_info, metadata, roots};
use super::process::environment::Environment;
use super::process::run::{Finished, Run};
use super::process::supervise::{Exit, Supervisor};
use super::process::{neutral, seeds};
use super::scope::{self, Program, Scope, TestHeap, Timer};
use super::tool::failure::Failure;
use super::tool::{arm64, chains, failure, outputs};
use super::{
    Interrupts, NoProject, Project, RecordError, Relay, Settings, Stdin, Target, Tool, Valgrind,
};
use crate::analysis::heap::allocations::ALLOCATIONS;
use crate::parse::Parser;
use crate::platform;
use crate::profile::{
    Circumstances, DebugInfo, Detail, Kind, Meta, Profile, Recording, Warning, dhat_event, meta_key,
};
use crate::source::dwarf::Symbolizer;
use crate::source::executable::Executable;
use crate::store::{Record, Staged, Store, TargetName};

/// What may differ between runs of one build.
#[derive(Clone, Default)]
pub struct Invocation {
    pub arguments: Vec<OsString>,
    pub environment: Vec<(String, String)>,
    pub meta: Meta,
    pub stdin: Stdin,
    /// Counts only what this harness times.
    pub timer: Option<Timer>,
    /// Leaves out the one step of a whole program's start whose cost does not repeat.
    pub skips_memory_map: bool,
    /// It runs one of libtest's tests or benchmarks, which is to stay on the main thread.
    pub on_main_thread: bool,
    /// The name of the benchmark that it runs. A benchmark that fails gives an error, and no run.
    pub benchmark: Option<String>,
    /// Turns the cache simulation on if it is off, and off if it is on. That makes the program about
    /// twice as slow or as fast, and changes no count of instructions.
    pub at_other_speed: bool,
}

/// A run whose files have been saved.
pub(super) struct Made {
    pub record: Record,
    /// The counted part of the program asked for the time.
    pub reads_the_clock: bool,
}

pub struct Recorder {
    valgrind: Valgrind,
    settings: Settings,
    launch: Launch,
    executable: Arc<Executable>,
    symbolizer: Symbolizer,
    scope: Scope,
    allocator: Option<allocator::Linked>,
    /// The library that makes seeds from the clock repeat, if the program has any.
    seed_clock: OnceLock<Option<Vec<u8>>>,
    /// These two hold what all runs have in common.
    circumstances: Circumstances,
    recording: Recording,
    /// Holds the program, if that runs from neutral paths.
    _neutral_folder: Option<TempDir>,
}

impl Recorder {
    /// Builds the target, and checks what can be checked before a run.
    pub fn prepare(
        valgrind: Valgrind,
        settings: Settings,
        target: &Target,
        project: Result<&Project, NoProject>,
    ) -> Result<Self, RecordError> {
        let root = project.clone().ok().map(Project::root);
        let launch = Launch::prepare(target, project)?;
        Self::new(valgrind, settings, launch, root)
    }

    /// `root` is that of the workspace, if there is one.
    pub(super) fn new(
        valgrind: Valgrind,
        settings: Settings,
        mut launch: Launch,
        root: Option<&Path>,
    ) -> Result<Self, RecordError> {
        let mut neutral_folder = None;
        if let (true, Some(build), Some(root)) = (settings.neutral_paths, &launch.build, root) {
            let folder = neutral::relocate(&mut launch.process, &build.profile, root);
            neutral_folder = Some(folder.map_err(cannot("copy the program to /tmp"))?);
        }
        let program = launch.process.program();
        let executable =
            Executable::read(&program).map_err(cannot(format!("read {}", program.display())))?;
        if settings.deterministic
            && launch.build.is_some()
            && let Some(path) = launch.process.command.first_mut()
        {
            // Cargo's spelling of the path depends on the current folder.
            *path = executable.path.clone().into();
        }
        let scope = Scope::new(&settings, &launch, &executable)?;

        let build = launch.build.as_ref();
        let circumstances = Circumstances {
            kind: match settings.tool {
                Tool::Dhat => Kind::Heap,
                Tool::Callgrind | Tool::Cachegrind => Kind::Instructions,
            },
            tool: Some(settings.tool.name().to_owned()),
            toolchain: build.and_then(|_| executable.rustc_version()),
            build_settings: build.map(|build| build.settings.clone()),
            valgrind: Some(valgrind.version.clone()),
            target: Some(launch.target.to_string()),
            profile: build.map(|build| build.base_profile.clone()),
            features: build.map(|build| build.features.join(",")),
            options: Some(settings.run_options()),
            deterministic: Some(settings.deterministic),
            cpu: Some(platform::cpu_model()),
            ..Circumstances::default()
        };
        let recording = Recording {
            meta: metadata::checkout(root.unwrap_or(Path::new("."))),
            roots: root.map(roots::spellings).unwrap_or_default(),
            recursion_levels: settings.tool == Tool::Callgrind
                && !settings.passes("--separate-recs")
                && !arm64::needs_repair(settings.tool, &executable),
            ..Recording::default()
        };
        let executable = Arc::new(executable);
        let symbolizer = Symbolizer::start(Arc::clone(&executable));
        Ok(Self {
            symbolizer: symbolizer.map_err(cannot("start a thread"))?,
            allocator: allocator::Linked::find(&executable),
            valgrind,
            settings,
            launch,
            executable,
            scope,
            seed_clock: OnceLock::new(),
            circumstances,
            recording,
            _neutral_folder: neutral_folder,
        })
    }

    pub fn tool(&self) -> Tool {
        self.settings.tool
    }

    pub fn target(&self) -> &TargetName {
        &self.launch.target
    }

    /// What is known about a run before it is made.
    pub fn circumstances(&self, invocation: &Invocation) -> Circumstances {
        Circumstances {
            arguments: Some(metadata::join_arguments(&invocation.arguments)),
            part: Some(self.scope.for_run(invocation).name().to_owned()),
            variables: Some(metadata::fingerprint(&invocation.environment)),
            ..self.circumstances.clone()
        }
    }

    pub(super) fn new_recording(&self, circumstances: Circumstances) -> Recording {
        let mut recording = self.recording.clone();
        circumstances.write_into(&mut recording);
        recording
    }

    pub fn is_unoptimised(&self) -> bool {
        self.launch.is_unoptimised
    }

    /// False for a finished executable.
    pub fn is_built(&self) -> bool {
        self.launch.build.is_some()
    }

    pub fn records_stacks_unasked(&self) -> bool {
        self.settings.records_stacks_unasked(self.is_built())
    }

    /// Whether cargo built the target as a test or a benchmark.
    pub fn is_test(&self) -> bool {
        self.launch.is_test
    }

    pub(super) fn executable(&self) -> &Executable {
        &self.executable
    }

    pub(super) fn launch(&self) -> &Launch {
        &self.launch
    }

    pub(super) fn has_libtest(&self) -> bool {
        self.scope.has_libtest()
    }

    /// Runs the program once.
    pub fn record(
        &self,
        invocation: &Invocation,
        store: &Store,
        interrupts: &Interrupts,
        relay: Option<Relay>,
    ) -> Result<Staged, RecordError> {
        let staging = store.stage()?;
        let supervisor = Supervisor { interrupts, relay };
        let record = self
            .record_in(staging.path(), invocation, supervisor)?
            .record;
        Ok(Staged { staging, record })
    }

    /// Runs the program once, and saves the run's files in `folder`.
    pub(super) fn record_in(
        &self,
        folder: &Path,
        invocation: &Invocation,
        supervisor: Supervisor,
    ) -> Result<Made, RecordError> {
        let folder = std::path::absolute(folder).map_err(cannot("find the current folder"))?;
        let scope = self.scope.for_run(invocation);
        let mut variables = scope.variables();
        variables.extend(invocation.environment.iter().cloned());
        let mut environment =
            Environment::new(&self.launch, self.settings.deterministic, &variables)?;
        if self.settings.deterministic
            && let Some(library) = self
                .seed_clock
                .get_or_init(|| seeds::library_for(&self.executable, &self.symbolizer))
        {
            environment.fix_clock_seeds(library)?;
        }
        if invocation.timer == Some(Timer::Divan) {
            environment.skip_divans_calibration()?;
        }
        if invocation.on_main_thread {
            environment.refuse_first_thread()?;
        }
        if self.tool() == Tool::Dhat
            && let Some(allocator) = &self.allocator
            && allocator.why_not_replaceable().is_none()
        {
            environment.replace_allocators()?;
        }
        let settings = Settings {
            cache_sim: self.settings.cache_sim != invocation.at_other_speed,
            ..self.settings.clone()
        };
        let run = Run {
            valgrind: &self.valgrind,
            settings: &settings,
            program: &self.launch.process,
            is_built: self.is_built(),
            needs_repair: arm64::needs_repair(self.tool(), &self.executable),
            invocation,
            environment: &environment,
            supervisor,
            folder: &folder,
        };
        let finished = run.make(&scope)?;

        let mut recording = self.new_recording(self.circumstances(invocation));
        recording.benchmark.clone_from(&invocation.benchmark);
        let mut files = self.keep_files(&finished, &folder, &mut recording)?;
        let mut test_heap = None;
        if scope.sorts_stacks() {
            test_heap = TestHeap::keep_in(&folder.join(&files[0]))
                .map_err(cannot("rewrite DHAT's file"))?;
        }
        let profile = Arc::new(self.read_within_limits(&folder, &files, &mut recording)?);
        self.add_warnings(&finished, &profile, &mut recording)?;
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
            for file in files.chunks(1).filter(|_| self.settings.trace_children) {
                let process = read(&folder, file)?;
                program_of_file.push(programs.index_for(&process, &profile, &recording.roots));
            }
            programs.warn_of_others(&profile, &mut recording);
        }

        if profile.kind() == Kind::Heap {
            self.add_unseen_blocks(&folder.join(&files[0]), &programs.0[0], &mut recording)?;
        }
        if let Some(heap) = test_heap {
            add_test_heap(&heap, &mut recording)?;
        }
        if self.tool() == Tool::Callgrind
            && let Some(reason) = self.why_no_allocations(&folder, &files, &profile, &programs)?
        {
            recording.inexact.insert(ALLOCATIONS.to_owned(), reason);
        }

        // Chains of callers make a file several times as large, and repeat so much that they pack well.
        if self.settings.stack_depth(self.is_built()).is_some() {
            files = outputs::compress(&folder, &files).map_err(cannot("compress the profile"))?;
        }
        let events = profile.events.recorded().into_iter();
        let totals = events
            .map(|event| (event.name.clone(), profile.total(&event)))
            .collect();
        let mut record = Record::new(files, totals, recording);
        record.programs = program_of_file;
        record.save_in(&folder, &programs.0)?;
        Ok(Made {
            record,
            reads_the_clock: scope::reads_the_clock(&profile),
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
        let program = Program {
            executable: &self.executable,
            symbolizer: &self.symbolizer,
            roots: &self.recording.roots,
        };
        let counted = finished.scope.count(outputs, &self.settings, program);
        let counted = counted.map_err(cannot(&action))?;
        let files = outputs.keep(&counted, folder).map_err(cannot(action))?;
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
        match Failure::of(&finished.exit, &finished.outputs.launched.messages()) {
            Some(failure) if recording.benchmark.is_some() => {
                return Err(RecordError::BenchmarkFailed(failure.cause));
            }
            Some(failure) => recording.warnings.insert(0, failure.into_warning()),
            None => finished.scope.check(&self.settings, profile)?,
        }
        recording.warnings.extend(finished.second_run.clone());
        recording.warnings.extend(finished.scope.warnings(profile));
        if arm64::needs_repair(self.tool(), &self.executable) {
            let warning = arm64::unwinding_warning(profile, self.settings.only.is_some());
            recording.warnings.extend(warning);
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
        let is_built = launch.build.is_some();
        let mut debug = debug_info::resolve(
            executable, symbolizer, is_built, settings, profile, recording,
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
