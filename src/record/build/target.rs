//! What the user asked to profile, in cargo's terms.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::platform;
use crate::record::Project;
use crate::record::git::OtherCommit;

#[derive(Clone, Debug, Default)]
pub enum Kind {
    /// What `cargo run` would choose.
    #[default]
    Default,
    /// A target's name, or an executable's path.
    Bin(PathBuf),
    Example(String),
    Test(String),
    Bench(String),
    /// The library's unit tests.
    Lib,
    /// The unit tests of a binary.
    UnitTest(String),
    /// Any number of targets, or with none named, all that `cargo bench` takes.
    Suite(Selection),
}

#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub benches: Vec<String>,
    /// Every target that has `bench = true`.
    pub all_benches: bool,
    pub tests: Vec<String>,
    pub lib: bool,
    /// As cargo's `--package` takes them.
    pub packages: Vec<String>,
    pub workspace: bool,
}

impl Selection {
    pub fn names_targets(&self) -> bool {
        self.lib || self.all_benches || !self.benches.is_empty() || !self.tests.is_empty()
    }

    /// Whether cargo is asked for this target of a package that it takes.
    pub fn takes(&self, target: &cargo_metadata::Target) -> bool {
        let is_named = target.is_bench() && any_matches(&self.benches, &target.name);
        !self.names_targets() || self.all_benches || is_named || self.takes_tests_of(target)
    }

    /// Whether the target was named with `--lib` or `--test`.
    pub fn takes_tests_of(&self, target: &cargo_metadata::Target) -> bool {
        if target.is_test() {
            return any_matches(&self.tests, &target.name);
        }
        self.lib && !(target.is_bin() || target.is_bench() || target.is_example())
    }

    /// Spells out the member that the current folder implies, which keeps its suites apart from
    /// those of the other members.
    pub fn name_implied_package(&mut self, project: &Project) {
        if let [only] = project.default_packages()[..]
            && self.packages.is_empty()
            && !self.workspace
            && project.has_several_packages()
        {
            self.packages.push(only.to_owned());
        }
    }

    /// Whether cargo would take this member.
    pub fn has_package(&self, package: &str, project: &Project) -> bool {
        if self.packages.is_empty() {
            return self.workspace || project.default_packages().contains(&package);
        }
        let without_version = |spec: &str| spec.split('@').next().map(str::to_owned);
        let names = Vec::from_iter(self.packages.iter().flat_map(|it| without_version(it)));
        any_matches(&names, package)
    }

    /// As cargo takes it.
    pub fn arguments(&self) -> Vec<String> {
        let mut arguments = Vec::new();
        arguments.extend(self.benches.iter().map(|name| format!("--bench={name}")));
        arguments.extend(self.tests.iter().map(|name| format!("--test={name}")));
        if self.all_benches {
            arguments.push("--benches".to_owned());
        }
        if self.lib {
            arguments.push("--lib".to_owned());
        }
        arguments.extend(self.packages.iter().map(|spec| format!("--package={spec}")));
        if self.workspace {
            arguments.push("--workspace".to_owned());
        }
        arguments
    }
}

fn any_matches(globs: &[String], name: &str) -> bool {
    globs.iter().any(|glob| matches_glob(glob, name))
}

/// Cargo takes `*` and `?` in the names of packages and targets.
pub fn matches_glob(glob: &str, name: &str) -> bool {
    glob::Pattern::new(glob).is_ok_and(|pattern| pattern.matches(name))
}

#[derive(Clone, Debug, Default)]
pub struct Target {
    pub kind: Kind,
    pub package: Option<String>,
    pub release: bool,
    pub profile: Option<String>,
    pub features: Vec<String>,
    pub all_features: bool,
    pub no_default_features: bool,
    pub triple: Option<String>,
    pub manifest: Option<PathBuf>,
    /// As cargo's `--config` takes them.
    pub config: Vec<String>,
    /// Set for the build of a baseline.
    pub other_commit: Option<OtherCommit>,
    /// It will be timed, and so must be linked again in other layouts.
    pub is_timed: bool,
    pub jobs: Option<String>,
    pub locked: bool,
    pub offline: bool,
}

