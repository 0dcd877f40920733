//! Numbers the nodes of the call graph, and finds the ones that calls really lead to.
//!
//! A node is *defined* once an `fn=` block with costs names it. A call names its callee less
//! reliably than that: pprof and old Xdebug leave out its object or file, and callgrind omits a
//! needed `cfi=` after a call site that has no self cost. A call to `parse` can so seem to lead to
//! `parse` in `main.c`, when the only one defined is in `parser.c`. At the end, such an undefined
//! node is merged into the defined one that was meant.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::profile::{Chain, Id, Node, NodeId, SymbolId};

/// A symbol as the file spelled it.
type Spelling = (SymbolId, Option<Chain>);

#[derive(Default)]
pub struct Nodes {
    nodes: Vec<Node>,
    is_defined: Vec<bool>,
    /// The first node of each symbol. Unless chains of callers were recorded, most symbols have
    /// only this one, which is then found without hashing.
    first_of_symbol: Vec<Option<NodeId>>,
    /// The other nodes, each with its hash, so that the table can grow without visiting them.
    later_nodes: HashTable<(u32, NodeId)>,
    hasher: RandomState,
    /// For a node that a call seemed to name, the node that it is known to have meant. A
    /// correction holds for all of their closures, so both are kept without one.
    corrections: HashMap<Node, Node>,
}

impl Nodes {
    pub fn intern(&mut self, node: Node) -> NodeId {
        if let Some(id) = self.find(node) {
            return id;
        }
        if node.symbol.index() >= self.first_of_symbol.len() {
            self.first_of_symbol.resize(node.symbol.index() + 1, None);
        }
        let id = self.push(node);
        if *self.first_of_symbol[node.symbol].get_or_insert(id) != id {
            let hash = self.hasher.hash_one(node) as u32;
            self.later_nodes
                .insert_unique(widen(hash), (hash, id), |&(hash, _)| widen(hash));
        }
        id
    }

    fn find(&self, node: Node) -> Option<NodeId> {
        let first = self.first_of(node.symbol)?;
        if self.nodes[first] == node {
            return Some(first);
        }
        let hash = self.hasher.hash_one(node) as u32;
        let entry = self.later_nodes.find(widen(hash), |&(its_hash, id)| {
            its_hash == hash && self.nodes[id] == node
        });
        entry.map(|&(_, id)| id)
    }

    pub fn first_of(&self, symbol: SymbolId) -> Option<NodeId> {
        *self.first_of_symbol.get(symbol.index())?
    }

    pub fn get(&self, id: NodeId) -> Node {
        self.nodes[id]
    }

    fn spelling(&self, id: NodeId) -> Spelling {
        (self.nodes[id].symbol, self.nodes[id].chain)
    }

    fn without_closure(&self, id: NodeId) -> Node {
        Node {
            closure: None,
            ..self.nodes[id]
        }
    }

    pub fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.is_defined.push(false);
        NodeId::new(self.nodes.len() - 1)
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn define(&mut self, node: NodeId) {
        self.is_defined[node] = true;
    }

    /// Notes that the calls which seemed to lead to `guessed` lead to `defined`.
    pub fn correct(&mut self, guessed: NodeId, defined: NodeId) {
        let (guessed, defined) = (self.without_closure(guessed), self.without_closure(defined));
        if guessed != defined {
            self.corrections.insert(guessed, defined);
        }
    }

    /// Returns the nodes that remain after merging, and the new id for each old one.
    pub fn finish(mut self) -> (Vec<Node>, Vec<NodeId>) {
        let namesakes = self.defined_namesakes();
        let meant: Vec<NodeId> = self.ids().map(|id| self.meant(id, &namesakes)).collect();

        let mut kept = 0;
        let mut id_if_kept = vec![NodeId::default(); self.nodes.len()];
        for id in self.ids() {
            if meant[id] == id {
                id_if_kept[id] = NodeId::new(kept);
                self.nodes[kept] = self.nodes[id];
                kept += 1;
            }
        }
        self.nodes.truncate(kept);
        let new_ids = meant.into_iter().map(|id| id_if_kept[id]).collect();
        (self.nodes, new_ids)
    }

    fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId::new)
    }

    /// For the symbol of each undefined node, the defined nodes that have the same symbol.
    fn defined_namesakes(&self) -> HashMap<Spelling, Vec<NodeId>> {
        let mut namesakes = HashMap::default();
        for id in self.ids() {
            if !self.is_defined[id] {
                namesakes.insert(self.spelling(id), Vec::new());
            }
        }
        for id in self.ids() {
            if self.is_defined[id]
                && let Some(defined) = namesakes.get_mut(&self.spelling(id))
            {
                defined.push(id);
            }
        }
        namesakes
    }

    /// The node that a call to `id` meant. If that cannot be told, it is `id` itself.
    fn meant(&self, id: NodeId, namesakes: &HashMap<Spelling, Vec<NodeId>>) -> NodeId {
        if self.is_defined[id] {
            return id;
        }
        let closure = self.nodes[id].closure;
        if let Some(&corrected) = self.corrections.get(&self.without_closure(id))
            && let Some(defined) = self.find(Node {
                closure,
                ..corrected
            })
            && self.is_defined[defined]
        {
            return defined;
        }
        match namesakes[&self.spelling(id)][..] {
            [only] if closure.is_none() || closure == self.nodes[only].closure => only,
            _ => id,
        }
    }
}

/// Repeats a short hash, because hashbrown uses both the highest and the lowest bits of 64.
fn widen(hash: u32) -> u64 {
    (u64::from(hash) << 32) | u64::from(hash)
}
