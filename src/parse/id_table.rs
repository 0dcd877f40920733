//! What the ids of name compression stand for.

use foldhash::HashMap;

use super::error::Problem;
use super::limits;

/// Valgrind's ids are small and nearly dense, and finding them by index saves a cache miss a line.
const DENSE_IDS: u64 = 1 << 20;

pub struct IdTable<T> {
    dense: Vec<Option<T>>,
    sparse: HashMap<u64, T>,
}

impl<T> Default for IdTable<T> {
    fn default() -> Self {
        Self {
            dense: Vec::new(),
            sparse: HashMap::default(),
        }
    }
}

impl<T: Copy> IdTable<T> {
    pub fn get_mut(&mut self, id: u64) -> Option<&mut T> {
        if id < DENSE_IDS {
            self.dense.get_mut(id as usize)?.as_mut()
        } else {
            self.sparse.get_mut(&id)
        }
    }

    /// Undoes name compression: `(id) text` defines an id, `(id)` uses it, and `text` needs none.
    pub fn expand(
        &mut self,
        id: Option<u64>,
        text: &[u8],
        intern: impl FnOnce(&str) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        if let (Some(id), []) = (id, text) {
            return self
                .get_mut(id)
                .map_or_else(|| Err(Problem::UndefinedId(id)), |name| Ok(*name));
        }
        let name = intern(&bstr::ByteSlice::to_str_lossy(text))?;
        match id {
            None => {}
            Some(id @ ..DENSE_IDS) => {
                self.dense
                    .resize(self.dense.len().max(id as usize + 1), None);
                self.dense[id as usize] = Some(name);
            }
            Some(_) if self.sparse.len() >= limits::NAMES => {
                return Err(Problem::Limit(limits::NAMES, "name ids"));
            }
            Some(id) => {
                self.sparse.try_reserve(1)?;
                self.sparse.insert(id, name);
            }
        }
        Ok(name)
    }
}
