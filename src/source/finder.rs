//! Finds and reads the source files that a profile names.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use super::paths::{Origin, classify, tidy};
use crate::profile::{FileId, Profile};

pub const SOURCE_BYTES: u64 = 8 << 20;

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
    lines: Vec<String>,
    /// Why these may not be the lines that ran, or not those on disk.
    pub doubt: Option<&'static str>,
}

impl SourceFile {
    fn new(text: &str, doubt: Option<&'static str>) -> Self {
        Self {
            lines: text.lines().map(str::to_owned).collect(),
            doubt,
        }
    }

    pub fn line(&self, number: u32) -> Option<&str> {
        self.lines
            .get((number as usize).checked_sub(1)?)
            .map(String::as_str)
    }

    pub fn last_line(&self) -> u32 {
        self.lines.len() as u32
    }
}

pub struct Sources<'p> {
    profile: &'p Profile,
    search: Search,
    files: RefCell<BTreeMap<FileId, Option<Rc<SourceFile>>>>,
    rust_src: OnceCell<Option<RustSrc>>,
}

struct RustSrc {
    commit: String,
    folder: PathBuf,
}

impl<'p> Sources<'p> {
    pub fn new(profile: &'p Profile, search: Search) -> Self {
        Self {
            profile,
            search,
            files: RefCell::default(),
            rust_src: OnceCell::new(),
        }
    }

    pub fn get(&self, file: FileId) -> Option<Rc<SourceFile>> {
        self.files
            .borrow_mut()
            .entry(file)
            .or_insert_with(|| self.load(file).map(Rc::new))
            .clone()
    }

    /// The files read so far about which there is a doubt.
    pub fn doubts(&self) -> Vec<(FileId, &'static str)> {
        self.files
            .borrow()
            .iter()
            .filter_map(|(&file, source)| Some((file, source.as_ref()?.doubt?)))
            .collect()
    }

    fn load(&self, file: FileId) -> Option<SourceFile> {
        let mut candidates = self.candidates(self.profile.files.get(file)).into_iter();
        let on_disk =
            candidates.find_map(|path| self.is_allowed(&path).then(|| read(&path)).flatten());
        let Some(stored) = self.profile.inlining.sources.get(&file) else {
            return on_disk.map(|text| SourceFile::new(&text, None));
        };
        let doubt = if stored.stale {
            Some(
                "changed after the program was built, so its lines may not be the ones that ran; build and run again",
            )
        } else {
            let has_changed = on_disk.is_some_and(|text| !text.lines().eq(stored.text.lines()));
            has_changed
                .then_some("has changed since the run; its lines are shown as they were then")
        };
        Some(SourceFile::new(&stored.text, doubt))
    }

    fn candidates(&self, path: &str) -> Vec<PathBuf> {
        let (origin, short) = classify(path, &[]);
        if origin == Origin::Unknown {
            return Vec::new();
        }
        let tidied = tidy(path);
        let tails = || tidied.match_indices('/').map(|(at, _)| &tidied[at + 1..]);
        // A `mod.rs` or `lib.rs` of std's must not be mistaken for the user's.
        let fits = |tail: &&str| origin == Origin::User || tail.len() >= short.len();
        let tails: Vec<&str> = [tidied.trim_start_matches('/')]
            .into_iter()
            .chain(tails())
            .filter(fits)
            .collect();
        let included = tails.iter().flat_map(|tail| {
            self.search
                .include
                .iter()
                .map(move |folder| folder.join(tail))
        });
        let mut candidates: Vec<PathBuf> = included.collect();
        if path.starts_with('/') {
            candidates.push(path.into());
        } else {
            candidates.extend(self.search.bases.iter().map(|base| base.join(path)));
        }
        if let Some((commit, rest)) = tidied
            .strip_prefix("/rustc/")
            .and_then(|rest| rest.split_once('/'))
        {
            let matching = self.rust_src().filter(|rust_src| rust_src.commit == commit);
            candidates.extend(matching.map(|rust_src| rust_src.folder.join(rest)));
        } else if origin != Origin::User {
            let registries =
                cargo_home().and_then(|home| fs::read_dir(home.join("registry/src")).ok());
            candidates.extend(
                registries
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|registry| registry.path().join(&short)),
            );
        }
        candidates
    }

    fn is_allowed(&self, path: &Path) -> bool {
        let Some(trusted) = &self.search.confine_to else {
            return true;
        };
        let Ok(path) = path.canonicalize() else {
            return false;
        };
        let is_under = |folder: &PathBuf| {
            folder
                .canonicalize()
                .is_ok_and(|folder| path.starts_with(folder))
        };
        let cargo = cargo_home()
            .into_iter()
            .flat_map(|home| [home.join("registry/src"), home.join("git/checkouts")]);
        trusted.iter().chain(&self.search.include).any(is_under)
            || cargo.collect::<Vec<_>>().iter().any(is_under)
            || self
                .rust_src()
                .is_some_and(|rust_src| is_under(&rust_src.folder))
    }

    fn rust_src(&self) -> Option<&RustSrc> {
        let ask = |argument: &str| {
            String::from_utf8(Command::new("rustc").arg(argument).output().ok()?.stdout).ok()
        };
        let find = || {
            let folder = Path::new(ask("--print=sysroot")?.trim_end()).join("lib/rustlib/src/rust");
            let version = folder.is_dir().then(|| ask("-vV"))??;
            let commit = version
                .lines()
                .find_map(|line| line.strip_prefix("commit-hash: "))?
                .to_owned();
            Some(RustSrc { commit, folder })
        };
        self.rust_src.get_or_init(find).as_ref()
    }
}

fn cargo_home() -> Option<PathBuf> {
    std::env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::home_dir()?.join(".cargo")))
}

/// The text of a regular file of a sane size. A profile may name a pipe or `/dev/zero`.
pub fn read(path: &Path) -> Option<String> {
    // Files under `/proc` claim to be empty, and some of them never end.
    let size = fs::metadata(path)
        .ok()
        .filter(|metadata| metadata.is_file() && metadata.len() <= SOURCE_BYTES)?
        .len();
    let mut bytes = Vec::new();
    File::open(path)
        .ok()?
        .take(size)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(
        String::from_utf8_lossy(&bytes)
            .trim_start_matches('\u{feff}')
            .to_owned(),
    )
}
