//! A suite: the saved result of one `bench`.
//!
//! It is stored as a run whose record lists benchmarks in place of files. Each benchmark's own run
//! is a numbered folder inside it. So one rename saves a suite whole, and names, ids and retention
//! treat it as one run.

use std::path::{Path, PathBuf};

use super::{Run, StoreError};
use crate::profile::Iteration;

/// The folder, inside that of a benchmark's steady run, with the run of its first iteration.
pub const FIRST_ITERATION: &str = "first";

/// Where in a suite's folder the run of the benchmark with this index is.
pub fn benchmark_folder(suite: &Path, index: usize) -> PathBuf {
    suite.join((index + 1).to_string())
}

impl Run {
    pub fn is_suite(&self) -> bool {
        self.record.is_suite()
    }

    /// The run of a suite's benchmark, by its index.
    pub fn benchmark(&self, index: usize) -> Result<Self, StoreError> {
        let Some(benchmark) = self.record.benchmarks.get(index) else {
            return Err(StoreError::Unknown(self.benchmark_id(index)));
        };
        if let Some(error) = &benchmark.error {
            return Err(StoreError::FailedBenchmark {
                name: benchmark.name.clone(),
                error: error.clone(),
            });
        }
        let folder = benchmark_folder(&self.folder, index);
        let run = Self::open(self.id, folder)?;
        if run.is_suite() {
            return Err(StoreError::damaged(&run.folder, "it holds another suite"));
        }
        Ok(run)
    }

    /// The run that a benchmark's steady one has inside it.
    pub fn first_iteration(&self) -> Result<Option<Self>, StoreError> {
        if self.record.recording.iteration != Some(Iteration::Steady) {
            return Ok(None);
        }
        Self::open(self.id, self.folder.join(FIRST_ITERATION)).map(Some)
    }

    /// What stands for a benchmark's run as a PROFILE: `7/3` for the third of suite 7.
    pub fn benchmark_id(&self, index: usize) -> String {
        format!("{}/{}", self.id, index + 1)
    }

    /// The suite's id and the index, from what [`Self::benchmark_id`] wrote.
    pub fn parse_benchmark_id(text: &str) -> Option<(u64, usize)> {
        let (suite, number) = text.split_once('/')?;
        Some((
            suite.parse().ok()?,
            number.parse::<usize>().ok()?.checked_sub(1)?,
        ))
    }
}
