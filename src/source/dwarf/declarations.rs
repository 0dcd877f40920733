//! Where a function is declared, which addr2line does not tell.

use std::rc::Rc;

use addr2line::gimli::{
    self, AttributeValue, DebugInfoOffset, Dwarf, Unit, UnitHeader, UnitOffset, UnitRef,
};
use foldhash::HashMap;

use super::sections::Reader;

/// An inlined call refers to an abstract function, which may refer to a method's declaration.
const MOST_HOPS: usize = 4;

pub struct Declarations<'d, 'a> {
    dwarf: &'d Dwarf<Reader<'a>>,
    headers: Vec<UnitHeader<Reader<'a>>>,
    units: HashMap<usize, Option<Rc<Unit<Reader<'a>>>>>,
    /// By split unit: the index of its skeleton, which has its file table.
    skeletons: Option<HashMap<gimli::DwoId, usize>>,
}

impl<'d, 'a> Declarations<'d, 'a> {
    pub fn new(dwarf: &'d Dwarf<Reader<'a>>) -> Self {
        let mut units = dwarf.units();
        let headers = std::iter::from_fn(|| units.next().ok().flatten()).collect();
        Self {
            dwarf,
            headers,
            units: HashMap::default(),
            skeletons: None,
        }
    }

    /// The file and line of the function whose entry is at `offset`.
    pub fn find(&mut self, unit: UnitRef<Reader<'a>>, offset: UnitOffset) -> Option<(String, u32)> {
        self.follow(unit, offset, MOST_HOPS)
    }

    fn follow(
        &mut self,
        unit: UnitRef<Reader<'a>>,
        offset: UnitOffset,
        hops: usize,
    ) -> Option<(String, u32)> {
        let entry = unit.entry(offset).ok()?;
        let number = |name| {
            entry.attr_value(name).and_then(|value| match value {
                AttributeValue::FileIndex(index) => Some(index),
                value => value.udata_value(),
            })
        };
        if let (Some(file), Some(line)) = (
            number(gimli::DW_AT_decl_file),
            number(gimli::DW_AT_decl_line),
        ) {
            return Some((self.file(unit, file)?, u32::try_from(line).ok()?));
        }
        let hops = hops.checked_sub(1)?;
        match entry
            .attr_value(gimli::DW_AT_abstract_origin)
            .or(entry.attr_value(gimli::DW_AT_specification))?
        {
            AttributeValue::UnitRef(offset) => self.follow(unit, offset, hops),
            // With LTO, the abstract function may be in another unit.
            AttributeValue::DebugInfoRef(offset) if unit.dwo_id.is_none() => {
                let other = self.unit_at(offset)?;
                self.follow(
                    other.unit_ref(self.dwarf),
                    offset.to_unit_offset(&other.header)?,
                    hops,
                )
            }
            _ => None,
        }
    }

    fn unit_at(&mut self, offset: DebugInfoOffset) -> Option<Rc<Unit<Reader<'a>>>> {
        let after = self
            .headers
            .partition_point(|header| header.offset().0 <= offset.0);
        self.unit(after.checked_sub(1)?)
    }

    fn unit(&mut self, index: usize) -> Option<Rc<Unit<Reader<'a>>>> {
        self.units
            .entry(index)
            .or_insert_with(|| self.dwarf.unit(self.headers[index]).ok().map(Rc::new))
            .clone()
    }

    fn file(&mut self, unit: UnitRef<Reader<'a>>, index: u64) -> Option<String> {
        let Some(id) = unit.dwo_id else {
            return path(unit, index);
        };
        if self.skeletons.is_none() {
            self.skeletons = Some(
                (0..self.headers.len())
                    .filter_map(|at| Some((self.unit(at)?.dwo_id?, at)))
                    .collect(),
            );
        }
        let skeleton = self.unit(*self.skeletons.as_ref()?.get(&id)?)?;
        path(skeleton.unit_ref(self.dwarf), index)
    }
}

fn path(unit: UnitRef<Reader>, index: u64) -> Option<String> {
    let header = unit.line_program.as_ref()?.header();
    let file = header.file(index)?;
    let folder = file
        .directory(header)
        .filter(|_| file.directory_index() != 0)
        .and_then(|folder| unit.attr_string(folder).ok());
    let parts = [
        unit.comp_dir,
        folder,
        Some(unit.attr_string(file.path_name()).ok()?),
    ];
    let path: std::path::PathBuf = parts
        .into_iter()
        .flatten()
        .map(|part| part.to_string_lossy().into_owned())
        .collect();
    Some(path.to_string_lossy().into_owned())
}
