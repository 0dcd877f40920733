//! Gives each function the shortest label that no other function of the profile has.
//!
//! All start as short as `source::label` can spell them. Those that then look alike get their
//! trait, their generic arguments and their modules in turn, each only if it tells some apart.

use foldhash::{HashMap, HashMapExt, HashSet};

use super::{Analysis, FunctionId, Functions, NameId};
use crate::profile::{Declaration, Id, Profile};
use crate::source::label::{self, Spelling};

const LENGTHENINGS: [fn(&mut Spelling); 3] = [
    |spelling| spelling.with_trait = true,
    |spelling| spelling.with_arguments = true,
    |spelling| {
        spelling.with_arguments = true;
        spelling.with_modules = true;
    },
];

impl Analysis {
    /// What people see in place of a function's name.
    pub fn label(&self, function: FunctionId) -> &str {
        self.label_of(self.functions.get(function).name)
    }

    /// The two texts by which patterns and filters know a function.
    pub fn name_and_label(&self, name: NameId) -> [&str; 2] {
        [self.functions.text(name), self.label_of(name)]
    }

    pub fn label_of(&self, name: NameId) -> &str {
        &self.labels[name]
    }
}

/// What a label is made from.
#[derive(Clone, Copy)]
struct Names<'a> {
    functions: &'a Functions,
    declarations: &'a [Declaration],
}

/// One for each name.
pub fn find(profile: &Profile, functions: &Functions) -> Vec<String> {
    let names: Vec<NameId> = functions.name_ids().collect();
    if profile.provenance.recording.literal_names {
        return names
            .iter()
            .map(|&name| functions.text(name).to_owned())
            .collect();
    }
    let all = Names {
        functions,
        declarations: &profile.inlining.declarations,
    };
    let mut labels: Vec<String> = names
        .iter()
        .map(|&name| spell(all, name, Spelling::default()))
        .collect();

    let (shims, others): (Vec<NameId>, Vec<NameId>) = names
        .into_iter()
        .partition(|&name| functions.held_closure(name).is_some());
    let alike = look_alike(&others, &labels);
    for names in alike {
        lengthen(all, names, &mut labels);
    }
    label_shims(functions, &shims, &mut labels);
    labels
}

/// The groups of names that share a label.
fn look_alike(names: &[NameId], labels: &[String]) -> Vec<Vec<NameId>> {
    // Nearly every label is unique, and gets no list.
    let mut first_with: HashMap<&str, NameId> = HashMap::with_capacity(names.len());
    let mut groups: HashMap<NameId, Vec<NameId>> = HashMap::new();
    for &name in names {
        let first = *first_with.entry(&labels[name.index()]).or_insert(name);
        if first != name {
            groups
                .entry(first)
                .or_insert_with(|| vec![first])
                .push(name);
        }
    }
    groups.into_values().collect()
}

fn spell(all: Names, name: NameId, spelling: Spelling) -> String {
    let closure = all
        .functions
        .closure(name)
        .map(|closure| &all.declarations[closure.index()]);
    label::label(all.functions.text(name), closure, spelling)
}

/// Takes names that share their shortest label.
fn lengthen(all: Names, names: Vec<NameId>, labels: &mut [String]) {
    let mut alike = vec![(Spelling::default(), names)];
    for add_detail in LENGTHENINGS {
        let mut still_alike = Vec::new();
        for (spelling, names) in alike {
            let mut longer = spelling;
            add_detail(&mut longer);
            let mut by_label: HashMap<String, Vec<NameId>> = HashMap::default();
            for &name in &names {
                by_label
                    .entry(spell(all, name, longer))
                    .or_default()
                    .push(name);
            }
            if by_label.len() == 1 {
                still_alike.push((spelling, names));
                continue;
            }
            for (label, names) in by_label {
                for &name in &names {
                    labels[name.index()].clone_from(&label);
                }
                if names.len() > 1 {
                    still_alike.push((longer, names));
                }
            }
        }
        alike = still_alike;
    }

    // Only the manglings tell these apart, as when a program and its std are built differently.
    for name in alike.into_iter().flat_map(|(_, names)| names) {
        if all.functions.closure(name).is_none() {
            all.functions
                .text(name)
                .clone_into(&mut labels[name.index()]);
        }
    }
}

/// A shim is shown as the closure that it holds, and named too if that closure has other rows.
fn label_shims(functions: &Functions, shims: &[NameId], labels: &mut [String]) {
    if shims.is_empty() {
        return;
    }
    let called: HashSet<NameId> = functions.ids().map(|id| functions.get(id).name).collect();
    let mut rows = vec![0_usize; labels.len()];
    for name in called {
        rows[functions.shown_as(name)] += 1;
    }

    for &shim in shims {
        let closure = functions.shown_as(shim);
        let mut label = labels[closure.index()].clone();
        if rows[closure] > 1 {
            label += &format!(" in {}", labels[shim.index()]);
        }
        labels[shim.index()] = label;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse::parse;
    use crate::profile::Detail;

    #[test]
    fn labels_are_longer_only_where_they_would_look_alike() {
        let expected = [
            (
                "<a::Token as core::fmt::Debug>::fmt",
                "<Token as Debug>::fmt",
            ),
            (
                "<a::Token as core::fmt::Display>::fmt",
                "<Token as Display>::fmt",
            ),
            ("<a::Token as core::clone::Clone>::clone", "Token::clone"),
            (
                "<alloc::vec::Vec<u8> as core::ops::Drop>::drop",
                "Vec<u8>::drop",
            ),
            (
                "<alloc::vec::Vec<a::Token> as core::ops::Drop>::drop",
                "Vec<Token>::drop",
            ),
            ("<a::Error as core::ops::Drop>::drop", "a::Error::drop"),
            ("<b::Error as core::ops::Drop>::drop", "b::Error::drop"),
            ("a::main::{closure#0}", "a::main::{closure#0}"),
            ("a::main::{closure#1}", "a::main::{closure#1}"),
            ("a::run::{closure#0}", "a::run::{closure}"),
        ];
        let mut text = "events: Ir\n".to_owned();
        for (name, _) in expected {
            text += &format!("fn={name}\n1 1\n");
        }
        let analysis = Analysis::of(parse("run", text.as_bytes(), Detail::Functions).unwrap());
        let functions = analysis.functions.ids();
        let labels: Vec<_> = functions
            .map(|id| (analysis.functions.name(id), analysis.label(id)))
            .collect();
        assert_eq!(labels, expected);
    }
}
