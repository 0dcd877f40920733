//! Lists saved runs, and finds one by its name, id or age.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::name::{LATEST, PREVIOUS};
use super::{Record, Run, Store, StoreError};
use crate::profile::{Circumstances, Warning};

/// The runs of a store.
pub struct Runs {
    /// Oldest first.
    pub runs: Vec<Run>,
    /// The runs that cannot be read, by id and newest first. They are reported, and never removed.
    pub unreadable: Vec<(u64, StoreError)>,
    /// The ids of the runs whose record on disk still has a name that a newer run took.
    pub(super) superseded: Vec<u64>,
    store_folder: PathBuf,
    is_filtered: bool,
}

/// The run that a name stands for.
#[derive(Clone, Debug)]
pub struct Found {
    pub run: Run,
    pub picked_by: PickedBy,
    /// If the run is a benchmark's, the record of its suite and its index there.
    pub suite: Option<(Arc<Record>, usize)>,
    /// What the user should know about how it was picked.
    pub warnings: Vec<Warning>,
}

/// How a run was picked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PickedBy {
    /// By its name, its id or its folder.
    Name,
    /// It has just been made, and is not saved yet.
    Measuring,
    Latest,
    Previous,
}

impl From<Run> for Found {
    fn from(run: Run) -> Self {
        Self {
            run,
            picked_by: PickedBy::Name,
            suite: None,
            warnings: Vec::new(),
        }
    }
}

impl Found {
    /// One benchmark of a suite, which counts as picked in the same way.
    pub fn benchmark(&self, index: usize) -> Result<Self, StoreError> {
        Ok(Self {
            run: self.run.benchmark(index)?,
            picked_by: self.picked_by,
            suite: Some((Arc::new(self.run.record.clone()), index)),
            warnings: self.warnings.clone(),
        })
    }
}

impl Store {
    /// Reads the record of every run.
    pub fn runs(&self) -> Result<Runs, StoreError> {
        let mut found = Runs {
            runs: Vec::new(),
            unreadable: Vec::new(),
            superseded: Vec::new(),
            store_folder: self.folder.clone(),
            is_filtered: false,
        };
        let mut seen_names = BTreeSet::new();
        for id in self.ids()?.into_iter().rev() {
            let mut run = match Run::open(id, self.run_folder(id)) {
                Ok(run) => run,
                // Another process has just removed it.
                Err(_) if !self.run_folder(id).exists() => continue,
                Err(error) => {
                    found.unreadable.push((id, error));
                    continue;
                }
            };
            // Runs are visited newest first, so a name that was seen has moved to a later run.
            if let Some(name) = &run.record.name
                && !seen_names.insert(name.clone())
            {
                run.record.name = None;
                found.superseded.push(id);
            }
            found.runs.push(run);
        }
        found.runs.reverse();
        Ok(found)
    }
}

impl Runs {
    pub fn retain(&mut self, is_wanted: impl Fn(&Run) -> bool) {
        self.runs.retain(is_wanted);
        self.is_filtered = true;
    }

    /// The run that `wanted` stands for: a name, an id, `latest` or `previous`.
    pub fn find(self, wanted: &str) -> Result<Found, StoreError> {
        match wanted {
            LATEST => Ok(Found {
                picked_by: PickedBy::Latest,
                ..self.take_latest()?.0.into()
            }),
            PREVIOUS => {
                let (latest, earlier) = self.take_latest()?;
                earlier.previous_for(&latest.record.circumstances())
            }
            _ => Ok(self.by_name_or_id(wanted)?.into()),
        }
    }

    /// The newest run, and those before it.
    fn take_latest(mut self) -> Result<(Run, Self), StoreError> {
        let latest = self.runs.pop();
        // An older run must not pass for the latest when a newer one cannot be read.
        if let Some((unreadable_id, _)) = self.unreadable.first()
            && latest.as_ref().is_none_or(|run| run.id < *unreadable_id)
        {
            let (_, error) = self.unreadable.remove(0);
            return Err(error);
        }
        match latest {
            Some(latest) => Ok((latest, self)),
            None => Err(self.why_empty()),
        }
    }

    fn by_name_or_id(self, wanted: &str) -> Result<Run, StoreError> {
        let mut not_found = StoreError::Unknown(wanted.to_owned());
        for (id, error) in self.unreadable {
            if id.to_string() == wanted {
                return Err(error);
            }
            // The name may be in a record that cannot be read, so we cannot say that no run has it.
            not_found = error;
        }
        for run in self.runs {
            if run.record.name.as_deref() == Some(wanted) || run.id.to_string() == wanted {
                return Ok(run);
            }
        }
        Err(not_found)
    }

    /// What `previous` means for a run that is newer than all of these: the last good run that is
    /// comparable, or else the last one of the same target.
    pub fn previous_for(&self, newer: &Circumstances) -> Result<Found, StoreError> {
        let mut candidates = Vec::new();
        for run in &self.runs {
            // If a run that failed its gate became the baseline, a retry would pass.
            let is_good = run.succeeded() && !run.record.failed_gate;
            let older = run.record.circumstances();
            let has_same_target = newer.target.is_some() && older.target == newer.target;
            if is_good && has_same_target && older.kind == newer.kind {
                let is_comparable = older.is_comparable_with(newer);
                let is_twin = is_comparable
                    && older.selection == newer.selection
                    && older.iteration == newer.iteration;
                candidates.push(((is_twin, is_comparable, run.id), run));
            }
        }
        let best = candidates.into_iter().max_by_key(|&(rank, _)| rank);
        let (_, run) = best.ok_or(StoreError::NoPrevious)?;

        let mut warnings = Vec::new();
        for (id, error) in &self.unreadable {
            if *id > run.id {
                let notice = format!("`previous` is run {}, because {error}", run.id);
                warnings.push(Warning::notice(notice));
            }
        }
        Ok(Found {
            warnings,
            picked_by: PickedBy::Previous,
            ..run.clone().into()
        })
    }

    /// All the runs, or an error that says why there are none.
    pub fn at_least_one(self) -> Result<Vec<Run>, StoreError> {
        if self.runs.is_empty() {
            return Err(self.why_empty());
        }
        Ok(self.runs)
    }

    fn why_empty(self) -> StoreError {
        if self.is_filtered {
            StoreError::NoMatch
        } else {
            StoreError::Empty(self.store_folder)
        }
    }
}
