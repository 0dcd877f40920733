//! Decides which runs are kept, and removes the others.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use indexmap::IndexSet;

use super::{LOCK, Run, Runs, STAGED_PREFIX, STAGING, Store, StoreError};

/// How many unnamed runs are kept, and also how many sweeps.
const KEPT: usize = 20;
/// A new staging folder is not locked yet. After this long, its owner has had time to lock it.
const TIME_TO_LOCK: Duration = Duration::from_secs(2);

impl Store {
    /// Removes the run that `wanted` stands for: a name, an id, `latest` or `previous`.
    pub fn delete(&self, wanted: &str) -> Result<Run, StoreError> {
        let runs = self.runs()?;
        // Without this, the deleted run's name would fall back to the run that had it before.
        release_names(&runs)?;
        let run = runs.find(wanted)?.run;
        self.remove(&run)?;
        Ok(run)
    }

    /// Housekeeping after a save. What fails here is tried again after the next one.
    pub(super) fn clean_up(&self) {
        let Ok(all) = self.runs() else { return };
        let _ = release_names(&all);
        for run in expired(&all.runs) {
            let _ = self.remove(run);
        }
        self.remove_abandoned_staging();
    }

    fn remove_abandoned_staging(&self) {
        let Ok(entries) = fs::read_dir(self.folder.join(STAGING)) else {
            return;
        };
        for entry in entries.flatten() {
            let is_ours = entry
                .file_name()
                .to_string_lossy()
                .starts_with(STAGED_PREFIX);
            if is_ours && is_abandoned(&entry.path()) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }

    /// Moves the run into a staging folder, which removes itself, so nobody finds half a run.
    fn remove(&self, run: &Run) -> Result<(), StoreError> {
        let trash = self.stage()?;
        fs::rename(&run.folder, trash.path().join("removed"))
            .map_err(|error| StoreError::io(&run.folder, error))
    }
}

/// The unnamed runs that are too old to keep. `runs` are oldest first.
fn expired(runs: &[Run]) -> Vec<&Run> {
    let mut expired = Vec::new();
    let mut single_runs = 0;
    let mut sweeps = IndexSet::new();
    for run in runs.iter().rev() {
        if run.record.name.is_some() {
            continue;
        }
        let is_kept = if let Some(sweep) = &run.record.sweep {
            let (newer_sweeps, _) = sweeps.insert_full(sweep);
            newer_sweeps < KEPT
        } else {
            single_runs += 1;
            single_runs <= KEPT
        };
        if !is_kept {
            expired.push(run);
        }
    }
    expired
}

/// Whether the process that made a staging folder has died, and so given up its lock.
fn is_abandoned(folder: &Path) -> bool {
    if age(folder).is_none_or(|age| age <= TIME_TO_LOCK) {
        return false;
    }
    File::open(folder.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
}

fn age(path: &Path) -> Option<Duration> {
    let modified = fs::metadata(path).ok()?.modified().ok()?;
    modified.elapsed().ok()
}

/// Rewrites the records of the runs that have lost their names to newer ones.
fn release_names(all: &Runs) -> Result<(), StoreError> {
    for run in &all.runs {
        if all.superseded.contains(&run.id) {
            run.record
                .write(&run.folder)
                .map_err(|error| StoreError::io(&run.folder, error))?;
        }
    }
    Ok(())
}
