//! Which benchmark of an earlier suite is which of a later one.

use std::borrow::Borrow;

use crate::analysis::select::{Rename, renamed};
use crate::store::Benchmark;

/// For each of `new`, the index of its partner in `old`.
pub fn pair(
    old: &[impl Borrow<Benchmark>],
    new: &[impl Borrow<Benchmark>],
    renames: &[Rename],
) -> Vec<Option<usize>> {
    let mut partners = vec![None; new.len()];
    let mut is_taken = vec![false; old.len()];
    let mut pair_by = |is_match: &dyn Fn(&Benchmark, &Benchmark) -> bool| {
        for (later, partner) in new.iter().zip(&mut partners) {
            for (index, earlier) in old.iter().enumerate() {
                if partner.is_none()
                    && !is_taken[index]
                    && is_match(earlier.borrow(), later.borrow())
                {
                    *partner = Some(index);
                    is_taken[index] = true;
                }
            }
        }
    };
    // A benchmark that has kept its name is paired first, so that no rename can take it.
    pair_by(&Benchmark::is_same);
    if !renames.is_empty() {
        pair_by(&|earlier, later| is_renamed(earlier, later, renames));
    }
    partners
}

/// Whether `--rename` makes one the other, by its name or by that of its target.
fn is_renamed(old: &Benchmark, new: &Benchmark, renames: &[Rename]) -> bool {
    // A rename such as `s/parse/parse_fast/` also matches the new name, and must not spoil it.
    let becomes = |old: &str, new: &str| {
        let rewritten = renamed(old, renames);
        old == new || rewritten == new || rewritten == renamed(new, renames)
    };
    old.package == new.package
        && becomes(&old.name, &new.name)
        && becomes(&old.target.name, &new.target.name)
}
