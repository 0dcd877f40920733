//! The index of `history`: what each commit's benchmarks counted, without their profiles.
//!
//! An entry is one file, written in one step, and no limit on runs applies to it.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::{fs, io};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::run::{read_packed, write_packed};
use super::{Benchmark, Store, StoreError, SuiteTarget};
use crate::notation::Mean;
use crate::profile::{ALLOCATIONS, Iteration, Ledger, SYSCALLS};

const INDEX_VERSION: u64 = 1;

/// What is known of one commit, under one set of circumstances.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IndexEntry {
    version: u64,
    pub origin: Origin,
    /// Why the commit has no benchmarks.
    pub error: Option<String>,
    pub benchmarks: Vec<IndexedBenchmark>,
    #[serde(default)]
    pub targets: Vec<SuiteTarget>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    pub commit: String,
    /// Of the circumstances in which it was measured.
    pub checksum: u64,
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
    #[serde(flatten)]
    pub totals: Totals,
    pub iteration: Option<Iteration>,
    /// What a second run counted, if there was one. It is empty if that run failed.
    #[serde(default)]
    pub repeat: Option<Totals>,
    pub lines: Ledger,
}

/// The sums over a batch. Its methods give what one iteration costs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Totals {
    #[serde(rename = "totals")]
    pub events: IndexMap<String, i64>,
    pub allocations: Option<i64>,
    #[serde(default)]
    pub syscalls: Option<i64>,
    /// `None` is one.
    #[serde(default)]
    pub batch: Option<NonZero<u32>>,
}

impl Totals {
    /// The true spelling of an event, of `allocations` or of `syscalls`, and its rounded mean.
    pub fn get(&self, wanted: &str) -> Option<(&str, i64)> {
        let (name, mean) = self.mean(wanted)?;
        Some((name, mean.rounded()))
    }

    pub fn mean(&self, wanted: &str) -> Option<(&str, Mean)> {
        self.all()
            .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
    }

    /// The rounded mean of each event.
    pub fn of_events(&self) -> IndexMap<&str, i64> {
        let events = self.all().take(self.events.len());
        events.map(|(name, mean)| (name, mean.rounded())).collect()
    }

    pub fn all(&self) -> impl Iterator<Item = (&str, Mean)> {
        let batch = self.batch.map_or(1, NonZero::get);
        let events = self
            .events
            .iter()
            .map(|(name, &sum)| (name.as_str(), Some(sum)));
        let all = events.chain([(ALLOCATIONS, self.allocations), (SYSCALLS, self.syscalls)]);
        all.filter_map(move |(name, sum)| Some((name, Mean { sum: sum?, batch })))
    }
}

impl Counts {
    /// `None` unless it is of the steady state.
    pub fn batch(&self) -> Option<u32> {
        (self.iteration == Some(Iteration::Steady))
            .then(|| self.totals.batch.map_or(1, NonZero::get))
    }
}

impl IndexedBenchmark {
    pub fn was_tried(&self) -> bool {
        self.counts.is_some() || self.benchmark.error.is_some()
    }
}

impl IndexEntry {
    pub fn new(commit: &str, checksum: u64) -> Self {
        let commit = commit.to_owned();
        Self {
            version: INDEX_VERSION,
            origin: Origin { commit, checksum },
            error: None,
            benchmarks: Vec::new(),
            targets: Vec::new(),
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
    fn index_folder(&self, commit: &str) -> PathBuf {
        self.folder.join("history/index").join(commit)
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
