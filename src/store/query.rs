//! Finds saved runs by name, id, age and metadata.

use std::collections::BTreeSet;
use std::path::PathBuf;

use regex::Regex;

use super::name::{LATEST, PREVIOUS};
use super::{Run, Store, StoreError};
use crate::analysis::pattern::{PatternError, regex};
use crate::profile::meta_key;

/// One `--where`.
#[derive(Clone, Debug)]
pub struct Condition {
    key: String,
    test: Test,
}

#[derive(Clone, Debug)]
enum Test {
    Is(String),
    IsNot(String),
    Matches(Regex),
}

#[derive(Debug, thiserror::Error)]
pub enum ConditionError {
    #[error("write it as KEY=VALUE, KEY!=VALUE or KEY~REGEX")]
    Shape,
    #[error(transparent)]
    Pattern(#[from] PatternError),
}

impl std::str::FromStr for Condition {
    type Err = ConditionError;

    fn from_str(text: &str) -> Result<Self, ConditionError> {
        let at = text.find(['=', '~']).ok_or(ConditionError::Shape)?;
        let (key, value) = (&text[..at], text[at + 1..].to_owned());
        let (key, test) = match (text[at..].starts_with('~'), key.strip_suffix('!')) {
            (true, None) => (key, Test::Matches(regex(&value)?)),
            (false, None) => (key, Test::Is(value)),
            (false, Some(key)) => (key, Test::IsNot(value)),
            (true, Some(_)) => return Err(ConditionError::Shape),
        };
        if key.is_empty() {
            Err(ConditionError::Shape)
        } else {
            Ok(Self {
                key: key.to_owned(),
                test,
            })
        }
    }
}

impl Condition {
    fn holds(&self, run: &Run) -> bool {
        let value =
            run.meta()
                .get(&self.key)
                .or(run.record.name.as_ref().filter(|_| self.key == "name"));
        match &self.test {
            Test::Is(wanted) => value == Some(wanted),
            Test::IsNot(unwanted) => value != Some(unwanted),
            Test::Matches(pattern) => value.is_some_and(|value| pattern.is_match(value)),
        }
    }
}

/// The runs of a store that meet some conditions.
pub struct Runs {
    /// Oldest first.
    pub runs: Vec<Run>,
    /// Those that cannot be read, by id. They are reported, and never removed.
    pub unreadable: Vec<(u64, StoreError)>,
    /// Those whose record still has a name that a newer run took.
    pub(super) superseded: Vec<u64>,
    /// Why `runs` would be empty.
    folder: Option<PathBuf>,
}

impl Store {
    pub fn runs(&self, conditions: &[Condition]) -> Result<Runs, StoreError> {
        let folder = conditions.is_empty().then(|| self.folder.clone());
        let mut all = Runs {
            runs: Vec::new(),
            unreadable: Vec::new(),
            superseded: Vec::new(),
            folder,
        };
        let mut names = BTreeSet::new();
        for id in self.ids()?.into_iter().rev() {
            match Run::open(id, self.run_folder(id)) {
                Ok(mut run) => {
                    all.superseded.extend(
                        run.record
                            .name
                            .take_if(|name| !names.insert(name.clone()))
                            .map(|_| id),
                    );
                    all.runs.extend(
                        conditions
                            .iter()
                            .all(|condition| condition.holds(&run))
                            .then_some(run),
                    );
                }
                // Another process may have just removed it.
                Err(error) => all
                    .unreadable
                    .extend(self.run_folder(id).exists().then_some((id, error))),
            }
        }
        all.runs.reverse();
        Ok(all)
    }
}

impl Runs {
    /// Takes a name, an id, `latest` or `previous`.
    pub fn find(mut self, wanted: &str) -> Result<Run, StoreError> {
        let newest = self.runs.last().map(|run| run.id);
        let is_relative = [LATEST, PREVIOUS].contains(&wanted);
        let found = match wanted {
            LATEST => self.runs.last(),
            PREVIOUS => self.runs.split_last().and_then(|(latest, earlier)| {
                last_good(earlier, latest.meta().get(meta_key::TARGET)?)
            }),
            _ => self.runs.iter().find(|run| {
                run.record.name.as_deref() == Some(wanted) || run.id.to_string() == wanted
            }),
        };
        // An older run must not pass for a latest one that cannot be read.
        let is_meant = |&(id, _): &(u64, StoreError)| {
            if is_relative {
                Some(id) > newest
            } else {
                id.to_string() == wanted
            }
        };
        if let Some(at) = self.unreadable.iter().position(is_meant) {
            return Err(self.unreadable.swap_remove(at).1);
        }
        match found.cloned() {
            Some(run) => Ok(run),
            None if !is_relative => Err(self.unreadable.pop().map_or_else(
                || StoreError::Unknown(wanted.to_owned()),
                |(_, error)| error,
            )),
            None if newest.is_some() => Err(StoreError::NoPrevious),
            None => Err(self.none_found()),
        }
    }

    /// What will be `previous` once one more run of `target` is saved.
    pub fn last_good(&self, target: &str) -> Result<Run, StoreError> {
        last_good(&self.runs, target)
            .cloned()
            .ok_or(StoreError::NoPrevious)
    }

    pub fn at_least_one(self) -> Result<Vec<Run>, StoreError> {
        if self.runs.is_empty() {
            Err(self.none_found())
        } else {
            Ok(self.runs)
        }
    }

    fn none_found(self) -> StoreError {
        self.folder.map_or(StoreError::NoMatch, StoreError::Empty)
    }
}

fn last_good<'a>(runs: &'a [Run], target: &str) -> Option<&'a Run> {
    runs.iter().rev().find(|run| {
        run.succeeded()
            && run
                .meta()
                .get(meta_key::TARGET)
                .is_some_and(|other| other == target)
    })
}
