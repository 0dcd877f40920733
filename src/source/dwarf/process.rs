//! Resolves DHAT's addresses, which are those of the running process and not of the executable.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use foldhash::HashMap;

use super::frames::Resolver;
use crate::profile::{DebugInfo, Profile};
use crate::source::executable::Executable;
use crate::source::symbol::Symbol;

/// An executable is loaded at a multiple of this.
const PAGE_BYTES: u64 = 4096;

pub fn add_frames(
    debug: &mut DebugInfo,
    resolver: &mut Resolver,
    symbols: &Executable,
    profile: &Profile,
) {
    let mut addresses: BTreeSet<(u64, &str)> = BTreeSet::new();
    for &(node, address) in &profile.addresses {
        let symbol = profile.symbols.get(profile.nodes[node].symbol);
        addresses.insert((address, Symbol::split(symbol).name));
    }
    let Some(offset) = load_offset(&addresses, symbols) else {
        return;
    };

    let declared = &mut debug.inlining.declared;
    let mut frames = BTreeMap::new();
    for (address, _) in addresses {
        let within = address.checked_sub(offset);
        let Some(frame) = within.and_then(|within| resolver.frame(within)) else {
            continue;
        };
        frames.insert(address, Some(frame));
        // An entry holds until the next one, and the next address may be a library's.
        frames.insert(address.saturating_add(1), None);
        for frame in resolver.stack(Some(frame)) {
            let name = resolver.declaration(frame.function).name.clone();
            declared.entry(name).or_insert(frame.function);
        }
    }
    debug.addresses = frames.into_iter().collect();
}

/// How far the executable was moved when it was loaded, which differs between versions of valgrind.
/// It is the offset that puts the most addresses into a function of their name.
fn load_offset(addresses: &BTreeSet<(u64, &str)>, symbols: &Executable) -> Option<u64> {
    let mut code_of: HashMap<String, Range<u64>> = HashMap::default();
    for (code, names) in symbols.functions() {
        code_of.extend(names.into_iter().map(|name| (name, code.clone())));
    }
    let mut votes: BTreeMap<u64, usize> = BTreeMap::new();
    for &(address, name) in addresses {
        let Some(code) = code_of.get(name) else {
            continue;
        };
        let Some(most) = address.checked_sub(code.start) else {
            continue;
        };
        let least = address.saturating_add(1).saturating_sub(code.end);
        for page in least.div_ceil(PAGE_BYTES)..=most / PAGE_BYTES {
            *votes.entry(page * PAGE_BYTES).or_default() += 1;
        }
    }
    let (offset, _) = votes.into_iter().max_by_key(|&(_, count)| count)?;
    Some(offset)
}
