//! Names groups so that they match between two builds.
//!
//! A [`Key`] is made of ids, which mean nothing in another profile. Diffs, gates and sweeps match
//! rows by these names, which leave out what changes from build to build: addresses, the name of
//! the executable, and the folder of the checkout.

use std::borrow::Cow;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::siblings::SiblingTags;
use super::{Group, Grouping, Key, SharedLines};
use crate::analysis::overlap::SiteSets;
use crate::analysis::select::{Rename, renamed};
use crate::analysis::{Analysis, Costs, NameId, Place};
use crate::profile::{ObjectId, UNKNOWN};
use crate::source::label;
use crate::source::symbol::is_address;

const NO_SYMBOL: &str = "(no symbol)";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StableName {
    pub name: String,
    /// Tells a closure from the others of its name.
    pub sibling: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Labelled<T> {
    /// It may differ between builds, as a closure's line does.
    pub label: String,
    pub value: T,
}

pub type CostsByName = IndexMap<StableName, Labelled<Costs>, RandomState>;

/// Every group. A line goes by its place alone, since the functions that inline it come and go.
pub fn groups(analysis: &Analysis, grouping: Grouping) -> Vec<Group> {
    super::all_with(analysis, grouping, SharedLines::Whole)
}

/// One of the profiles that are compared, and how its groups are named.
pub struct Side<'a> {
    pub analysis: &'a Analysis,
    tags: SiblingTags,
    renames: &'a [Rename],
}

impl<'a> Side<'a> {
    /// Its closures match those on the same line in another profile.
    pub fn alone(analysis: &'a Analysis, renames: &'a [Rename]) -> Self {
        Self {
            analysis,
            tags: SiblingTags::by_line(analysis),
            renames,
        }
    }

    /// The old side and the new one. Their closures match wherever they have moved to.
    pub fn pair(old: &'a Analysis, new: &'a Analysis, renames: &'a [Rename]) -> (Self, Self) {
        let (old_tags, new_tags) = SiblingTags::pair(old, new, renames);
        let side = |analysis, tags| Self {
            analysis,
            tags,
            renames,
        };
        (side(old, old_tags), side(new, new_tags))
    }

    /// The cost of every group, inclusive if `grouping` says so. Groups of one name are summed.
    pub fn costs_by_name(&self, grouping: Grouping) -> CostsByName {
        let mut sums = CostsByName::default();
        for group in groups(self.analysis, grouping) {
            let costs = group.figures.cost(grouping.inclusive);
            let name = self.name_of_group(&group.key);
            self.add(&mut sums, name, costs, grouping.inclusive);
        }
        sums
    }

    /// The inclusive cost of every function, be it called or inlined. That does not depend on what
    /// the compiler chose to do with the function.
    pub fn costs_through_inlining(&self) -> CostsByName {
        let analysis = self.analysis;
        let functions = &analysis.functions;
        let inlined = sites_of_inlined(analysis);
        let mut sums = CostsByName::default();
        for function in functions.ids() {
            let name = functions.get(function).name;
            if !inlined.contains_key(&name) {
                let costs = analysis.inclusive_cost(function);
                self.add(&mut sums, self.name_of_function(name), &costs, true);
            }
        }
        let sets = SiteSets::new(analysis, inlined.len());
        for (name, mut sites) in inlined {
            sites.sort_unstable();
            sites.dedup();
            let costs = sets.inclusive_cost(&sites);
            self.add(&mut sums, self.name_of_function(name), &costs, true);
        }
        sums
    }

    fn add(
        &self,
        sums: &mut CostsByName,
        name: Labelled<StableName>,
        costs: &Costs,
        is_inclusive: bool,
    ) {
        if let Some(Labelled { value: sum, .. }) = sums.get_mut(&name.value) {
            *sum += costs;
            // Namesakes may call each other, and then their inclusive costs overlap.
            sum.estimated |= is_inclusive;
            sum.cap_at_run(&self.analysis.profile);
        } else {
            let (label, value) = (name.label, costs.clone());
            sums.insert(name.value, Labelled { label, value });
        }
    }

    pub fn name_of_group(&self, key: &Key) -> Labelled<StableName> {
        let is_line = matches!(key, Key::Line { place, .. } if place.has_line());
        if !is_line && let Some(function) = key.function_name(self.analysis) {
            return self.name_of_function(function);
        }
        let name = renamed(&name(self.analysis, key), self.renames);
        Labelled {
            label: if name == UNKNOWN {
                key.label(self.analysis).into_owned()
            } else {
                name.clone()
            },
            value: StableName {
                name,
                sibling: None,
            },
        }
    }

    pub fn name_of_function(&self, function: NameId) -> Labelled<StableName> {
        let text = self.analysis.functions.text(function);
        let name = renamed(&without_address(text.into()), self.renames);
        let label = if name == text {
            self.analysis.label_of(function).to_owned()
        } else {
            label::short(&name)
        };
        let sibling = self.tags.of(function).map(str::to_owned);
        Labelled {
            label,
            value: StableName { name, sibling },
        }
    }
}

/// For each function that was inlined somewhere, the sites of its copies and of its own code.
fn sites_of_inlined(analysis: &Analysis) -> IndexMap<NameId, Vec<usize>, RandomState> {
    let (profile, functions) = (&analysis.profile, &analysis.functions);
    let mut sites_by_name: IndexMap<NameId, Vec<usize>, RandomState> = IndexMap::default();
    for (index, site) in profile.sites.iter().enumerate() {
        for frame in profile.inlining.stack(site.frame) {
            if frame.outer.is_some() {
                let name = functions.declared_name(frame.function);
                sites_by_name.entry(name).or_default().push(index);
            }
        }
    }
    for (index, site) in profile.sites.iter().enumerate() {
        let host = functions.get(analysis.function_at(site));
        if let Some(sites) = sites_by_name.get_mut(&host.name) {
            sites.push(index);
        }
    }
    sites_by_name
}

/// An address differs from build to build.
fn without_address(name: Cow<str>) -> Cow<str> {
    if is_address(&name) {
        NO_SYMBOL.into()
    } else {
        name
    }
}

pub fn name<'a>(analysis: &'a Analysis, key: &'a Key) -> Cow<'a, str> {
    match *key {
        Key::Line { place, .. } if place.has_line() => line_name(analysis, place).into(),
        Key::Object(object) | Key::NotRust(object)
            if object != ObjectId::UNKNOWN && !analysis.is_library(object) =>
        {
            "(executable)".into()
        }
        _ => without_address(key.name(analysis)),
    }
}

pub fn line_name(analysis: &Analysis, place: Place) -> String {
    format!("{}:{}", analysis.paths.short(place.file), place.line)
}
