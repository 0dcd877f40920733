//! Gives each node its function, and each function its name.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashMapExt};
use indexmap::IndexSet;

use super::{FunctionId, FunctionIdentity, Functions, Name, NameId, Siblings, Text};
use crate::profile::{DeclarationId, FileId, Id, Node, NodeId, Profile, SymbolId};
use crate::source::symbol::{Symbol, is_closure, normalise};

pub struct Builder<'p> {
    profile: &'p Profile,
    siblings: Siblings,
    only_closures: OnlyClosures<'p>,
    functions: Functions,
    names: IndexSet<(Cow<'p, str>, Option<DeclarationId>), RandomState>,
    list: IndexSet<FunctionIdentity, RandomState>,
    /// The first node of each function.
    first_nodes: Vec<NodeId>,
    /// For each symbol, the latest node whose name was worked out, and whether it names callers.
    latest: Vec<Option<(NodeId, bool)>>,
    nodes_with_callers: usize,
}

impl<'p> Builder<'p> {
    pub fn new(profile: &'p Arc<Profile>, siblings: Siblings) -> Self {
        let symbols = profile.symbols.len();
        Self {
            profile,
            siblings,
            only_closures: only_closure_of_each_name(profile),
            functions: Functions {
                profile: Arc::clone(profile),
                names: Vec::new(),
                list: Vec::new(),
                of_node: Vec::new(),
                is_nested: Vec::new(),
                is_merged: Vec::new(),
                declared_names: Vec::new(),
                has_recursion_levels: profile.provenance.recording.recursion_levels,
                has_stacks: false,
            },
            names: IndexSet::with_capacity_and_hasher(symbols, RandomState::default()),
            list: IndexSet::with_capacity_and_hasher(symbols, RandomState::default()),
            first_nodes: Vec::new(),
            latest: vec![None; symbols],
            nodes_with_callers: 0,
        }
    }

    /// Takes the nodes in order.
    pub fn add_node(&mut self, id: NodeId) {
        let node = self.node(id);
        // With stacks, thousands of nodes differ only in their chain, and naming one is slow.
        let (function, is_nested, names_callers);
        if let Some((twin, has_callers)) = self.latest[node.symbol]
            && self.node(twin) == node
        {
            function = self.functions.of_node[twin];
            (is_nested, names_callers) = (self.functions.is_nested[twin], has_callers);
        } else {
            let symbol = self.split(node.symbol);
            self.latest[node.symbol] = Some((id, symbol.has_callers));
            function = self.function(id, symbol.name);
            (is_nested, names_callers) = (symbol.is_nested, symbol.has_callers);
        }
        self.functions.of_node.push(function);
        self.functions.is_nested.push(is_nested);
        self.functions.has_recursion_levels |= is_nested;
        if names_callers || self.profile.nodes[id].chain.is_some() {
            self.nodes_with_callers += 1;
        }
    }

    /// Takes the declarations in order, after the nodes.
    pub fn add_declaration(&mut self, id: DeclarationId) {
        let text = self.profile.inlining.declarations[id].name.as_str();
        let mut closure = self.only_closures.get(text).copied();
        if self.siblings == Siblings::Apart && is_closure(text) {
            closure = Some(id);
        }
        let name = self.intern(text.into(), closure, None);
        self.functions.declared_names.push(name);
    }

    pub fn finish(self) -> Functions {
        Functions {
            list: self.list.into_iter().collect(),
            has_stacks: 2 * self.nodes_with_callers > self.profile.nodes.len(),
            ..self.functions
        }
    }

    /// A node, without what has no bearing on its function.
    fn node(&self, id: NodeId) -> Node {
        let mut node = self.profile.nodes[id];
        node.chain = None;
        if self.siblings == Siblings::Joined {
            node.closure = None;
        }
        node
    }

    fn split(&self, symbol: SymbolId) -> Symbol<'p> {
        let text = self.profile.symbols.get(symbol);
        if self.profile.provenance.recording.literal_names {
            return Symbol::literal(text);
        }
        Symbol::split(text)
    }

    /// Finds or adds the function of a node whose symbol starts with `spelling`.
    fn function(&mut self, id: NodeId, spelling: &'p str) -> FunctionId {
        let node = self.node(id);
        let text = normalise(spelling);
        let closure = node
            .closure
            .or_else(|| self.only_closures.get(&*text).copied());
        let file = if text.contains("::") {
            FileId::UNKNOWN
        } else {
            node.file
        };
        let name = self.intern(text, closure, Some(node.symbol));
        let (index, is_new) = self.list.insert_full(FunctionIdentity {
            name,
            object: node.object,
            file,
        });
        if is_new {
            self.first_nodes.push(id);
            self.functions.is_merged.push(false);
        } else {
            let first = self.node(self.first_nodes[index]);
            let is_same = (first.file, first.closure) == (node.file, node.closure)
                && self.split(first.symbol).name == spelling;
            self.functions.is_merged[index] |= !is_same;
        }
        FunctionId::new(index)
    }

    /// A borrowed `text` must be the start of `symbol`, if that is given, since only its length is kept.
    fn intern(
        &mut self,
        text: Cow<'p, str>,
        closure: Option<DeclarationId>,
        symbol: Option<SymbolId>,
    ) -> NameId {
        let (index, is_new) = self.names.insert_full((text, closure));
        if is_new {
            let text = match (&self.names[index].0, symbol) {
                (Cow::Borrowed(text), Some(symbol)) => Text::StartOfSymbol {
                    symbol,
                    length: text.len() as u32,
                },
                (text, _) => Text::Own(text.as_ref().into()),
            };
            self.functions.names.push(Name { text, closure });
        }
        NameId::new(index)
    }
}

type OnlyClosures<'a> = HashMap<&'a str, DeclarationId>;

/// The closures that share their name with no other, so that the name is enough to find them.
fn only_closure_of_each_name(profile: &Profile) -> OnlyClosures<'_> {
    let mut only = OnlyClosures::new();
    let mut shared = Vec::new();
    for (index, declaration) in profile.inlining.declarations.iter().enumerate() {
        let name = declaration.name.as_str();
        if is_closure(name) && only.insert(name, DeclarationId::new(index)).is_some() {
            shared.push(name);
        }
    }
    for name in shared {
        only.remove(name);
    }
    only
}
