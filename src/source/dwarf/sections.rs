//! Loads DWARF from an executable, and from the `.dwp` or `.dwo` files that it was split into.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use addr2line::gimli::{self, Dwarf, DwarfPackage, EndianSlice, RunTimeEndian};
use addr2line::{LookupContinuation, LookupResult, SplitDwarfLoad};
use object::{Object, ObjectSection};
use typed_arena::Arena;

pub type Reader<'a> = EndianSlice<'a, RunTimeEndian>;

pub struct Loader<'a> {
    /// Owns what was read or unpacked, for as long as the readers borrow it.
    arena: &'a Arena<Vec<u8>>,
    executable_folder: PathBuf,
    /// The `.dwp` file beside the executable, which holds all of its split units.
    package: Option<DwarfPackage<Reader<'a>>>,
    /// Some split debug info could not be found.
    pub is_incomplete: bool,
}

impl<'a> Loader<'a> {
    pub fn new(arena: &'a Arena<Vec<u8>>, executable: &Path) -> Self {
        let mut loader = Self {
            arena,
            executable_folder: executable.parent().unwrap_or(executable).to_owned(),
            package: None,
            is_incomplete: false,
        };
        loader.package = loader.load_package(&executable.with_added_extension("dwp"));
        loader
    }

    fn load_package(&self, path: &Path) -> Option<DwarfPackage<Reader<'a>>> {
        let file = self.open(path)?;
        let empty = self.section(&file, None).ok()?;
        DwarfPackage::load(|id| self.section(&file, id.dwo_name()), empty).ok()
    }

    pub fn load(&self, file: &object::File<'a>) -> gimli::Result<Dwarf<Reader<'a>>> {
        Dwarf::load(|id| self.section(file, Some(id.name())))
    }

    /// Finishes a lookup, loading the split units that it asks for.
    pub fn complete<L: LookupContinuation<Buf = Reader<'a>>>(
        &mut self,
        mut lookup: LookupResult<L>,
    ) -> L::Output {
        loop {
            match lookup {
                LookupResult::Output(output) => return output,
                LookupResult::Load { load, continuation } => {
                    let unit = self.load_split_unit(&load);
                    self.is_incomplete |= unit.is_none();
                    lookup = continuation.resume(unit.map(Arc::new));
                }
            }
        }
    }

    fn load_split_unit(&self, wanted: &SplitDwarfLoad<Reader<'a>>) -> Option<Dwarf<Reader<'a>>> {
        if let Some(package) = &self.package
            && let Ok(Some(unit)) = package.find_cu(wanted.dwo_id, &wanted.parent)
        {
            return Some(unit);
        }

        let folder = match wanted.comp_dir {
            Some(folder) => PathBuf::from(&*folder.to_string_lossy()),
            None => self.executable_folder.clone(),
        };
        let file = self.open(&folder.join(&*wanted.path?.to_string_lossy()))?;
        let mut dwarf = Dwarf::load(|id| self.section(&file, id.dwo_name())).ok()?;
        dwarf.make_dwo(&wanted.parent);

        // A file left by another build has another id.
        let header = dwarf.units().next().ok()??;
        if dwarf.unit(header).ok()?.dwo_id != Some(wanted.dwo_id) {
            return None;
        }
        Some(dwarf)
    }

    fn open(&self, path: &Path) -> Option<object::File<'a>> {
        // Reading a pipe or a device might never end.
        if !path.is_file() {
            return None;
        }
        let bytes: &'a [u8] = self.arena.alloc(fs::read(path).ok()?);
        object::File::parse(bytes).ok()
    }

    /// A section that is missing is empty. This never fails, but gimli wants a `Result`.
    fn section(&self, file: &object::File<'a>, name: Option<&str>) -> gimli::Result<Reader<'a>> {
        let data = name.and_then(|name| file.section_by_name(name)?.uncompressed_data().ok());
        let bytes: &'a [u8] = match data {
            Some(Cow::Borrowed(bytes)) => bytes,
            Some(Cow::Owned(bytes)) => self.arena.alloc(bytes),
            None => &[],
        };
        let endian = if file.is_little_endian() {
            RunTimeEndian::Little
        } else {
            RunTimeEndian::Big
        };
        Ok(EndianSlice::new(bytes, endian))
    }
}
