//! Undoes name compression.
//!
//! A producer may give a name an id the first time that it writes it, as in `fn=(12) main`, and
//! write only `fn=(12)` from then on.

use foldhash::HashMap;

use super::error::Problem;
use super::limits;
use super::record::Name;

/// Ids below this are found by index, which is faster than hashing. Valgrind's ids are small and
/// have few gaps, but the format allows any number.
const DENSE_IDS: u64 = 1 << 20;

/// What each id of one kind of name stands for.
#[derive(Default)]
pub struct IdTable<T> {
    dense: Vec<Option<T>>,
    sparse: HashMap<u64, T>,
}

impl<T: Copy> IdTable<T> {
    pub fn get(&self, id: u64) -> Option<T> {
        if id < DENSE_IDS {
            *self.dense.get(id as usize)?
        } else {
            self.sparse.get(&id).copied()
        }
    }

    pub fn get_mut(&mut self, id: u64) -> Option<&mut T> {
        if id < DENSE_IDS {
            self.dense.get_mut(id as usize)?.as_mut()
        } else {
            self.sparse.get_mut(&id)
        }
    }

    /// Returns what `name` stands for. If it has text, that is passed to `intern`, and the result
    /// is remembered under its id.
    #[inline(always)]
    pub fn expand(
        &mut self,
        name: Name,
        intern: impl FnOnce(&str) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        if let Some(id) = name.id
            && name.text.is_empty()
        {
            return match self.get(id) {
                Some(value) => Ok(value),
                None => Err(Problem::UndefinedId(id)),
            };
        }
        let value = intern(name.text)?;
        if let Some(id) = name.id {
            self.define(id, value)?;
        }
        Ok(value)
    }

    #[inline(always)]
    fn define(&mut self, id: u64, value: T) -> Result<(), Problem> {
        if id < DENSE_IDS {
            let index = id as usize;
            if index >= self.dense.len() {
                self.dense.resize(index + 1, None);
            }
            self.dense[index] = Some(value);
            return Ok(());
        }
        self.sparse.try_reserve(1)?;
        self.sparse.insert(id, value);
        limits::NAME_IDS.check(self.sparse.len())
    }
}
