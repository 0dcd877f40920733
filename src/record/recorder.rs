//! One build, and any number of runs of it: from the command line to a run that is ready to save.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::Path;

use super::environment::Environment;
use super::error::cannot;
use super::launch::Launch;
use super::outputs::Outputs;
use super::toggle::Scope;
use super::{
    Interrupts, Project, RecordError, Relay, Settings, Target, Tool, Valgrind, failure, metadata,
    supervise,
};
use crate::parse::Parser;
use crate::platform;
use crate::profile::{
    DebugInfo, Detail, FileId, Id, Meta, Profile, Recording, SourceText, Warning, meta_key,
};
use crate::source::executable::Executable;
use crate::source::paths::{Origin, classify};
use crate::source::{dwarf, finder};
use crate::store::{Record, Staging, Store};

/// What may differ between runs of one build.
#[derive(Clone, Debug, Default)]
pub struct Invocation {
    pub arguments: Vec<OsString>,
    pub environment: Vec<(String, String)>,
    pub meta: Meta,
}

pub struct Recorded {
    pub staging: Staging,
    pub record: Record,
    pub debug: DebugInfo,
}

pub struct Recorder {
    valgrind: Valgrind,
    settings: Settings,
    launch: Launch,
    executable: Executable,
    scope: Scope,
    /// What all runs have in common.
    recording: Recording,
}

impl Recorder {
    /// Builds the target, and checks what can be checked before a run.
    pub fn prepare(
        valgrind: Valgrind,
        settings: Settings,
        target: &Target,
        project: Result<Project, RecordError>,
    ) -> Result<Self, RecordError> {
        let root = project
            .as_ref()
            .ok()
            .map(|project| project.root().to_owned());
        let root = root.as_deref();
        let launch = Launch::prepare(target, project)?;
        let program = launch.process.program();
        let executable =
            Executable::read(&program).map_err(cannot(format!("read {}", program.display())))?;
        let scope = Scope::new(&settings, &launch, &executable)?;

        let mut meta = metadata::checkout(root.unwrap_or(Path::new(".")));
        meta.extend(launch.meta.clone());
        let facts = [
            (meta_key::TOOL, settings.tool.name().to_owned()),
            (meta_key::VALGRIND, valgrind.version.clone()),
            (meta_key::OPTIONS, settings.summary()),
            (meta_key::ONLY, scope.part.clone().unwrap_or_default()),
            (meta_key::DETERMINISTIC, settings.deterministic.to_string()),
            (meta_key::CPU, platform::cpu_model()),
        ];
        meta.extend(facts.map(|(key, value)| (key.to_owned(), value)));
        // The compiler may have seen the workspace by either name.
        let roots = root
            .into_iter()
            .flat_map(|root| [Ok(root.to_owned()), root.canonicalize()])
            .flatten();
        let mut roots: Vec<String> = roots
            .map(|root| root.to_string_lossy().into_owned())
            .collect();
        roots.dedup();
        let recursion_levels =
            settings.tool == Tool::Callgrind && !settings.passes("--separate-recs");
        let recording = Recording {
            meta,
            roots,
            warnings: scope.notices.clone(),
            recursion_levels,
            literal_names: false,
        };
        Ok(Self {
            valgrind,
            settings,
            launch,
            executable,
            scope,
            recording,
        })
    }

    pub fn target(&self) -> &str {
        self.recording
            .meta
            .get(meta_key::TARGET)
            .map_or("", String::as_str)
    }

    pub fn is_unoptimised(&self) -> bool {
        self.launch.is_unoptimised
    }

