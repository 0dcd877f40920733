//! The arguments that say which profile to read.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::message;
use super::progress::Terminal;
use crate::analysis::select::Rename;
use crate::job;
use crate::profile::Reading;
use crate::query::bench::OpenSuite;
use crate::record::Project;
use crate::session::{Condition, Input, Lookup, Session, SourceOptions};
use crate::store::{Store, StoreChoice};

#[derive(clap::Args)]
#[command(next_help_heading = "Saved runs")]
pub struct StoreArgs {
    /// Where runs are saved [default: target/profiler]
    // Clap would refuse an empty `PathBuf`, and with it a variable that is set to nothing.
    #[arg(long, value_name = "DIR", env = StoreChoice::VARIABLE, hide_env_values = true)]
    store: Option<OsString>,
}

impl StoreArgs {
    /// For a command that has found its project already, if there is one.
    pub fn open(&self, project: Option<&Project>) -> Result<Store> {
        Ok(self
            .choice()
            .in_workspace(project.map(Project::workspace))?)
    }

    pub fn choice(&self) -> StoreChoice {
        StoreChoice {
            folder: self.store.as_ref().map(PathBuf::from),
            manifest: None,
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Saved runs")]
pub struct RunsArgs {
    #[command(flatten)]
    pub store: StoreArgs,
    /// Only the runs whose metadata has KEY=VALUE, KEY!=VALUE or KEY~RE
    #[arg(long = "where", value_name = "TEST")]
    conditions: Vec<Condition>,
}

impl RunsArgs {
    pub fn lookup(&self, manifest: Option<PathBuf>) -> Lookup {
        Lookup {
            store: StoreChoice {
                manifest,
                ..self.store.choice()
            },
            conditions: self.conditions.clone(),
            benchmark: None,
        }
    }
}

/// For a command that builds nothing, and so has no `--manifest-path` among its target options.
#[derive(clap::Args)]
#[command(next_help_heading = "Saved runs")]
pub struct LookupArgs {
    #[command(flatten)]
    runs: RunsArgs,
    /// The Cargo.toml of the project whose runs to use
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Take this benchmark of a suite that `bench` saved
    #[arg(long, value_name = "PATTERN")]
    benchmark: Option<String>,
}

impl LookupArgs {
    pub fn lookup(&self) -> Lookup {
        Lookup {
            benchmark: self.benchmark.clone(),
            ..self.runs.lookup(self.manifest_path.clone())
        }
    }
}

#[derive(clap::Args)]
pub struct InputArgs {
    /// Files, folders, `-` or saved runs, which are summed [default: latest]
    #[arg(value_name = "PROFILE", help_heading = None)]
    profiles: Vec<PathBuf>,
    #[command(flatten)]
    pub runs: LookupArgs,
}

impl InputArgs {
    pub fn names_profiles(&self) -> bool {
        !self.profiles.is_empty()
    }

    /// For a command whose first argument may turn out to be a PROFILE.
    pub fn add_first(&mut self, profile: PathBuf) {
        self.profiles.insert(0, profile);
    }

    pub fn resolve(&self) -> Result<Vec<Input>> {
        let inputs = self.runs.lookup().resolve_all(&self.profiles)?;
        if self.runs.benchmark.is_some() && !inputs.iter().any(Input::is_run) {
            message::ignored("--benchmark", "a file");
        }
        Ok(inputs)
    }

    pub fn open(&self, reading: impl Into<Reading>, sources: &SourceOptions) -> Result<Session> {
        open(&self.resolve()?, reading, sources)
    }

    /// The inputs of the baseline, if there is one, and those of the profile.
    pub fn resolve_with(
        &self,
        baseline: Option<&Path>,
        renames: &[Rename],
    ) -> Result<(Option<Vec<Input>>, Vec<Input>)> {
        let new = self.resolve()?;
        let old = baseline.map(|name| self.runs.lookup().resolve_baseline(name, &new, renames));
        Ok((old.transpose()?, new))
    }

    /// The baseline and the profile, ready to be shown side by side.
    pub fn open_with(
        &self,
        baseline: Option<&Path>,
        readings: [Reading; 2],
        sources: &SourceOptions,
    ) -> Result<(Option<Session>, Session)> {
        let (old, new) = self.resolve_with(baseline, &[])?;
        open_aligned(old.as_deref(), &new, readings, sources)
    }
}

/// Reads the inputs, with a progress bar if that turns out to be slow.
pub fn open(
    inputs: &[Input],
    reading: impl Into<Reading>,
    sources: &SourceOptions,
) -> Result<Session> {
    job::open(inputs, reading.into(), sources, &Terminal)
}

/// `readings` are those of the baseline and of the profile.
pub fn open_aligned(
    old: Option<&[Input]>,
    new: &[Input],
    readings: [Reading; 2],
    sources: &SourceOptions,
) -> Result<(Option<Session>, Session)> {
    let mut old = old.map(|old| open(old, readings[0], sources)).transpose()?;
    let mut new = open(new, readings[1], sources)?;
    new.align(old.as_mut(), &[])?;
    Ok((old, new))
}

/// The baseline and the suite, benchmark by benchmark. `None` unless `new` is one suite.
pub fn open_suites(
    old: Option<&[Input]>,
    new: &[Input],
) -> Result<Option<(Option<OpenSuite>, OpenSuite)>> {
    let as_suite = |inputs: &[Input]| match inputs {
        [only] => only.as_suite().cloned(),
        _ => None,
    };
    let Some(new) = as_suite(new) else {
        return Ok(None);
    };
    let Some(old) = old else {
        return Ok(Some((None, OpenSuite::open(new)?)));
    };
    let Some(old) = as_suite(old) else {
        bail!("a suite's baseline must be a suite; pick one benchmark with `--benchmark NAME`")
    };
    Ok(Some((Some(OpenSuite::open(old)?), OpenSuite::open(new)?)))
}
