//! Stands between cargo and rustc, to keep the user's identical functions apart, and to keep the
//! inputs of a link.
//!
//! LLVM merges functions whose code is the same, and no trace remains of the one that it drops, so
//! its cost would be charged to the other. The merging comes after inlining and the other
//! optimisations, and so leaving it out does not change the code of a function.
//!
//! This program becomes cargo's `RUSTC_WRAPPER`, because cargo has no way to add one flag without
//! replacing those of the user's configuration. `RUSTC_WORKSPACE_WRAPPER` would not do: cargo
//! hashes its path into every symbol, and sccache takes it for the compiler.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use crate::record::build::config::Config;

const WRAPPER_VARIABLE: &str = "RUSTC_WRAPPER";
/// The user's own wrapper, which this one goes on to. It is empty if there is none.
const NEXT_WRAPPER_VARIABLE: &str = "_CARGO_PROFILER_WRAPPER";
const LINKS_VARIABLE: &str = "_CARGO_PROFILER_LINKS";
/// Rustc's own `-Zmerge-functions` needs `RUSTC_BOOTSTRAP`, which also changes the mangling.
const KEEP_APART: &str = "-Cllvm-args=-opt-disable=mergefunc";

/// Makes this program the wrapper, in front of any of the user's.
pub fn install(cargo: &mut Command, config: &Config) -> io::Result<()> {
    let next = users_wrapper(config, &env::current_dir()?);
    cargo
        .env(WRAPPER_VARIABLE, env::current_exe()?)
        .env(NEXT_WRAPPER_VARIABLE, next);
    Ok(())
}

pub fn keep_links(cargo: &mut Command, folder: &Path) {
    cargo.env(LINKS_VARIABLE, folder);
}

/// An empty path if the user has none.
fn users_wrapper(config: &Config, folder: &Path) -> PathBuf {
    for variable in [WRAPPER_VARIABLE, "CARGO_BUILD_RUSTC_WRAPPER"] {
        if let Some(program) = env::var_os(variable) {
            return program_path(program.into(), folder);
        }
    }
    match config.text("build.rustc-wrapper") {
        Some((program, folder)) => program_path(program.into(), folder),
        None => PathBuf::new(),
    }
}

/// As in cargo, a bare name is looked for on `PATH`, and any other is relative to `folder`.
fn program_path(program: PathBuf, folder: &Path) -> PathBuf {
    if program.components().count() > 1 {
        return folder.join(program);
    }
    program
}

/// The command that the wrapper is to become, given the one that cargo asked for.
pub fn compiler_command(rustc: &OsStr, arguments: &[OsString]) -> Command {
    let next = env::var_os(NEXT_WRAPPER_VARIABLE).unwrap_or_default();
    let mut command = Command::new(rustc);
    if !next.is_empty() {
        command = Command::new(next);
        command.arg(rustc);
    }
    command.args(arguments);
    if compiles_users_crate(arguments) && can_keep_apart(rustc, arguments) {
        command.arg(KEEP_APART);
    }
    if let Some(archive) = link_archive(arguments) {
        // Unlike lld's option for this, its variable does no harm to another linker.
        command.env("LLD_REPRODUCE", archive);
    }
    command
}

fn link_archive(arguments: &[OsString]) -> Option<PathBuf> {
    let folder = PathBuf::from(env::var_os(LINKS_VARIABLE)?);
    let (package, name) = (
        env::var("CARGO_PKG_NAME").ok()?,
        env::var("CARGO_CRATE_NAME").ok()?,
    );
    if env::var_os("CARGO_PRIMARY_PACKAGE").is_none() || name.starts_with("build_script_") {
        return None;
    }
    let mut words = arguments.iter().filter_map(|argument| argument.to_str());
    let hash = words
        .find_map(|word| word.strip_prefix("extra-filename=-"))
        .unwrap_or_default();
    Some(folder.join(format!("{}{hash}.tar", archive_prefix(&package, &name))))
}

/// How the names start of the archives with the inputs of a crate's links.
pub fn archive_prefix(package: &str, crate_name: &str) -> String {
    format!("{package}.{}.", crate_name.replace('-', "_"))
}

/// Cargo and build scripts also put questions to rustc, and only a compilation has a crate name.
/// Cargo caps the lints of every crate that it has downloaded.
fn compiles_users_crate(arguments: &[OsString]) -> bool {
    env::var_os("CARGO_CRATE_NAME").is_some() && !arguments.contains(&"--cap-lints".into())
}

/// An older LLVM refuses the option, and so may another back end that the arguments select.
fn can_keep_apart(rustc: &OsStr, arguments: &[OsString]) -> bool {
    let mut trial = Command::new(rustc);
    trial.args(arguments).args([KEEP_APART, "--print=cfg"]);
    trial.output().is_ok_and(|output| output.status.success())
}
