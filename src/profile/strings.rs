//! A table that gives each distinct name an id, and packs their text into one allocation.

use std::collections::TryReserveError;
use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::Id;

/// Valgrind's name for what it does not know. Every table holds it first.
pub const UNKNOWN: &str = "???";

#[derive(Debug)]
pub struct Strings<I> {
    text: String,
    /// Name `i` is `text[bounds[i]..bounds[i + 1]]`.
    bounds: Vec<usize>,
    lookup: HashTable<Entry<I>>,
    hasher: RandomState,
}

#[derive(Debug)]
struct Entry<I> {
    /// The hash is kept so that the table can grow without reading megabytes of names again.
    hash: u64,
    id: I,
}

impl<I: Id> Default for Strings<I> {
    fn default() -> Self {
        Self {
            text: UNKNOWN.to_owned(),
            bounds: vec![0, UNKNOWN.len()],
            lookup: HashTable::new(),
            hasher: RandomState::default(),
        }
    }
}

impl<I: Id> Strings<I> {
    /// Returns the id of `name`, and adds the name if it is new. An empty name is unknown.
    pub fn intern(&mut self, name: &str) -> Result<I, TryReserveError> {
        if name.is_empty() || name == UNKNOWN {
            return Ok(I::new(0));
        }
        let hash = self.hasher.hash_one(name);
        let known = self.lookup.find(hash, |entry| {
            entry.hash == hash && self.get(entry.id) == name
        });
        if let Some(entry) = known {
            return Ok(entry.id);
        }
        let id = I::new(self.len());
        self.text.try_reserve(name.len())?;
        self.text.push_str(name);
        self.bounds.push(self.text.len());
        self.lookup
            .insert_unique(hash, Entry { hash, id }, |entry| entry.hash);
        Ok(id)
    }

    /// The id that `name` most likely has. Only hashes are compared, so it can be another name's.
    #[inline]
    pub fn likely_id(&self, name: &str) -> Option<I> {
        let hash = self.hasher.hash_one(name);
        let entry = self.lookup.find(hash, |entry| entry.hash == hash)?;
        Some(entry.id)
    }

    pub fn get(&self, id: I) -> &str {
        &self.text[self.bounds[id.index()]..self.bounds[id.index() + 1]]
    }

    /// The length of one name.
    #[inline]
    pub fn bytes_of(&self, id: I) -> usize {
        self.bounds[id.index() + 1] - self.bounds[id.index()]
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// The length of all the names together.
    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.bounds
            .windows(2)
            .map(|ends| &self.text[ends[0]..ends[1]])
    }
}
