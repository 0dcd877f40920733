//! What the analyses share of graphs: adjacency lists, reachability and condensed cycles.

use std::hash::Hash;
use std::ops::Range;

use foldhash::HashSet;

/// Items grouped by a key: for instance, the indexes of edges by their caller.
///
/// All lists share one allocation. Within a list, items keep their order.
pub struct Lists<T = usize> {
    /// The list of key `k` is `items[starts[k]..starts[k + 1]]`.
    starts: Vec<usize>,
    items: Vec<T>,
}

impl Lists {
    /// Lists indexes, given the key of each in turn. One whose key is `None` is in no list.
    pub fn new(key_count: usize, key_of_item: impl Iterator<Item = Option<usize>> + Clone) -> Self {
        let items = key_of_item.enumerate();
        Self::of_pairs(
            key_count,
            items.filter_map(|(item, key)| Some((key?, item))),
        )
    }
}

impl<T: Clone + Default> Lists<T> {
    /// Takes each item with its key in front.
    pub fn of_pairs(key_count: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        // Each list's start is first kept one place later, where it serves as the list's next free
        // place. Filling the list then moves it on to the start of the next.
        let mut starts = vec![0; key_count + 2];
        for (key, _) in pairs.clone() {
            starts[key + 2] += 1;
        }
        for key in 0..key_count {
            starts[key + 2] += starts[key + 1];
        }

        let mut items = vec![T::default(); starts[key_count + 1]];
        for (key, item) in pairs {
            items[starts[key + 1]] = item;
            starts[key + 1] += 1;
        }
        starts.pop();
        Self { starts, items }
    }

    /// Adds the list of the next key.
    fn push(&mut self, items: impl Iterator<Item = T>) {
        self.items.extend(items);
        self.starts.push(self.items.len());
    }

    pub fn of(&self, key: usize) -> &[T] {
        &self.items[self.range(key)]
    }

    /// Where the list of `key` lies in [`Self::all`].
    pub fn range(&self, key: usize) -> Range<usize> {
        self.starts[key]..self.starts[key + 1]
    }

    pub fn all(&self) -> &[T] {
        &self.items
    }
}

/// The vertices that one or more steps lead to from the `starts`.
pub fn reached_from<V: Copy + Eq + Hash, I: Iterator<Item = V>>(
    starts: &HashSet<V>,
    steps_from: impl Fn(V) -> I,
) -> HashSet<V> {
    let mut reached = HashSet::default();
    let mut pending: Vec<V> = starts.iter().copied().collect();
    while let Some(vertex) = pending.pop() {
        pending.extend(steps_from(vertex).filter(|&next| reached.insert(next)));
    }
    reached
}

/// The strongly connected components of a graph: each is one cycle, or one vertex outside any.
///
/// They are numbered so that callees come before their callers.
pub struct Components {
    /// The component of each vertex.
    pub of: Vec<usize>,
    members: Lists,
}

impl Components {
    pub fn new(vertex_count: usize, edges: impl Iterator<Item = (usize, usize)> + Clone) -> Self {
        let callees = Lists::of_pairs(vertex_count, edges);
        let mut search = Tarjan {
            components: Self {
                of: vec![0; vertex_count],
                members: Lists::of_pairs(0, std::iter::empty()),
            },
            marks: vec![UNSEEN; vertex_count],
            open: Vec::new(),
            path: Vec::new(),
        };
        for root in 0..vertex_count {
            if search.marks[root] == UNSEEN {
                search.run(root, &callees);
            }
        }
        search.components
    }

    pub fn len(&self) -> usize {
        self.members.starts.len() - 1
    }

    pub fn members(&self, component: usize) -> &[usize] {
        self.members.of(component)
    }

    /// Whether `vertex` shares its component with another vertex.
    pub fn is_in_cycle(&self, vertex: usize) -> bool {
        self.members(self.of[vertex]).len() > 1
    }
}

const UNSEEN: u32 = 0;
const DONE: u32 = u32::MAX;

/// Tarjan's algorithm, with a stack of its own so that a long chain of calls cannot overflow ours.
struct Tarjan<'a> {
    components: Components,
    /// For each vertex, [`UNSEEN`], [`DONE`], or its place in `open` counted from 1.
    marks: Vec<u32>,
    /// The vertices that were seen and have no component yet.
    open: Vec<usize>,
    path: Vec<Visit<'a>>,
}

struct Visit<'a> {
    vertex: usize,
    callees_left: std::slice::Iter<'a, usize>,
    /// The lowest mark that the vertex is known to lead to.
    lowest: u32,
}

impl<'a> Tarjan<'a> {
    fn run(&mut self, root: usize, callees: &'a Lists) {
        self.enter(root, callees);
        while let Some(visit) = self.path.last_mut() {
            match visit.callees_left.next() {
                Some(&callee) if self.marks[callee] == UNSEEN => self.enter(callee, callees),
                Some(&callee) => visit.lowest = visit.lowest.min(self.marks[callee]),
                None => self.leave(),
            }
        }
    }

    fn enter(&mut self, vertex: usize, callees: &'a Lists) {
        self.open.push(vertex);
        self.marks[vertex] = self.open.len() as u32;
        self.path.push(Visit {
            vertex,
            callees_left: callees.of(vertex).iter(),
            lowest: self.marks[vertex],
        });
    }

    fn leave(&mut self) {
        let Some(Visit { vertex, lowest, .. }) = self.path.pop() else {
            return;
        };
        if let Some(caller) = self.path.last_mut() {
            caller.lowest = caller.lowest.min(lowest);
        }
        // If it leads back to no earlier vertex, it and all that were opened since are a component.
        if lowest == self.marks[vertex] {
            let first = lowest as usize - 1;
            for &member in &self.open[first..] {
                self.components.of[member] = self.components.len();
                self.marks[member] = DONE;
            }
            self.components.members.push(self.open.drain(first..));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const VERTICES: usize = 9;

    fn reachable(edges: &[(usize, usize)]) -> [[bool; VERTICES]; VERTICES] {
        let mut reaches = [[false; VERTICES]; VERTICES];
        for (start, reached) in reaches.iter_mut().enumerate() {
            reached[start] = true;
            for &(from, to) in edges.iter().cycle().take(VERTICES * edges.len()) {
                reached[to] |= reached[from];
            }
        }
        reaches
    }

    proptest! {
        #![proptest_config(crate::parse::tests::seeded(2000))]
        #[test]
        fn a_component_is_what_leads_to_itself_and_callees_come_first(
            edges in prop::collection::vec((0..VERTICES, 0..VERTICES), 0..20),
        ) {
            let components = Components::new(VERTICES, edges.iter().copied());
            let reaches = reachable(&edges);
            for (one, reached) in reaches.iter().enumerate() {
                let mut size = 0;
                for (other, &is_reached) in reached.iter().enumerate() {
                    let is_mutual = is_reached && reaches[other][one];
                    prop_assert_eq!(components.of[one] == components.of[other], is_mutual);
                    prop_assert!(!is_reached || components.of[other] <= components.of[one]);
                    size += usize::from(is_mutual);
                }
                prop_assert_eq!(components.is_in_cycle(one), size > 1);
            }
        }
    }
}
