//! The two graph structures that the analyses share: adjacency lists and condensed cycles.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// The indexes of some items, grouped by a key: for instance, edges by their caller.
///
/// All lists share one allocation. Within a list, items keep their order.
pub struct Lists {
    /// The list of key `k` is `items[starts[k]..starts[k + 1]]`.
    starts: Vec<usize>,
    items: Vec<usize>,
}

impl Lists {
    /// Takes the key of each item in turn. An item whose key is `None` is in no list.
    pub fn new(key_count: usize, key_of_item: impl Iterator<Item = Option<usize>> + Clone) -> Self {
        let mut starts = vec![0; key_count + 1];
        for key in key_of_item.clone().flatten() {
            starts[key + 1] += 1;
        }
        for key in 0..key_count {
            starts[key + 1] += starts[key];
        }

        let mut next_free = starts.clone();
        let mut items = vec![0; starts[key_count]];
        for (item, key) in key_of_item.enumerate() {
            if let Some(key) = key {
                items[next_free[key]] = item;
                next_free[key] += 1;
            }
        }
        Self { starts, items }
    }

    pub fn of(&self, key: usize) -> &[usize] {
        &self.items[self.starts[key]..self.starts[key + 1]]
    }
}

/// The strongly connected components of a graph: each is one cycle, or one vertex outside any.
///
/// They are numbered so that callees come before their callers.
#[derive(Clone)]
pub struct Components {
    /// The component of each vertex.
    pub of: Vec<usize>,
    sizes: Vec<usize>,
}

impl Components {
    pub fn new(vertex_count: usize, edges: impl Iterator<Item = (usize, usize)>) -> Self {
        let edge_count = edges.size_hint().1.unwrap_or(0);
        let mut graph: DiGraph<(), ()> = DiGraph::with_capacity(vertex_count, edge_count);
        for _ in 0..vertex_count {
            graph.add_node(());
        }
        for (from, to) in edges {
            if from != to {
                graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
            }
        }

        // Unlike `tarjan_scc`, this does not recurse, so a long chain cannot overflow the stack.
        let components = kosaraju_scc(&graph);
        let mut of = vec![0; vertex_count];
        for (component, members) in components.iter().enumerate() {
            for member in members {
                of[member.index()] = component;
            }
        }
        let sizes = components.iter().map(Vec::len).collect();
        Self { of, sizes }
    }

    pub fn len(&self) -> usize {
        self.sizes.len()
    }

    /// Whether `vertex` shares its component with another vertex.
    pub fn is_in_cycle(&self, vertex: usize) -> bool {
        self.sizes[self.of[vertex]] > 1
    }
}
