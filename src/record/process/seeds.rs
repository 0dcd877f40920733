//! Finds the code that seeds random numbers from the clock, and tells `preload/seed_clock.rs`.

use std::ops::Range;

use memchr::memmem;
use object::Object;

use crate::source::dwarf::Symbolizer;
use crate::source::executable::Executable;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/seed_clock.so"));
/// The library has room for this many ranges behind its mark.
const MARK: &[u8] = b"seeders go here:";
const MOST_RANGES: usize = 16;
/// The library checks each range at each reading, so ranges this close to each other are joined.
const LARGEST_GAP: u64 = 256;

/// Each with its crate, its name and its file.
const SEEDERS: [(&str, &str, &str); 2] = [
    ("fastrand::", "random_seed", "global_rng.rs"),
    ("foldhash::", "generate_global_seed", "seed.rs"),
];

/// The library as it is to be preloaded for this program. `None` if it needs none.
pub fn library_for(executable: &Executable, symbolizer: &Symbolizer) -> Option<Vec<u8>> {
    let ranges = seeding_code(executable, symbolizer);
    if ranges.is_empty() {
        return None;
    }
    let entry = executable.object()?.entry();
    let mut table = Vec::new();
    for range in ranges.iter().take(MOST_RANGES) {
        table.extend(range.start.wrapping_sub(entry).to_ne_bytes());
        table.extend((range.end - range.start).to_ne_bytes());
    }

    let mut library = LIBRARY.to_vec();
    let start = memmem::find(&library, MARK)? + MARK.len();
    library
        .get_mut(start..start + table.len())?
        .copy_from_slice(&table);
    Some(library)
}

pub fn is_seeder(name: &str) -> bool {
    let mut seeders = SEEDERS.iter();
    seeders
        .any(|(crate_name, function, _)| name.starts_with(crate_name) && name.ends_with(function))
}

fn seeding_code(executable: &Executable, symbolizer: &Symbolizer) -> Vec<Range<u64>> {
    let mut found = Vec::new();
    for (_, function, file) in SEEDERS {
        // Reading all line tables takes a while, and most programs have no such function.
        if !executable.mentions(function) {
            continue;
        }
        // The call that reads the clock is in one of std's files if std's function was inlined.
        for range in symbolizer.code_in_files(vec![file, "/time"]) {
            let functions = symbolizer.functions_at(range.start);
            if functions.iter().any(|each| is_seeder(&each.name)) {
                found.push(range);
            }
        }
    }

    found.sort_by_key(|range| range.start);
    found.dedup_by(|next, kept| {
        let is_close = next.start <= kept.end.saturating_add(LARGEST_GAP);
        if is_close {
            kept.end = kept.end.max(next.end);
        }
        is_close
    });
    found
}
