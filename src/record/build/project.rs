//! The cargo workspace that a command runs in.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cargo_metadata::{Metadata, MetadataCommand, PackageId};

/// It holds cargo's complaint.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}\nRun this in a cargo project, or name an executable with `--bin ./path/to/program`")]
pub struct NoProject(pub String);

#[derive(Clone)]
pub struct Project {
    /// Its packages are the workspace's members, without their dependencies.
    metadata: Metadata,
}

impl Project {
    pub fn find(manifest: Option<&Path>) -> Result<Self, NoProject> {
        let mut command = MetadataCommand::new();
        if let Some(manifest) = manifest {
            command.manifest_path(manifest);
        }
        let reason = match command.no_deps().exec() {
            Ok(metadata) => return Ok(Self { metadata }),
            Err(cargo_metadata::Error::CargoMetadata { stderr }) => {
                stderr.trim().trim_start_matches("error: ").to_owned()
            }
            Err(error) => format!("cannot run cargo: {error}"),
        };
        Err(NoProject(reason))
    }

    pub fn root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }

    pub fn target_folder(&self) -> &Path {
        self.metadata.target_directory.as_std_path()
    }

    /// Where cargo keeps what it has compiled, which `build.build-dir` can move.
    pub fn build_folder(&self) -> &Path {
        let moved = self.metadata.build_directory.as_ref();
        moved.map_or(self.target_folder(), |folder| folder.as_std_path())
    }

    pub fn store_folder(&self) -> PathBuf {
        self.target_folder().join("profiler")
    }

    pub fn has_binary(&self, name: &str) -> bool {
        self.targets()
            .any(|target| target.is_bin() && target.name == name)
    }

    /// As they are spelled in function names.
    pub fn member_crates(&self) -> BTreeSet<String> {
        self.targets()
            .map(|target| target.name.replace('-', "_"))
            .collect()
    }

    pub fn targets(&self) -> impl Iterator<Item = &cargo_metadata::Target> {
        let members = &self.metadata.packages;
        members.iter().flat_map(|member| &member.targets)
    }

    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// The members that cargo takes unless it is told others.
    pub fn default_packages(&self) -> Vec<&str> {
        let members = self.metadata.workspace_default_packages();
        members
            .into_iter()
            .map(|member| member.name.as_str())
            .collect()
    }

    pub fn has_several_packages(&self) -> bool {
        self.metadata.packages.len() > 1
    }

    /// Empty for a package that is no member.
    pub fn package_name(&self, id: &PackageId) -> &str {
        let mut members = self.metadata.packages.iter();
        members
            .find(|member| member.id == *id)
            .map_or("", |member| &member.name)
    }

    /// The name of a member, where the workspace has several to tell apart.
    pub fn qualifier(&self, id: &PackageId) -> Option<&str> {
        let members = &self.metadata.packages;
        if members.len() == 1 {
            return None;
        }
        let member = members.iter().find(|member| member.id == *id)?;
        Some(member.name.as_str())
    }
}
