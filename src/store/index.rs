//! The index of `history`: what each commit's benchmarks counted, without their profiles.
//!
//! An entry is one file, written in one step, and no limit on runs applies to it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::run::{read_packed, write_packed};
use super::{Benchmark, Store, StoreError, SuiteOrigin};
use crate::analysis::code::ledger::Ledger;
use crate::analysis::heap::allocations::ALLOCATIONS;
use crate::profile::Iteration;

const INDEX_VERSION: u64 = 1;

/// What is known of one commit, under one set of circumstances.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IndexEntry {
    version: u64,
    pub origin: SuiteOrigin,
    /// Why the commit has no benchmarks.
    pub error: Option<String>,
    pub benchmarks: Vec<IndexedBenchmark>,
    /// `None` where it is not known.
    pub footprint: Option<Footprint>,
}

/// All that the counts depend on. Another commit with the same needs no measuring.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Footprint {
    /// A checksum of the programs, and of how they are started.
    pub programs: u64,
    /// The files and folders that they opened, from the root of the repository.
    pub opened: BTreeSet<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IndexedBenchmark {
    #[serde(flatten)]
    pub benchmark: Benchmark,
    /// `None` if it failed, or was not needed.
    pub counts: Option<Counts>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Counts {
    pub totals: IndexMap<String, i64>,
    pub allocations: Option<i64>,
    pub iteration: Option<Iteration>,
    pub lines: Ledger,
}

impl Counts {
    /// The true spelling of an event, or of `allocations`, and its count.
    pub fn of(&self, event: &str) -> Option<(&str, i64)> {
        let totals = self
            .totals
            .iter()
            .map(|(name, &total)| (name.as_str(), total));
        let mut all = totals.chain(self.allocations.map(|count| (ALLOCATIONS, count)));
        all.find(|(name, _)| name.eq_ignore_ascii_case(event))
    }
}

impl Footprint {
    /// `changed` may be a submodule, which has files in it.
    pub fn includes(&self, changed: &Path) -> bool {
        let mut opened = self.opened.iter();
        opened.any(|path| changed.starts_with(path) || path.starts_with(changed))
    }
}

impl IndexedBenchmark {
    pub fn was_tried(&self) -> bool {
        self.counts.is_some() || self.benchmark.error.is_some()
    }
}

impl IndexEntry {
    pub fn new(origin: SuiteOrigin) -> Self {
        Self {
            version: INDEX_VERSION,
            origin,
            error: None,
            benchmarks: Vec::new(),
            footprint: None,
        }
    }

    /// Why the commit is a gap, for all of its benchmarks or for one.
    pub fn problem(&self) -> Option<String> {
        let mut failures: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for IndexedBenchmark { benchmark, .. } in &self.benchmarks {
            if let Some(error) = &benchmark.error {
                failures.entry(error).or_default().push(&benchmark.name);
            }
        }
        let failures = failures.iter();
        let failures =
            failures.map(|(error, names)| format!("in `{}`, {error}", names.join("`, `")));
        let problems: Vec<String> = self.error.iter().cloned().chain(failures).collect();
        (!problems.is_empty()).then(|| problems.join("; "))
    }
}

impl Store {
    /// Where `history` keeps the suites of a range's two ends, apart from the user's runs.
    pub fn for_history(&self) -> Self {
        let folder = self.folder.join("history");
        Self { folder }
    }

    fn index_folder(&self, commit: &str) -> PathBuf {
        self.for_history().folder.join("index").join(commit)
    }

    /// An entry that cannot be read is left out, and so is measured again.
    pub fn indexed(&self, commit: &str) -> Vec<IndexEntry> {
        let files = fs::read_dir(self.index_folder(commit))
            .into_iter()
            .flatten();
        let entries = files.filter_map(|file| read_packed::<IndexEntry>(&file.ok()?.path()).ok());
        entries
            .filter(|entry| entry.version == INDEX_VERSION)
            .collect()
    }

    pub fn add_to_index(&self, entry: &IndexEntry) -> Result<(), StoreError> {
        let folder = self.index_folder(&entry.origin.commit);
        write(entry, &folder).map_err(|error| StoreError::io(&folder, error))
    }
}

fn write(entry: &IndexEntry, folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let name = format!("{:016x}.json.gz", entry.origin.checksum);
    let scratch = TempDir::new_in(folder)?;
    write_packed(&scratch.path().join(&name), entry)?;
    fs::rename(scratch.path().join(&name), folder.join(name))
}
