//! The environment that the program runs in.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs};

use tempfile::TempDir;

use crate::parse::REPLACED_ALLOCATORS;
use crate::platform;
use crate::profile::Warning;
use crate::record::RecordError;
use crate::record::build::launch::{Build, Launch};
use crate::record::error::cannot;
use crate::record::pace::{SOCKET_VARIABLE, Socket};
use crate::source::executable::Executable;

type Variables = BTreeMap<OsString, OsString>;

/// Built from `preload/getrandom.rs`. Empty where that cannot be done.
const GETRANDOM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/getrandom.so"));
/// The same for `preload/first_thread.rs`, and the variable that it looks for.
const FIRST_THREAD: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/first_thread.so"));
const REFUSE_VARIABLE: &str = "_CARGO_PROFILER_REFUSE_THREAD";
const ALLOCATORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/allocators.so"));
const DIVAN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/divan.so"));
const SYSCALL: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/syscall.so"));
const PACER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/pacer.so"));
const HEAP_PADDING: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/heap_padding.so"));
const PADDING_VARIABLE: &str = "_CARGO_PROFILER_PADDING";
const META_VARIABLE: &str = "CARGO_PROFILER_META";
const META_FILE: &str = "meta";
const TEMPORARY: &str = "tmp";
const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

/// How the names start of the variables that cargo always gives a program.
const FROM_CARGO: [&str; 4] = ["CARGO_MANIFEST_", "CARGO_PKG_", "CARGO_BIN_EXE_", "OUT_DIR"];
/// The same for those that rustup and cargo set for themselves. Whether they are new depends on
/// how this program was started, so keeping them would move the counts.
const FOR_THE_TOOLS: [&str; 6] = [
    "RUSTUP_",
    "RUST_RECURSION_COUNT",
    "CARGO_HOME",
    "CARGO_MAKEFLAGS",
    "SSL_CERT_",
    LIBRARY_PATH,
];

pub struct Environment {
    pub variables: Variables,
    /// Holds the files that some of the variables name.
    scratch: TempDir,
    /// What follows if the libraries that are to be preloaded cannot load.
    losses: Vec<&'static str>,
}

impl Environment {
    pub fn new(
        launch: &Launch,
        deterministic: bool,
        added: &[(String, String)],
    ) -> Result<Self, RecordError> {
        let scratch = make_scratch_folder(deterministic)?;
        let mut variables: Variables = launch.process.environment.iter().cloned().collect();
        if deterministic {
            variables = fixed_variables(&variables, launch.build.as_ref());
        }

        let meta_file = scratch.path().join(META_FILE);
        write(&meta_file, b"")?;
        variables.insert(META_VARIABLE.into(), meta_file.into());
        variables.extend(added.iter().map(|(key, value)| (key.into(), value.into())));
        let mut environment = Self {
            variables,
            scratch,
            losses: Vec::new(),
        };
        // It comes after the user's variables, among which there may be an `LD_PRELOAD` too.
        if deterministic {
            if GETRANDOM.is_empty() {
                return Err(RecordError::NoPreload);
            }
            let loss = "random numbers and the order of a `HashMap` vary from run to run";
            environment.losses.push(loss);
            environment.preload("getrandom.so", GETRANDOM)?;
        }
        Ok(environment)
    }

    /// Makes the seeds repeat that do not come from `getrandom`. `clock` is the library from
    /// [`super::seeds::library_for`].
    pub fn fix_other_seeds(&mut self, clock: Option<&[u8]>) -> Result<(), RecordError> {
        self.preload("syscall.so", SYSCALL)?;
        self.preload("seed_clock.so", clock.unwrap_or_default())
    }

    /// Says what is lost, if the libraries cannot be preloaded into this program.
    pub fn warning(&self, executable: &Executable) -> Option<Warning> {
        let cause = if self.losses.is_empty() {
            return None;
        } else if executable.is_static() {
            "the program is linked statically".to_owned()
        } else if platform::forbids_code(self.scratch.path()) {
            let folder = self.scratch.path().parent()?.display();
            format!("{folder} is mounted with `noexec`")
        } else {
            return None;
        };
        let losses = self.losses.join(", and ");
        Some(Warning::notice(format!(
            "{cause}, so no library can be preloaded: {losses}"
        )))
    }

    /// Has the program ask on the socket whenever it reads the clock.
    pub fn add_pacer(&mut self) -> Result<Socket, RecordError> {
        self.preload("pacer.so", PACER)?;
        let socket =
            Socket::open_in(self.scratch.path()).map_err(cannot("open a socket in /tmp"))?;
        let name = SOCKET_VARIABLE.to_string_lossy().into_owned();
        self.variables
            .insert(name.into(), socket.path.clone().into());
        // Benchmarks that run side by side must not share their temporary files.
        let folder = self.scratch.path().join(TEMPORARY).into();
        self.variables.entry("TMPDIR".into()).or_insert(folder);
        self.clear()?;
        Ok(socket)
    }

