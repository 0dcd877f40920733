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

use super::{Group, Grouping, Key, Lines, inlined};
use crate::analysis::pattern::{PatternError, regex};
use crate::analysis::{Analysis, Costs, Place};
use crate::profile::ObjectId;
use crate::source::symbol::is_address;

pub type CostsByName = IndexMap<String, Costs, RandomState>;

/// Every group. A line goes by its place alone, since the functions that inline it come and go.
pub fn groups(analysis: &Analysis, grouping: Grouping) -> Vec<Group> {
    super::all_with(analysis, grouping, Lines::Whole)
}

/// The cost of every group, inclusive if `grouping` says so. Groups of one name are summed.
pub fn costs_by_name(analysis: &Analysis, grouping: Grouping, renames: &[Rename]) -> CostsByName {
    let mut sums = Sums::new(analysis, grouping.inclusive, renames);
    for group in groups(analysis, grouping) {
        let costs = group.figures.cost(grouping.inclusive);
        sums.add(&name(analysis, &group.key), costs);
    }
    sums.by_name
}

/// The inclusive cost of every function, be it called or inlined.
pub fn costs_through_inlining(analysis: &Analysis, renames: &[Rename]) -> CostsByName {
    let functions = &analysis.functions;
    let inlined = inlined::inclusive_costs(analysis);
    let mut sums = Sums::new(analysis, true, renames);
    for function in functions.ids() {
        if !inlined.contains_key(&functions.get(function).name) {
            let key = Key::Function(function);
            sums.add(&name(analysis, &key), &analysis.inclusive_cost(function));
        }
    }
    for (&name, costs) in &inlined {
        sums.add(functions.text(name), costs);
    }
    sums.by_name
}

struct Sums<'a> {
    analysis: &'a Analysis,
    is_inclusive: bool,
    renames: &'a [Rename],
    by_name: CostsByName,
}

impl<'a> Sums<'a> {
    fn new(analysis: &'a Analysis, is_inclusive: bool, renames: &'a [Rename]) -> Self {
        Self {
            analysis,
            is_inclusive,
            renames,
            by_name: CostsByName::default(),
        }
    }

    fn add(&mut self, name: &str, costs: &Costs) {
        match self.by_name.entry(renamed(name, self.renames)) {
            Entry::Vacant(entry) => {
                entry.insert(costs.clone());
            }
            Entry::Occupied(mut entry) => {
                let sum = entry.get_mut();
                *sum += costs;
                // Namesakes may call each other, and then their inclusive costs overlap.
                sum.estimated |= self.is_inclusive;
                sum.cap_at_run(&self.analysis.profile);
            }
        }
    }
}

pub fn name<'a>(analysis: &'a Analysis, key: &'a Key) -> Cow<'a, str> {
    match *key {
        Key::Line { place, .. } if place.has_line() => line_name(analysis, place).into(),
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

pub fn line_name(analysis: &Analysis, place: Place) -> String {
    format!("{}:{}", analysis.paths.short(place.file), place.line)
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
