//! Has cargo build a target, and learns how cargo would start it.
//!
//! What is built and how it starts are learnt from cargo's own messages, and from how it starts
//! this program as its `runner`. A second reading of its configuration would get them wrong.

mod compiler;
mod runner;

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use cargo_metadata::{Artifact, BuildScript, Message};

use super::config::Config;
use super::launch::{Build, Launch, Process};
use super::project::users_cargo;
use super::{freshness, head_start};
use crate::platform;
use crate::record::error::cannot;
use crate::record::git::OtherCommit;
use crate::record::notes::metadata;
use crate::record::{NoProject, Project, RecordError, Target};
use crate::store::TargetName;
pub use compiler::{archive_prefix, compiler_command};
pub use runner::{DESCRIBE_COMMAND, describe_launch};

/// Set for cargo, so that this program knows when cargo starts it as its runner or wrapper. The
/// name does not start with `CARGO`, since a build script that runs cargo may remove all that do.
const HOOK_VARIABLE: &str = "_CARGO_PROFILER_HOOK";
const BUILT_IN_PROFILES: [&str; 4] = ["dev", "release", "test", "bench"];

/// Whether this process was started by a build that another one has asked cargo for.
pub fn is_started_by_build() -> bool {
    env::var_os(HOOK_VARIABLE).is_some()
}

impl Launch {
    /// Builds the target, unless it is a finished executable.
    pub fn prepare(
        target: &Target,
        project: Result<&Project, NoProject>,
    ) -> Result<Self, RecordError> {
        let Some(path) = target.executable(project.clone().ok()) else {
            return build(target, project?);
        };
        if let Some(option) = target.build_option() {
            return Err(RecordError::NothingToBuild(option));
        }
        if !platform::is_executable(&path) {
            return Err(RecordError::NotExecutable(path));
        }

        let name = path.file_name().unwrap_or_default();
        let target = TargetName::new(None, &name.to_string_lossy());
        Ok(Self {
            process: Process::here(vec![path.into()]).map_err(cannot("find the current folder"))?,
            target,
            build: None,
            is_unoptimised: false,
            is_test: false,
        })
    }
}

pub fn build(target: &Target, project: &Project) -> Result<Launch, RecordError> {
    let mut launches = build_all(target, project)?;
    if launches.len() != 1 {
        return Err(RecordError::NotOneTarget(launches.len()));
    }
    Ok(launches.remove(0))
}

/// Every program that cargo would run for `target`.
pub fn build_all(target: &Target, project: &Project) -> Result<Vec<Launch>, RecordError> {
    check_profile(target)?;
    // A derived profile builds into its own folder, and leaves the user's builds as they are.
    let profile = format!("profiler-{}", target.base_profile());
    let here = env::current_dir().map_err(cannot("find the current folder"))?;
    let folder = target
        .other_commit
        .as_ref()
        .map_or(&here, |other| &other.folder);
    let config = Config::read(folder, project.root()).overridden_by(&target.config, &here);
    let configuration = config.that_matter_to(target.base_profile());
    let mut cargo = build_command(target, &profile, &config)?;
    // In the user's build folder, cargo would later take the baseline's build for theirs.
    if let Some(other) = &target.other_commit
        && project.build_folder() != project.target_folder()
    {
        let folder = serde_json::Value::from(other.target_folder.to_string_lossy());
        cargo.arg(format!("--config=build.build-dir={folder}"));
    }
    let links = prepare_folders(target, project, &profile, &config)?;
    if let Some(folder) = &links {
        compiler::keep_links(&mut cargo, folder);
    }
    let is_quiet = target.other_commit.as_ref().is_some_and(|it| it.is_quiet);
    if is_quiet {
        cargo.arg("--color=never").stderr(Stdio::piped());
    }
    let output = cargo.output().map_err(cannot("run cargo"))?;
    if !output.status.success() {
        return Err(if is_quiet {
            quiet_failure(&String::from_utf8_lossy(&output.stderr))
        } else {
            RecordError::BuildFailed
        });
    }

    let messages = Messages::parse(&output.stdout);
    let local_packages = messages.local_packages();
    if let Some(other) = &target.other_commit {
        for package in &local_packages {
            other.require_own_version(package)?;
        }
    }

    let mut launches = Vec::new();
    for mut process in messages.launches.iter().cloned() {
        restore_variables(&mut process, &cargo);
        let artifact = messages.artifact_of(&process)?;
        // The paths among a program's arguments start from where the user is.
        if target.other_commit.is_some() && target.is_run_in_place() {
            process.command[0] = process.program().into();
            process.folder = here.clone().into();
        }
        launches.push(Launch {
            process,
            target: describe(artifact, project),
            is_unoptimised: artifact.profile.opt_level == "0",
            is_test: artifact.profile.test,
            build: Some(Build {
                profile: profile.clone(),
                base_profile: target.base_profile().to_owned(),
                features: artifact.features.clone(),
                settings: settings(artifact, target),
                package: project.package_name(&artifact.package_id).to_owned(),
                cargo_target: artifact.target.clone(),
                configuration: configuration.clone(),
                set_variables: messages
                    .script_variables()
                    .chain(config.variables().map(Into::into))
                    .collect(),
                member_crates: project.member_crates(),
                local_packages: local_packages.clone(),
                links: links.clone(),
            }),
        });
    }
    Ok(launches)
}

