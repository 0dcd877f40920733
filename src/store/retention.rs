//! Which runs are kept, and how the others go.

use std::fs::{self, File};
use std::time::Duration;

use indexmap::IndexSet;

use super::{LOCK, Run, Runs, STAGING, Store, StoreError, at};

/// Of unnamed runs, and separately of sweeps.
const KEPT: usize = 20;
/// Long enough for a staging folder's owner to have locked it.
const SETTLED: Duration = Duration::from_secs(2);

impl Store {
    /// Takes a name, an id, `latest` or `previous`.
    pub fn delete(&self, wanted: &str) -> Result<Run, StoreError> {
        let runs = self.runs(&[])?;
        // Or the name would fall back to the run that had it before.
        release_names(&runs)?;
        let run = runs.find(wanted)?;
        self.remove(&run).map(|()| run)
    }

    /// Housekeeping after a save. What fails here is tried again after the next one.
    pub(super) fn tidy(&self) {
        let Ok(all) = self.runs(&[]) else { return };
        let _ = release_names(&all);
        let unnamed = || {
            all.runs
                .iter()
                .rev()
                .filter(|run| run.record.name.is_none())
        };
        let sweeps: IndexSet<&String> = unnamed()
            .filter_map(|run| run.record.sweep.as_ref())
            .collect();
        let in_old_sweep = |run: &&Run| {
            run.record
                .sweep
                .as_ref()
                .is_some_and(|sweep| sweeps.get_index_of(sweep) >= Some(KEPT))
        };
        for run in unnamed()
            .filter(|run| run.record.sweep.is_none())
            .skip(KEPT)
            .chain(unnamed().filter(in_old_sweep))
        {
            let _ = self.remove(run);
        }
        for folder in fs::read_dir(self.folder.join(STAGING))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
        {
            let age = fs::metadata(&folder)
                .and_then(|metadata| metadata.modified())
                .ok()
                .and_then(|time| time.elapsed().ok());
            if age > Some(SETTLED)
                && File::open(folder.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
            {
                let _ = fs::remove_dir_all(folder);
            }
        }
    }

    /// Moves it out of sight first, so that nobody finds half a run.
    fn remove(&self, run: &Run) -> Result<(), StoreError> {
        let bin = self.stage()?;
        fs::rename(&run.folder, bin.path().join("removed")).map_err(at(&run.folder))
    }
}

/// Writes down that runs have lost their names to newer ones.
fn release_names(all: &Runs) -> Result<(), StoreError> {
    all.runs
        .iter()
        .filter(|run| all.superseded.contains(&run.id))
        .try_for_each(|run| run.record.write(&run.folder))
}
