//! Turns PROFILE arguments into one profile: files, folders, standard input and saved runs.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::progress;
use crate::analysis::Analysis;
use crate::analysis::groups::By;
use crate::parse::Parser;
use crate::profile::{Detail, Profile, Warning};
use crate::record::Project;
use crate::report::shape::Shape;
use crate::source::finder::{Search, Sources};
use crate::source::paths::tidy;
use crate::store::{Condition, LATEST, Run, Store};

#[derive(clap::Args)]
#[command(next_help_heading = "Saved runs")]
pub struct StoreArgs {
    /// Where runs are saved [default: target/profiler]
    #[arg(long, value_name = "DIR", env = "CARGO_PROFILER_STORE", hide_env_values = true, value_parser = clap::builder::OsStringValueParser::new())]
    store: Option<std::ffi::OsString>,
}

impl StoreArgs {
    fn named(&self) -> Option<PathBuf> {
        self.store
            .as_ref()
            .filter(|folder| !folder.is_empty())
            .map(PathBuf::from)
    }

    pub fn store(&self) -> Result<Store> {
        // Asking cargo takes longer than most reports.
        self.store_in(
            self.named()
                .is_none()
                .then(|| Project::find(None).ok())
                .flatten()
                .as_ref(),
        )
    }

    pub fn store_in(&self, project: Option<&Project>) -> Result<Store> {
        let folder = self
            .named()
            .or(project.map(Project::store_folder))
            .or_else(|| Some(dirs::cache_dir()?.join("cargo-profiler")));
        Ok(Store {
            folder: folder
                .context("there is no cache folder for saved runs; name one with `--store DIR`")?,
        })
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Saved runs")]
pub struct RunsArgs {
    #[command(flatten)]
    pub store: StoreArgs,
    /// Only the runs whose metadata has KEY=VALUE, KEY!=VALUE or KEY~RE
    #[arg(long = "where", value_name = "TEST")]
    pub conditions: Vec<Condition>,
}

impl RunsArgs {
    /// With no names: the runs that `--where` picks, or else the latest.
    pub fn load(&self, names: &[PathBuf], detail: impl Fn(&[Input]) -> Detail) -> Result<Loaded> {
        let runs = || Ok::<_, anyhow::Error>(self.store.store()?.runs(&self.conditions)?);
        let mut inputs = Vec::new();
        for name in names {
            inputs.extend(Input::at(name)?.map_or_else(
                || {
                    Ok::<_, anyhow::Error>(vec![Input::saved(
                        runs()?.find(&name.to_string_lossy())?,
                    )])
                },
                Ok,
            )?);
        }
        if names.is_empty() {
            let picked = if self.conditions.is_empty() {
                vec![runs()?.find(LATEST)?]
            } else {
                runs()?.at_least_one()?
            };
            inputs.extend(picked.into_iter().map(Input::saved));
        }
        let mut loaded = Loaded::read(&inputs, detail(&inputs))?;
        if names.is_empty() && inputs.len() > 1 {
            let notice = format!(
                "this is the sum of the {} runs that match `--where`; add `latest` for only the newest",
                inputs.len()
            );
            loaded
                .profile
                .provenance
                .recording
                .warn(Warning::notice(notice));
        }
        Ok(loaded)
    }
}

#[derive(clap::Args)]
pub struct InputArgs {
    /// Files, folders, `-` or saved runs, which are summed [default: latest]
    #[arg(value_name = "PROFILE", help_heading = None)]
    profiles: Vec<PathBuf>,
    #[command(flatten)]
    pub runs: RunsArgs,
}

impl InputArgs {
    pub fn load(&self, detail: Detail) -> Result<Loaded> {
        self.runs.load(&self.profiles, |_| detail)
    }

    pub fn load_baseline(&self, name: Option<&PathBuf>, detail: Detail) -> Result<Option<Loaded>> {
        name.map(|name| self.runs.load(std::slice::from_ref(name), |_| detail))
            .transpose()
    }

    /// Reads at least the lines of a saved run, whose report ends with the hottest ones.
    pub fn load_for_report(&self, detail: Detail) -> Result<Loaded> {
        let has_run =
            |inputs: &[Input]| inputs.iter().any(|input| matches!(input, Input::Saved(_)));
        self.runs.load(&self.profiles, |inputs| {
            if has_run(inputs) {
                detail.max(Detail::Lines)
            } else {
                detail
            }
        })
    }
}

/// The coarsest reading that serves these options.
pub fn detail_for(shape: &Shape) -> Detail {
    if shape.mine || shape.by == Some(By::Line) {
        Detail::Lines
    } else {
        Detail::Functions
    }
}

pub enum Input {
    Standard,
    File(PathBuf),
    Saved(Box<Run>),
}

impl Input {
    pub fn saved(run: Run) -> Self {
        Self::Saved(Box::new(run))
    }

    /// `None` if `path` is to be taken for the name of a run.
    pub fn at(path: &Path) -> Result<Option<Vec<Self>>> {
        Ok(Some(match path {
            _ if path == "-" => vec![Self::Standard],
            _ if Run::is_at(path) => vec![Self::saved(Run::open(0, path.to_owned())?)],
            _ if path.is_dir() => profiles_in(path)?.into_iter().map(Self::File).collect(),
            _ if path.exists() || path.to_string_lossy().contains('/') => {
                vec![Self::File(path.to_owned())]
            }
            _ => return Ok(None),
        }))
    }
}

/// A folder of valgrind's also holds logs, and an empty file beside those of the threads.
fn profiles_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let name = |path: &PathBuf| {
        path.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let has_content = |path: &PathBuf| {
        !name(path).starts_with('.')
            && fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() > 0)
    };
    let is_other = |path: &PathBuf| {
        path.extension().is_some_and(|ending| {
            ["log", "md", "txt", "json", "svg", "html"]
                .iter()
                .any(|other| ending == *other)
        })
    };
    let mut files: Vec<PathBuf> = entries
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| has_content(path) && !is_other(path))
        .collect();
    if files.is_empty() {
        bail!(
            "{} holds no profile; name a file such as `callgrind.out.1234`",
            folder.display()
        );
    }
    files.sort();
    Ok(files)
}

