//! Finds and reads the source files that a profile names.
//!
//! A saved run holds the user's files as they were when it ran, and those come first. Any other
//! file is looked for on this machine, which may not be the one that recorded the profile.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use memchr::memchr_iter;

use super::paths::{Origin, classify, tidy};
use super::toolchain::{self, RustSrc};
use crate::profile::{FileId, Profile};

/// A larger file is not read as source.
pub const SOURCE_BYTES: u64 = 8 << 20;

const CHANGED_AFTER_BUILD: &str = "changed after the program was built, so its lines may not be \
                                   the ones that ran; build and run again";
const CHANGED_AFTER_RUN: &str = "has changed since the run; its lines are shown as they were then";

/// Where to look, beyond the paths in the profile.
#[derive(Clone, Debug, Default)]
pub struct Search {
    /// Any tail of a path is looked for in these, before anywhere else.
    pub include: Vec<PathBuf>,
    /// Relative paths start from these.
    pub bases: Vec<PathBuf>,
    /// If set, files are read only under these, `include`, cargo's folders and `rust-src`.
    pub confine_to: Option<Vec<PathBuf>>,
}

pub struct SourceFile {
    text: String,
    /// Where each line starts, and then where the text ends.
    bounds: Vec<usize>,
    /// Why these may not be the lines that ran, or not those on disk.
    pub doubt: Option<&'static str>,
}

impl SourceFile {
    fn new(text: String, doubt: Option<&'static str>) -> Self {
        let mut bounds = vec![0];
        bounds.extend(memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1));
        if bounds.last() != Some(&text.len()) {
            bounds.push(text.len());
        }
        Self {
            text,
            bounds,
            doubt,
        }
    }

    /// Lines are numbered from 1.
    pub fn line(&self, number: u32) -> Option<&str> {
        let index = (number as usize).checked_sub(1)?;
        let end = *self.bounds.get(index + 1)?;
        self.text[self.bounds[index]..end].lines().next()
    }

    pub fn last_line(&self) -> u32 {
        self.bounds.len() as u32 - 1
    }
}

/// The files that have been asked for. `None` is one that was not found.
type Cache = BTreeMap<FileId, Option<Arc<SourceFile>>>;

/// The source files of a profile. Each is read when it is first asked for.
pub struct Sources<'p> {
    profile: &'p Profile,
    search: Search,
    cache: Mutex<Cache>,
    rust_src: OnceLock<Vec<RustSrc>>,
}

impl<'p> Sources<'p> {
    pub fn new(profile: &'p Profile, search: Search) -> Self {
        Self {
            profile,
            search,
            cache: Mutex::default(),
            rust_src: OnceLock::new(),
        }
    }

    pub fn get(&self, file: FileId) -> Option<Arc<SourceFile>> {
        self.cache()
            .entry(file)
            .or_insert_with(|| self.load(file).map(Arc::new))
            .clone()
    }

    /// The absolute path of a file as it is now, for an editor.
    pub fn path_on_disk(&self, file: FileId) -> Option<PathBuf> {
        let candidates = self.candidates(self.profile.files.get(file));
        let found = candidates.iter().find(|path| path.is_file())?;
        std::path::absolute(found).ok()
    }

