//! Finds valgrind, and spells out its options. Defaults differ by version, so all are stated.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::RecordError;
use crate::platform;

/// Reaches `main` from most code of an optimised build. Chains through mutual recursion multiply
/// with every level, and `docs/performance.md` shows what this depth costs there.
pub const DEFAULT_STACK_DEPTH: u32 = 16;
/// `main` and every thread start through this one function, where their costs would be mixed.
const SEPARATE_THREAD_ENTRIES: &str =
    "--separate-callers1=std::sys::backtrace::__rust_begin_short_backtrace*";
const PINNED_CACHES: [&str; 3] = ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Tool {
    #[default]
    Callgrind,
    Cachegrind,
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::Callgrind => "callgrind",
            Self::Cachegrind => "cachegrind",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Cache {
    #[default]
    Pinned,
    Host,
}

/// How to measure.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub tool: Tool,
    pub cache_sim: bool,
    pub branch_sim: bool,
    pub cache: Cache,
    pub trace_children: bool,
    pub separate_threads: bool,
    pub stacks: Option<u32>,
    pub jumps: bool,
    pub only: Option<String>,
    pub with_harness: bool,
    pub deterministic: bool,
    pub extra: Vec<String>,
}

impl Settings {
    /// The options that decide what is counted, in the order in which they overrule one another.
    pub(super) fn options(&self, toggles: &[String]) -> Vec<String> {
        let flag =
            |name: &str, is_on: bool| format!("--{name}={}", if is_on { "yes" } else { "no" });
        let cache_sim = self.cache_sim || self.tool == Tool::Cachegrind;
        // The shape comes first, because stating it switches callgrind's simulation on.
        let mut options: Vec<String> = PINNED_CACHES
            .map(str::to_owned)
            .into_iter()
            .filter(|_| self.cache == Cache::Pinned)
            .collect();
        options.extend([
            flag("cache-sim", cache_sim),
            flag("branch-sim", self.branch_sim),
            flag("trace-children", self.trace_children),
        ]);
        options.extend(self.deterministic.then(|| flag("fair-sched", true)));
        if self.tool == Tool::Callgrind {
            // A toggle works by thread, and only separate threads show which ones it missed.
            let separate_threads = self.separate_threads || !toggles.is_empty();
            options.extend([
                flag("dump-instr", true),
                flag("collect-jumps", self.jumps),
                flag("separate-threads", separate_threads),
            ]);
            options.push(
                self.stacks
                    .map_or(SEPARATE_THREAD_ENTRIES.to_owned(), |depth| {
                        format!("--separate-callers={depth}")
                    }),
            );
            options.extend(
                toggles
                    .iter()
                    .map(|toggle| format!("--toggle-collect={toggle}")),
            );
        }
        options.extend(self.extra.iter().cloned());
        options
    }

    /// The same as the user would type them.
    pub(super) fn summary(&self) -> String {
        let flags = [
            (
                self.cache_sim && self.tool == Tool::Callgrind,
                "--cache-sim",
            ),
            (self.branch_sim, "--branch-sim"),
            (self.cache == Cache::Host, "--cache=host"),
            (self.trace_children, "--trace-children"),
            (self.separate_threads, "--separate-threads"),
            (self.jumps, "--jumps"),
            (self.with_harness, "--with-harness"),
            (self.deterministic, "--deterministic"),
        ];
        let mut words: Vec<String> = flags
            .into_iter()
            .filter(|(is_set, _)| *is_set)
            .map(|(_, flag)| flag.to_owned())
            .collect();
        words.extend(self.stacks.map(|depth| format!("--stacks={depth}")));
        words.extend(
            self.only
                .as_ref()
                .map(|pattern| format!("--only={pattern}")),
        );
        words.extend(
            self.extra
                .iter()
                .map(|option| format!("--valgrind-arg={option}")),
        );
        words.join(" ")
    }

    pub(super) fn passes(&self, option: &str) -> bool {
        self.extra.iter().any(|extra| extra.starts_with(option))
    }
}

pub struct Valgrind {
    path: PathBuf,
    pub(super) version: String,
}

impl Valgrind {
    pub fn find(named: Option<&Path>) -> Result<Self, RecordError> {
        let bad = |path: &Path, cause: String| RecordError::BadValgrind {
            path: path.to_owned(),
            cause,
        };
        let path = match named {
            Some(path) => which::which(path)
                .map_err(|_| bad(path, "there is no such executable".to_owned()))?,
            None => which::which("valgrind").map_err(|_| RecordError::NoValgrind)?,
        };
        let asked = Command::new(&path)
            .args(["--command-line-only=yes", "--version"])
            .output();
        let answer = asked.map_err(|error| bad(&path, error.to_string()))?;
        match String::from_utf8_lossy(&answer.stdout)
            .trim()
            .strip_prefix("valgrind-")
        {
            Some(version) => Ok(Self {
                version: version.to_owned(),
                path: std::path::absolute(&path).unwrap_or(path),
            }),
            None => Err(bad(
                &path,
                format!(
                    "it does not state its version. {}",
                    String::from_utf8_lossy(&answer.stderr).trim()
                ),
            )),
        }
    }

    /// The command up to the program's name. Every process writes its own files into `folder`.
    pub(super) fn command(
        &self,
        settings: &Settings,
        toggles: &[String],
        folder: &Path,
    ) -> Vec<OsString> {
        let tool = settings.tool.name();
        let file = |option: &str, name: &str| {
            let mut argument = OsString::from(format!("--{option}="));
            argument.push(platform::replace_in(&folder.into(), "%", "%%"));
            argument.push(format!("/{name}.%p"));
            argument
        };
        // Memcheck's options in `VALGRIND_OPTS` or a `.valgrindrc` would stop these tools.
        let fixed = [
            format!("--tool={tool}"),
            "--command-line-only=yes".to_owned(),
            "--vgdb=no".to_owned(),
        ];
        let options = fixed
            .into_iter()
            .chain(settings.options(toggles))
            .map(OsString::from);
        let files = [
            file("log-file", "valgrind.log"),
            file(&format!("{tool}-out-file"), &format!("{tool}.out")),
        ];
        [self.path.clone().into()]
            .into_iter()
            .chain(options)
            .chain(files)
            .collect()
    }
}
