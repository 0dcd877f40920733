//! Where runs are saved.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

use super::{Store, StoreError};

/// What decides where runs are saved.
#[derive(Clone, Debug, Default)]
pub struct StoreChoice {
    /// The store's folder, if the user names one.
    pub folder: Option<PathBuf>,
    /// The project's `Cargo.toml`, if it is not the one around the current folder.
    pub manifest: Option<PathBuf>,
}

/// The two things that reading a saved run needs to know of a cargo project.
#[derive(Deserialize)]
pub struct Workspace {
    pub workspace_root: PathBuf,
    pub target_directory: PathBuf,
}

impl Workspace {
    pub fn store_folder(&self) -> PathBuf {
        self.target_directory.join("profiler")
    }

    fn ask_cargo(manifest: Option<&Path>) -> Result<Self, String> {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.args(["metadata", "--no-deps", "--format-version=1"]);
        if let Some(manifest) = manifest {
            cargo.arg("--manifest-path").arg(manifest);
        }
        let output = cargo
            .output()
            .map_err(|error| format!("cannot run cargo: {error}"))?;
        serde_json::from_slice(&output.stdout).map_err(|_| {
            let complaint = String::from_utf8_lossy(&output.stderr);
            complaint.trim().trim_start_matches("error: ").to_owned()
        })
    }
}

impl StoreChoice {
    /// The variable that moves the store.
    pub const VARIABLE: &str = "CARGO_PROFILER_STORE";

    /// The project, if there is one. A manifest that the user names must be one.
    pub fn workspace(&self) -> Result<Option<Workspace>, StoreError> {
        match Workspace::ask_cargo(self.manifest.as_deref()) {
            Ok(workspace) => Ok(Some(workspace)),
            Err(reason) if self.manifest.is_some() => Err(StoreError::NoProject(reason)),
            Err(_) => Ok(None),
        }
    }

    pub fn find(&self) -> Result<Store, StoreError> {
        // Asking cargo takes longer than most reports, so it is asked only if need be.
        if self.named().is_some() {
            return self.in_workspace(None);
        }
        self.in_workspace(self.workspace()?)
    }

    /// The named store, or else that of the project, or else one in the user's cache folder.
    pub fn in_workspace(&self, workspace: Option<Workspace>) -> Result<Store, StoreError> {
        let folder = match (self.named(), workspace) {
            (Some(folder), _) => folder.to_owned(),
            (None, Some(workspace)) => workspace.store_folder(),
            (None, None) => dirs::cache_dir()
                .ok_or(StoreError::NoStore)?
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
