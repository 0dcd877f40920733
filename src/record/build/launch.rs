//! A program that is ready to run.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::{env, io};

use serde::{Deserialize, Serialize};

use crate::store::TargetName;

/// All that starting a process takes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Process {
    /// The program and then its arguments.
    pub command: Vec<OsString>,
    pub environment: Vec<(OsString, OsString)>,
    pub folder: OsString,
}

impl Process {
    /// Runs `command` as this process would.
    pub fn here(command: Vec<OsString>) -> io::Result<Self> {
        Ok(Self {
            command,
            environment: env::vars_os().collect(),
            folder: env::current_dir()?.into(),
        })
    }

    pub fn to_command(&self) -> Command {
        let mut command = Command::new(self.program());
        command
            .args(self.command.iter().skip(1))
            .current_dir(&self.folder)
            .env_clear()
            .envs(self.environment.iter().cloned());
        command
    }

    pub fn program(&self) -> PathBuf {
        let program = self.command.first().cloned().unwrap_or_default();
        PathBuf::from(&self.folder).join(program)
    }
}

/// A target that has been built or found, and how to start it.
pub struct Launch {
    pub process: Process,
    pub target: TargetName,
    /// `None` for a finished executable.
    pub build: Option<Build>,
    pub is_unoptimised: bool,
    /// Cargo built it as a test or a benchmark.
    pub is_test: bool,
}

/// What is known of a program that was built here, from the project's source.
pub struct Build {
    /// The derived cargo profile, which also names the build's folder.
    pub profile: String,
    /// The profile that it is derived from.
    pub base_profile: String,
    pub features: Vec<String>,
    /// How it was compiled, as far as cargo and the environment tell.
    pub settings: String,
    pub package: String,
    pub cargo_target: cargo_metadata::Target,
    /// The settings from cargo's configuration and the manifest's profiles.
    pub configuration: BTreeMap<String, String>,
    /// The variables that build scripts and cargo's configuration set for the program.
    pub set_variables: BTreeSet<OsString>,
    /// The crates of the workspace's members.
    pub member_crates: BTreeSet<String>,
    /// The folders of the packages that come from a path, and not from a registry or git.
    pub local_packages: BTreeSet<PathBuf>,
    /// The folder with the inputs of its links, if they were kept.
    pub links: Option<PathBuf>,
}

impl Build {
    /// Whether the user's flags for rustc overrule the debug info that the derived profile asks for.
    pub fn has_debug_info_off(&self) -> bool {
        let mut flags = self.configuration.values().chain([&self.settings]);
        flags.any(|flags| {
            ["0", "none", "false"]
                .iter()
                .any(|off| flags.contains(&format!("debuginfo={off}")))
        })
    }
}
