//! Recognises the library functions that advice is about, and says which of them each site is in.

use std::sync::LazyLock;

use rayon::iter::{IntoParallelIterator, IntoParallelRefIterator, ParallelIterator};
use regex::bytes::RegexSet;

use crate::analysis::code::attribution::Attribution;
use crate::analysis::heap::allocations;
use crate::analysis::{Analysis, NameId, Place};
use crate::profile::{FileId, Frame, Id, Site};
use crate::source::libc::is_variant;
use crate::source::paths::Origin;
use crate::source::symbol::without_generics;

bitflags::bitflags! {
    /// What a function does, as far as advice cares.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u32 {
        const SIP_HASH = 1;
        const MAP = 1 << 1;
        const GROWTH = 1 << 2;
        const ALLOCATE = 1 << 3;
        const REALLOCATE = 1 << 4;
        const FREE = 1 << 5;
        /// Where glibc's `malloc` goes if no block of that size was freed just before.
        const FRESH_BLOCK = 1 << 6;
        const ZEROED_BLOCK = 1 << 7;
        const DROP_OF_MANY = 1 << 8;
        const COPY = 1 << 9;
        const SHIFT = 1 << 10;
        const CLONE = 1 << 11;
        const READ = 1 << 12;
        const WRITE = 1 << 13;
        const OPEN = 1 << 14;
        const FILE = 1 << 15;
        const STANDARD_OUTPUT = 1 << 16;
        /// It reads or writes as much at a time as it can.
        const BULK_IO = 1 << 17;
        const FLUSH = 1 << 18;
        const FORMAT = 1 << 19;
        const PLAIN_DISPLAY = 1 << 20;
        const FANCY_DISPLAY = 1 << 21;
        /// Where formatted text goes.
        const SINK = 1 << 22;
        const SET_UP = 1 << 23;
        const STD = 1 << 24;
        /// Usually derived. The line to change is the one that leads to it.
        const BOILERPLATE = 1 << 25;
    }
}

/// They match a name as [`without_generics`] spells it, which is the same in both manglings except
/// for the order of trait and type in an `impl` block.
const PATTERNS: &[(Marks, &str)] = &[
    (
        Marks::SIP_HASH,
        r"^core::hash::sip::|^std::.*::DefaultHasher\b|^std::.*::RandomState as ",
    ),
    (
        Marks::MAP,
        r"^(hashbrown|indexmap|linked_hash_map|hashlink|dashmap|std::collections::hash)::",
    ),
    (
        Marks::GROWTH,
        r"^alloc::raw_vec::.*(grow|do_reserve_and_handle|reserve_for_push)",
    ),
    (Marks::GROWTH, r"^hashbrown::.*::reserve_rehash"),
    (Marks::FRESH_BLOCK, r"^_int_malloc$"),
    (Marks::ZEROED_BLOCK, r"calloc|alloc_zeroed$"),
    (
        Marks::DROP_OF_MANY,
        r"^alloc::(vec|collections)::.* as core::ops::drop::Drop::drop$",
    ),
    (
        Marks::DROP_OF_MANY,
        r"::(drop_elements|Vec::clear|Vec::truncate)$",
    ),
    (
        Marks::SHIFT,
        r"^alloc::(vec::Vec|string::String)::(try_)?(remove|insert|insert_mut)$",
    ),
    (
        Marks::CLONE,
        r"Clone(::clone| for .*::clone)$|^alloc::.*::(to_vec|to_owned)$",
    ),
    (Marks::FILE, r"^&?std::fs::File\b"),
    (
        Marks::STANDARD_OUTPUT,
        r"^&?std::io::stdio::(Stdout|Stderr|_e?print)",
    ),
    (
        Marks::BULK_IO,
        r"^std::io::buffered::|^std::io::copy::|^std::fs::(read|write|copy)",
    ),
    (Marks::BULK_IO, r"::(default_)?read_to_(end|string)$"),
    (Marks::FLUSH, r"io::Write::flush$"),
    (Marks::FORMAT, r"^(core::fmt::write|alloc::fmt::format)\b"),
    (
        Marks::PLAIN_DISPLAY,
        r"^([iu]\d+|[iu]size|str|char) as core::fmt::Display::fmt$",
    ),
    (
        Marks::PLAIN_DISPLAY,
        r"^core::fmt::num::imp::|^core::fmt::Formatter::pad$",
    ),
    (
        Marks::FANCY_DISPLAY,
        r"^core::fmt::(float|builders)::|^core::num::flt2dec::|^core::time::",
    ),
    (
        Marks::FANCY_DISPLAY,
        r"core::fmt::(Debug|\w+Hex|\w+Exp|Binary|Octal|Pointer)\b|::write_char$",
    ),
    (Marks::SINK, r"::(write_str|write_all)$"),
    (
        Marks::SET_UP,
        r"^(fancy_)?regex(_lite)?::.*Regex(Set)?(::new|Builder::build)$",
    ),
    (
        Marks::SET_UP,
        r"^aho_corasick::.*AhoCorasick(::new|Builder::build)$",
    ),
    (
        Marks::SET_UP,
        r"^globset::.*(compile_matcher|GlobSetBuilder::build)$|^glob::Pattern::new$",
    ),
    (
        Marks::SET_UP,
        r"^scraper::.*Selector::parse$|^reqwest::.*ClientBuilder::build$",
    ),
    (Marks::STD, r"^(core|alloc|std)::"),
    (
        Marks::BOILERPLATE,
        r" as core::(hash::Hash::hash|clone::Clone::clone|alloc::.*Alloc::\w+)$",
    ),
];

