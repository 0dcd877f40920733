//! Runs the program under valgrind, and does so again if its function is entered too often.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{io, panic, thread};

use tempfile::TempDir;

use super::environment::Environment;
use super::supervise::{Exit, Supervisor};
use crate::profile::Warning;
use crate::record::build::launch::Process;
use crate::record::error::cannot;
use crate::record::pace::{Conductor, Regions};
use crate::record::scope::{DumpLimit, Scope};
use crate::record::tool::arm64;
use crate::record::tool::outputs::Outputs;
use crate::record::{Invocation, RecordError, Settings, Stdin, Valgrind};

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
    pub conductor: Option<Conductor<'a>>,
    /// Valgrind's files go into a temporary folder inside this one, which must be absolute.
    pub folder: &'a Path,
}

pub struct Finished {
    pub exit: Exit,
    pub outputs: Outputs,
    /// The scope that was measured in the end, which may have another method than the one given.
    pub scope: Scope,
    /// Set if the program had to run a second time.
    pub second_run: Option<Warning>,
    /// Set if the run had a conductor.
    pub regions: Option<Regions>,
    /// Holds the files of `outputs`.
    _folder: TempDir,
}

impl Run<'_> {
    pub fn make(&self, scope: &Scope) -> Result<Finished, RecordError> {
        let mut stdin = self.invocation.stdin.clone();
        let folder = self.new_folder()?;
        if let Some(conductor) = self.conductor {
            return self.make_paced(conductor, scope, folder);
        }
        let Some(function) = scope.function() else {
            let exit = self.start(scope, folder.path(), &stdin, |_| Ok(false))?;
            return self.finish(exit, scope, folder);
        };

        if matches!(stdin, Stdin::Inherited) {
            stdin = Stdin::replayed();
        }
        let mut limit = DumpLimit::new(function, folder.path());
        let exit = self.start(scope, folder.path(), &stdin, |id| limit.is_exceeded(id))?;
        if !exit.was_stopped {
            return self.finish(exit, scope, folder);
        }

        let mut warning = limit
            .warning(exit.process_id)
            .map_err(cannot("read valgrind's dumps"))?;
        if self.needs_repair {
            warning = arm64::toggle_warning(&function.name);
        }
        drop(folder);
        let scope = scope.with_toggle(function);
        let folder = self.new_folder()?;
        let exit = self.start(&scope, folder.path(), &stdin, |_| Ok(false))?;
        Ok(Finished {
            second_run: Some(warning),
            ..self.finish(exit, &scope, folder)?
        })
    }

    fn make_paced(
        &self,
        conductor: Conductor,
        scope: &Scope,
        folder: TempDir,
    ) -> Result<Finished, RecordError> {
        let has_ended = AtomicBool::new(false);
        let (exit, regions) = thread::scope(|threads| {
            let leading = threads.spawn(|| conductor.lead(|| !has_ended.load(Ordering::Relaxed)));
            // Without answers, the program would wait for ever.
            let must_stop = |_| Ok(leading.is_finished());
            let exit = self.start(scope, folder.path(), &self.invocation.stdin, must_stop);
            has_ended.store(true, Ordering::Relaxed);
            (exit, leading.join())
        });
        let regions = regions.unwrap_or_else(|payload| panic::resume_unwind(payload));
        Ok(Finished {
            regions: Some(regions.map_err(cannot("follow the harness"))?),
            ..self.finish(exit?, scope, folder)?
        })
    }

    /// Runs valgrind until it ends, or until `must_stop` says so for its process id.
    fn start(
        &self,
        scope: &Scope,
        folder: &Path,
        stdin: &Stdin,
        mut must_stop: impl FnMut(u32) -> io::Result<bool>,
    ) -> Result<Exit, RecordError> {
        let opened = stdin.open().map_err(cannot("open standard input"))?;
        let opened = opened.ok_or_else(|| match scope.function() {
            Some(function) if scope.is_toggled() => {
                RecordError::CannotRepeat(format!("`{}` is entered so often that", function.name))
            }
            _ => RecordError::CannotRepeat("with `--against`,".to_owned()),
        })?;
        let valgrind = self.process(scope, folder);
        let exit = self.supervisor.run(&valgrind, opened, |process_id| {
            stdin.feed()?;
            must_stop(process_id)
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
        options.extend(self.conductor.iter().flat_map(Conductor::valgrind_options));
        if self.needs_repair {
            options.extend(arm64::OPTIONS.map(str::to_owned));
        }

        let mut command = self.valgrind.command(self.settings.tool, &options, folder);
        command.extend(self.program.command.iter().cloned());
        command.extend(self.invocation.paced_arguments());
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
            second_run: None,
            regions: None,
            _folder: folder,
        })
    }
}
