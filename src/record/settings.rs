//! How to measure, and valgrind's options for it. Its defaults vary by version, so all are stated.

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

/// Where the shape of the simulated cache comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Cache {
    #[default]
    Pinned,
    Host,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub tool: Tool,
    pub cache_sim: bool,
    pub branch_sim: bool,
    pub cache: Cache,
    pub trace_children: bool,
    pub separate_threads: bool,
    /// How many callers to record for each function.
    pub stacks: Option<u32>,
    pub jumps: bool,
    /// A pattern for the one function to measure.
    pub only: Option<String>,
    pub with_harness: bool,
    pub deterministic: bool,
    /// Run from paths that are as long for one checkout as for another.
    pub neutral_paths: bool,
    /// The user's own options for valgrind.
    pub extra: Vec<String>,
}

impl Settings {
    /// The options that decide what is counted. A later one overrules an earlier one.
    pub(super) fn options(&self) -> Vec<String> {
        let mut options = Vec::new();
        // The shape comes first, because stating it switches callgrind's simulation on.
        if self.cache == Cache::Pinned {
            options.extend(PINNED_CACHES.map(str::to_owned));
        }
        let cache_sim = self.cache_sim || self.tool == Tool::Cachegrind;
        options.push(switch("cache-sim", cache_sim));
        options.push(switch("branch-sim", self.branch_sim));
        options.push(switch("trace-children", self.trace_children));
        if self.deterministic {
            options.push(switch("fair-sched", true));
        }

        if self.tool == Tool::Callgrind {
            options.push(switch("dump-instr", true));
            options.push(switch("collect-jumps", self.jumps));
            options.push(switch("separate-threads", self.separate_threads));
            options.push(match self.stacks {
                Some(depth) => format!("--separate-callers={depth}"),
                None => SEPARATE_THREAD_ENTRIES.to_owned(),
            });
        }

        options.extend(self.extra.iter().cloned());
        options
    }

    /// These settings as the user would type them.
    pub(super) fn summary(&self) -> String {
        let cache_sim = self.cache_sim && self.tool == Tool::Callgrind;
        let flags = [
            ("--cache-sim", cache_sim),
            ("--branch-sim", self.branch_sim),
            ("--cache=host", self.cache == Cache::Host),
            ("--trace-children", self.trace_children),
            ("--separate-threads", self.separate_threads),
            ("--jumps", self.jumps),
            ("--with-harness", self.with_harness),
            ("--deterministic", self.deterministic),
        ];

        let mut words = Vec::new();
        for (flag, is_set) in flags {
            if is_set {
                words.push(flag.to_owned());
            }
        }
        if let Some(depth) = self.stacks {
            words.push(format!("--stacks={depth}"));
        }
        if let Some(pattern) = &self.only {
            words.push(format!("--only={pattern}"));
        }
        for option in &self.extra {
            words.push(format!("--valgrind-arg={option}"));
        }
        words.join(" ")
    }

    /// Whether the user passes this option to valgrind themselves.
    pub(super) fn passes(&self, option: &str) -> bool {
        self.extra.iter().any(|extra| extra.starts_with(option))
    }
}

fn switch(name: &str, is_on: bool) -> String {
    format!("--{name}={}", if is_on { "yes" } else { "no" })
}