/// Readies the folders that cargo will build in: the host's, and that of any other triple. The
/// result is where the inputs of links are kept.
fn prepare_folders(
    target: &Target,
    project: &Project,
    profile: &str,
    config: &Config,
) -> Result<Option<PathBuf>, RecordError> {
    let mut links = None;
    let configured = config
        .text("build.target")
        .map(|(triple, _)| triple.to_owned());
    let triple = target
        .triple
        .clone()
        .or(env::var("CARGO_BUILD_TARGET").ok())
        .or(configured);
    for place in [String::new()].into_iter().chain(triple) {
        let place = PathBuf::from(place).join(profile);
        let mut folder = project.build_folder().join(&place);
        if let Some(other) = &target.other_commit {
            folder = other.target_folder.join(&place);
            // If this fails, cargo compiles the dependencies.
            let _ = head_start::give(&other.users_build_folder.join(place), &folder, project);
        }
        links = freshness::ensure(&folder, project, target.is_timed)
            .map_err(cannot(format!("use {}", folder.display())))?;
    }
    Ok(links)
}

fn quiet_failure(messages: &str) -> RecordError {
    let mut errors = messages.lines().filter(|line| line.starts_with("error"));
    let complaint = errors.next().unwrap_or("cargo failed");
    // A full disk, a missing linker or a killed compiler may be mended by the next time.
    let is_passing = ["os error", "link", "signal"]
        .iter()
        .any(|it| complaint.contains(it));
    RecordError::QuietBuildFailed {
        complaint: complaint.trim_start_matches("error: ").to_owned(),
        is_lasting: !is_passing && messages.contains("previous error"),
    }
}

/// What rustc prints for one option. It is empty if rustc cannot be run.
pub fn ask_rustc(option: &str) -> String {
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    match Command::new(rustc).arg(option).output() {
        Ok(output) => String::from_utf8_lossy(&output.stdout).trim().to_owned(),
        Err(_) => String::new(),
    }
}

fn cargo(target: &Target) -> Command {
    target
        .other_commit
        .as_ref()
        .map_or_else(users_cargo, OtherCommit::cargo)
}