    /// Removes what an earlier run has left.
    pub fn clear(&self) -> Result<(), RecordError> {
        let folder = self.scratch.path().join(TEMPORARY);
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder).map_err(cannot(format!("make {}", folder.display())))?;
        write(&self.meta_file(), b"")
    }

    /// Lets [`padding`] move the heap.
    pub fn allow_padding(&mut self) -> Result<(), RecordError> {
        self.preload("heap_padding.so", HEAP_PADDING)
    }

    pub fn skip_divans_calibration(&mut self) -> Result<(), RecordError> {
        self.preload("divan.so", DIVAN)
    }

    /// Makes libtest run its one test on the main thread.
    pub fn refuse_first_thread(&mut self) -> Result<(), RecordError> {
        self.variables.insert(REFUSE_VARIABLE.into(), "1".into());
        self.losses
            .push("libtest's second thread can move the cost of `malloc`");
        self.preload("first_thread.so", FIRST_THREAD)
    }

    /// Makes jemalloc and mimalloc hand their work to libc, where DHAT sees it.
    pub fn replace_allocators(&mut self) -> Result<(), RecordError> {
        self.losses
            .push("the blocks of jemalloc and mimalloc are not seen");
        self.preload(REPLACED_ALLOCATORS, ALLOCATORS)
    }

    /// A library that could not be built for this machine is empty.
    fn preload(&mut self, name: &str, content: &[u8]) -> Result<(), RecordError> {
        if content.is_empty() {
            return Ok(());
        }
        let library = self.scratch.path().join(name);
        write(&library, content)?;
        let preloaded = self.variables.entry("LD_PRELOAD".into()).or_default();
        if !preloaded.is_empty() {
            preloaded.push(":");
        }
        preloaded.push(library);
        Ok(())
    }

    /// The program may append `KEY=VALUE` lines to it.
    pub fn meta_file(&self) -> PathBuf {
        self.scratch.path().join(META_FILE)
    }
}

/// A variable that moves the stack and the heap by up to a page.
pub fn padding(seed: u32) -> (OsString, OsString) {
    const STEP: usize = 16;
    let steps = crc32fast::hash(&seed.to_le_bytes()) as usize % (4096 / STEP);
    (PADDING_VARIABLE.into(), "-".repeat(steps * STEP).into())
}

/// Whether [`Environment::replace_allocators`] replaces this function of jemalloc or mimalloc.
pub fn is_replaced(function: &str) -> bool {
    let has = |symbol: String| memchr::memmem::find(ALLOCATORS, symbol.as_bytes()).is_some();
    // Wildcards cover jemalloc's own interface, in which `sdallocx` ends as `dallocx` does.
    let unprefixed = function.trim_start_matches("_rjem_");
    has(format!("ZU_NONE_{function}\0"))
        || has(format!("ZZ_NONE_Za{unprefixed}\0"))
        || unprefixed == "sdallocx"
}

fn make_scratch_folder(deterministic: bool) -> Result<TempDir, RecordError> {
    // The length of a variable moves the stack, so a repeatable run must not follow `TMPDIR`.
    let parent = if deterministic {
        "/tmp".into()
    } else {
        env::temp_dir()
    };
    TempDir::with_prefix_in("cargo-profiler-", &parent)
        .map_err(cannot(format!("make a folder in {}", parent.display())))
}

fn write(path: &Path, content: &[u8]) -> Result<(), RecordError> {
    fs::write(path, content).map_err(cannot(format!("write {}", path.display())))
}

/// What cargo adds for the program, and nothing that depends on the user's shell.
fn fixed_variables(given: &Variables, build: Option<&Build>) -> Variables {
    let mut fixed = match build {
        Some(build) => added_by_cargo(given, build),
        None => Variables::new(),
    };
    // Valgrind finds its own files with this.
    if let Some((key, folder)) = given.get_key_value(OsStr::new("VALGRIND_LIB")) {
        fixed.insert(key.clone(), folder.clone());
    }

    fixed.insert("PATH".into(), "/usr/local/bin:/usr/bin:/bin".into());
    fixed.insert("RUST_BACKTRACE".into(), "0".into());
    fixed
}

/// Cargo added a variable if its value is not the one in this process. That cannot show where the
/// shell has the same value, so the names that cargo is known to set are kept too.
fn added_by_cargo(given: &Variables, build: &Build) -> Variables {
    let mut added = Variables::new();
    for (key, value) in given {
        let is_new = env::var_os(key).as_ref() != Some(value);
        let is_known = key == "CARGO"
            || starts_with_any(key, &FROM_CARGO)
            || build.set_variables.contains(key);
        if is_known || (is_new && !starts_with_any(key, &FOR_THE_TOOLS)) {
            added.insert(key.clone(), value.clone());
        }
    }

    if let Some(path) = given.get(OsStr::new(LIBRARY_PATH)) {
        added.insert(LIBRARY_PATH.into(), build_library_path(path, build));
    }
    added
}

fn starts_with_any(key: &OsStr, prefixes: &[&str]) -> bool {
    let key = key.to_string_lossy();
    prefixes.iter().any(|prefix| key.starts_with(prefix))
}

/// The folders that a program with shared libraries from its build needs. Cargo puts them first:
/// some inside the profile's folder, and then the one that has std.
fn build_library_path(path: &OsStr, build: &Build) -> OsString {
    let mut folders = Vec::new();
    for folder in env::split_paths(path) {
        let has_std = folder.iter().any(|name| name == "rustlib");
        if has_std || folder.iter().any(|name| name == build.profile.as_str()) {
            folders.push(folder);
        }
        if has_std {
            break;
        }
    }
    env::join_paths(folders).unwrap_or_default()
}
