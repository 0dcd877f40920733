//! Looks addresses up, and interns the frames, functions and files that it finds.

use std::ops::Range;

use addr2line::Context;
use addr2line::gimli::UnitOffset;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::declarations::{Declarations, DeclaredAt};
use super::sections::{Loader, Reader};
use crate::profile::{
    DebugInfo, Declaration, DeclarationId, FileId, Frame, FrameId, Id, InliningTables, StdChainId,
    StdFunctionId, UNKNOWN,
};
use crate::source::paths::{Origin, classify};
use crate::source::symbol::normalise;

/// A function that has code at some address, be it inlined or not.
#[derive(Clone, Debug)]
pub struct SourceFunction {
    pub name: String,
    /// Where that code is.
    pub file: String,
}

pub struct Resolver<'r, 'c, 'a> {
    context: &'c Context<Reader<'a>>,
    loader: &'r mut Loader<'a>,
    declarations: &'r mut Declarations<'c, 'a>,
    files: IndexSet<String, RandomState>,
    /// For each of `files`, whether it is std's.
    is_std: Vec<bool>,
    tables: InliningTables,
    by_mangled_name: HashMap<&'a [u8], DeclarationId>,
    std_by_mangled_name: HashMap<&'a [u8], StdFunctionId>,
}

impl<'r, 'c, 'a> Resolver<'r, 'c, 'a> {
    pub fn new(
        context: &'c Context<Reader<'a>>,
        loader: &'r mut Loader<'a>,
        declarations: &'r mut Declarations<'c, 'a>,
    ) -> Self {
        Self {
            context,
            loader,
            declarations,
            files: IndexSet::from_iter([UNKNOWN.to_owned()]),
            is_std: vec![false],
            tables: InliningTables::default(),
            by_mangled_name: HashMap::default(),
            std_by_mangled_name: HashMap::default(),
        }
    }

    /// The innermost frame at `address`, from which the others can be reached.
    pub fn frame(&mut self, address: u64) -> Option<FrameId> {
        let mut innermost: Option<Frame> = None;
        let mut std_names = Vec::new();
        for found in self.look_up(address).iter().rev() {
            let location = found.location.as_ref();
            let file = self.file(location.and_then(|location| location.file));
            // Most inlined frames are std's, and views need only the names of the innermost ones.
            if innermost.is_some() && self.is_std[file] {
                let function = found.function.as_ref();
                std_names.extend(function.map(|function| function.name.slice()));
                continue;
            }
            let name = found.function.as_ref()?.name.slice();
            std_names.clear();
            innermost = Some(Frame {
                function: self.function(name, address, found.dw_die_offset),
                file,
                line: location.and_then(|location| location.line).unwrap_or(0),
                outer: innermost.map(|outer| self.intern(outer)),
                std_function: None,
                std_chain: None,
            });
        }
        let mut frame = innermost?;
        let mut std_functions = std_names.into_iter().map(|name| self.std_function(name));
        frame.std_function = std_functions.next();
        let chain: Vec<StdFunctionId> = std_functions.collect();
        if !chain.is_empty() {
            frame.std_chain = Some(StdChainId::intern(&mut self.tables.std_chains, chain));
        }
        Some(self.intern(frame))
    }

    fn intern(&mut self, frame: Frame) -> FrameId {
        FrameId::intern(&mut self.tables.frames, frame)
    }

    fn std_function(&mut self, mangled: &'a [u8]) -> StdFunctionId {
        *self.std_by_mangled_name.entry(mangled).or_insert_with(|| {
            let name = normalise(&String::from_utf8_lossy(mangled)).into_owned();
            StdFunctionId::intern(&mut self.tables.std_functions, name)
        })
    }

    /// Every function at `address`, innermost first. Unlike [`Self::frame`], it keeps std's.
    pub fn functions_at(&mut self, address: u64) -> Vec<SourceFunction> {
        let mut functions = Vec::new();
        for found in self.look_up(address) {
            let Some(function) = found.function else {
                continue;
            };
            let file = found.location.and_then(|location| location.file);
            functions.push(SourceFunction {
                name: normalise(&function.name.to_string_lossy()).into_owned(),
                file: file.unwrap_or(UNKNOWN).to_owned(),
            });
        }
        functions
    }

