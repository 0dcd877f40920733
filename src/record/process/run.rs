//! Runs the program under valgrind, once and to its end.

use std::ffi::OsString;
use std::path::Path;

use tempfile::TempDir;

use super::environment::Environment;
use super::supervise::{Exit, Supervisor};
use super::tunables;
use crate::profile::Warning;
use crate::record::build::launch::Process;
use crate::record::error::cannot;
use crate::record::pace::Regions;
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
    pub scope: Scope,
}

pub struct Finished {
    pub exit: Exit,
    pub outputs: Outputs,
    pub scope: Scope,
    /// Set if the function of `--only` was called too often for all calls to be kept.
    pub dropped_calls: Option<Warning>,
    /// Set if the run had a pace.
    pub regions: Option<Regions>,
    /// Holds the files of `outputs`.
    _folder: TempDir,
}

impl Run<'_> {
    /// Valgrind's files go into a temporary folder inside `parent`, which must be absolute.
    pub fn make(&self, parent: &Path, supervisor: &Supervisor) -> Result<Finished, RecordError> {
        let action = format!("make a folder in {}", parent.display());
        let folder = TempDir::new_in(parent).map_err(cannot(action))?;
        let stdin = &self.invocation.stdin;
        let opened = stdin.open().map_err(cannot("open standard input"))?;
        let opened = opened.ok_or(RecordError::CannotRepeat)?;

        let function = self.scope.cut_function();
        let mut watch = function.map(|function| DumpWatch::new(function, folder.path()));
        let valgrind = self.process(Vec::new(), &self.invocation.arguments, folder.path());
        let exit = supervisor.run(&valgrind, opened, || {
            if let Some(watch) = &mut watch {
                // A folder that cannot be read is no reason to stop the program, and shows again below.
                let _ = watch.look(&*supervisor.relay);
            }
            stdin.feed()
        });
        let exit = exit.map_err(cannot("run valgrind"))?;
        stdin.feed().map_err(cannot("read standard input"))?;

        let dropped_calls = watch.map_or(Ok(None), DumpWatch::finish);
        let dropped_calls = dropped_calls.map_err(cannot("read valgrind's dumps"))?;
        Ok(Finished {
            dropped_calls,
            ..self.finish(exit, None, folder)?
        })
    }

    /// `more` are options for valgrind, and `arguments` are for the program.
    pub fn process(&self, more: Vec<String>, arguments: &[OsString], folder: &Path) -> Process {
        let mut options = self.settings.options(self.is_built);
        options.extend(self.scope.valgrind_options(self.invocation));
        options.extend(more);
        if self.needs_repair {
            options.extend(arm64::OPTIONS.map(str::to_owned));
        }

        let mut command = self.valgrind.command(self.settings.tool, &options, folder);
        command.extend(self.program.command.iter().chain(arguments).cloned());
        let mut process = Process {
            command,
            environment: self.environment.variables.clone().into_iter().collect(),
            folder: self.program.folder.clone(),
        };
        if self.settings.keeps_to_vector_copies() {
            tunables::raise_thresholds(&mut process);
        }
        process
    }

    pub fn finish(
        &self,
        exit: Exit,
        regions: Option<Regions>,
        folder: TempDir,
    ) -> Result<Finished, RecordError> {
        let action = format!("read valgrind's files in {}", folder.path().display());
        let outputs = Outputs::read(folder.path(), self.settings.tool, exit.process_id);
        let outputs = outputs.map_err(cannot(action))?;
        if self.needs_repair {
            arm64::repair(&outputs).map_err(cannot("rewrite valgrind's files"))?;
        }
        Ok(Finished {
            exit,
            outputs,
            scope: self.scope.clone(),
            dropped_calls: None,
            regions,
            _folder: folder,
        })
    }
}
