//! The two graph structures that the analyses share: adjacency lists and condensed cycles.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// Indexes of items, grouped by a key and in their own order within it.
pub struct Lists {
    starts: Vec<usize>,
    items: Vec<usize>,
}

impl Lists {
    /// Takes each item's key in turn; `None` leaves it out.
    pub fn new(keys: usize, key_of_item: impl Iterator<Item = Option<usize>> + Clone) -> Self {
        let mut starts = vec![0; keys + 1];
        key_of_item
            .clone()
            .flatten()
            .for_each(|key| starts[key + 1] += 1);
        (0..keys).for_each(|key| starts[key + 1] += starts[key]);
        let (mut next, mut items) = (starts.clone(), vec![0; starts[keys]]);
        for (item, key) in key_of_item.enumerate() {
            if let Some(key) = key {
                items[next[key]] = item;
                next[key] += 1;
            }
        }
        Self { starts, items }
    }

    pub fn of(&self, key: usize) -> &[usize] {
        &self.items[self.starts[key]..self.starts[key + 1]]
    }
}

/// Strongly connected components, numbered so that callees come before their callers.
#[derive(Clone)]
pub struct Components {
    pub of: Vec<usize>,
    sizes: Vec<usize>,
}

impl Components {
    pub fn new(vertices: usize, edges: impl Iterator<Item = (usize, usize)>) -> Self {
        let mut graph: DiGraph<(), ()> =
            DiGraph::with_capacity(vertices, edges.size_hint().1.unwrap_or(0));
        (0..vertices).for_each(|_| _ = graph.add_node(()));
        for (from, to) in edges.filter(|(from, to)| from != to) {
            graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
        }
        // Unlike `tarjan_scc`, this does not recurse.
        let components = kosaraju_scc(&graph);
        let mut of = vec![0; vertices];
        for (component, members) in components.iter().enumerate() {
            members
                .iter()
                .for_each(|member| of[member.index()] = component);
        }
        Self {
            of,
            sizes: components.iter().map(Vec::len).collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.sizes.len()
    }

    /// Whether `vertex` shares its component with another.
    pub fn is_in_cycle(&self, vertex: usize) -> bool {
        self.sizes[self.of[vertex]] > 1
    }
}
