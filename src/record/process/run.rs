//! Runs the program under valgrind, once and to its end.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{panic, thread};

use tempfile::TempDir;

use super::environment::Environment;
use super::supervise::{Exit, Supervisor};
use crate::profile::Warning;
use crate::record::build::launch::Process;
use crate::record::error::cannot;
use crate::record::pace::{PacedCount, Regions};
use crate::record::scope::{DumpWatch, Scope};
use crate::record::tool::arm64;
use crate::record::tool::outputs::Outputs;
use crate::record::{Invocation, RecordError, Settings, Valgrind};

/// A run that is about to be made.
pub struct Run<'a> {
    pub valgrind: &'a Valgrind,
    pub settings: &'a Settings,
    /// The program as cargo would start it.
    pub program: &'a Process,
    pub is_built: bool,
    /// It is a run of callgrind on arm64.
    pub needs_repair: bool,
    pub invocation: &'a Invocation,
    pub environment: &'a Environment,
    pub supervisor: Supervisor<'a>,
    /// Set if the invocation has a pace.
    pub pacing: Option<PacedCount<'a>>,
    /// Valgrind's files go into a temporary folder inside this one, which must be absolute.
    pub folder: &'a Path,
}

pub struct Finished {
    pub exit: Exit,
    pub outputs: Outputs,
    pub scope: Scope,
    /// Set if the function of `--only` was called too often for all calls to be kept.
    pub dropped_calls: Option<Warning>,
    /// Set if the run had a pacing.
    pub regions: Option<Regions>,
    /// Holds the files of `outputs`.
    _folder: TempDir,
}

impl Run<'_> {
    pub fn make(&self, scope: &Scope) -> Result<Finished, RecordError> {
        let folder = self.new_folder()?;
        if let Some(pacing) = self.pacing {
            return self.make_paced(pacing, scope, folder);
        }
        let Some(function) = scope.cut_function() else {
            let exit = self.start(scope, folder.path(), || false)?;
            return self.finish(exit, scope, folder);
        };

        let mut watch = DumpWatch::new(function, folder.path());
        let exit = self.start(scope, folder.path(), || {
            // A folder that cannot be read is no reason to stop the program, and shows again below.
            let _ = watch.look(&*self.supervisor.relay);
            false
        })?;
        Ok(Finished {
            dropped_calls: watch.finish().map_err(cannot("read valgrind's dumps"))?,
            ..self.finish(exit, scope, folder)?
        })
    }

    fn make_paced(
        &self,
        pacing: PacedCount,
        scope: &Scope,
        folder: TempDir,
    ) -> Result<Finished, RecordError> {
        let has_ended = AtomicBool::new(false);
        let (exit, regions) = thread::scope(|threads| {
            let leading = threads.spawn(|| pacing.lead(|| !has_ended.load(Ordering::Relaxed)));
            // Without answers, the program would wait for ever.
            let exit = self.start(scope, folder.path(), || leading.is_finished());
            has_ended.store(true, Ordering::Relaxed);
            (exit, leading.join())
        });
        let regions = regions.unwrap_or_else(|payload| panic::resume_unwind(payload));
        Ok(Finished {
            regions: Some(regions.map_err(cannot("follow the harness"))?),
            ..self.finish(exit?, scope, folder)?
        })
    }

    /// Runs valgrind until it ends, or until `must_stop` says so.
    fn start(
        &self,
        scope: &Scope,
        folder: &Path,
        mut must_stop: impl FnMut() -> bool,
    ) -> Result<Exit, RecordError> {
        let stdin = &self.invocation.stdin;
        let opened = stdin.open().map_err(cannot("open standard input"))?;
        let opened = opened.ok_or(RecordError::CannotRepeat)?;
        let valgrind = self.process(scope, folder);
        let exit = self.supervisor.run(&valgrind, opened, || {
            stdin.feed()?;
            Ok(must_stop())
        });
        let exit = exit.map_err(cannot("run valgrind"))?;
        stdin.feed().map_err(cannot("read standard input"))?;
        Ok(exit)
    }

    fn new_folder(&self) -> Result<TempDir, RecordError> {
        let action = format!("make a folder in {}", self.folder.display());
        TempDir::new_in(self.folder).map_err(cannot(action))
    }

    fn process(&self, scope: &Scope, folder: &Path) -> Process {
        let mut options = self.settings.options(self.is_built);
        options.extend(scope.valgrind_options(self.invocation));
        options.extend(self.pacing.iter().flat_map(PacedCount::valgrind_options));
        if self.needs_repair {
            options.extend(arm64::OPTIONS.map(str::to_owned));
        }

        let mut command = self.valgrind.command(self.settings.tool, &options, folder);
        command.extend(self.program.command.iter().cloned());
        command.extend(self.invocation.arguments.iter().cloned());
        Process {
            command,
            environment: self.environment.variables.clone().into_iter().collect(),
            folder: self.program.folder.clone(),
        }
    }

    fn finish(&self, exit: Exit, scope: &Scope, folder: TempDir) -> Result<Finished, RecordError> {
        let action = format!("read valgrind's files in {}", folder.path().display());
        let outputs = Outputs::read(folder.path(), self.settings.tool, exit.process_id);
        let outputs = outputs.map_err(cannot(action))?;
        if self.needs_repair {
            arm64::repair(&outputs).map_err(cannot("rewrite valgrind's files"))?;
        }
        Ok(Finished {
            exit,
            outputs,
            scope: scope.clone(),
            dropped_calls: None,
            regions: None,
            _folder: folder,
        })
    }
}
