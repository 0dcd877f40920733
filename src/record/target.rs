//! What the user asked to profile, in cargo's terms.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Project;
use crate::platform;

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
    Lib,
}

#[derive(Clone, Debug, Default)]
pub struct Target {
    pub kind: Kind,
    pub package: Option<String>,
    pub profile: Option<String>,
    pub features: Vec<String>,
    pub all_features: bool,
    pub no_default_features: bool,
    pub triple: Option<String>,
    pub manifest: Option<PathBuf>,
    pub locked: bool,
    pub offline: bool,
}

impl Target {
    /// The finished executable that `--bin` names, if it does not name a target.
    pub(super) fn executable(&self, project: Option<&Project>) -> Option<PathBuf> {
        let Kind::Bin(bin) = &self.kind else {
            return None;
        };
        let name = bin.to_string_lossy();
        match project {
            _ if name.contains('/') => Some(bin.clone()),
            Some(project) if project.has_binary(&name) => None,
            _ if platform::is_executable(bin) => Some(Path::new(".").join(bin)),
            Some(_) => None,
            None => which::which(bin).ok(),
        }
    }

    /// The first option that only a build can honour. `--release` passes, as it did in 0.2.
    pub(super) fn build_option(&self) -> Option<&'static str> {
        let options = [
            (self.package.is_some(), "-p"),
            (!self.feature_flags().is_empty(), "--features"),
            (self.triple.is_some(), "--target"),
        ];
        options
            .into_iter()
            .find(|(is_set, _)| *is_set)
            .map(|(_, option)| option)
    }

    /// The cargo profile that is asked for, or else cargo's own for the kind of target.
    pub(super) fn base_profile(&self) -> &str {
        self.profile.as_deref().unwrap_or(match self.kind {
            Kind::Default | Kind::Bin(_) | Kind::Example(_) => "dev",
            Kind::Test(_) | Kind::Lib => "test",
            Kind::Bench(_) => "bench",
        })
    }

    pub(super) fn feature_flags(&self) -> Vec<String> {
        let mut features: Vec<&str> = self
            .features
            .iter()
            .flat_map(|list| list.split([',', ' ']))
            .filter(|name| !name.is_empty())
            .collect();
        features.sort_unstable();
        let flags = [
            (self.all_features, "--all-features"),
            (self.no_default_features, "--no-default-features"),
        ];
        let flags = flags
            .into_iter()
            .filter(|(is_set, _)| *is_set)
            .map(|(_, flag)| flag.to_owned());
        (!features.is_empty())
            .then(|| format!("--features={}", features.join(",")))
            .into_iter()
            .chain(flags)
            .collect()
    }

    /// The cargo command that would run the target, without its profile.
    pub(super) fn cargo_arguments(&self) -> Vec<OsString> {
        let mut arguments: Vec<OsString> = match &self.kind {
            Kind::Default => vec!["run".into()],
            Kind::Bin(name) => vec!["run".into(), "--bin".into(), name.into()],
            Kind::Example(name) => vec!["run".into(), "--example".into(), name.into()],
            Kind::Test(name) => vec!["test".into(), "--test".into(), name.into()],
            Kind::Bench(name) => vec!["bench".into(), "--bench".into(), name.into()],
            Kind::Lib => vec!["test".into(), "--lib".into()],
        };
        arguments.extend(
            self.package
                .iter()
                .flat_map(|package| ["--package".into(), package.into()]),
        );
        arguments.extend(
            self.triple
                .iter()
                .flat_map(|triple| ["--target".into(), triple.into()]),
        );
        arguments.extend(
            self.manifest
                .iter()
                .flat_map(|manifest| ["--manifest-path".into(), manifest.into()]),
        );
        arguments.extend(self.feature_flags().into_iter().map(OsString::from));
        arguments.extend(
            self.locked
                .then(|| "--locked".into())
                .into_iter()
                .chain(self.offline.then(|| "--offline".into())),
        );
        arguments
    }
}
