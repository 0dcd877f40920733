//! Finds the functions that calls really lead to.
//!
//! A call names its callee less well than an `fn=` block names itself: pprof and old Xdebug leave
//! out the object or file, and callgrind omits a needed `cfi=` after a call site with no self cost.

use foldhash::HashMap;

use crate::profile::{Id, Node, NodeId, SymbolId};

#[derive(Default)]
pub struct Callees {
    is_defined: Vec<bool>,
    corrections: HashMap<NodeId, NodeId>,
}

impl Callees {
    /// Notes that `node` has an `fn=` block.
    pub fn define(&mut self, node: NodeId) {
        if self.is_defined.len() <= node.index() {
            self.is_defined.resize(node.index() + 1, false);
        }
        self.is_defined[node] = true;
    }

    pub fn correct(&mut self, guessed: NodeId, defined: NodeId) {
        if guessed != defined {
            self.corrections.insert(guessed, defined);
        }
    }

    /// The nodes that exist, and the new id of each old one.
    pub fn finish(mut self, nodes: Vec<Node>) -> (Vec<Node>, Vec<NodeId>) {
        self.is_defined.resize(nodes.len(), false);
        let ids = || (0..nodes.len()).map(NodeId::new);

        // For the name of each undefined node: the only defined node of that name, if there is one.
        let mut namesakes: HashMap<SymbolId, Vec<NodeId>> = ids()
            .filter(|&id| !self.is_defined[id])
            .map(|id| (nodes[id].symbol, Vec::new()))
            .collect();
        for id in ids().filter(|&id| self.is_defined[id]) {
            namesakes
                .entry(nodes[id].symbol)
                .and_modify(|defined| defined.push(id));
        }
        let real = |id: NodeId| match (self.is_defined[id], self.corrections.get(&id)) {
            (true, _) => id,
            (false, Some(&defined)) => defined,
            (false, None) => match namesakes[&nodes[id].symbol][..] {
                [only] => only,
                _ => id,
            },
        };

        let mut kept = Vec::with_capacity(nodes.len());
        let mut renumbered = vec![NodeId::default(); nodes.len()];
        for id in ids().filter(|&id| real(id) == id) {
            renumbered[id] = NodeId::new(kept.len());
            kept.push(nodes[id]);
        }
        (kept, ids().map(|id| renumbered[real(id)]).collect())
    }
}
