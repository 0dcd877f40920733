//! The options that are passed on to cargo, whatever is built.

use std::num::NonZero;
use std::path::{self, Path, PathBuf};

use crate::record::{Kind, Target};

#[derive(clap::Args)]
#[command(next_help_heading = "Target")]
#[group(skip)]
pub struct BuildArgs {
    /// The package that has the target
    #[arg(short, long, value_name = "SPEC")]
    pub package: Vec<String>,
    /// Build with optimisations
    #[arg(short, long, conflicts_with = "profile")]
    release: bool,
    /// Build with this cargo profile
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Features to turn on
    #[arg(short = 'F', long, value_name = "LIST")]
    features: Vec<String>,
    /// Turn on all features
    #[arg(long)]
    all_features: bool,
    /// Turn off the default features
    #[arg(long)]
    no_default_features: bool,
    /// Build for this target triple
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Override a setting of cargo's, such as profile.release.lto=true
    #[arg(long, value_name = "KEY=VALUE|PATH", value_parser = parse_config)]
    config: Vec<String>,
    /// The project's Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// How many jobs cargo builds with
    #[arg(short, long, value_name = "N", allow_negative_numbers = true, value_parser = parse_jobs)]
    pub jobs: Option<String>,
    /// Leave Cargo.lock as it is
    #[arg(long)]
    locked: bool,
    /// Keep cargo off the network
    #[arg(long)]
    offline: bool,
}

impl BuildArgs {
    pub fn target(&self, kind: Kind) -> Target {
        Target {
            kind,
            package: self.package.last().cloned(),
            release: self.release,
            profile: self.profile.clone(),
            features: self.features.clone(),
            all_features: self.all_features,
            no_default_features: self.no_default_features,
            triple: self.target.clone(),
            manifest: self.manifest_path.clone(),
            jobs: self.jobs.clone(),
            config: self.config.clone(),
            other_commit: None,
            is_timed: false,
            locked: self.locked,
            offline: self.offline,
        }
    }
}

/// A file's path is made absolute, since a baseline is built in another folder.
fn parse_config(text: &str) -> Result<String, String> {
    if Path::new(text).is_file() {
        let path = path::absolute(text).map_err(|error| error.to_string())?;
        return Ok(path.to_string_lossy().into_owned());
    }
    match text.parse::<toml::Table>() {
        Ok(table) if !table.is_empty() => Ok(text.to_owned()),
        _ => Err("give a file, or KEY=VALUE as in TOML, with a text in quotes: 'profile.release.lto=\"thin\"'".to_owned()),
    }
}

/// Takes what cargo's `--jobs` takes. A negative number leaves that many cores free.
fn parse_jobs(text: &str) -> Result<String, &'static str> {
    if text == "default" || text.parse::<NonZero<i32>>().is_ok() {
        return Ok(text.to_owned());
    }
    Err("give a number other than 0, or `default`")
}
