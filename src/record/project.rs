//! The cargo workspace that a command runs in.

use std::path::{Path, PathBuf};

use cargo_metadata::{Metadata, MetadataCommand};

use super::RecordError;

pub struct Project(Metadata);

impl Project {
    pub fn find(manifest: Option<&Path>) -> Result<Self, RecordError> {
        let mut command = MetadataCommand::new();
        manifest.map(|manifest| command.manifest_path(manifest));
        command.no_deps().exec().map(Self).map_err(|error| {
            RecordError::NoProject(match error {
                cargo_metadata::Error::CargoMetadata { stderr } => {
                    stderr.trim().trim_start_matches("error: ").to_owned()
                }
                error => format!("cannot run cargo: {error}"),
            })
        })
    }

    pub fn root(&self) -> &Path {
        self.0.workspace_root.as_std_path()
    }

    pub fn store_folder(&self) -> PathBuf {
        self.0.target_directory.join("profiler").into()
    }

    pub(super) fn has_binary(&self, name: &str) -> bool {
        self.0
            .packages
            .iter()
            .flat_map(|package| &package.targets)
            .any(|target| target.is_bin() && target.name == name)
    }

    /// The name of a member, where the workspace has several to tell apart.
    pub(super) fn qualifier(&self, id: &cargo_metadata::PackageId) -> Option<&str> {
        self.0
            .packages
            .iter()
            .find(|package| package.id == *id && self.0.packages.len() > 1)
            .map(|package| package.name.as_str())
    }
}
