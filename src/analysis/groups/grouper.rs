//! Puts sites into groups, and numbers the groups as it meets them.

use foldhash::HashMap;

use super::{By, Key};
use crate::analysis::calls::cycles;
use crate::analysis::code::attribution::Code;
use crate::analysis::{Analysis, FunctionId, NameId, Place};
use crate::profile::{ObjectId, Site};

/// What to do with a line whose code is in several functions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SharedLines {
    /// One group for each function. A line of std's is inlined into many that have nothing in
    /// common.
    ByFunction,
    /// One group. Cost without a line is still told apart by function.
    Whole,
}

pub struct Grouper<'a> {
    analysis: &'a Analysis,
    by: By,
    lines: SharedLines,
    /// The key of each group.
    keys: Vec<Key>,
    group_of_key: HashMap<Key, usize>,
    /// The group of a host function, or of a function inlined into it. Parsing a name into its
    /// crate and modules is too slow to repeat for every site.
    group_of_function: HashMap<(FunctionId, Option<NameId>), usize>,
    group_of_line: HashMap<(Place, Option<(NameId, ObjectId)>), usize>,
    /// The key of every function so far, so that its inlined copies join it.
    function_named: HashMap<(NameId, ObjectId), Key>,
    /// The key of each cycle of several functions, by its component in the call graph.
    cycle_keys: HashMap<usize, Key>,
}

impl<'a> Grouper<'a> {
    pub fn new(analysis: &'a Analysis, by: By, lines: SharedLines) -> Self {
        let mut function_named = HashMap::default();
        if !analysis.profile.inlining.frames.is_empty() {
            for id in analysis.functions.ids() {
                let function = analysis.functions.get(id);
                function_named.insert((function.name, function.object), Key::Function(id));
            }
        }

        let mut cycle_keys = HashMap::default();
        if by == By::Cycle {
            for cycle in cycles::find(analysis) {
                if let [entry, ref others @ ..] = cycle.key.members[..]
                    && !others.is_empty()
                {
                    let key = Key::Cycle {
                        entry,
                        other_members: others.len(),
                    };
                    cycle_keys.insert(analysis.graph.cycles.of[entry], key);
                }
            }
        }

        Self {
            analysis,
            by,
            lines,
            keys: Vec::new(),
            group_of_key: HashMap::default(),
            group_of_function: HashMap::default(),
            group_of_line: HashMap::default(),
            function_named,
            cycle_keys,
        }
    }

    /// The number of the group that the code at a site belongs to.
    pub fn group(&mut self, site: &Site, code: Code) -> usize {
        match self.by {
            By::Thread => self.intern(Key::Thread(site.thread.max(1))),
            By::File => self.intern(Key::File(code.place.file)),
            By::Line => self.line_group(code),
            _ => self.function_group(code),
        }
    }

    /// The key of each group, by its number.
    pub fn into_keys(self) -> Vec<Key> {
        self.keys
    }

    fn intern(&mut self, key: Key) -> usize {
        *self.group_of_key.entry(key).or_insert_with_key(|key| {
            self.keys.push(key.clone());
            self.keys.len() - 1
        })
    }

    fn line_group(&mut self, code: Code) -> usize {
        let functions = &self.analysis.functions;
        let object = functions.get(code.host).object;
        let owner = match self.lines {
            SharedLines::ByFunction => Some((code.name, object)),
            SharedLines::Whole if code.place.has_line() => None,
            SharedLines::Whole => Some((code.name, ObjectId::UNKNOWN)),
        };
        let next = self.keys.len();
        let known = self.group_of_line.entry((code.place, owner));
        let group = *known.or_insert(next);
        if group == next {
            self.keys.push(Key::Line {
                place: code.place,
                function: code.name,
                object,
            });
        }

        // A line that holds a closure is named after the function around it, whose name is shorter.
        if let Key::Line { function, .. } = &mut self.keys[group]
            && *function != code.name
        {
            let known = functions.text(*function);
            let other = functions.text(code.name);
            if (other.len(), other) < (known.len(), known) {
                *function = code.name;
            }
        }
        group
    }

    /// For the kinds of group that depend on nothing but the function.
    fn function_group(&mut self, code: Code) -> usize {
        let function = (code.host, code.inlined_from.map(|_| code.name));
        if let Some(&group) = self.group_of_function.get(&function) {
            return group;
        }
        let key = match self.by {
            By::Function | By::Cycle => self.function_key(code),
            _ => self.container_key(code),
        };
        let group = self.intern(key);
        self.group_of_function.insert(function, group);
        group
    }

    fn function_key(&mut self, code: Code) -> Key {
        let component = self.analysis.graph.cycles.of[code.host];
        if let Some(cycle) = self.cycle_keys.get(&component) {
            return cycle.clone();
        }
        let Some(declared) = code.inlined_from else {
            return Key::Function(code.host);
        };
        let object = self.analysis.functions.get(code.host).object;
        let inlined = Key::Inlined {
            name: code.name,
            object,
            declared,
        };
        let known = self.function_named.entry((code.name, object));
        known.or_insert(inlined).clone()
    }

    /// The key of the type, module, crate or object that holds a function.
    fn container_key(&self, code: Code) -> Key {
        let id = self.analysis.functions.get(code.host).object;
        let object = if self.by == By::Object || self.analysis.is_library(id) {
            Key::Object(id)
        } else {
            Key::NotRust(id)
        };
        let functions = &self.analysis.functions;
        let name = functions.text(functions.shown_as(code.name));
        let Some(path) = self.analysis.rust_path(name) else {
            return object;
        };
        match (self.by, &path.owner) {
            (By::Crate, _) => Key::Crate(path.krate().into()),
            (By::Module, _) => Key::Module(path.module().into()),
            (By::Type, Some(owner)) => Key::Type(owner.as_str().into()),
            (By::Type, None) => Key::FreeFunctions(path.module().into()),
            _ => object,
        }
    }
}
