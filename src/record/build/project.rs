//! The cargo workspace that a command runs in.

use std::collections::BTreeSet;
use std::env;
use std::error::Error;
use std::path::Path;
use std::process::{Command, Stdio};

use cargo_metadata::{Metadata, PackageId};

use crate::store::{TargetName, Workspace};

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
        Self::ask(users_cargo(), manifest)
    }

    pub(in crate::record) fn ask(
        mut cargo: Command,
        manifest: Option<&Path>,
    ) -> Result<Self, NoProject> {
        cargo.args([
            "metadata",
            "--no-deps",
            "--format-version=1",
            "--color=never",
        ]);
        if let Some(manifest) = manifest {
            cargo.arg("--manifest-path").arg(manifest);
        }
        let cannot_run = |error: &dyn Error| NoProject(format!("cannot run cargo: {error}"));
        let output = cargo.output().map_err(|error| cannot_run(&error))?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(NoProject(
                complaint.trim().trim_start_matches("error: ").to_owned(),
            ));
        }
        let metadata =
            serde_json::from_slice(&output.stdout).map_err(|error| cannot_run(&error))?;
        Ok(Self { metadata })
    }

    /// The folders of the packages that members depend on by a path.
    pub fn path_dependencies(&self) -> BTreeSet<&Path> {
        let dependencies = self
            .metadata
            .packages
            .iter()
            .flat_map(|member| &member.dependencies);
        dependencies
            .filter_map(|it| Some(it.path.as_ref()?.as_std_path()))
            .collect()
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

    pub fn workspace(&self) -> Workspace {
        Workspace {
            workspace_root: self.root().to_owned(),
            target_directory: self.target_folder().to_owned(),
        }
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

    /// What a target is called when it is built as a test or a benchmark.
    pub fn harness_name(&self, target: &cargo_metadata::Target, package: &PackageId) -> TargetName {
        let kind = if target.is_bin() {
            "unit-test"
        } else if target.is_example() {
            "example"
        } else if target.is_test() {
            "test"
        } else if target.is_bench() {
            "bench"
        } else {
            return TargetName::new(Some("lib"), &target.name);
        };
        let mut name = TargetName::new(Some(kind), &target.name);
        let package = self.package_name(package);
        if self.has_several_packages() && !package.is_empty() {
            name.package = Some(package.to_owned());
        }
        name
    }
}

/// The cargo that has started this program, if one has.
pub fn users_cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.stdin(Stdio::null());
    cargo
}
