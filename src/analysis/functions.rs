//! Folds a profile's nodes into functions.
//!
//! Valgrind writes one function as many nodes: one for each recursion level (`f'2`), each chain of
//! callers (`f'g'main`) and each hash of a generic's instances. Here they become one again.
//! Sibling closures go the other way: they share a name, and stay apart by their declarations.

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashMapExt};
use indexmap::IndexSet;

use crate::profile::{DeclarationId, FileId, Id, Node, NodeId, ObjectId, Profile, id};
use crate::source::symbol::{Symbol, is_closure, normalise};

id!(FunctionId);
id!(
    /// The name of a function, be it one that was called or one that was inlined.
    NameId
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    pub name: NameId,
    pub object: ObjectId,
    /// Tells equal bare names apart, such as C's static functions. Unknown for a name with `::`.
    pub file: FileId,
}

#[derive(PartialEq, Eq, Hash)]
struct Name {
    text: Box<str>,
    /// The closure that the function is, or that it holds if it is a shim.
    closure: Option<DeclarationId>,
}

/// What to do with closures that share a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Siblings {
    Apart,
    /// They are one function, as in a profile that cannot tell them apart.
    Joined,
}

#[derive(Default)]
pub struct Functions {
    names: IndexSet<Name, RandomState>,
    list: IndexSet<Function, RandomState>,
    /// The function of each node.
    pub of_node: Vec<FunctionId>,
    /// For each node, whether it stands for activations inside another one of its function.
    is_nested: Vec<bool>,
    /// For each function, whether valgrind took it for several.
    is_merged: Vec<bool>,
    /// The name of each declaration in the debug info.
    declared_names: Vec<NameId>,
    has_recursion_levels: bool,
    /// Most nodes carry chains of callers, as after `--stacks`.
    pub has_stacks: bool,
}

impl Functions {
    pub fn new(profile: &Profile, siblings: Siblings) -> Self {
        let recording = &profile.provenance.recording;
        let mut functions = Self {
            has_recursion_levels: recording.recursion_levels,
            ..Self::default()
        };
        let only_closures = only_closure_of_each_name(profile);

        // With stacks, thousands of nodes share a spelling, and normalising one is slow.
        let mut by_spelling = HashMap::with_capacity(profile.nodes.len());
        let mut nodes_with_callers = 0;
        for &(mut node) in &profile.nodes {
            let text = profile.symbols.get(node.symbol);
            let symbol = if recording.literal_names {
                Symbol::literal(text)
            } else {
                Symbol::split(text)
            };
            if siblings == Siblings::Joined {
                node.closure = None;
            }
            let function = *by_spelling
                .entry((symbol.name, node.object, node.file, node.closure))
                .or_insert_with(|| functions.add(symbol.name, node, &only_closures));

            functions.of_node.push(function);
            functions.is_nested.push(symbol.is_nested);
            functions.has_recursion_levels |= symbol.is_nested;
            nodes_with_callers += usize::from(symbol.has_callers);
        }
        functions.has_stacks = 2 * nodes_with_callers > profile.nodes.len();
        if siblings == Siblings::Apart
            && profile.tells_closures_apart()
            && !profile.kind().is_dhat()
        {
            functions.forget_levels_among_siblings();
        }

        for (index, declaration) in profile.inlining.declarations.iter().enumerate() {
            let mut closure = only_closures.get(declaration.name.as_str()).copied();
            if siblings == Siblings::Apart && is_closure(&declaration.name) {
                closure = Some(DeclarationId::new(index));
            }
            let name = functions.intern(&declaration.name, closure);
            functions.declared_names.push(name);
        }
        functions
    }

    fn add(&mut self, spelling: &str, node: Node, only_closures: &OnlyClosures) -> FunctionId {
        let text = normalise(spelling);
        let closure = node.closure.or_else(|| only_closures.get(&*text).copied());
        let function = Function {
            name: self.intern(&text, closure),
            object: node.object,
            file: if text.contains("::") {
                FileId::UNKNOWN
            } else {
                node.file
            },
        };
        let (index, is_new) = self.list.insert_full(function);
        if is_new {
            self.is_merged.push(false);
        } else {
            self.is_merged[index] = true;
        }
        FunctionId::new(index)
    }

