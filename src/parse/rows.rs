//! A cost matrix under construction, whose rows are found by key.

use std::hash::Hash;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use ndarray::Array2;

use super::error::Problem;
use super::limits;

pub struct Rows<K> {
    keys: IndexSet<K, RandomState>,
    width: usize,
    cells: Vec<i64>,
}

impl<K: Copy + Eq + Hash> Rows<K> {
    pub fn new() -> Self {
        Self { keys: IndexSet::default(), width: 0, cells: Vec::new() }
    }

    /// The row of `key`, which starts at zero.
    pub fn index(&mut self, key: K) -> Result<usize, Problem> {
        // Consecutive records mostly belong to the row that was added last.
        if self.keys.last() == Some(&key) {
            return Ok(self.keys.len() - 1);
        }
        self.keys.try_reserve(1).map_err(|_| Problem::Limit(self.keys.len(), "rows that fit in memory"))?;
        let (index, is_new) = self.keys.insert_full(key);
        if is_new {
            if index >= limits::ROWS {
                return Err(Problem::Limit(limits::ROWS, "distinct places or calls"));
            }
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
        (self.keys.into_iter(), matrix.expect("every key has a whole row"))
    }
}
