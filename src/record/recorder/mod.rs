//! One build, and any number of runs of it: from the command line to a run that is ready to save.

mod invocation;
mod native;
mod paced;
mod saving;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use tempfile::TempDir;

use super::build::launch::Launch;
use super::build::layouts::Layouts;
use super::error::cannot;
use super::notes::{allocator, metadata, roots};
use super::pace::Socket;
use super::process::environment::Environment;
use super::process::run::Run;
use super::process::supervise::Supervisor;
use super::process::{neutral, seeds};
use super::scope::{Program, Scope, Timer};
use super::tool::arm64;
use super::{Interrupts, NoProject, Project, RecordError, Relay, Settings, Target, Tool, Valgrind};
use crate::platform;
use crate::profile::{Circumstances, Kind, Recording};
use crate::source::dwarf::Symbolizer;
use crate::source::executable::Executable;
use crate::store::{Staged, Store, TargetName};
pub use invocation::{Invocation, Mode};
pub use native::NativeRunner;
pub use paced::Worker;
pub use saving::Made;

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
    layouts: OnceLock<Option<Layouts>>,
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
        if settings.neutral_paths
            && let Some(build) = &launch.build
            && let Some(root) = root
        {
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
            configuration: build.map(|build| build.configuration.clone()),
            valgrind: Some(valgrind.version.clone()),
            target: Some(launch.target.to_string()),
            profile: build.map(|build| build.base_profile.clone()),
            features: build.map(|build| build.features.join(",")),
            options: Some(settings.run_options()),
            deterministic: Some(settings.deterministic),
            vector_copies: Some(settings.keeps_to_vector_copies()),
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
            layouts: OnceLock::new(),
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
        relay: Arc<dyn Relay>,
    ) -> Result<Staged, RecordError> {
        let staging = store.stage()?;
        let supervisor = Supervisor {
            interrupts,
            relay,
            timeout: None,
        };
        let record = self
            .record_in(staging.path(), invocation, &self.settings, &supervisor)?
            .record;
        Ok(Staged { staging, record })
    }

    /// Runs the program once, and saves the run's files in `folder`.
    pub(super) fn record_in(
        &self,
        folder: &Path,
        invocation: &Invocation,
        settings: &Settings,
        supervisor: &Supervisor,
    ) -> Result<Made, RecordError> {
        let folder = std::path::absolute(folder).map_err(cannot("find the current folder"))?;
        let (environment, _) = self.environment(invocation, false)?;
        let finished = self
            .run(invocation, settings, &environment)
            .make(&folder, supervisor)?;
        self.save(&finished, None, &folder, invocation, &environment)
    }

    fn run<'a>(
        &'a self,
        invocation: &'a Invocation,
        settings: &'a Settings,
        environment: &'a Environment,
    ) -> Run<'a> {
        Run {
            valgrind: &self.valgrind,
            settings,
            program: &self.launch.process,
            is_built: self.is_built(),
            needs_repair: arm64::needs_repair(self.tool(), &self.executable),
            invocation,
            environment,
            scope: self.scope.for_run(invocation),
        }
    }

    fn program(&self) -> Program<'_> {
        Program {
            executable: &self.executable,
            symbolizer: &self.symbolizer,
            roots: &self.recording.roots,
            layout: None,
        }
    }

    /// The program's variables, and the libraries that are preloaded into it.
    fn environment(
        &self,
        invocation: &Invocation,
        has_pacer: bool,
    ) -> Result<(Environment, Option<Socket>), RecordError> {
        let mut variables = self.scope.for_run(invocation).variables();
        variables.extend(invocation.environment.iter().cloned());
        let mut environment =
            Environment::new(&self.launch, self.settings.deterministic, &variables)?;
        let mut socket = None;
        let mut seed_clock = None;
        if has_pacer {
            socket = Some(environment.add_pacer()?);
        } else if self.settings.deterministic {
            // The pacer answers the seeds that are taken from the clock itself.
            let find = || seeds::library_for(&self.executable, &self.symbolizer);
            seed_clock = self.seed_clock.get_or_init(find).as_deref();
        }
        if self.settings.deterministic {
            environment.fix_other_seeds(seed_clock)?;
        }
        if invocation.mode.timer() == Some(Timer::Divan) {
            environment.skip_divans_calibration()?;
        }
        if invocation.mode.gets_a_thread() {
            environment.refuse_first_thread()?;
        }
        if self.tool() == Tool::Dhat
            && let Some(allocator) = &self.allocator
            && allocator.why_not_replaceable().is_none()
        {
            environment.replace_allocators()?;
        }
        Ok((environment, socket))
    }
}
