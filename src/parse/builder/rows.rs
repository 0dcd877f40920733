//! A cost matrix under construction, whose rows are found by key.
//!
//! One hash table of all keys would be too large for the CPU's cache. But every key belongs to one
//! node, and most nodes have a single `fn=` block in a file. So the rows of a node's first block
//! are searched one by one, or if they are many, in a small table that is emptied when the block
//! ends. Only if the node comes again, in another part or file, do its rows go into the large table.

use std::hash::Hash;
use std::ops::Range;

use foldhash::HashMap;
use ndarray::Array2;

use crate::parse::error::Problem;
use crate::profile::{Id, NodeId};

/// Emptying a table takes time in proportion to its capacity, so the small one is kept to this.
const SMALL_TABLE: usize = 256;
/// Comparing a key with this many others takes less time than hashing it.
const FEW_ROWS: usize = 8;

#[derive(Default)]
pub struct Rows<K> {
    keys: Vec<K>,
    /// The number of events, and so of cells in a row.
    width: usize,
    /// The costs, one row after the other.
    cells: Vec<i64>,
    /// For each node, how often its blocks have been visited.
    visits: Vec<Visits>,
    /// The current node, if this is its first block.
    first_visit: Option<NodeId>,
    /// The first row of that block.
    block_start: usize,
    /// The rows of that block, apart from the first few.
    small_table: HashMap<K, u32>,
    /// The rows of the nodes that came more than once.
    large_table: HashMap<K, u32>,
}

#[derive(Clone)]
enum Visits {
    None,
    /// The node's one block added these rows, which are in neither table.
    One(Range<u32>),
    Several,
}

impl<K: Copy + Eq + Hash> Rows<K> {
    /// Says that the keys from now on belong to `node`.
    pub fn enter(&mut self, node: NodeId) -> Result<(), Problem> {
        self.end_first_visit();
        if node.index() >= self.visits.len() {
            self.visits.resize(node.index() + 1, Visits::None);
        }
        match self.visits[node].clone() {
            Visits::None => {
                self.first_visit = Some(node);
                self.block_start = self.keys.len();
            }
            Visits::One(rows) => {
                self.large_table.try_reserve(rows.len())?;
                for row in rows {
                    self.large_table.insert(self.keys[row as usize], row);
                }
                self.visits[node] = Visits::Several;
            }
            Visits::Several => {}
        }
        Ok(())
    }

    fn end_first_visit(&mut self) {
        let Some(node) = self.first_visit.take() else {
            return;
        };
        self.visits[node] = Visits::One(self.block_start as u32..self.keys.len() as u32);
        if !self.small_table.is_empty() {
            self.small_table.clear();
            self.small_table.shrink_to(SMALL_TABLE);
        }
    }

    /// Returns the row of `key`. A new key gets the next row, with no cost.
    #[inline(always)]
    pub fn find_or_add(&mut self, key: K) -> Result<usize, Problem> {
        // Consecutive records mostly belong to the row that was added last.
        if self.keys.last() == Some(&key) {
            return Ok(self.keys.len() - 1);
        }
        self.search_or_add(key)
    }

    fn search_or_add(&mut self, key: K) -> Result<usize, Problem> {
        let next_row = self.keys.len();
        let mut table = &mut self.large_table;
        if self.first_visit.is_some() {
            let block = &self.keys[self.block_start..];
            if let Some(offset) = block.iter().take(FEW_ROWS).position(|&known| known == key) {
                return Ok(self.block_start + offset);
            }
            if block.len() < FEW_ROWS {
                self.push(key)?;
                return Ok(next_row);
            }
            table = &mut self.small_table;
        }
        table.try_reserve(1)?;
        let row = *table.entry(key).or_insert(next_row as u32) as usize;
        if row == next_row {
            self.push(key)?;
        }
        Ok(row)
    }

    fn push(&mut self, key: K) -> Result<(), Problem> {
        self.keys.try_reserve(1)?;
        self.keys.push(key);
        self.cells.try_reserve(self.width)?;
        self.cells.resize(self.cells.len() + self.width, 0);
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn key(&self, row: usize) -> K {
        self.keys[row]
    }

    pub fn costs_mut(&mut self, row: usize) -> &mut [i64] {
        &mut self.cells[row * self.width..][..self.width]
    }

    /// Makes room in every row for the events that a later part or file brings.
    pub fn widen(&mut self, width: usize) -> Result<(), Problem> {
        if width <= self.width {
            return Ok(());
        }
        let mut cells = Vec::new();
        cells.try_reserve_exact(self.keys.len() * width)?;
        for row in 0..self.keys.len() {
            cells.extend_from_slice(self.costs_mut(row));
            cells.resize((row + 1) * width, 0);
        }
        self.cells = cells;
        self.width = width;
        Ok(())
    }

    /// Returns the keys, and a matrix with a row of costs for each.
    pub fn finish(self) -> (Vec<K>, Array2<i64>) {
        let shape = (self.keys.len(), self.width);
        let costs = Array2::from_shape_vec(shape, self.cells).expect("every key has a whole row");
        (self.keys, costs)
    }
}
