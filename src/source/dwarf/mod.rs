//! Resolves the addresses that ran to inline frames, through the executable's DWARF.

mod declarations;
mod sections;

use std::collections::BTreeSet;
use std::sync::Arc;

use addr2line::Context;
use addr2line::gimli::AbbreviationsCacheStrategy;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use typed_arena::Arena;

use super::executable::Executable;
use super::paths::{Origin, classify};
use super::symbol::{Symbol, normalise};
use crate::parse::limits::INLINE_DEPTH;
use crate::profile::{
    DebugInfo, Declaration, DeclarationId, FileId, Frame, FrameId, Id, NodeId, Profile, UNKNOWN,
};
use declarations::Declarations;
use sections::{Loader, Reader};

pub struct Resolved {
    pub debug: DebugInfo,
    /// Some split debug info was missing, and with it the inline frames that it holds.
    pub is_incomplete: bool,
}

/// `profile` is read at [`crate::profile::Detail::Addresses`]. `None` without usable debug info.
///
/// With `code_lines`, it also notes every line that has code in a function that ran.
pub fn resolve(executable: &Executable, profile: &Profile, code_lines: bool) -> Option<Resolved> {
    let object = executable.path.to_string_lossy().into_owned();
    let is_own =
        |&&(node, _): &&(NodeId, u64)| profile.objects.get(profile.nodes[node].object) == object;
    let mut addresses: Vec<(u64, NodeId)> = profile
        .addresses
        .iter()
        .filter(is_own)
        .map(|&(node, address)| (address, node))
        .collect();
    addresses.sort_unstable();
    addresses.dedup_by_key(|&mut (address, _)| address);

    let arena = Arena::new();
    let loader = Loader::new(&arena, &executable.path);
    let mut dwarf = loader.load(&executable.object()?).ok()?;
    dwarf.populate_abbreviations_cache(AbbreviationsCacheStrategy::Duplicates);
    let dwarf = Arc::new(dwarf);
    let context = Context::from_arc_dwarf(Arc::clone(&dwarf)).ok()?;
    let mut resolver = Resolver {
        context: &context,
        loader,
        places: Declarations::new(&dwarf),
        files: IndexSet::from_iter([UNKNOWN.to_owned()]),
        is_std: vec![false],
        functions: HashMap::default(),
        declarations: IndexSet::default(),
        frames: IndexSet::default(),
    };

    let mut debug = DebugInfo {
        object,
        ..DebugInfo::default()
    };
    let mut is_declared = vec![false; profile.nodes.len()];
    for &(address, node) in &addresses {
        let frame = resolver.frame(address);
        if debug
            .addresses
            .last()
            .is_none_or(|&(_, last)| last != frame)
        {
            debug.addresses.push((address, frame));
        }
        if !is_declared[node]
            && let Some(outermost) = resolver.stack(frame).last()
        {
            is_declared[node] = true;
            let name =
                normalise(Symbol::split(profile.symbols.get(profile.nodes[node].symbol)).name)
                    .into_owned();
            let first = debug
                .inlining
                .declared
                .entry(name)
                .or_insert(outermost.function);
            // Sibling closures share a name; the first in the source stands for them.
            let line =
                |declaration: &DeclarationId| resolver.declarations[declaration.index()].line;
            *first = std::cmp::min_by_key(*first, outermost.function, line);
        }
    }
    if code_lines {
        let ran = |code: &std::ops::Range<u64>| {
            addresses
                .get(addresses.partition_point(|&(address, _)| address < code.start))
                .is_some_and(|(address, _)| code.contains(address))
        };
        let executed = executable
            .functions()
            .into_iter()
            .map(|(code, _)| code)
            .filter(ran);
        debug.inlining.code_lines = executed.flat_map(|code| resolver.lines_in(code)).collect();
    }
    debug.files = resolver.files.into_iter().collect();
    debug.inlining.declarations = resolver.declarations.into_iter().collect();
    debug.inlining.frames = resolver.frames.into_iter().collect();
    (!debug.inlining.frames.is_empty()).then_some(Resolved {
        debug,
        is_incomplete: resolver.loader.is_incomplete,
    })
}

struct Resolver<'c, 'a> {
    context: &'c Context<Reader<'a>>,
    loader: Loader<'a>,
    places: Declarations<'c, 'a>,
    files: IndexSet<String, RandomState>,
    /// By file.
    is_std: Vec<bool>,
    /// By linkage name.
    functions: HashMap<&'a [u8], DeclarationId>,
    declarations: IndexSet<Declaration, RandomState>,
    frames: IndexSet<Frame, RandomState>,
}

impl Resolver<'_, '_> {
    fn stack(&self, innermost: Option<FrameId>) -> impl Iterator<Item = Frame> {
        let frame = |id: Option<FrameId>| id.map(|id| self.frames[id.index()]);
        std::iter::successors(frame(innermost), move |inner| frame(inner.outer))
    }

    fn file(&mut self, path: Option<&str>) -> FileId {
        let path = path.unwrap_or(UNKNOWN);
        FileId::new(self.files.get_index_of(path).unwrap_or_else(|| {
            self.is_std.push(classify(path, &[]).0 == Origin::Std);
            self.files.insert_full(path.to_owned()).0
        }))
    }

    /// The innermost frame. Inlined frames of std's are most of all, and no view needs them.
    fn frame(&mut self, address: u64) -> Option<FrameId> {
        let mut found = self
            .loader
            .complete(self.context.find_frames(address))
            .ok()?;
        let found: Vec<_> = std::iter::from_fn(|| found.next().ok().flatten())
            .take(INLINE_DEPTH)
            .collect();
        let mut outer = None;
        for frame in found.iter().rev() {
            let file = self.file(frame.location.as_ref().and_then(|location| location.file));
            if outer.is_some() && self.is_std[file] {
                continue;
            }
            let name = frame.function.as_ref()?.name.slice();
            let function = self.functions.get(name).copied().unwrap_or_else(|| {
                let unit = self
                    .loader
                    .complete(self.context.find_dwarf_and_unit(address));
                let place = unit
                    .zip(frame.dw_die_offset)
                    .and_then(|(unit, offset)| self.places.find(unit, offset));
                let declaration = Declaration {
                    name: normalise(&String::from_utf8_lossy(name)).into_owned(),
                    file: self.file(place.as_ref().map(|(path, _)| path.as_str())),
                    line: place.map_or(0, |(_, line)| line),
                };
                let function = DeclarationId::new(self.declarations.insert_full(declaration).0);
                // Bare names, as of C's statics, may stand for several functions.
                self.functions
                    .extend(name.starts_with(b"_").then_some((name, function)));
                function
            });
            let line = frame
                .location
                .as_ref()
                .and_then(|location| location.line)
                .unwrap_or(0);
            outer = Some(FrameId::new(
                self.frames
                    .insert_full(Frame {
                        function,
                        file,
                        line,
                        outer,
                    })
                    .0,
            ));
        }
        outer
    }

    fn lines_in(&mut self, code: std::ops::Range<u64>) -> BTreeSet<(FileId, u32)> {
        let rows = self
            .context
            .find_location_range(code.start, code.end)
            .into_iter()
            .flatten();
        let frames: Vec<Option<FrameId>> = rows.map(|(address, ..)| self.frame(address)).collect();
        let lines = frames
            .into_iter()
            .flat_map(|frame| self.stack(frame))
            .map(|frame| (frame.file, frame.line));
        lines
            .filter(|&(file, line)| line > 0 && !self.is_std[file])
            .collect()
    }
}