    /// DWARF's frames at `address`, innermost first.
    fn look_up(&mut self, address: u64) -> Vec<addr2line::Frame<'c, Reader<'a>>> {
        let mut frames = Vec::new();
        let Ok(mut found) = self.loader.complete(self.context.find_frames(address)) else {
            return frames;
        };
        while frames.len() < Frame::MOST_NESTED
            && let Ok(Some(frame)) = found.next()
        {
            frames.push(frame);
        }
        frames
    }

    /// Interns a function that has code at `address`, and its DWARF entry at `entry`.
    fn function(
        &mut self,
        name: &'a [u8],
        address: u64,
        entry: Option<UnitOffset>,
    ) -> DeclarationId {
        if let Some(&function) = self.by_mangled_name.get(name) {
            return function;
        }
        let place = self.place(address, entry);
        let declaration = Declaration {
            name: normalise(&String::from_utf8_lossy(name)).into_owned(),
            file: self.file(place.as_ref().map(|place| place.path.as_str())),
            line: place.as_ref().map_or(0, |place| place.line),
            kind: place.map(|place| place.kind).unwrap_or_default(),
        };
        let function = DeclarationId::intern(&mut self.tables.declarations, declaration);
        // A name that is not mangled may stand for several functions, as C's statics do.
        if name.starts_with(b"_") {
            self.by_mangled_name.insert(name, function);
        }
        function
    }

    fn place(&mut self, address: u64, entry: Option<UnitOffset>) -> Option<DeclaredAt> {
        let lookup = self.context.find_dwarf_and_unit(address);
        let unit = self.loader.complete(lookup)?;
        self.declarations.find(unit, entry?)
    }

    fn file(&mut self, path: Option<&str>) -> FileId {
        let path = path.unwrap_or(UNKNOWN);
        if let Some(index) = self.files.get_index_of(path) {
            return FileId::new(index);
        }
        let (origin, _) = classify(path, &[]);
        self.is_std.push(origin == Origin::Std);
        FileId::intern(&mut self.files, path.to_owned())
    }

    /// `innermost`, and then each frame that it was inlined into.
    pub fn stack(&self, innermost: Option<FrameId>) -> impl Iterator<Item = &Frame> {
        std::iter::successors(self.get(innermost), |inner| self.get(inner.outer))
    }

    fn get(&self, frame: Option<FrameId>) -> Option<&Frame> {
        self.tables.frames.get_index(frame?.index())
    }

    pub fn declaration(&self, function: DeclarationId) -> &Declaration {
        &self.tables.declarations[function.index()]
    }

    pub fn is_std(&self, function: DeclarationId) -> bool {
        self.is_std[self.declaration(function).file]
    }

    /// The lines outside std that have instructions in `code`. A line may come several times.
    pub fn lines_in(&mut self, code: Range<u64>) -> Vec<(FileId, u32)> {
        let mut lines = Vec::new();
        let Ok(rows) = self.context.find_location_range(code.start, code.end) else {
            return lines;
        };
        for (address, ..) in rows {
            let innermost = self.frame(address);
            for frame in self.stack(innermost) {
                if frame.line > 0 && !self.is_std[frame.file] {
                    lines.push((frame.file, frame.line));
                }
            }
        }
        lines
    }

    /// The code whose innermost line is in a file whose path has one of these parts.
    pub fn code_in_files(&self, parts: &[&str]) -> Vec<Range<u64>> {
        let is_wanted = |file: &str| parts.iter().any(|part| file.contains(part));
        let rows = self.context.find_location_range(0, u64::MAX).into_iter();
        rows.flatten()
            .filter(|(_, _, place)| place.file.is_some_and(is_wanted))
            .map(|(start, length, _)| start..start.saturating_add(length))
            .collect()
    }

    pub fn is_incomplete(&self) -> bool {
        self.loader.is_incomplete
    }

    /// Hands over the tables that the ids given out so far point into.
    pub fn move_tables_into(self, debug: &mut DebugInfo) {
        debug.files = self.files.into_iter().collect();
        self.tables.move_into(&mut debug.inlining);
    }
}