impl Target {
    /// The finished executable that `--bin` names, if it does not name a target.
    pub fn executable(&self, project: Option<&Project>) -> Option<PathBuf> {
        let Kind::Bin(bin) = &self.kind else {
            return None;
        };
        let name = bin.to_string_lossy();
        if name.contains('/') {
            return Some(bin.clone());
        }
        if project.is_some_and(|project| project.has_binary(&name)) {
            return None;
        }
        if platform::is_executable(bin) {
            return Some(Path::new(".").join(bin));
        }
        // In a project, an unknown name is more likely a mistyped target, and cargo will say so.
        if project.is_some() {
            return None;
        }
        which::which(bin).ok()
    }

    /// The first option that only a build can honour. `--release` passes, as it did in 0.2.
    pub fn build_option(&self) -> Option<&'static str> {
        if self.package.is_some() {
            Some("-p")
        } else if !self.feature_flags().is_empty() {
            Some("--features")
        } else if self.triple.is_some() {
            Some("--target")
        } else if !self.config.is_empty() {
            Some("--config")
        } else {
            None
        }
    }

    /// The cargo profile that is asked for, or else cargo's own for the kind of target.
    pub fn base_profile(&self) -> &str {
        if self.release {
            return "release";
        }
        self.profile.as_deref().unwrap_or(match self.kind {
            Kind::Default | Kind::Bin(_) | Kind::Example(_) => "dev",
            Kind::Test(_) | Kind::Lib | Kind::UnitTest(_) => "test",
            Kind::Bench(_) | Kind::Suite(_) => "bench",
        })
    }

    /// Whether `cargo run` takes it, which starts a program in the current folder.
    pub fn is_run_in_place(&self) -> bool {
        matches!(self.kind, Kind::Default | Kind::Bin(_) | Kind::Example(_))
    }

    /// Adds the arguments that make `cargo` run the target, apart from its profile.
    pub fn add_arguments(&self, cargo: &mut Command) {
        match &self.kind {
            Kind::Default => cargo.arg("run"),
            Kind::Bin(name) => cargo.args(["run", "--bin"]).arg(name),
            Kind::Example(name) => cargo.args(["run", "--example", name]),
            Kind::Test(name) => cargo.args(["test", "--test", name]),
            Kind::Bench(name) => cargo.args(["bench", "--bench", name]),
            Kind::Lib => cargo.args(["test", "--lib"]),
            Kind::UnitTest(name) => cargo.args(["test", "--bin", name]),
            Kind::Suite(selection) => cargo.arg("bench").args(selection.arguments()),
        };
        if let Some(package) = &self.package {
            cargo.args(["--package", package]);
        }
        if let Some(triple) = &self.triple {
            cargo.args(["--target", triple]);
        }
        if let Some(manifest) = &self.manifest {
            cargo.arg("--manifest-path").arg(manifest);
        }
        if let Some(other) = &self.other_commit {
            cargo.arg("--target-dir").arg(&other.target_folder);
        }
        if let Some(jobs) = &self.jobs {
            cargo.arg(format!("--jobs={jobs}"));
        }
        cargo.args(self.feature_flags()).args(self.config_flags());
        if self.locked {
            cargo.arg("--locked");
        }
        if self.offline {
            cargo.arg("--offline");
        }
    }

    pub fn config_flags(&self) -> impl Iterator<Item = String> {
        self.config
            .iter()
            .map(|setting| format!("--config={setting}"))
    }

    pub fn feature_flags(&self) -> Vec<String> {
        let features: Vec<&str> = self
            .features
            .iter()
            .flat_map(|list| list.split([',', ' ']))
            .filter(|name| !name.is_empty())
            .collect();

        let mut flags = Vec::new();
        if !features.is_empty() {
            flags.push(format!("--features={}", features.join(",")));
        }
        if self.all_features {
            flags.push("--all-features".to_owned());
        }
        if self.no_default_features {
            flags.push("--no-default-features".to_owned());
        }
        flags
    }
}
