//! Folds a profile's nodes into functions: one for all recursion levels, callers and hashes.

use std::borrow::Cow;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashMapExt};
use indexmap::IndexSet;

use crate::profile::{Call, FileId, Id, NodeId, ObjectId, Profile, SiteId, id};
use crate::source::symbol::{Symbol, normalise};

id!(FunctionId);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Function<'p> {
    pub name: Cow<'p, str>,
    pub object: ObjectId,
    /// Tells equal bare names apart. Unknown for a name with a `::`.
    pub file: FileId,
}

pub struct Functions<'p> {
    profile: &'p Profile,
    list: IndexSet<Function<'p>, RandomState>,
    pub of_node: Vec<FunctionId>,
    /// By node: it stands for activations inside another one of its function.
    pub is_nested: Vec<bool>,
    /// By function: valgrind took it for several, so recursion among them has no levels.
    pub is_merged: Vec<bool>,
    /// Every nested activation is known to be a node of its own.
    pub has_levels: bool,
    /// Most nodes carry caller chains.
    pub has_stacks: bool,
}

impl<'p> Functions<'p> {
    pub fn new(profile: &'p Profile) -> Self {
        let recording = &profile.provenance.recording;
        let mut functions = Self {
            profile,
            list: IndexSet::with_capacity_and_hasher(profile.nodes.len(), RandomState::default()),
            of_node: Vec::with_capacity(profile.nodes.len()),
            is_nested: Vec::with_capacity(profile.nodes.len()),
            is_merged: Vec::new(),
            has_levels: recording.recursion_levels,
            has_stacks: false,
        };
        let mut spellings: HashMap<(&str, ObjectId, FileId), FunctionId> =
            HashMap::with_capacity(profile.nodes.len());
        let mut with_callers = 0;
        for node in &profile.nodes {
            let text = profile.symbols.get(node.symbol);
            let symbol = if recording.literal_names {
                Symbol::literal(text)
            } else {
                Symbol::split(text)
            };
            let spelling = spellings.entry((symbol.name, node.object, node.file));
            let function =
                *spelling.or_insert_with(|| functions.add(symbol.name, node.object, node.file));
            functions.of_node.push(function);
            functions.is_nested.push(symbol.is_nested);
            functions.has_levels |= symbol.is_nested;
            with_callers += usize::from(symbol.has_callers);
        }
        functions.has_stacks = 2 * with_callers > profile.nodes.len();
        functions
    }

    fn add(&mut self, spelling: &'p str, object: ObjectId, file: FileId) -> FunctionId {
        let name = normalise(spelling);
        let file = if name.contains("::") {
            FileId::UNKNOWN
        } else {
            file
        };
        let (index, is_new) = self.list.insert_full(Function { name, object, file });
        if is_new {
            self.is_merged.push(false);
        } else {
            self.is_merged[index] = true;
        }
        FunctionId::new(index)
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.len()).map(FunctionId::new)
    }

    pub fn get(&self, id: FunctionId) -> &Function<'p> {
        &self.list[id.index()]
    }

    pub fn name(&self, id: FunctionId) -> &str {
        &self.get(id).name
    }

    pub fn at(&self, site: SiteId) -> FunctionId {
        self.of_node[self.profile.sites[site].node]
    }

    /// Every call, but for the edge from `clone` to a new thread: a thread is a root.
    pub fn edges(&self) -> Vec<Edge> {
        let starts_thread: Vec<bool> = self
            .list
            .iter()
            .map(|function| function.name == "start_thread")
            .collect();
        let edge = |(row, call): (usize, &Call)| Edge {
            row,
            site: call.site,
            from: self.profile.sites[call.site].node,
            to: call.callee,
            caller: self.at(call.site),
            callee: self.of_node[call.callee],
            count: call.count,
        };
        let is_call =
            |edge: &Edge| !(starts_thread[edge.callee] && self.name(edge.caller).contains("clone"));
        let mut edges: Vec<Edge> = self.profile.calls.iter().enumerate().map(edge).collect();
        edges.retain(is_call);
        edges
    }
}

/// A call with both ends looked up.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// In the profile's `call_costs`.
    pub row: usize,
    pub site: SiteId,
    pub from: NodeId,
    pub to: NodeId,
    pub caller: FunctionId,
    pub callee: FunctionId,
    pub count: i64,
}
