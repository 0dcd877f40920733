//! A cost matrix under construction, whose rows are found by key.

use std::hash::Hash;
use std::ops::Range;

use foldhash::HashMap;
use ndarray::Array2;

use super::error::Problem;
use super::limits;
use crate::profile::{Id, NodeId};

/// Clearing a table costs as much as its capacity, so a larger one is replaced.
const SMALL_TABLE: usize = 256;

/// Most nodes have one block of lines, so their rows can be found in a table that stays in the
/// cache. Only the rows of a node that comes again go into the large one.
pub struct Rows<K> {
    keys: Vec<K>,
    /// By node.
    visits: Vec<Visit>,
    /// The node whose first visit this is, and its rows.
    visiting: Option<NodeId>,
    fresh: HashMap<K, u32>,
    revisited: HashMap<K, u32>,
    width: usize,
    cells: Vec<i64>,
}

#[derive(Clone, Default)]
enum Visit {
    #[default]
    Never,
    Once(Range<u32>),
    Again,
}

impl<K: Copy + Eq + Hash> Rows<K> {
    pub fn new() -> Self {
        let (fresh, revisited) = Default::default();
        Self {
            keys: Vec::new(),
            visits: Vec::new(),
            visiting: None,
            fresh,
            revisited,
            width: 0,
            cells: Vec::new(),
        }
    }

    /// Says that the keys from now on belong to `node`.
    pub fn enter(&mut self, node: NodeId) -> Result<(), Problem> {
        let end = self.keys.len() as u32;
        if let Some(left) = self.visiting.take() {
            self.visits[left] = Visit::Once(end - self.fresh.len() as u32..end);
            self.fresh.clear();
            self.fresh.shrink_to(SMALL_TABLE);
        }
        self.visits
            .resize(self.visits.len().max(node.index() + 1), Visit::Never);
        match std::mem::replace(&mut self.visits[node], Visit::Again) {
            Visit::Never => self.visiting = Some(node),
            Visit::Once(rows) => {
                self.revisited.try_reserve(rows.len())?;
                self.revisited
                    .extend(rows.map(|row| (self.keys[row as usize], row)));
            }
            Visit::Again => {}
        }
        Ok(())
    }

    /// The row of `key`, which starts at zero.
    pub fn index(&mut self, key: K) -> Result<usize, Problem> {
        let next = self.keys.len();
        // Consecutive records mostly belong to the row that was added last.
        if self.keys.last() == Some(&key) {
            return Ok(next - 1);
        }
        let table = if self.visiting.is_some() {
            &mut self.fresh
        } else {
            &mut self.revisited
        };
        table.try_reserve(1)?;
        let index = *table.entry(key).or_insert(next as u32) as usize;
        if index == next {
            if index >= limits::ROWS {
                return Err(Problem::Limit(limits::ROWS, "distinct places or calls"));
            }
            self.keys.try_reserve(1)?;
            self.keys.push(key);
            self.cells.try_reserve(self.width)?;
            self.cells.resize(self.cells.len() + self.width, 0);
        }
        Ok(index)
    }

    pub fn key(&self, index: usize) -> K {
        self.keys[index]
    }

    pub fn row(&mut self, index: usize) -> &mut [i64] {
        &mut self.cells[index * self.width..][..self.width]
    }

    /// Makes room for events that a later part or file brings.
    pub fn widen(&mut self, width: usize) -> Result<(), Problem> {
        if width > self.width {
            let mut cells = Vec::new();
            cells.try_reserve_exact(self.keys.len() * width)?;
            for row in 0..self.keys.len() {
                cells.extend_from_slice(self.row(row));
                cells.resize((row + 1) * width, 0);
            }
            (self.cells, self.width) = (cells, width);
        }
        Ok(())
    }

    pub fn finish(self) -> (impl Iterator<Item = K>, Array2<i64>) {
        let matrix = Array2::from_shape_vec((self.keys.len(), self.width), self.cells);
        (
            self.keys.into_iter(),
            matrix.expect("every key has a whole row"),
        )
    }
}
