//! Gives each function the shortest label that no other function of the profile has.
//!
//! All start as short as `source::label` can spell them. Those that then look alike get their
//! trait, their generic arguments and their modules in turn, each only if it tells some apart.
//!
//! A report shows a few labels of thousands, so they are made when asked for. Only names with the
//! same last word can look alike, and such a *family* is labelled at once.

use std::sync::OnceLock;

use foldhash::{HashMap, HashMapExt, HashSet};

use crate::analysis::calls::graph::Lists;
use crate::analysis::{Analysis, FunctionId, Functions, NameId};
use crate::profile::Id;
use crate::source::label::{self, Spelling};
use crate::source::rust_path::is_rust_name;
use crate::source::symbol::last_word;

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
        if let Some(label) = self.labels.made[name].get() {
            return label;
        }
        let text = self.functions.text(name);
        if self.profile.provenance.recording.literal_names {
            return text;
        }
        if self.functions.holds_closure(name) {
            self.keep_label(name, self.shim_label(name));
        } else if is_rust_name(text) {
            self.label_family_of(name);
        }
        self.labels.made[name].get().map_or(text, |label| label)
    }

    /// Two threads may make the same label at once. Their texts are equal, so the first is kept.
    fn keep_label(&self, name: NameId, label: String) {
        self.labels.made[name].get_or_init(|| label.into());
    }

    fn label_family_of(&self, name: NameId) {
        let members = self.labels.families.of(self.labels.family_of[name]);
        let mut names: Vec<NameId> = members.iter().copied().map(NameId::new).collect();
        names.retain(|&name| !self.functions.holds_closure(name));
        for (label, names) in self.by_label(&names, Spelling::default()) {
            self.lengthen(label, names, Spelling::default(), &LENGTHENINGS);
        }
    }

    fn by_label(&self, names: &[NameId], spelling: Spelling) -> HashMap<String, Vec<NameId>> {
        let mut by_label: HashMap<String, Vec<NameId>> = HashMap::with_capacity(names.len());
        for &name in names {
            let label = self.spell(name, spelling);
            by_label.entry(label).or_default().push(name);
        }
        by_label
    }

    fn spell(&self, name: NameId, spelling: Spelling) -> String {
        let declarations = &self.profile.inlining.declarations;
        let closure = self.functions.closure(name).map(|id| &declarations[id]);
        label::label(self.functions.text(name), closure, spelling)
    }

    /// Labels the `names`, which all have the same `label` in this `spelling`.
    fn lengthen(
        &self,
        label: String,
        names: Vec<NameId>,
        spelling: Spelling,
        lengthenings: &[fn(&mut Spelling)],
    ) {
        if let [only] = names[..] {
            return self.keep_label(only, label);
        }
        let Some((add_detail, later)) = lengthenings.split_first() else {
            // No spelling tells them apart, so fall back on the whole name. This happens when a
            // program and its std use different manglings for one function.
            for name in names {
                match self.functions.closure(name) {
                    Some(_) => self.keep_label(name, label.clone()),
                    None => self.keep_label(name, self.functions.text(name).to_owned()),
                }
            }
            return;
        };
        let mut longer = spelling;
        add_detail(&mut longer);
        let by_label = self.by_label(&names, longer);
        if by_label.len() == 1 {
            return self.lengthen(label, names, spelling, later);
        }
        for (label, names) in by_label {
            self.lengthen(label, names, longer, later);
        }
    }

    /// A shim is labelled as the closure that it holds. If that closure has other rows too, the
    /// shim's own name is added to tell them apart.
    fn shim_label(&self, shim: NameId) -> String {
        let closure = self.functions.shown_as(shim);
        let label = self.label_of(closure);
        let rows = self.labels.rows.get_or_init(|| count_rows(&self.functions));
        if rows[closure] > 1 {
            return format!("{label} in {}", self.spell(shim, Spelling::default()));
        }
        label.to_owned()
    }
}

pub struct Labels {
    /// The label of each name, once it is made. A name that is not Rust's is its own label.
    made: Vec<OnceLock<Box<str>>>,
    family_of: Vec<usize>,
    families: Lists,
    /// For each name, how many of the called names are shown as it.
    rows: OnceLock<Vec<usize>>,
}

impl Labels {
    pub fn new(functions: &Functions) -> Self {
        let mut numbers: HashMap<&[u8], usize> = HashMap::with_capacity(functions.len());
        let mut family_of = Vec::with_capacity(functions.len());
        for name in functions.name_ids() {
            let next = numbers.len();
            let family = numbers.entry(last_word(functions.text(name)));
            family_of.push(*family.or_insert(next));
        }
        Self {
            made: vec![OnceLock::new(); family_of.len()],
            families: Lists::new(numbers.len(), family_of.iter().copied().map(Some)),
            family_of,
            rows: OnceLock::new(),
        }
    }
}

fn count_rows(functions: &Functions) -> Vec<usize> {
    let called: HashSet<NameId> = functions.ids().map(|id| functions.get(id).name).collect();
    let mut rows = vec![0; functions.name_ids().count()];
    for name in called {
        rows[functions.shown_as(name)] += 1;
    }
    rows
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
