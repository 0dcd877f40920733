//! Finds where a function is declared, which addr2line does not tell.

use std::path::PathBuf;
use std::rc::Rc;

use addr2line::gimli::{
    self, AttributeValue, DebugInfoOffset, DebuggingInformationEntry, Dwarf, DwoId, Unit,
    UnitHeader, UnitOffset, UnitRef,
};
use foldhash::HashMap;

use super::sections::Reader;
use crate::profile::ClosureKind;

/// An inlined call refers to an abstract function, which may refer to a method's declaration.
/// A longer chain of references is taken for a loop in damaged debug info.
const MOST_HOPS: usize = 4;

pub struct DeclaredAt {
    pub path: String,
    pub line: u32,
    pub kind: ClosureKind,
}

pub struct Declarations<'d, 'a> {
    dwarf: &'d Dwarf<Reader<'a>>,
    headers: Vec<UnitHeader<Reader<'a>>>,
    /// The units that have been parsed, by their index in `headers`.
    units: HashMap<usize, Option<Rc<Unit<Reader<'a>>>>>,
    /// The index of each split unit's skeleton: the part that stays in the executable.
    skeletons: Option<HashMap<DwoId, usize>>,
}

impl<'d, 'a> Declarations<'d, 'a> {
    pub fn new(dwarf: &'d Dwarf<Reader<'a>>) -> Self {
        let mut headers = Vec::new();
        let mut units = dwarf.units();
        while let Ok(Some(header)) = units.next() {
            headers.push(header);
        }
        Self {
            dwarf,
            headers,
            units: HashMap::default(),
            skeletons: None,
        }
    }

    /// Where the function whose entry is at `offset` is declared.
    pub fn find(&mut self, unit: UnitRef<Reader<'a>>, offset: UnitOffset) -> Option<DeclaredAt> {
        self.follow(unit, offset, MOST_HOPS)
    }

    /// Follows references from an entry until one has a file and a line.
    fn follow(
        &mut self,
        unit: UnitRef<Reader<'a>>,
        offset: UnitOffset,
        hops_left: usize,
    ) -> Option<DeclaredAt> {
        let entry = unit.entry(offset).ok()?;
        if let Some(file) = number(&entry, gimli::DW_AT_decl_file)
            && let Some(line) = number(&entry, gimli::DW_AT_decl_line)
        {
            return Some(DeclaredAt {
                path: self.file(unit, file)?,
                line: u32::try_from(line).ok()?,
                kind: closure_kind(unit, &entry),
            });
        }

        let hops_left = hops_left.checked_sub(1)?;
        let reference = entry
            .attr_value(gimli::DW_AT_abstract_origin)
            .or(entry.attr_value(gimli::DW_AT_specification))?;
        match reference {
            AttributeValue::UnitRef(offset) => self.follow(unit, offset, hops_left),
            // With LTO, the abstract function may be in another unit.
            AttributeValue::DebugInfoRef(offset) if unit.dwo_id.is_none() => {
                let other = self.unit_containing(offset)?;
                let offset = offset.to_unit_offset(&other.header)?;
                self.follow(other.unit_ref(self.dwarf), offset, hops_left)
            }
            _ => None,
        }
    }

    fn unit_containing(&mut self, offset: DebugInfoOffset) -> Option<Rc<Unit<Reader<'a>>>> {
        let next = self
            .headers
            .partition_point(|header| header.offset().0 <= offset.0);
        self.unit(next.checked_sub(1)?)
    }

    fn unit(&mut self, index: usize) -> Option<Rc<Unit<Reader<'a>>>> {
        self.units
            .entry(index)
            .or_insert_with(|| self.dwarf.unit(self.headers[index]).ok().map(Rc::new))
            .clone()
    }

    fn file(&mut self, unit: UnitRef<Reader<'a>>, index: u64) -> Option<String> {
        let Some(id) = unit.dwo_id else {
            return file_path(unit, index);
        };
        // A split unit has no table of files, and uses its skeleton's.
        let skeleton = self.skeleton(id)?;
        file_path(skeleton.unit_ref(self.dwarf), index)
    }

    fn skeleton(&mut self, id: DwoId) -> Option<Rc<Unit<Reader<'a>>>> {
        if self.skeletons.is_none() {
            let indexes = 0..self.headers.len();
            let ids = indexes.filter_map(|index| Some((self.unit(index)?.dwo_id?, index)));
            self.skeletons = Some(ids.collect());
        }
        let index = *self.skeletons.as_ref()?.get(&id)?;
        self.unit(index)
    }
}

/// Tells a closure from an `async` block and an `async fn`. Their symbols all say "closure", but
/// the names of their DWARF entries differ.
fn closure_kind<'a>(
    unit: UnitRef<Reader<'a>>,
    entry: &DebuggingInformationEntry<Reader<'a>>,
) -> ClosureKind {
    let name = entry.attr_value(gimli::DW_AT_name);
    match name.and_then(|name| unit.attr_string(name).ok()) {
        Some(name) if name.starts_with(b"{async_fn#") => ClosureKind::AsyncFn,
        Some(name) if name.starts_with(b"{async_block#") => ClosureKind::AsyncBlock,
        _ => ClosureKind::Plain,
    }
}

fn number(entry: &DebuggingInformationEntry<Reader>, name: gimli::DwAt) -> Option<u64> {
    match entry.attr_value(name)? {
        AttributeValue::FileIndex(index) => Some(index),
        value => value.udata_value(),
    }
}

/// Joins the compiler's folder, the file's folder and its name. An absolute part starts anew.
fn file_path(unit: UnitRef<Reader>, index: u64) -> Option<String> {
    let header = unit.line_program.as_ref()?.header();
    let file = header.file(index)?;

    let mut path = PathBuf::new();
    if let Some(compiler_folder) = unit.comp_dir {
        path.push(&*compiler_folder.to_string_lossy());
    }
    // Folder 0 is the compiler's own, which is already there.
    if file.directory_index() != 0
        && let Some(folder) = file.directory(header)
        && let Ok(folder) = unit.attr_string(folder)
    {
        path.push(&*folder.to_string_lossy());
    }
    let name = unit.attr_string(file.path_name()).ok()?;
    path.push(&*name.to_string_lossy());
    Some(path.to_string_lossy().into_owned())
}
