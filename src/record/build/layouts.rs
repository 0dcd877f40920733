//! Links a program again, with its functions in another order each time.
//!
//! Where the linker puts a function can move a time by a third, and repeating a run does not
//! average that out. The build had lld pack the inputs of its link, so nothing is compiled again.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::sync::{Arc, OnceLock};

use object::{Object, ObjectSymbol, SymbolKind};
use tempfile::{NamedTempFile, TempDir, TempPath};

use super::cargo::{archive_prefix, ask_rustc};
use super::launch::Build;
use crate::source::executable::Executable;

/// Most benchmarks need no more layouts than these, which are kept on disk for the next one.
const KEPT: usize = 16;

pub struct Layouts {
    linker: Linker,
    /// The functions of the ordinary executable.
    functions: Vec<Range<u64>>,
    kept: [OnceLock<Arc<Layout>>; KEPT],
}

pub struct Layout {
    pub program: TempPath,
    entry: u64,
    /// The code of each function, and where that starts in the ordinary executable.
    moves: Vec<(Range<u64>, u64)>,
}

struct Linker {
    program: PathBuf,
    _unpacked: TempDir,
    inputs: PathBuf,
    /// That of the ordinary executable, beside which a program may look for files.
    output_folder: PathBuf,
}

impl Layouts {
    /// `None` unless an archive of this build gives the very code of the executable.
    pub fn find(build: &Build, executable: &Executable) -> Option<Self> {
        let prefix = archive_prefix(&build.package, &build.cargo_target.name);
        let mut archives = Vec::from_iter(fs::read_dir(build.links.as_ref()?).ok()?.flatten());
        archives.retain(|entry| entry.file_name().to_string_lossy().starts_with(&prefix));
        archives.sort_by_key(|entry| Reverse(entry.metadata().and_then(|it| it.modified()).ok()));
        archives
            .iter()
            .find_map(|entry| Self::verified(&entry.path(), executable))
    }

    fn verified(archive: &Path, executable: &Executable) -> Option<Self> {
        let linker = Linker::unpack(archive, executable.path.parent()?).ok()?;
        let (_file, plain) = linker.link(None).ok()?;
        let is_same = |name| plain.section(name) == executable.section(name);
        [".text", ".rodata", ".data"]
            .into_iter()
            .all(is_same)
            .then(|| Self {
                linker,
                functions: functions(&plain),
                kept: Default::default(),
            })
    }

    /// Two programs with the same code get the same layout for one round, so that it cancels out.
    pub fn for_round(&self, round: usize) -> io::Result<Arc<Layout>> {
        let slot = self.kept.get(round);
        if let Some(layout) = slot.and_then(OnceLock::get) {
            return Ok(Arc::clone(layout));
        }
        let (program, linked) = self.linker.link(Some(seed(round)))?;
        let moved = functions(&linked);
        let size = |code: &Range<u64>| code.end - code.start;
        if !moved.iter().map(size).eq(self.functions.iter().map(size)) {
            return Err(io::Error::other(
                "the linker gave another layout other functions",
            ));
        }
        let starts = self.functions.iter().map(|code| code.start);
        let layout = Arc::new(Layout {
            program,
            entry: linked.object().map_or(0, |file| file.entry()),
            moves: moved.into_iter().zip(starts).collect(),
        });
        if let Some(slot) = slot {
            slot.get_or_init(|| Arc::clone(&layout));
        }
        Ok(layout)
    }
}

impl Layout {
    /// Where the code that is `offset` past this layout's entry point is in the ordinary executable.
    pub fn ordinary_address(&self, offset: u64) -> Option<u64> {
        let address = offset.wrapping_add(self.entry);
        let (code, start) = self
            .moves
            .iter()
            .find(|(code, _)| code.contains(&address))?;
        Some(start + (address - code.start))
    }
}

/// Another command gets other seeds, or an unlucky draw would fail each retry too. It is never zero.
pub fn seed(round: usize) -> u32 {
    (process::id() << 8) + round as u32 + 1
}

/// In the order of the symbol table, which follows the link's inputs and not the addresses.
fn functions(executable: &Executable) -> Vec<Range<u64>> {
    let Some(object) = executable.object() else {
        return Vec::new();
    };
    let symbols = object
        .symbols()
        .filter(|it| it.kind() == SymbolKind::Text && it.is_definition());
    symbols
        .map(|it| it.address()..it.address().saturating_add(it.size()))
        .collect()
}

impl Linker {
    fn unpack(archive: &Path, output_folder: &Path) -> io::Result<Self> {
        let unpacked = TempDir::new_in(output_folder)?;
        tar::Archive::new(File::open(archive)?).unpack(&unpacked)?;
        Ok(Self {
            program: Path::new(&ask_rustc("--print=target-libdir")).with_file_name("bin/rust-lld"),
            inputs: unpacked
                .path()
                .join(archive.file_stem().unwrap_or_default()),
            _unpacked: unpacked,
            output_folder: output_folder.to_owned(),
        })
    }

    /// With no seed, the functions keep their order.
    fn link(&self, seed: Option<u32>) -> io::Result<(TempPath, Executable)> {
        let path = NamedTempFile::new_in(&self.output_folder)?.into_temp_path();
        let output = Command::new(&self.program)
            .args(["-flavor", "gnu", "@response.txt", "--strip-debug"])
            .args(seed.map(|seed| format!("--shuffle-sections=.text*={seed}")))
            .arg("-o")
            .arg(&path)
            .current_dir(&self.inputs)
            .output()?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(io::Error::other(format!(
                "it cannot be linked again: {}",
                complaint.trim()
            )));
        }
        let executable = Executable::read(&path)?;
        Ok((path, executable))
    }
}