pub struct Loaded {
    pub profile: Profile,
    /// Of the files, where relative source paths may start.
    folders: Vec<PathBuf>,
    /// The workspaces of the runs that this machine recorded.
    pub workspaces: Vec<PathBuf>,
}

impl Loaded {
    /// Takes at least one input.
    pub fn read(inputs: &[Input], detail: Detail) -> Result<Self> {
        let (mut parser, bar) = (Parser::new(detail), progress::reading());
        let size =
            |metadata: io::Result<fs::Metadata>| metadata.map_or(0, |metadata| metadata.len());
        let (mut folders, mut workspaces) = (Vec::new(), Vec::new());
        for input in inputs {
            match input {
                Input::Standard => {}
                Input::File(path) => bar.inc_length(size(fs::metadata(path))),
                Input::Saved(run) => bar.inc_length(
                    run.record
                        .files
                        .iter()
                        .map(|file| size(fs::metadata(run.folder.join(file))))
                        .sum(),
                ),
            }
        }
        for input in inputs {
            match input {
                Input::Standard => parser.read("<stdin>", bar.wrap_read(io::stdin()))?,
                Input::File(path) => {
                    let file = File::open(path).map_err(|error| {
                        anyhow::anyhow!("cannot open {}: {error}; check the path", path.display())
                    })?;
                    parser.read(&path.to_string_lossy(), bar.wrap_read(file))?;
                    folders.extend(path.parent().map(PathBuf::from));
                }
                Input::Saved(run) => {
                    run.read_into(&mut parser, |file| bar.wrap_read(file))?;
                    workspaces.extend(run.record.recording.roots.iter().map(PathBuf::from));
                }
            }
        }
        folders.dedup();
        Ok(Self {
            profile: parser.finish(),
            folders,
            workspaces,
        })
    }

    pub fn analysis(&self, root: Option<&Path>) -> Analysis<'_> {
        let root = root.map(|root| {
            tidy(
                &std::path::absolute(root)
                    .unwrap_or(root.to_owned())
                    .to_string_lossy(),
            )
        });
        Analysis::new(&self.profile, root.as_deref())
    }

    pub fn search(&self, analysis: &Analysis, include: &[PathBuf]) -> Search {
        let bases = analysis
            .roots
            .iter()
            .map(PathBuf::from)
            .chain(self.folders.iter().cloned())
            .collect();
        Search {
            include: include.to_vec(),
            bases,
            confine_to: None,
        }
    }

    pub fn sources(&self, analysis: &Analysis, include: &[PathBuf]) -> Sources<'_> {
        Sources::new(&self.profile, self.search(analysis, include))
    }
}
