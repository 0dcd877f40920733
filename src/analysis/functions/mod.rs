//! Folds a profile's nodes into functions.
//!
//! Valgrind writes one function as many nodes: one for each recursion level (`f'2`), each chain of
//! callers (`f'g'main`) and each hash of a generic's instances. Here they become one again.
//! Sibling closures go the other way: they share a name, and stay apart by their declarations.

mod builder;
pub mod labels;
pub mod ownership;

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt, HashSet};

use crate::profile::{DeclarationId, FileId, Id, NodeId, ObjectId, Profile, SymbolId, id};
use builder::Builder;

id!(FunctionId);
id!(
    /// The name of a function, be it one that was called or one that was inlined.
    NameId
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionIdentity {
    pub name: NameId,
    pub object: ObjectId,
    /// Tells equal bare names apart, such as C's static functions. Unknown for a name with `::`.
    pub file: FileId,
}

struct Name {
    text: Text,
    /// The closure that the function is, or that it holds if it is a shim.
    closure: Option<DeclarationId>,
}

/// Names can take megabytes, so they are not copied without need.
enum Text {
    StartOfSymbol { symbol: SymbolId, length: u32 },
    Own(Box<str>),
}

/// What to do with closures that share a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Siblings {
    Apart,
    /// They are one function, as in a profile that cannot tell them apart.
    Joined,
}

pub struct Functions {
    profile: Arc<Profile>,
    names: Vec<Name>,
    list: Vec<FunctionIdentity>,
    /// The function of each node.
    pub of_node: Vec<FunctionId>,
    /// For each node, whether it stands for activations inside another one of its function.
    is_nested: Vec<bool>,
    /// For each function, whether it joins what valgrind saw as several different functions.
    is_merged: Vec<bool>,
    /// The name of each declaration in the debug info.
    declared_names: Vec<NameId>,
    has_recursion_levels: bool,
    /// Most nodes carry chains of callers, as after `--stacks`.
    pub has_stacks: bool,
}

impl Functions {
    pub fn new(profile: &Arc<Profile>, siblings: Siblings) -> Self {
        let mut builder = Builder::new(profile, siblings);
        for node in (0..profile.nodes.len()).map(NodeId::new) {
            builder.add_node(node);
        }
        for declaration in (0..profile.inlining.declarations.len()).map(DeclarationId::new) {
            builder.add_declaration(declaration);
        }
        let mut functions = builder.finish();
        if siblings == Siblings::Apart
            && profile.tells_closures_apart()
            && !profile.capabilities().whole_stacks
        {
            functions.forget_levels_among_siblings();
        }
        functions
    }

    /// Sibling closures share a name, so valgrind takes a call from one to another for recursion.
    /// Their recursion levels therefore cannot be trusted, and are dropped.
    fn forget_levels_among_siblings(&mut self) {
        let mut names_by_text: HashMap<&str, usize> = HashMap::new();
        let called: HashSet<NameId> = self.list.iter().map(|function| function.name).collect();
        for name in called {
            *names_by_text.entry(self.text(name)).or_default() += 1;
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

    pub fn get(&self, function: FunctionId) -> FunctionIdentity {
        self.list[function.index()]
    }

    pub fn name(&self, function: FunctionId) -> &str {
        self.text(self.get(function).name)
    }

    pub fn text(&self, name: NameId) -> &str {
        match &self.names[name].text {
            Text::StartOfSymbol { symbol, length } => {
                &self.profile.symbols.get(*symbol)[..*length as usize]
            }
            Text::Own(text) => text,
        }
    }

    pub fn name_ids(&self) -> impl Iterator<Item = NameId> + use<> {
        (0..self.names.len()).map(NameId::new)
    }

    /// The closure that a function is, or that it holds if it is a shim.
    pub fn closure(&self, name: NameId) -> Option<DeclarationId> {
        self.names[name.index()].closure
    }

    /// Whether it is a shim such as `call_mut` that holds a closure, and is shown as that.
    pub fn holds_closure(&self, name: NameId) -> bool {
        self.shown_as(name) != name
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
