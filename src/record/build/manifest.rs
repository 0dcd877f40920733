//! Reads `[package.metadata.profiler]` and `[workspace.metadata.profiler]`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::record::{Project, RecordError};

const TABLE_KEYS: [&str; 4] = ["limits", "benchmarks", "workloads", "inputs"];
const BENCHMARK_KEYS: [&str; 1] = ["limits"];
const WORKLOAD_KEYS: [&str; 3] = ["bin", "args", "stdin"];

/// The tables of a workspace and of its members.
#[derive(Default)]
pub struct Manifest {
    /// The workspace's own comes last.
    pub tables: Vec<Table>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Table {
    /// The `Cargo.toml` that has it.
    #[serde(skip)]
    pub path: PathBuf,
    /// `None` for the workspace's.
    #[serde(skip)]
    pub package: Option<String>,
    pub limits: Option<Vec<String>>,
    pub benchmarks: BTreeMap<String, BenchmarkTable>,
    pub workloads: BTreeMap<String, Workload>,
    /// Files and folders that git ignores, and that the checkout of another commit needs too.
    pub inputs: Vec<PathBuf>,
}

#[derive(Deserialize)]
pub struct BenchmarkTable {
    pub limits: Vec<String>,
}

/// A whole program as a benchmark. Its paths start from the manifest's folder.
#[derive(Deserialize)]
pub struct Workload {
    pub bin: String,
    #[serde(default)]
    pub args: Vec<String>,
    pub stdin: Option<PathBuf>,
}

impl Manifest {
    pub fn read(project: &Project) -> Result<Self, RecordError> {
        let metadata = project.metadata();
        let mut tables = Vec::new();
        for package in &metadata.packages {
            let path = package.manifest_path.as_std_path();
            let mut table = Table::read(&package.metadata, "package", path)?;
            table.package = Some(package.name.to_string());
            tables.push(table);
        }
        let path = project.root().join("Cargo.toml");
        let own = Table::read(&metadata.workspace_metadata, "workspace", &path)?;
        tables.push(own);
        Ok(Self { tables })
    }
}

impl Table {
    fn read(metadata: &Value, owner: &str, path: &Path) -> Result<Self, RecordError> {
        let name = format!("{owner}.metadata.profiler");
        let mut table = match metadata.get("profiler") {
            Some(value) => parse(value, &name).map_err(|problem| RecordError::Manifest {
                path: path.to_owned(),
                problem,
            })?,
            None => Self::default(),
        };
        table.path = path.to_owned();
        Ok(table)
    }

    pub fn error(&self, problem: String) -> RecordError {
        let path = self.path.clone();
        RecordError::Manifest { path, problem }
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

/// Each entry is tried by itself first, so that an error can say where it is.
fn parse(value: &Value, name: &str) -> Result<Table, String> {
    check_keys(value, name, &TABLE_KEYS)?;
    for (entry, value) in value["benchmarks"].as_object().into_iter().flatten() {
        let name = format!("{name}.benchmarks.{entry:?}");
        check_keys(value, &name, &BENCHMARK_KEYS)?;
        BenchmarkTable::deserialize(value).map_err(|error| wrong(&name, &error))?;
    }
    for (entry, value) in value["workloads"].as_object().into_iter().flatten() {
        let name = format!("{name}.workloads.{entry}");
        check_keys(value, &name, &WORKLOAD_KEYS)?;
        Workload::deserialize(value).map_err(|error| wrong(&name, &error))?;
    }
    Table::deserialize(value).map_err(|error| wrong(name, &error))
}

fn wrong(name: &str, error: &serde_json::Error) -> String {
    format!("`[{name}]` is wrong ({error}); `cargo profiler bench --help` has an example")
}

fn check_keys(value: &Value, name: &str, known: &[&str]) -> Result<(), String> {
    for (key, _) in value.as_object().into_iter().flatten() {
        if !known.contains(&key.as_str()) {
            let nearest = known
                .iter()
                .min_by_key(|known| strsim::levenshtein(known, key));
            return Err(format!(
                "`[{name}]` has an unknown key `{key}`; did you mean `{}`?",
                nearest.unwrap_or(&"")
            ));
        }
    }
    Ok(())
}