const LIBC: &[(Marks, &str)] = &[
    (Marks::COPY, "memcpy"),
    (Marks::COPY, "memmove"),
    (Marks::READ, "read"),
    (Marks::WRITE, "write"),
    (Marks::WRITE, "writev"),
    (Marks::OPEN, "open"),
    (Marks::OPEN, "open64"),
];

static PATTERN_SET: LazyLock<RegexSet> = LazyLock::new(|| {
    let patterns = PATTERNS
        .iter()
        .map(|(_, pattern)| format!("(?-u:{pattern})"));
    RegexSet::new(patterns).expect("valid patterns")
});

impl Marks {
    pub const ALLOCATOR: Self = Self::ALLOCATE.union(Self::REALLOCATE).union(Self::FREE);

    fn of(name: &str) -> Self {
        let bare = without_generics(name);
        let mut marks = Self::empty();
        for index in PATTERN_SET.matches(bare.as_bytes()) {
            marks |= PATTERNS[index].0;
        }
        for &(mark, routine) in LIBC {
            if name == routine || is_variant(name, routine) {
                marks |= mark;
            }
        }
        if allocations::is_entry(name) {
            let is_resize = name.contains("realloc") || name.contains("rallocx");
            marks |= if is_resize {
                Self::REALLOCATE
            } else {
                Self::ALLOCATE
            };
        }
        marks.set(Self::FREE, allocations::is_exit(name));
        marks
    }
}

/// What is known about the code at a site, or at a call with its callee.
#[derive(Clone, Copy, Default)]
pub struct Spot {
    /// The user's line, and the function that it is a line of.
    pub line: Option<(Place, NameId)>,
    /// Of all the functions that lie between that line and the instruction.
    pub marks: Marks,
    /// A file of the outermost of them that is a dependency's.
    pub dependency: Option<FileId>,
}

impl Spot {
    pub fn place(&self) -> Option<Place> {
        self.line.map(|(place, _)| place)
    }

    /// The user chooses how to call a map or when to build a regex, whichever crate has them.
    pub fn is_users_choice(&self) -> bool {
        self.marks.intersects(Marks::MAP | Marks::SET_UP)
    }

    /// The same spot, one function further in.
    fn inside(mut self, analysis: &Analysis, marks: Marks, file: FileId) -> Self {
        self.marks |= marks;
        if !self.is_users_choice() && analysis.paths.origin(file) == Origin::Dependency {
            self.dependency = self.dependency.or(Some(file));
        }
        self
    }
}

pub struct Spots {
    pub of_site: Vec<Spot>,
    pub of_edge: Vec<Spot>,
    pub of_function: Vec<Marks>,
}

