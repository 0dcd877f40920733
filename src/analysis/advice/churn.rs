//! Tells, from calls alone, which lines allocate blocks that are soon freed.
//!
//! Filling a collection and dropping it later makes as many calls as a temporary in a loop does.
//! Two things set the temporary apart. Its function frees a block in each turn, and not all of them
//! at once. And `malloc` hands the same block out again, where a collection needs fresh ones.

use foldhash::{HashMap, HashSet};

use super::flow::Graph;
use super::marks::Marks;
use crate::analysis::{Figure, FunctionId, NameId, Place};

/// The calls by which one line, in one copy of its function, allocates.
#[derive(Default)]
struct Allocating {
    turns: i64,
    blocks: i64,
}

/// For each line whose blocks are short-lived, their number.
pub fn short_lived_blocks(graph: &Graph) -> HashMap<Place, Figure> {
    let blocks = graph.calls(Marks::ALLOCATE).outside(Marks::REALLOCATE);
    // `calloc` always takes the long way, so it says nothing.
    let fresh = graph
        .calls(Marks::FRESH_BLOCK)
        .outside(Marks::REALLOCATE | Marks::ZEROED_BLOCK);
    let is_reused = |line| 2 * fresh.on(line).value <= blocks.on(line).value;

    let mut releases: HashMap<FunctionId, i64> = HashMap::default();
    for (call, spot, freed) in graph.calls(Marks::FREE).outside(Marks::GROWTH).calls() {
        if !spot.marks.contains(Marks::DROP_OF_MANY) {
            *releases.entry(call.caller).or_default() += freed.min(call.count);
        }
    }
    let mut lines: HashMap<(Place, NameId, FunctionId), Allocating> = HashMap::default();
    let mut kept: HashMap<NameId, i64> = HashMap::default();
    for (call, spot, count) in blocks.calls() {
        let Some((line, function)) = spot.line else {
            continue;
        };
        let turns = count.min(call.count);
        if is_reused(line) {
            let allocating = lines.entry((line, function, call.caller)).or_default();
            allocating.turns += turns;
            allocating.blocks += count;
        } else {
            *kept.entry(function).or_default() += turns;
        }
    }

    // A function that returns the block leaves it to its caller to free it.
    let mut in_reach = releases.clone();
    let calls = graph
        .analysis
        .edges()
        .iter()
        .filter(|call| call.caller != call.callee);
    for (caller, callee) in HashSet::from_iter(calls.map(|call| (call.caller, call.callee))) {
        *in_reach.entry(callee).or_default() += releases.get(&caller).unwrap_or(&0);
    }

    let mut found: HashMap<Place, i64> = HashMap::default();
    for ((line, function, host), allocating) in lines {
        // The line may keep its blocks, and get those that another line of the function frees.
        let for_others = kept.get(&function).unwrap_or(&0);
        let is_released = 2 * (in_reach.get(&host).unwrap_or(&0) - for_others) >= allocating.turns;
        if is_released && allocating.turns >= super::MANY {
            *found.entry(line).or_default() += allocating.blocks;
        }
    }
    found.retain(|&line, count| 2 * *count > blocks.on(line).value);
    found
        .into_keys()
        .map(|line| (line, blocks.on(line)))
        .collect()
}
