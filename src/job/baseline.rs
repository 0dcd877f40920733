//! What a measurement is compared with.

use std::path::PathBuf;

use anyhow::Result;

use crate::profile::Circumstances;
use crate::record::{NoProject, Project, Revision};
use crate::session::{Input, Lookup};
use crate::store::{PREVIOUS, Store};

pub enum Baseline {
    None,
    Saved(Vec<Input>),
    /// The run before the one that is about to be made. Which that is depends on the build.
    Previous,
    Commit(Revision),
}

impl Baseline {
    /// From `--baseline` or `--against`. One that does not exist is refused before the build.
    pub fn find(
        saved: Option<PathBuf>,
        commit: Option<String>,
        store: &Store,
        project: Result<&Project, NoProject>,
    ) -> Result<Self> {
        if let Some(name) = commit {
            return Ok(Self::Commit(Revision::find(&name, project?)?));
        }
        let Some(name) = saved else {
            return Ok(Self::None);
        };
        if name == *PREVIOUS && Lookup::is_run_name(&name) {
            return Ok(Self::Previous);
        }
        let lookup = Lookup::in_store(Some(store.folder.clone()));
        Ok(Self::Saved(lookup.resolve(&name)?))
    }

    /// What the store has of it, for a run in these circumstances.
    pub(super) fn saved(&self, store: &Store, new: &Circumstances) -> Result<Option<Vec<Input>>> {
        Ok(match self {
            Self::Saved(inputs) => Some(inputs.clone()),
            Self::Previous => Some(vec![store.runs()?.previous_for(new)?.into()]),
            Self::None | Self::Commit(_) => None,
        })
    }

    /// What the report must say about the choice.
    pub fn warnings(&self) -> Vec<String> {
        match self {
            Self::Commit(revision) => revision.warnings.clone(),
            Self::None | Self::Saved(_) | Self::Previous => Vec::new(),
        }
    }
}
