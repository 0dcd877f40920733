//! Loads DWARF from an executable, and from the `.dwp` or `.dwo` files that it was split into.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use addr2line::gimli::{self, Dwarf, DwarfPackage, EndianSlice, RunTimeEndian, SectionId};
use addr2line::{LookupContinuation, LookupResult, SplitDwarfLoad};
use object::{Object, ObjectSection};
use typed_arena::Arena;

pub type Reader<'a> = EndianSlice<'a, RunTimeEndian>;

pub struct Loader<'a> {
    /// Owns what was read or unpacked, for as long as the readers borrow it.
    arena: &'a Arena<Vec<u8>>,
    folder: PathBuf,
    package: Option<DwarfPackage<Reader<'a>>>,
    /// Some split debug info could not be found.
    pub is_incomplete: bool,
}

impl<'a> Loader<'a> {
    pub fn new(arena: &'a Arena<Vec<u8>>, executable: &Path) -> Self {
        let folder = executable.parent().unwrap_or(executable).to_owned();
        let mut loader = Self {
            arena,
            folder,
            package: None,
            is_incomplete: false,
        };
        loader.package = loader
            .open(&executable.with_added_extension("dwp"))
            .and_then(|file| {
                DwarfPackage::load(
                    |id| loader.section(&file, id.dwo_name()),
                    loader.section(&file, None).ok()?,
                )
                .ok()
            });
        loader
    }

    pub fn load(&self, file: &object::File<'a>) -> gimli::Result<Dwarf<Reader<'a>>> {
        Dwarf::load(|id: SectionId| self.section(file, Some(id.name())))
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
                    let split = self.split(&load);
                    self.is_incomplete |= split.is_none();
                    lookup = continuation.resume(split.map(Arc::new));
                }
            }
        }
    }

    fn split(&self, load: &SplitDwarfLoad<Reader<'a>>) -> Option<Dwarf<Reader<'a>>> {
        if let Some(Ok(Some(unit))) = self
            .package
            .as_ref()
            .map(|package| package.find_cu(load.dwo_id, &load.parent))
        {
            return Some(unit);
        }
        let base = load.comp_dir.map_or(self.folder.clone(), |folder| {
            folder.to_string_lossy().as_ref().into()
        });
        let file = self.open(&base.join(load.path?.to_string_lossy().as_ref()))?;
        let mut dwarf = Dwarf::load(|id: SectionId| self.section(&file, id.dwo_name())).ok()?;
        dwarf.make_dwo(&load.parent);
        // A file left by another build has another id.
        let unit = dwarf.unit(dwarf.units().next().ok()??).ok()?;
        (unit.dwo_id == Some(load.dwo_id)).then_some(dwarf)
    }

    fn open(&self, path: &Path) -> Option<object::File<'a>> {
        let bytes = path.is_file().then(|| std::fs::read(path).ok())??;
        object::File::parse(&self.arena.alloc(bytes)[..]).ok()
    }

    fn section(&self, file: &object::File<'a>, name: Option<&str>) -> gimli::Result<Reader<'a>> {
        let bytes: &'a [u8] =
            match name.and_then(|name| file.section_by_name(name)?.uncompressed_data().ok()) {
                Some(Cow::Borrowed(bytes)) => bytes,
                Some(Cow::Owned(bytes)) => self.arena.alloc(bytes),
                None => &[],
            };
        Ok(EndianSlice::new(
            bytes,
            if file.is_little_endian() {
                RunTimeEndian::Little
            } else {
                RunTimeEndian::Big
            },
        ))
    }
}
