//! Has cargo build a target, and learns how cargo would start it.
//!
//! Only a runner sees the environment and the folder that `cargo run` and `cargo test` give a
//! program. So this program acts as the runner, reports them, and starts nothing.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, io};

use cargo_config2::Config;
use cargo_metadata::{Artifact, Message};

use super::error::cannot;
use super::launch::{Launch, Process};
use super::{Project, RecordError, Target};
use crate::platform;
use crate::profile::{Meta, meta_key};

/// The hidden subcommand that cargo runs in place of the program.
pub const DESCRIBE_COMMAND: &str = "locate";

/// What the runner prints, among cargo's own JSON messages.
pub fn describe_launch(command: Vec<OsString>) -> io::Result<String> {
    Ok(serde_json::to_string(&Process::here(command)?)?)
}

pub fn build(target: &Target, project: &Project) -> Result<Launch, RecordError> {
    let config = Config::load()?;
    let triple = match config
        .build_target_for_cli(&target.triple)?
        .into_iter()
        .next()
    {
        Some(triple) if triple != "host-tuple" => triple,
        _ => config.host_triple()?.to_owned(),
    };
    let triple = Path::new(triple.trim_end_matches(".json"))
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    // In a configuration value, a runner would be appended to the user's own.
    let runner_key = format!(
        "CARGO_TARGET_{}_RUNNER",
        triple.to_uppercase().replace(['-', '.'], "_")
    );
    let mut runner = platform::own_executable()
        .map_err(cannot("find cargo-profiler's own path"))?
        .into_os_string();
    runner.push(format!(" {DESCRIBE_COMMAND}"));

    // A derived profile builds into its own folder, and leaves the user's builds as they are.
    let base = target.base_profile();
    let derived = format!("profiler-{base}");
    let settings = [
        format!("inherits={base:?}"),
        "debug=1".to_owned(),
        "strip=false".to_owned(),
    ];
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    target.add_arguments(&mut cargo);
    let cargo = cargo
        .args([
            "--message-format=json-render-diagnostics",
            "--profile",
            &derived,
        ])
        .args(settings.map(|setting| format!("--config=profile.{derived:?}.{setting}")))
        .env(&runner_key, runner)
        .stdin(Stdio::null())
        .stderr(Stdio::inherit())
        .output()
        .map_err(cannot("run cargo"))?;
    if !cargo.status.success() {
        return Err(RecordError::BuildFailed);
    }

    let lines = || cargo.stdout.split(|&byte| byte == b'\n');
    let launches = lines().filter(|line| line.starts_with(b"{\"command\""));
    let processes: Vec<Process> = launches
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect();
    let [mut process] =
        <[Process; 1]>::try_from(processes).map_err(|all| RecordError::NotOneTarget(all.len()))?;
    process.environment.retain(|(key, _)| *key != *runner_key);
    process
        .environment
        .extend(env::var_os(&runner_key).map(|own| (runner_key.into(), own)));

    let program = process.program().canonicalize().ok();
    let is_it = |artifact: &Artifact| {
        artifact
            .executable
            .as_ref()
            .and_then(|path| path.canonicalize().ok())
            == program
    };
    let artifact = lines()
        .rev()
        .find_map(|line| match serde_json::from_slice(line) {
            Ok(Message::CompilerArtifact(artifact)) if is_it(&artifact) => Some(artifact),
            _ => None,
        });
    let artifact = artifact.ok_or(RecordError::NotOneTarget(0))?;

    let rustc = Command::from(config.rustc()).arg("--version").output().ok();
    let rustc = rustc.map(|output| {
        String::from_utf8_lossy(&output.stdout)
            .trim()
            .trim_start_matches("rustc ")
            .to_owned()
    });
    let meta = [
        (meta_key::TARGET, Some(describe(&artifact, project))),
        (meta_key::PROFILE, Some(base.to_owned())),
        (meta_key::FEATURES, Some(artifact.features.join(","))),
        (meta_key::RUSTC, rustc),
    ];
    Ok(Launch {
        process,
        meta: meta
            .into_iter()
            .filter_map(|(key, value)| Some((key.to_owned(), value?)))
            .collect::<Meta>(),
        is_built: true,
        is_unoptimised: artifact.profile.opt_level == "0",
        is_test: artifact.profile.test,
    })
}

/// `app` for a binary, and `test:api` or `example:server/demo` for the others.
fn describe(artifact: &Artifact, project: &Project) -> String {
    let target = &artifact.target;
    let kinds = [
        (target.is_bin(), ""),
        (target.is_example(), "example:"),
        (target.is_test(), "test:"),
        (target.is_bench(), "bench:"),
    ];
    let kind = kinds
        .into_iter()
        .find(|(is_it, _)| *is_it)
        .map_or("lib:", |(_, kind)| kind);
    let package = project
        .qualifier(&artifact.package_id)
        .filter(|_| !["", "lib:"].contains(&kind));
    format!(
        "{kind}{}{}",
        package
            .map(|package| format!("{package}/"))
            .unwrap_or_default(),
        target.name
    )
}
