//! Finds out whether a `#[global_allocator]` allocated without making a call.
//!
//! Allocations are counted as calls, and an allocator that was inlined is not called. That does no
//! harm if it passes each request on, say to `malloc`. So each place where it was inlined is checked:
//! none of its instructions there may have run more often than it called an allocator from there.
//! Giving up on every inlined allocator would be simpler, but nobody can mark a wrapper from a
//! dependency, such as divan's `AllocProfiler`, `#[inline(never)]`.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::allocator::is_of_known_allocator;
use crate::analysis::heap::allocations::is_entry;
use crate::profile::{DebugInfo, Frame, FrameId, Id, Inlining, NodeId, Profile, Site};
use crate::source::symbol::{Symbol, is_allocator_shim, normalise};

pub const NOT_COUNTED: &str = "allocations are not counted: the `#[global_allocator]` was inlined, \
     and allocates without a call. Mark its `alloc`, `alloc_zeroed` and `realloc` `#[inline(never)]`";
/// How many functions may lie between the inlined code and the allocator that it calls.
const MOST_HELPERS: usize = 8;

/// An instruction of an inlined allocator.
struct Instruction {
    address: u64,
    /// The line into which the allocator was inlined.
    place: FrameId,
    /// It is not one of `System`, jemalloc or mimalloc, which are known to pass each request on.
    is_custom: bool,
}

/// The inlined instructions of a custom allocator that ran.
pub struct InlinedAllocator<'a> {
    debug: &'a DebugInfo,
    /// Sorted by address.
    instructions: Vec<Instruction>,
}

impl<'a> InlinedAllocator<'a> {
    /// `profile` must have its addresses.
    pub fn find(profile: &Profile, debug: &'a DebugInfo) -> Option<Self> {
        let inlining = &debug.inlining;
        let declarations = inlining.declarations.iter();
        let entries: Vec<bool> = declarations.map(|each| is_entry(&each.name)).collect();
        let frames = (0..inlining.frames.len()).map(FrameId::new);
        let places: Vec<_> = frames.map(|id| place_of(id, inlining, &entries)).collect();
        if !places.iter().flatten().any(|&(_, is_custom)| is_custom) {
            return None;
        }

        let mut addresses = BTreeSet::new();
        for &(node, address) in &profile.addresses {
            if profile.objects.get(profile.nodes[node].object) == debug.object {
                addresses.insert(address);
            }
        }
        let mut instructions = Vec::new();
        for address in addresses {
            let after = debug.addresses.partition_point(|&(at, _)| at <= address);
            if let Some(&(_, Some(frame))) = debug.addresses[..after].last()
                && let Some((place, is_custom)) = places[frame.index()]
            {
                instructions.push(Instruction {
                    address,
                    place,
                    is_custom,
                });
            }
        }
        Some(Self {
            debug,
            instructions,
        })
    }

    /// Debug info under which each instruction is a frame of its own, whose line is its index. A
    /// profile that is read with it has a count for each of them, on any architecture.
    pub fn frame_for_each_instruction(&self) -> DebugInfo {
        let mut numbered = DebugInfo {
            object: self.debug.object.clone(),
            files: self.debug.files.clone(),
            ..DebugInfo::default()
        };
        numbered.inlining.declarations = self.debug.inlining.declarations.clone();
        let mut frames = BTreeMap::new();
        for (index, instruction) in self.instructions.iter().enumerate() {
            numbered.inlining.frames.push(Frame {
                line: index as u32,
                outer: None,
                std_function: None,
                ..self.debug.inlining.frames[instruction.place]
            });
            frames.insert(instruction.address, Some(FrameId::new(index)));
            frames.insert(instruction.address.saturating_add(1), None);
        }
        numbered.addresses = frames.into_iter().collect();
        numbered
    }

    /// `profile` must have been read with [`Self::frame_for_each_instruction`].
    pub fn passes_everything_on(&self, profile: &Profile) -> bool {
        let index_of = |site: &Site| Some(profile.inlining.frames[site.frame?].line as usize);
        let mut runs = vec![0; self.instructions.len()];
        for (site, cost) in profile.sites.iter().zip(profile.site_costs.column(0)) {
            if let Some(index) = index_of(site) {
                runs[index] += cost;
            }
        }

        let allocating = allocating_functions(profile);
        let mut calls = vec![0; self.instructions.len()];
        let mut passed_on: BTreeMap<FrameId, i64> = BTreeMap::new();
        for call in &profile.calls {
            let Some(index) = index_of(&profile.sites[call.site]) else {
                continue;
            };
            calls[index] += call.count;
            if allocating.contains(&name(profile, call.callee)) {
                *passed_on.entry(self.instructions[index].place).or_default() += call.count;
            }
        }

        self.instructions.iter().enumerate().all(|(index, each)| {
            // Valgrind adds the cost of the linker's stub to the instruction that calls it.
            let runs = if calls[index] > 0 {
                calls[index]
            } else {
                runs[index]
            };
            !each.is_custom || runs <= passed_on.get(&each.place).copied().unwrap_or(0)
        })
    }
}

/// Where the allocator around this frame was inlined, and whether the frame is a custom one's code.
/// `entries` says which declarations are entries of an allocator.
fn place_of(frame: FrameId, inlining: &Inlining, entries: &[bool]) -> Option<(FrameId, bool)> {
    let name = |frame: &Frame| inlining.declarations[frame.function].name.as_str();
    let mut stack = inlining.stack(Some(frame));
    let outermost = stack.clone().filter(|each| entries[each.function.index()]);
    let place = outermost.last()?.outer?;
    // Std's code has no frames, so that of `System` counts as the shim's.
    let is_known = is_allocator_shim(name(&inlining.frames[frame]))
        || stack.any(|each| is_of_known_allocator(name(each)));
    Some((place, !is_known))
}

/// The allocators' entries, and the functions that called those once for each call of their own.
fn allocating_functions(profile: &Profile) -> BTreeSet<Cow<'_, str>> {
    let mut calls: BTreeMap<_, i64> = BTreeMap::new();
    let mut times_called: BTreeMap<_, i64> = BTreeMap::new();
    for call in &profile.calls {
        let caller = name(profile, profile.sites[call.site].node);
        let callee = name(profile, call.callee);
        *times_called.entry(callee.clone()).or_default() += call.count;
        *calls.entry((caller, callee)).or_default() += call.count;
    }

    let called = times_called.keys().cloned();
    let mut allocating: BTreeSet<_> = called.filter(|name| is_entry(name)).collect();
    for _ in 0..MOST_HELPERS {
        let mut allocations: BTreeMap<_, i64> = BTreeMap::new();
        for ((caller, callee), count) in &calls {
            if allocating.contains(callee) {
                *allocations.entry(caller).or_default() += count;
            }
        }
        allocations.retain(|&caller, count| times_called.get(caller) == Some(count));
        allocating.extend(allocations.into_keys().cloned());
    }
    allocating
}

fn name(profile: &Profile, node: NodeId) -> Cow<'_, str> {
    normalise(Symbol::split(profile.symbols.get(profile.nodes[node].symbol)).name)
}
