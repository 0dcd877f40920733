//! Names groups so that they match between two builds.
//!
//! A [`Key`] is made of ids, which mean nothing in another profile. Diffs, gates and sweeps match
//! rows by these names, which leave out what changes from build to build: addresses, the name of
//! the executable, and the folder of the checkout.

use std::borrow::Cow;
use std::str::FromStr;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use indexmap::map::Entry;
use regex::Regex;

use super::{Grouping, Key};
use crate::analysis::pattern::{PatternError, regex};
use crate::analysis::{Analysis, Costs};
use crate::profile::ObjectId;
use crate::source::symbol::is_address;

pub type CostsByName = IndexMap<String, Costs, RandomState>;

/// The cost of every group, inclusive if `grouping` says so. Groups of one name are summed.
pub fn costs_by_name(analysis: &Analysis, grouping: Grouping, renames: &[Rename]) -> CostsByName {
    let mut by_name = CostsByName::default();
    for group in super::all(analysis, grouping) {
        let costs = group.figures.cost(grouping.inclusive);
        match by_name.entry(renamed(&name(analysis, &group.key), renames)) {
            Entry::Vacant(entry) => {
                entry.insert(costs.clone());
            }
            Entry::Occupied(mut entry) => {
                let sum = entry.get_mut();
                *sum += costs;
                // Namesakes may call each other, and then their inclusive costs overlap.
                sum.estimated |= grouping.inclusive;
                sum.cap_at_run(&analysis.profile);
            }
        }
    }
    by_name
}

pub fn name<'a>(analysis: &'a Analysis, key: &'a Key) -> Cow<'a, str> {
    match *key {
        Key::Line { place, .. } if place.has_line() => {
            format!("{}:{}", analysis.paths.short(place.file), place.line).into()
        }
        Key::Object(object) if object != ObjectId::UNKNOWN && !analysis.is_library(object) => {
            "(executable)".into()
        }
        _ => {
            let name = key.name(analysis);
            if is_address(&name) {
                "(no symbol)".into()
            } else {
                name
            }
        }
    }
}

pub fn renamed(name: &str, renames: &[Rename]) -> String {
    let mut name = name.to_owned();
    for rename in renames {
        name = rename.apply(&name).into_owned();
    }
    name
}

/// A substitution in sed's syntax, `s/RE/TEXT/`, which is applied to the names on both sides.
#[derive(Clone, Debug)]
pub struct Rename {
    pattern: Regex,
    replacement: String,
    replaces_all: bool,
}

impl Rename {
    fn apply<'a>(&self, name: &'a str) -> Cow<'a, str> {
        if self.replaces_all {
            self.pattern.replace_all(name, &self.replacement)
        } else {
            self.pattern.replace(name, &self.replacement)
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum RenameError {
    #[error("write it as 's/RE/TEXT/', with `g` at the end to replace every match")]
    Syntax,
    #[error(transparent)]
    Pattern(#[from] PatternError),
}

impl FromStr for Rename {
    type Err = RenameError;

    fn from_str(text: &str) -> Result<Self, RenameError> {
        let delimiter = match text.as_bytes() {
            [b's', delimiter, ..] if delimiter.is_ascii_punctuation() => &text[1..2],
            _ => return Err(RenameError::Syntax),
        };
        // An argument cannot hold a NUL, so one can stand in for each escaped delimiter.
        let body = text[2..].replace(&format!("\\{delimiter}"), "\0");
        let parts: Vec<&str> = body.split(delimiter).collect();
        let [pattern, replacement, flags @ ("" | "g")] = parts[..] else {
            return Err(RenameError::Syntax);
        };

        // Both sed's `\1` and the regex crate's `$1` name a group.
        let replacement = regex(r"[\\$]([0-9])")?.replace_all(replacement, "$${$1}");
        Ok(Self {
            pattern: regex(&pattern.replace('\0', &regex::escape(delimiter)))?,
            replacement: replacement.replace('\0', delimiter),
            replaces_all: flags == "g",
        })
    }
}