    pub fn record(
        &self,
        invocation: &Invocation,
        store: &Store,
        interrupts: &Interrupts,
        relay: Option<Relay>,
    ) -> Result<Recorded, RecordError> {
        let (settings, process) = (&self.settings, &self.launch.process);
        let staging = store.stage()?;
        let folder =
            std::path::absolute(staging.path()).map_err(cannot("find the current folder"))?;
        let environment = Environment::new(
            &self.launch,
            settings.deterministic,
            &invocation.environment,
        )?;
        let mut command = self
            .valgrind
            .command(settings, &self.scope.toggles, &folder);
        let program = command.len();
        command.extend(process.command.iter().chain(&invocation.arguments).cloned());
        if settings.deterministic && self.launch.is_built {
            // Cargo's spelling of the path depends on the current folder.
            command[program] = self.executable.path.clone().into();
        }
        let ended = supervise::run(command, &process.folder, &environment, interrupts, relay)
            .map_err(cannot("start valgrind"))?;
        let outputs = Outputs::collect(&folder, settings, ended.process_id).map_err(cannot(
            format!("keep valgrind's files in {}", folder.display()),
        ))?;
        if outputs
            .files
            .first()
            .is_none_or(|file| file.contains(".process"))
        {
            return Err(failure::no_profile(&ended, &outputs.log));
        }

        let profile = read(&folder, &outputs.files)?;
        let mut recording = self.recording.clone();
        match failure::warning(&ended, &outputs.log) {
            Some(warning) => recording.warnings.insert(0, warning),
            None => self.scope.check(settings, &profile)?,
        }
        recording.warnings.extend(
            failure::forks(outputs.forks)
                .into_iter()
                .chain(self.scope.missed_threads(&profile)),
        );
        let seen = &profile.provenance.recording;
        seen.warnings
            .iter()
            .filter(|warning| warning.fails_gate())
            .for_each(|warning| recording.warn(warning.clone()));
        let arguments = invocation
            .arguments
            .iter()
            .map(|argument| argument.to_string_lossy().into_owned());
        let quote = |argument: String| {
            if argument.is_empty() || argument.contains(' ') {
                format!("{argument:?}")
            } else {
                argument
            }
        };
        recording.meta.insert(
            meta_key::ARGS.to_owned(),
            arguments.map(quote).collect::<Vec<_>>().join(" "),
        );
        recording
            .meta
            .insert(meta_key::STATUS.to_owned(), failure::status(&ended));
        recording.meta.extend(
            seen.meta
                .get_key_value(meta_key::CACHE)
                .map(|(key, value)| (key.clone(), value.clone())),
        );
        metadata::add_declared(&mut recording, &environment.meta_file());
        recording.meta.extend(invocation.meta.clone());

        let is_under_root = |path: &str| {
            path.starts_with('/') && classify(path, &recording.roots).0 == Origin::User
        };
        if !self.launch.is_built && !profile.files.iter().any(is_under_root) {
            // The executable came from somewhere else than the project around it.
            recording.roots.clear();
        }
        let mut debug = self.resolve(&profile, &mut recording);
        self.keep_sources(&mut debug, &profile, &recording.roots);
        let totals = profile
            .events
            .names
            .iter()
            .cloned()
            .zip(profile.totals.iter().copied())
            .collect();
        Ok(Recorded {
            staging,
            record: Record::new(outputs.files, totals, recording),
            debug,
        })
    }

    fn resolve(&self, profile: &Profile, recording: &mut Recording) -> DebugInfo {
        if self.settings.tool != Tool::Callgrind
            || self.executable.object().is_none()
            || profile.is_empty()
        {
            return DebugInfo::default();
        }
        if !self.executable.is_unchanged() {
            recording.warn(Warning::notice(
                "the executable was replaced during the run, so inlined code is not traced to your lines; run again",
            ));
            return DebugInfo::default();
        }
        let Some(resolved) = dwarf::resolve(&self.executable, profile, self.settings.jumps) else {
            let remedy = if self.launch.is_built {
                "check RUSTFLAGS for `-C strip`"
            } else {
                "build it with `debug = 1` and `strip = false`"
            };
            recording.warn(Warning::notice(format!(
                "the program has no debug info, so its lines and perhaps its names are missing; {remedy}"
            )));
            return DebugInfo::default();
        };
        if resolved.is_incomplete {
            recording.warn(Warning::notice(
                "some split debug info (`.dwp` or `.dwo`) is missing, so some inlined code is not traced to your lines",
            ));
        }
        resolved.debug
    }

    /// Keeps the user's source with the run, so that listings stay true while it is edited.
    fn keep_sources(&self, debug: &mut DebugInfo, profile: &Profile, roots: &[String]) {
        let mut files: indexmap::IndexSet<String> =
            std::mem::take(&mut debug.files).into_iter().collect();
        files.extend(
            profile
                .files
                .iter()
                .filter(|path| classify(path, roots).0 == Origin::User)
                .map(str::to_owned),
        );
        for (index, file) in files
            .iter()
            .enumerate()
            .filter(|(_, file)| classify(file, roots).0 == Origin::User)
        {
            let path = roots
                .first()
                .map_or_else(|| file.into(), |root| Path::new(root).join(file));
            let modified = fs::metadata(&path).and_then(|metadata| metadata.modified());
            let stale = modified.is_ok_and(|modified| modified > self.executable.modified);
            debug.inlining.sources.extend(
                finder::read(&path).map(|text| (FileId::new(index), SourceText { text, stale })),
            );
        }
        debug.files = files.into_iter().collect();
    }
}

fn read(folder: &Path, files: &[String]) -> Result<Profile, RecordError> {
    let mut parser = Parser::new(Detail::Addresses);
    for name in files {
        parser.read(
            name,
            File::open(folder.join(name)).map_err(cannot(format!("read valgrind's {name}")))?,
        )?;
    }
    Ok(parser.finish())
}