impl Spots {
    pub fn new(analysis: &Analysis) -> Self {
        let (profile, functions) = (&analysis.profile, &analysis.functions);
        let names = Vec::from_iter(functions.name_ids()).into_par_iter();
        let of_name: Vec<Marks> = names.map(|name| Marks::of(functions.text(name))).collect();
        let of_function: Vec<Marks> = functions
            .ids()
            .map(|id| of_name[functions.get(id).name])
            .collect();
        let std_functions = profile.inlining.std_functions.par_iter();
        let of_std: Vec<Marks> = std_functions
            .map(|name| Marks::of(name) | Marks::STD)
            .collect();
        let attribution = Attribution::to_users_lines(analysis);
        let of_frame = of_frames(analysis, &attribution, &of_name);

        let in_function = |spot: Spot, function| {
            let mut file = FileId::UNKNOWN;
            if analysis.origin(function) == Origin::Dependency {
                file = analysis.place(function).file;
            }
            spot.inside(analysis, of_function[function], file)
        };
        let of_site = profile.sites.par_iter().map(|site| {
            let mut spot = site
                .frame
                .map_or_else(Spot::default, |frame| of_frame[frame]);
            if spot.line.is_none() && !spot.marks.contains(Marks::BOILERPLATE) {
                spot.line = attribution.code(site).map(|code| (code.place, code.name));
            }
            let host = analysis.function_at(site);
            if spot.line.is_none() || of_function[host].contains(Marks::BOILERPLATE) {
                spot = in_function(Spot { line: None, ..spot }, host);
            }
            spot.marks |= inlined_std(analysis, site, &of_std);
            spot
        });
        let of_site: Vec<Spot> = of_site.collect();
        let edges = analysis.edges().iter();
        Self {
            of_edge: edges
                .map(|edge| in_function(of_site[edge.site], edge.callee))
                .collect(),
            of_site,
            of_function,
        }
    }
}

/// A frame comes after the one that it was inlined into, so one pass is enough.
fn of_frames(analysis: &Analysis, attribution: &Attribution, of_name: &[Marks]) -> Vec<Spot> {
    let frames: &[Frame] = &analysis.profile.inlining.frames;
    let mut spots: Vec<Spot> = Vec::with_capacity(frames.len());
    for frame in frames {
        let name = analysis.functions.declared_name(frame.function);
        let marks = of_name[name.index()];
        let outer = frame
            .outer
            .map_or_else(Spot::default, |outer| spots[outer.index()]);
        if !attribution.is_users(frame) || marks.contains(Marks::BOILERPLATE) {
            spots.push(outer.inside(analysis, marks, frame.file));
            continue;
        }
        // The compiler gives some of std's code the line that inlined it.
        let is_std = analysis.is_declared_in_std(frame);
        spots.push(Spot {
            line: Some((Place::new(frame.file, frame.line), name)),
            marks: if is_std { marks } else { Marks::empty() },
            dependency: None,
        });
    }
    spots
}

fn inlined_std(analysis: &Analysis, site: &Site, of_std: &[Marks]) -> Marks {
    let inlining = &analysis.profile.inlining;
    let Some(frame) = inlining.stack(site.frame).next() else {
        return Marks::empty();
    };
    let chain = frame
        .std_chain
        .iter()
        .flat_map(|&id| &inlining.std_chains[id]);
    frame
        .std_function
        .iter()
        .chain(chain)
        .map(|&id| of_std[id.index()])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_argument_gives_no_mark() {
        for (name, is_hasher) in [
            (
                "<core::hash::sip::Hasher<S> as core::hash::Hasher>::write",
                true,
            ),
            (
                "<std::hash::random::RandomState as core::hash::BuildHasher>::hash_one::<&u8>",
                true,
            ),
            (
                "<hashbrown::map::HashMap<u8, u8, std::hash::random::RandomState>>::insert",
                false,
            ),
            (
                "core::ptr::drop_in_place::<core::hash::sip::SipHasher13>",
                false,
            ),
        ] {
            assert_eq!(
                Marks::of(name).contains(Marks::SIP_HASH),
                is_hasher,
                "{name}"
            );
        }
    }
}