    /// The files read so far about which there is a doubt.
    pub fn doubts(&self) -> Vec<(FileId, &'static str)> {
        let mut doubts = Vec::new();
        for (&file, source) in self.cache().iter() {
            if let Some(source) = source
                && let Some(doubt) = source.doubt
            {
                doubts.push((file, doubt));
            }
        }
        doubts
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn load(&self, file: FileId) -> Option<SourceFile> {
        let on_disk = self.read_from_disk(self.profile.files.get(file));
        let Some(stored) = self.profile.inlining.sources.get(&file) else {
            return Some(SourceFile::new(on_disk?, None));
        };
        let doubt = if stored.stale {
            Some(CHANGED_AFTER_BUILD)
        } else if on_disk.is_some_and(|text| !text.lines().eq(stored.text.lines())) {
            Some(CHANGED_AFTER_RUN)
        } else {
            None
        };
        Some(SourceFile::new(stored.text.to_string(), doubt))
    }

    fn read_from_disk(&self, path: &str) -> Option<String> {
        self.candidates(path)
            .iter()
            .filter(|candidate| self.is_allowed(candidate))
            .find_map(|candidate| read(candidate))
    }

    /// The places where the file that the profile calls `path` may be, the likeliest first.
    fn candidates(&self, path: &str) -> Vec<PathBuf> {
        let (origin, short) = classify(path, &[]);
        if origin == Origin::Unknown {
            return Vec::new();
        }
        let tidied = tidy(path);
        let mut candidates = Vec::new();

        for tail in tails(&tidied) {
            // With less of its path than this, a library's `lib.rs` or `mod.rs` could match a file
            // of the user's.
            if origin != Origin::User && tail.len() < short.len() {
                break;
            }
            candidates.extend(self.search.include.iter().map(|folder| folder.join(tail)));
        }

        if path.starts_with('/') {
            candidates.push(path.into());
        } else {
            candidates.extend(self.search.bases.iter().map(|base| base.join(path)));
        }

        if let Some(in_rustc) = tidied.strip_prefix("/rustc/")
            && let Some((commit, rest)) = in_rustc.split_once('/')
        {
            for rust_src in self.rust_src().iter().filter(|each| each.commit == commit) {
                candidates.push(rust_src.folder.join(rest));
            }
        } else if origin != Origin::User {
            for registry in toolchain::registry_folders() {
                candidates.push(registry.join(&short));
            }
        }
        candidates
    }

    fn is_allowed(&self, path: &Path) -> bool {
        let Some(trusted) = &self.search.confine_to else {
            return true;
        };
        // A symbolic link in a trusted folder may lead out of it.
        let Ok(path) = path.canonicalize() else {
            return false;
        };
        let holds_path = |folder: &PathBuf| {
            folder
                .canonicalize()
                .is_ok_and(|folder| path.starts_with(folder))
        };
        trusted.iter().any(holds_path)
            || self.search.include.iter().any(holds_path)
            || toolchain::cargo_source_folders().iter().any(holds_path)
            || self.rust_src().iter().any(|each| holds_path(&each.folder))
    }

    fn rust_src(&self) -> &[RustSrc] {
        self.rust_src.get_or_init(RustSrc::find_all)
    }
}

/// `/a/b/c.rs` gives `a/b/c.rs`, `b/c.rs` and `c.rs`.
fn tails(path: &str) -> impl Iterator<Item = &str> {
    let whole = path.trim_start_matches('/');
    std::iter::successors(Some(whole), |tail| Some(tail.split_once('/')?.1))
}

/// The text of a regular file of a sane size. A profile may name a pipe or `/dev/zero`.
pub fn read(path: &Path) -> Option<String> {
    let metadata = fs::metadata(path).ok()?;
    if !metadata.is_file() || metadata.len() > SOURCE_BYTES {
        return None;
    }
    // Files under `/proc` claim to be empty, and some of them never end.
    let mut file = File::open(path).ok()?.take(metadata.len());
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;

    let text = String::from_utf8_lossy(&bytes);
    let without_byte_order_mark = text.trim_start_matches('\u{feff}');
    Some(without_byte_order_mark.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_those_of_the_text() {
        for text in ["", "\n", "a", "a\n\nb\n", "a\r\n\r\nb\r", "a\rb\nc"] {
            let file = SourceFile::new(text.to_owned(), None);
            let lines: Vec<_> = (0..9).filter_map(|number| file.line(number)).collect();
            assert_eq!(lines, text.lines().collect::<Vec<_>>());
            assert_eq!(file.last_line() as usize, lines.len());
        }
    }
}
