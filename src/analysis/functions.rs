//! Folds a profile's nodes into functions.
//!
//! Valgrind writes one function as many nodes: one for each recursion level (`f'2`), each chain of
//! callers (`f'g'main`) and each hash of a generic's instances. Here they become one again.

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashMapExt};
use indexmap::IndexSet;

use crate::profile::{DeclarationId, FileId, Id, NodeId, ObjectId, Profile, id};
use crate::source::symbol::{Symbol, normalise};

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

#[derive(Default)]
pub struct Functions {
    names: IndexSet<Box<str>, RandomState>,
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
    pub fn new(profile: &Profile) -> Self {
        let recording = &profile.provenance.recording;
        let mut functions = Self {
            has_recursion_levels: recording.recursion_levels,
            ..Self::default()
        };

        // With stacks, thousands of nodes share a spelling, and normalising one is slow.
        let mut by_spelling = HashMap::with_capacity(profile.nodes.len());
        let mut nodes_with_callers = 0;
        for node in &profile.nodes {
            let text = profile.symbols.get(node.symbol);
            let symbol = if recording.literal_names {
                Symbol::literal(text)
            } else {
                Symbol::split(text)
            };
            let function = *by_spelling
                .entry((symbol.name, node.object, node.file))
                .or_insert_with(|| functions.add(symbol.name, node.object, node.file));

            functions.of_node.push(function);
            functions.is_nested.push(symbol.is_nested);
            functions.has_recursion_levels |= symbol.is_nested;
            nodes_with_callers += usize::from(symbol.has_callers);
        }
        functions.has_stacks = 2 * nodes_with_callers > profile.nodes.len();

        for declaration in &profile.inlining.declarations {
            let name = functions.intern(&declaration.name);
            functions.declared_names.push(name);
        }
        functions
    }

    fn add(&mut self, spelling: &str, object: ObjectId, file: FileId) -> FunctionId {
        let text = normalise(spelling);
        let function = Function {
            name: self.intern(&text),
            object,
            file: if text.contains("::") {
                FileId::UNKNOWN
            } else {
                file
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

    fn intern(&mut self, name: &str) -> NameId {
        NameId::new(self.names.insert_full(name.into()).0)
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
        &self.names[name.index()]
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
