//! The counters of a cost line, as the fast path or the general grammar has read them.

pub trait LineCounters {
    fn is_empty(&self) -> bool;

    /// Visits the column and the value of each counter, though zeros may be left out. Stops at the
    /// first for which `visit` returns false, and returns whether there was none.
    fn all(self, visit: impl FnMut(usize, i64) -> bool) -> bool;
}

impl LineCounters for &[i64] {
    fn is_empty(&self) -> bool {
        <[i64]>::is_empty(self)
    }

    fn all(self, mut visit: impl FnMut(usize, i64) -> bool) -> bool {
        let mut counters = self.iter().enumerate();
        counters.all(|(column, &counter)| visit(column, counter))
    }
}
