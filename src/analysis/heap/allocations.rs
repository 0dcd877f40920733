//! Counts allocations: the calls that obtain a block of the heap, or resize one.
//!
//! One allocation passes through several functions, as in `__rust_alloc → __rdl_alloc → malloc`,
//! and which of them were inlined varies. So a call counts where it enters the allocator.

use std::sync::LazyLock;

use regex::Regex;

use crate::analysis::calls::propagation::Propagation;
use crate::analysis::{Analysis, Costs, Figure, FunctionId};
use crate::profile::{ALLOCATIONS, Measure, Profile};

/// Rust's shims and its `GlobalAlloc` methods, and the C functions of libc, jemalloc and mimalloc.
static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    let rust = r"^(__rustc::)?__(rust|rdl|rg)_(alloc|alloc_zeroed|realloc)$";
    let method = r"GlobalAlloc(.*>)?::(alloc|alloc_zeroed|realloc)$";
    let prefix = "(__GI___libc_|__libc_|__|_rjem_|je_|mi_)?";
    let routine = "mallocx?|calloc|realloc|rallocx|reallocarray|zalloc|posix_memalign|memalign|\
                   aligned_alloc|p?valloc";
    let mimalloc = "^mi_(t?heap_)?[uw]?(re)?[mzc]?alloc[nf]?(_small|_aligned(_at)?)?$";
    let pattern = format!("{rust}|{method}|{mimalloc}|^{prefix}({routine})(_aligned)?(@|$)");
    Regex::new(&pattern).expect("a valid pattern")
});

/// The functions that take a block back.
static EXIT: LazyLock<Regex> = LazyLock::new(|| {
    let rust = r"__(rust|rdl|rg)_dealloc$|GlobalAlloc(.*>)?::dealloc$";
    let c = "^(__GI___libc_|__libc_|_rjem_|je_|mi_)?(free|s?dallocx)(@|$)";
    Regex::new(&format!("{rust}|{c}")).expect("a valid pattern")
});

/// Whether a call of this function from outside the allocator is an allocation.
pub fn is_entry(function: &str) -> bool {
    ENTRY.is_match(function)
}

pub fn is_exit(function: &str) -> bool {
    EXIT.is_match(function)
}

/// Why the calls of this profile do not show all of its allocations.
pub fn why_unknown(profile: &Profile) -> Option<&str> {
    profile.provenance.recording.doubt_about(ALLOCATIONS)
}

/// `None` for a profile without calls, or with allocations that make none.
pub fn count(analysis: &Analysis) -> Option<i64> {
    let entering = entering_edges(analysis)?.into_iter();
    Some(entering.map(|edge| analysis.edges()[edge].count).sum())
}

/// What the allocator costs in one event, with the freeing of blocks.
pub fn cost_of_allocator(analysis: &Analysis, event: &Measure) -> i64 {
    let is_door = |name: &str| is_entry(name) || is_exit(name);
    let edges = edges_into(analysis, is_door).into_iter();
    let rows = edges.map(|edge| analysis.profile.call_costs.row(analysis.edges()[edge].row));
    rows.map(|row| Costs::exact(row).of(event).value).sum()
}

/// How many allocations each bucket caused, given a bucket or none for each edge.
pub fn by_bucket(
    analysis: &Analysis,
    buckets: &[Option<usize>],
    bucket_count: usize,
) -> Option<Vec<Figure>> {
    let mut counts = vec![Figure::default(); bucket_count];
    let mut further_down = Vec::new();
    for index in entering_edges(analysis)? {
        let edge = &analysis.edges()[index];
        match buckets[index] {
            Some(bucket) => counts[bucket] += Figure::exact(edge.count),
            None => further_down.push((edge.from, Figure::exact(edge.count))),
        }
    }
    let propagation = Propagation::new(analysis, buckets);
    let weights = propagation.weigh_by_calls(analysis);
    let caused = propagation.collect(&weights, further_down, bucket_count);
    for (count, caused) in counts.iter_mut().zip(caused) {
        *count += caused;
    }
    Some(counts)
}

/// The indexes of the edges that enter the allocator.
fn entering_edges(analysis: &Analysis) -> Option<Vec<usize>> {
    let profile = &analysis.profile;
    // A small part may make no call at all, in a run that would have recorded them.
    let shows_calls = profile.has_calls() || profile.provenance.recording.exact_calls;
    if !shows_calls || !profile.capabilities().counts_calls || why_unknown(profile).is_some() {
        return None;
    }
    Some(edges_into(analysis, is_entry))
}

/// The indexes of the edges by which other code calls some of the allocator's functions.
fn edges_into(analysis: &Analysis, is_wanted: impl Fn(&str) -> bool) -> Vec<usize> {
    let functions = &analysis.functions;
    let is_entry: Vec<bool> = functions
        .ids()
        .map(|id| is_wanted(functions.name(id)))
        .collect();
    let is_inside = inside_allocator(analysis, is_entry.clone());

    let edges = analysis.edges().iter().enumerate();
    let entering = edges.filter(|(_, edge)| is_entry[edge.callee] && !is_inside[edge.caller]);
    entering.map(|(index, _)| index).collect()
}

/// Starts with the entries marked, and adds each function that only marked ones call.
fn inside_allocator(analysis: &Analysis, mut is_inside: Vec<bool>) -> Vec<bool> {
    let mut calls_from_outside = vec![0_usize; is_inside.len()];
    for edge in analysis.edges() {
        if edge.caller != edge.callee {
            calls_from_outside[edge.callee] += 1;
        }
    }

    let mut pending: Vec<FunctionId> = analysis
        .functions
        .ids()
        .filter(|&id| is_inside[id])
        .collect();
    while let Some(function) = pending.pop() {
        for edge in analysis.edges_from(function) {
            if is_inside[edge.callee] {
                continue;
            }
            calls_from_outside[edge.callee] -= 1;
            if calls_from_outside[edge.callee] == 0 {
                is_inside[edge.callee] = true;
                pending.push(edge.callee);
            }
        }
    }
    is_inside
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;
    use crate::parse::parse;
    use crate::profile::Detail;

    #[test]
    fn an_allocation_counts_once_however_it_reaches_libc() {
        let mut text = "events: Ir\n".to_owned();
        for (caller, callee, calls) in [
            ("app::main", "__rustc::__rust_alloc", 100),
            ("__rustc::__rust_alloc", "app::counting", 100),
            ("app::counting", "malloc", 100),
            ("app::main", "realloc", 20),
            ("realloc", "malloc", 5),
            ("app::main", "strdup", 3),
            ("strdup", "malloc", 3),
            ("malloc", "_int_malloc", 108),
            ("app::main", "free", 120),
        ] {
            writeln!(text, "fn={caller}\ncfn={callee}\ncalls={calls} 1\n1 1").unwrap();
        }
        let profile = parse("run", text.as_bytes(), Detail::Functions).unwrap();
        assert_eq!(count(&Analysis::of(profile)), Some(123));
    }
}
