//! The program that runs: its symbols, and whether it is still the same file.

use std::borrow::Cow;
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
        let modified = fs::metadata(&path)?.modified()?;
        let bytes = fs::read(&path)?;
        Ok(Self {
            path,
            bytes,
            modified,
        })
    }

    /// False once a build has replaced it: then nobody knows which of the two ran.
    pub fn is_unchanged(&self) -> bool {
        let Ok(now) = fs::metadata(&self.path) else {
            return false;
        };
        now.len() == self.bytes.len() as u64 && now.modified().ok() == Some(self.modified)
    }

    /// `None` for a script.
    pub fn object(&self) -> Option<object::File<'_>> {
        object::File::parse(&self.bytes[..]).ok()
    }

    /// The code of each function, with its names: several where identical functions were merged.
    pub fn functions(&self) -> Vec<(Range<u64>, Vec<String>)> {
        let Some(object) = self.object() else {
            return Vec::new();
        };
        let mut by_address = BTreeMap::new();
        for symbol in object.symbols() {
            if symbol.kind() != SymbolKind::Text || !symbol.is_definition() {
                continue;
            }
            let code = symbol.address()..symbol.address().saturating_add(symbol.size());
            let (_, names) = by_address.entry(code.start).or_insert((code, Vec::new()));
            if let Ok(name) = symbol.name() {
                names.push(normalise(name).into_owned());
            }
        }
        by_address.into_values().collect()
    }

    /// The functions that the linker has kept.
    pub fn function_names(&self) -> Vec<String> {
        let functions = self.functions().into_iter();
        functions.flat_map(|(_, names)| names).collect()
    }

    /// The code of each function, sorted by address.
    pub fn function_ranges(&self) -> Vec<Range<u64>> {
        let Some(object) = self.object() else {
            return Vec::new();
        };
        let mut ranges = Vec::new();
        for symbol in object.symbols() {
            if symbol.kind() == SymbolKind::Text && symbol.is_definition() && symbol.size() > 0 {
                ranges.push(symbol.address()..symbol.address().saturating_add(symbol.size()));
            }
        }
        ranges.sort_by_key(|code| code.start);
        ranges.dedup_by_key(|code| code.start);
        ranges
    }

    /// The Rust functions that the debug info knows, whether or not they have code of their own.
    pub fn described_functions(&self) -> Vec<String> {
        let strings = self.section(".debug_str").unwrap_or_default();
        strings
            .split(|&byte| byte == 0)
            .filter(|name| name.starts_with(b"_ZN") || name.starts_with(b"_R"))
            .map(|name| normalise(&String::from_utf8_lossy(name)).into_owned())
            .collect()
    }

    /// Whether the debug info has this text in a name.
    pub fn mentions(&self, text: &str) -> bool {
        let strings = self.section(".debug_str").unwrap_or_default();
        memchr::memmem::find(&strings, text.as_bytes()).is_some()
    }

    /// Such a program has no dynamic loader, so no library can be preloaded into it.
    pub fn is_static(&self) -> bool {
        self.section(".text").is_some() && self.section(".interp").is_none()
    }

    /// The compiler that built it, such as `1.95.0 (59807616e 2026-04-14)`.
    pub fn rustc_version(&self) -> Option<String> {
        let comments = self.section(".comment")?;
        let version = comments
            .split(|&byte| byte == 0)
            .find_map(|comment| comment.strip_prefix(b"rustc version "))?;
        Some(String::from_utf8_lossy(version).into_owned())
    }

    pub fn section(&self, name: &str) -> Option<Cow<'_, [u8]>> {
        let object = self.object()?;
        object.section_by_name(name)?.uncompressed_data().ok()
    }
}
