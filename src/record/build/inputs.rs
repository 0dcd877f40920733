//! What a build read, as far as cargo knows: the variables and files whose change makes it rebuild.
//!
//! Rustc lists them in a `.d` file for each crate, and a build script in its output.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, BuildScript, PackageId};

#[derive(Debug, Default)]
pub struct Inputs {
    pub variables: BTreeSet<String>,
    /// The source files of local packages, and all else that they read outside the build's folder.
    pub files: BTreeSet<PathBuf>,
}

/// Where one build left the lists of its inputs.
pub struct Traces {
    workspace: PathBuf,
    build_folder: PathBuf,
    /// Where the user's own build is. A dependency that was copied from there still names its files.
    pub copied_from: Option<PathBuf>,
    profile: String,
    /// The folder of each package.
    packages: BTreeMap<PackageId, PathBuf>,
    scripts: Vec<BuildScript>,
    /// The executables and shared libraries that the build has made for running.
    pub programs: Vec<PathBuf>,
}

impl Traces {
    pub fn new(
        workspace: &Path,
        build_folder: &Path,
        profile: &str,
        artifacts: &[Artifact],
        scripts: &[BuildScript],
    ) -> Self {
        let mut packages = BTreeMap::new();
        let mut programs = Vec::new();
        for artifact in artifacts {
            programs.extend(artifact.executable.iter().map(PathBuf::from));
            if artifact.target.is_dylib() || artifact.target.is_cdylib() {
                programs.extend(artifact.filenames.iter().map(PathBuf::from));
            }
            if let Some(folder) = artifact.manifest_path.parent() {
                packages.insert(artifact.package_id.clone(), folder.into());
            }
        }
        Self {
            workspace: workspace.to_owned(),
            build_folder: build_folder.to_owned(),
            copied_from: None,
            profile: profile.to_owned(),
            packages,
            scripts: scripts.to_vec(),
            programs,
        }
    }

    /// The folders of the packages that come from a path, and not from a registry or git.
    pub fn local_packages(&self) -> impl Iterator<Item = &Path> {
        let local = self.packages.iter().filter(|(id, _)| is_local(id));
        local.map(|(_, folder)| folder.as_path())
    }

    /// It may add the inputs of earlier builds too, which can only prevent a reuse.
    pub fn add_to(&self, inputs: &mut Inputs) {
        let mut found = Inputs::default();
        for list in self.dependency_lists() {
            found.read_dependency_list(&read(&list), &self.workspace);
        }
        for script in &self.scripts {
            let output = script.out_dir.as_std_path().with_file_name("output");
            let package = self.packages.get(&script.package_id);
            found.read_script_output(&read(&output), package.unwrap_or(&self.workspace));
        }

        // The lock file settles what a downloaded package holds, and the build makes its own files.
        let downloaded = self.packages.iter().filter(|(id, _)| !is_local(id));
        let mut settled: Vec<PathBuf> = downloaded.map(|(_, folder)| folder.clone()).collect();
        settled.push(self.build_folder.clone());
        settled.extend(self.copied_from.clone());
        settled.extend(home::cargo_home());
        for file in found.files {
            if !settled.iter().any(|folder| file.starts_with(folder)) && file.is_file() {
                inputs.files.extend(file.canonicalize());
            }
        }
        inputs.variables.extend(found.variables);
    }

    /// With `--target`, the profile has a second folder, inside that of the triple.
    fn dependency_lists(&self) -> Vec<PathBuf> {
        let folder = glob::Pattern::escape(&self.build_folder.to_string_lossy());
        let mut lists = Vec::new();
        for triple in ["", "*-*-*/"] {
            for place in ["deps", "build/*"] {
                let pattern = format!("{folder}/{triple}{}/{place}/*.d", self.profile);
                lists.extend(glob::glob(&pattern).into_iter().flatten().flatten());
            }
        }
        lists
    }
}

fn is_local(package: &PackageId) -> bool {
    package.repr.contains("path+file://")
}

fn read(file: &Path) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned()
}

impl Inputs {
    /// The list is a makefile, in which each source file has a rule of its own, such as `src/a.rs:`.
    fn read_dependency_list(&mut self, text: &str, workspace: &Path) {
        for line in text.lines() {
            if let Some(variable) = line.strip_prefix("# env-dep:") {
                let name = variable.split_once('=').map_or(variable, |(name, _)| name);
                self.variables.insert(name.to_owned());
            } else if let Some(file) = line.strip_suffix(':') {
                self.files.insert(workspace.join(file.replace("\\ ", " ")));
            }
        }
    }

    fn read_script_output(&mut self, text: &str, package: &Path) {
        for line in text.lines().filter_map(|line| line.strip_prefix("cargo:")) {
            match line.trim_start_matches(':').split_once('=') {
                Some(("rerun-if-env-changed", name)) => self.variables.insert(name.to_owned()),
                Some(("rerun-if-changed", file)) => self.files.insert(package.join(file)),
                _ => continue,
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_and_files_are_read_from_both_kinds_of_list() {
        let mut inputs = Inputs::default();
        inputs.read_dependency_list(
            "a.d: src/my\\ lib.rs\n\nsrc/my\\ lib.rs:\n\n# env-dep:UNSET\n# env-dep:SET=a=b:\n",
            Path::new("/app"),
        );
        inputs.read_script_output(
            "cargo:rerun-if-env-changed=CC\ncargo::rerun-if-changed=a.c\ncargo:warning=x\n",
            Path::new("/app/sys"),
        );
        assert_eq!(Vec::from_iter(inputs.variables), ["CC", "SET", "UNSET"]);
        let files = ["/app/src/my lib.rs", "/app/sys/a.c"].map(PathBuf::from);
        assert_eq!(Vec::from_iter(inputs.files), files);
    }
}
