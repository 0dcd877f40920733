//! Resolves a PROFILE: `-`, a path, or a saved run's name, its id, `latest` or `previous`.

use std::path::{Path, PathBuf};

use super::{Input, OpenError};
use crate::record::{Project, RecordError};
use crate::store::{Condition, Found, LATEST, Runs, Store};

/// What decides where runs are saved.
#[derive(Clone, Debug, Default)]
pub struct StoreChoice {
    /// The store's folder, if the user names one.
    pub folder: Option<PathBuf>,
    /// The project's `Cargo.toml`, if it is not the one around the current folder.
    pub manifest: Option<PathBuf>,
}

impl StoreChoice {
    /// The variable that moves the store.
    pub const VARIABLE: &str = "CARGO_PROFILER_STORE";

    /// The project, if there is one. A manifest that the user names must be one.
    pub fn project(&self) -> Result<Option<Project>, OpenError> {
        match Project::find(self.manifest.as_deref()) {
            Ok(project) => Ok(Some(project)),
            Err(RecordError::NoProject(reason)) if self.manifest.is_some() => {
                Err(OpenError::NoProject(reason))
            }
            Err(_) => Ok(None),
        }
    }

    /// The named store, or else that of the project.
    pub fn find(&self) -> Result<Store, OpenError> {
        // Asking cargo takes longer than most reports, so it is asked only if need be.
        if self.named().is_some() {
            return self.for_project(None);
        }
        self.for_project(self.project()?.as_ref())
    }

    /// The named store, or else that of the project, or else one in the user's cache folder.
    pub fn for_project(&self, project: Option<&Project>) -> Result<Store, OpenError> {
        let folder = match (self.named(), project) {
            (Some(folder), _) => folder.to_owned(),
            (None, Some(project)) => project.store_folder(),
            (None, None) => dirs::cache_dir()
                .ok_or(OpenError::NoStore)?
                .join("cargo-profiler"),
        };
        Ok(Store { folder })
    }

    /// An empty name, as from a variable that is set to nothing, is no name.
    fn named(&self) -> Option<&Path> {
        self.folder
            .as_deref()
            .filter(|folder| !folder.as_os_str().is_empty())
    }
}

/// Where to look for saved runs, and which of them count.
#[derive(Clone, Debug, Default)]
pub struct Lookup {
    pub store: StoreChoice,
    pub conditions: Vec<Condition>,
}

impl Lookup {
    /// Looks among all the runs in a folder, or with none in the default store.
    pub fn in_store(folder: Option<PathBuf>) -> Self {
        let mut lookup = Self::default();
        lookup.store.folder = folder;
        lookup
    }

    /// Whether a PROFILE stands for a saved run. An existing path wins over a name.
    pub fn is_run_name(profile: &Path) -> bool {
        profile != "-" && !profile.exists() && !profile.to_string_lossy().contains('/')
    }

    pub fn runs(&self) -> Result<Runs, OpenError> {
        Ok(self.store.find()?.runs(&self.conditions)?)
    }

    /// The inputs that one PROFILE stands for. There is at least one.
    pub fn resolve(&self, profile: &Path) -> Result<Vec<Input>, OpenError> {
        if profile == "-" {
            Ok(vec![Input::Stdin])
        } else if Self::is_run_name(profile) {
            Ok(vec![self.run(&profile.to_string_lossy())?])
        } else {
            Input::at(profile)
        }
    }

    /// The inputs of all the PROFILEs. With none, it is the runs that meet the conditions, or else
    /// the latest.
    pub fn resolve_all(&self, profiles: &[PathBuf]) -> Result<Vec<Input>, OpenError> {
        if profiles.is_empty() && self.conditions.is_empty() {
            return Ok(vec![self.run(LATEST)?]);
        }
        if profiles.is_empty() {
            return self.all_matching();
        }
        let mut inputs = Vec::new();
        for profile in profiles {
            inputs.extend(self.resolve(profile)?);
        }
        Ok(inputs)
    }

    /// The saved run with this name or id, `latest` or `previous`.
    pub fn run(&self, name: &str) -> Result<Input, OpenError> {
        Ok(self.runs()?.find(name)?.into())
    }

    fn all_matching(&self) -> Result<Vec<Input>, OpenError> {
        let runs = self.runs()?.at_least_one()?;
        let mut notices = Vec::new();
        if runs.len() > 1 {
            notices.push(format!(
                "this is the sum of the {} runs that match `--where`; \
                 add `latest` for only the newest",
                runs.len()
            ));
        }
        let mut inputs = Vec::new();
        for run in runs {
            inputs.push(Input::from(Found {
                run,
                is_latest: true,
                notices: notices.clone(),
            }));
        }
        Ok(inputs)
    }
}