/// Fails if the user's profile does not exist. The build would fail too, but would blame the
/// derived profile, which the user never wrote.
fn check_profile(target: &Target) -> Result<(), RecordError> {
    let profile = target.base_profile();
    if BUILT_IN_PROFILES.contains(&profile) {
        return Ok(());
    }

    // This is the one command that looks a profile up and changes nothing.
    let mut cargo = cargo(target);
    cargo.args(["clean", "--dry-run", "--color=never", "--profile", profile]);
    cargo.args(target.config_flags());
    if let Some(manifest) = &target.manifest {
        cargo.arg("--manifest-path").arg(manifest);
    }
    let output = cargo.output().map_err(cannot("run cargo"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    let mut errors = complaint
        .lines()
        .filter_map(|line| line.strip_prefix("error: "));
    match errors.find(|error| error.contains("profile")) {
        Some(error) => Err(RecordError::BadProfile(error.to_owned())),
        None => Ok(()),
    }
}

fn build_command(target: &Target, profile: &str, config: &Config) -> Result<Command, RecordError> {
    let mut cargo = cargo(target);
    target.add_arguments(&mut cargo);
    cargo
        .arg("--message-format=json-render-diagnostics")
        .args(["--profile", profile])
        .env(HOOK_VARIABLE, "1")
        .stderr(Stdio::inherit());

    let inherits = format!("inherits={:?}", target.base_profile());
    for setting in [&inherits, "debug=1", "strip=false"] {
        cargo.arg(format!("--config=profile.{profile:?}.{setting}"));
    }

    // A harness's readings of the clock, and a crate's seeds, are found by their debug info.
    for package in config.packages_without_debug_info(target.base_profile()) {
        cargo.arg(format!(
            "--config=profile.{profile:?}.package.{package:?}.debug=1"
        ));
    }

    let action = "find cargo-profiler's own path";
    runner::install(&mut cargo, target.triple.as_deref()).map_err(cannot(action))?;
    compiler::install(&mut cargo, config).map_err(cannot(action))?;
    Ok(cargo)
}

/// Takes the variables that were set for `cargo` alone out of the program's environment.
fn restore_variables(process: &mut Process, cargo: &Command) {
    for (key, _) in cargo.get_envs().filter(|(_, value)| value.is_some()) {
        process.environment.retain(|(other, _)| other != key);
        if let Some(original) = env::var_os(key) {
            process.environment.push((key.to_owned(), original));
        }
    }
}

/// What cargo and the runner printed.
#[derive(Default)]
struct Messages {
    launches: Vec<Process>,
    artifacts: Vec<Artifact>,
    scripts: Vec<BuildScript>,
}

impl Messages {
    fn parse(output: &[u8]) -> Self {
        let mut messages = Self::default();
        for line in output.split(|&byte| byte == b'\n') {
            if let Some(launch) = runner::parse_launch(line) {
                messages.launches.push(launch);
                continue;
            }
            match serde_json::from_slice(line) {
                Ok(Message::CompilerArtifact(artifact)) => messages.artifacts.push(artifact),
                Ok(Message::BuildScriptExecuted(script)) => messages.scripts.push(script),
                _ => {}
            }
        }
        messages
    }

    /// The variables that build scripts set with `rustc-env`.
    fn script_variables(&self) -> impl Iterator<Item = OsString> {
        let variables = self.scripts.iter().flat_map(|script| &script.env);
        variables.map(|(key, _)| key.into())
    }

    fn local_packages(&self) -> BTreeSet<PathBuf> {
        let mut folders = BTreeSet::new();
        for artifact in &self.artifacts {
            if artifact.package_id.repr.contains("path+file://") {
                folders.extend(artifact.manifest_path.parent().map(PathBuf::from));
            }
        }
        folders
    }

    fn artifact_of(&self, process: &Process) -> Result<&Artifact, RecordError> {
        let program = process.program().canonicalize().ok();
        for artifact in self.artifacts.iter().rev() {
            if let Some(executable) = &artifact.executable
                && executable.canonicalize().ok() == program
            {
                return Ok(artifact);
            }
        }
        Err(RecordError::NotOneTarget(0))
    }
}

fn settings(artifact: &Artifact, target: &Target) -> String {
    let profile = &artifact.profile;
    let mut words = vec![format!("opt-level={}", profile.opt_level)];
    if profile.debug_assertions {
        words.push("debug-assertions".to_owned());
    }
    if profile.overflow_checks {
        words.push("overflow-checks".to_owned());
    }
    words.extend(
        target
            .triple
            .iter()
            .map(|triple| format!("--target={triple}")),
    );
    words.extend(metadata::build_variables());
    words.join(" ")
}

fn describe(artifact: &Artifact, project: &Project) -> TargetName {
    let target = &artifact.target;
    if target.is_bin() && !artifact.profile.test {
        return TargetName::new(None, &target.name);
    }
    project.harness_name(target, &artifact.package_id)
}
