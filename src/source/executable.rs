//! The program that runs: its symbols, and whether it is still the same file.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::symbol::normalise;

/// An executable as it was read before the run.
pub struct Executable {
    /// With no symbolic links, as valgrind names it.
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub modified: SystemTime,
}

impl Executable {
    pub fn read(path: &Path) -> io::Result<Self> {
        let path = path.canonicalize()?;
        Ok(Self {
            modified: fs::metadata(&path)?.modified()?,
            bytes: fs::read(&path)?,
            path,
        })
    }

    /// False once a build has replaced it: then nobody knows which of the two ran.
    pub fn is_unchanged(&self) -> bool {
        let is_same = |now: fs::Metadata| {
            now.len() == self.bytes.len() as u64 && now.modified().ok() == Some(self.modified)
        };
        fs::metadata(&self.path).is_ok_and(is_same)
    }

    /// `None` for a script.
    pub fn object(&self) -> Option<object::File<'_>> {
        object::File::parse(&self.bytes[..]).ok()
    }

    /// The code of each function, with its names: several where identical functions were merged.
    pub fn functions(&self) -> Vec<(Range<u64>, Vec<String>)> {
        let mut by_address: BTreeMap<u64, (Range<u64>, Vec<String>)> = BTreeMap::new();
        let object = self.object();
        let symbols = object.iter().flat_map(|object| object.symbols());
        for symbol in
            symbols.filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_definition())
        {
            let code = symbol.address()..symbol.address().saturating_add(symbol.size());
            let (_, names) = by_address.entry(code.start).or_insert((code, Vec::new()));
            names.extend(symbol.name().map(|name| normalise(name).into_owned()));
        }
        by_address.into_values().collect()
    }

    /// The Rust functions that the debug info knows, whether or not they have code of their own.
    pub fn described_functions(&self) -> Vec<String> {
        let strings = self.object().and_then(|object| {
            object
                .section_by_name(".debug_str")?
                .uncompressed_data()
                .ok()
        });
        let strings = strings
            .iter()
            .flat_map(|strings| strings.split(|&byte| byte == 0));
        let mangled = strings.filter(|name| name.starts_with(b"_ZN") || name.starts_with(b"_R"));
        mangled
            .map(|name| normalise(&String::from_utf8_lossy(name)).into_owned())
            .collect()
    }
}