    fn intern(&mut self, text: &str, closure: Option<DeclarationId>) -> NameId {
        let text = text.into();
        NameId::new(self.names.insert_full(Name { text, closure }).0)
    }

    /// When a closure calls its sibling, valgrind sees recursion, and starts a new level. So where
    /// siblings have levels, nothing says which of them are true.
    fn forget_levels_among_siblings(&mut self) {
        let mut names_by_text: HashMap<&str, usize> = HashMap::new();
        for name in &self.names {
            *names_by_text.entry(&name.text).or_default() += 1;
        }
        let has_siblings: Vec<bool> = self
            .ids()
            .map(|id| names_by_text[self.name(id)] > 1)
            .collect();
        for (&function, is_nested) in self.of_node.iter().zip(&mut self.is_nested) {
            if *is_nested && has_siblings[function] {
                *is_nested = false;
                self.is_merged[function] = true;
            }
        }
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.len()).map(FunctionId::new)
    }

    pub fn get(&self, function: FunctionId) -> Function {
        self.list[function.index()]
    }

    pub fn name(&self, function: FunctionId) -> &str {
        self.text(self.get(function).name)
    }

    pub fn text(&self, name: NameId) -> &str {
        &self.names[name.index()].text
    }

    pub fn name_ids(&self) -> impl Iterator<Item = NameId> + use<> {
        (0..self.names.len()).map(NameId::new)
    }

    /// The closure that a function is, or that it holds if it is a shim.
    pub fn closure(&self, name: NameId) -> Option<DeclarationId> {
        self.names[name.index()].closure
    }

    /// The closure that a shim such as `call_mut` holds, and is shown as.
    pub fn held_closure(&self, name: NameId) -> Option<DeclarationId> {
        self.closure(name)
            .filter(|&closure| self.declared_name(closure) != name)
    }

    /// The name that a function goes by: its own, unless it holds a closure.
    pub fn shown_as(&self, name: NameId) -> NameId {
        self.closure(name)
            .map_or(name, |closure| self.declared_name(closure))
    }

    pub fn declared_name(&self, declaration: DeclarationId) -> NameId {
        self.declared_names[declaration]
    }

    /// Whether the node stands for activations inside another one of its function, as `f'2` does.
    pub fn is_nested(&self, node: NodeId) -> bool {
        self.is_nested[node]
    }

    /// Whether every nested activation in the profile is known to be a node of its own.
    pub fn has_recursion_levels(&self) -> bool {
        self.has_recursion_levels
    }

    /// Whether the outermost activations of `function` can be told from the nested ones.
    ///
    /// They cannot if valgrind took it for several functions, since a call from one of those to
    /// another starts no new level.
    pub fn knows_outermost(&self, function: FunctionId) -> bool {
        self.has_recursion_levels && !self.is_merged[function]
    }

    /// Whether this is where a program starts, in C, Rust or PHP.
    pub fn is_main(&self, function: FunctionId) -> bool {
        let name = self.name(function);
        match name.strip_suffix("::main") {
            Some(krate) => !krate.contains(':'),
            None => name == "main" || name == "{main}",
        }
    }
}

type OnlyClosures<'a> = HashMap<&'a str, DeclarationId>;

/// A closure that has no siblings is known by its name alone.
fn only_closure_of_each_name(profile: &Profile) -> OnlyClosures<'_> {
    let mut by_name: HashMap<&str, Option<DeclarationId>> = HashMap::new();
    for (index, declaration) in profile.inlining.declarations.iter().enumerate() {
        if is_closure(&declaration.name) {
            by_name
                .entry(&declaration.name)
                .and_modify(|only| *only = None)
                .or_insert(Some(DeclarationId::new(index)));
        }
    }
    let closures = by_name.into_iter();
    closures
        .filter_map(|(name, only)| Some((name, only?)))
        .collect()
}
