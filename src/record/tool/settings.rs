//! How to measure, and valgrind's options for it. Its defaults vary by version, so all are stated.

use super::syscalls;
use crate::profile::{
    ALLOCATIONS, INSTRUCTIONS, RunOption, SYSCALLS, VALGRINDS_SYSCALLS, needs_branch_sim,
    needs_cache_sim, needs_dhat,
};
use crate::record::RecordError;

/// The depth of a bare `--stacks`, and of benchmarks. It reaches `main` from most optimised code.
pub const DEFAULT_STACK_DEPTH: u32 = 16;
/// The depth where nobody asked for stacks. Chains through mutual recursion multiply with every
/// level, so it is the least that `docs/performance.md` shows to be enough.
pub const UNASKED_STACK_DEPTH: u32 = 12;
/// `main` and every thread start through this one function, where their costs would be mixed.
const SEPARATE_THREAD_ENTRIES: &str =
    "--separate-callers1=std::sys::backtrace::__rust_begin_short_backtrace*";
/// The deepest stacks that valgrind allows, with each file's whole path.
const WHOLE_STACKS: [&str; 2] = ["--num-callers=500", "--fullpath-after="];
/// The function of libc's that makes the system call for `fork`.
pub const FORK: &str = "_Fork";
const PINNED_CACHES: [&str; 3] = ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Tool {
    #[default]
    Callgrind,
    Cachegrind,
    #[value(name = "heap", alias = "dhat")]
    Dhat,
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::Callgrind => "callgrind",
            Self::Cachegrind => "cachegrind",
            Self::Dhat => "dhat",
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

/// Whether to record each function's chain of callers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stacks {
    /// They are recorded for a target that cargo builds. Any other program may be far too large.
    #[default]
    Default,
    Off,
    Depth(u32),
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub tool: Tool,
    pub cache_sim: bool,
    pub branch_sim: bool,
    pub cache: Cache,
    pub trace_children: bool,
    pub separate_threads: bool,
    pub stacks: Stacks,
    pub jumps: bool,
    /// A pattern for the one function to measure.
    pub only: Option<String>,
    /// That function is measured in the way that is fast however often it is called.
    pub many_calls: bool,
    pub with_harness: bool,
    pub deterministic: bool,
    /// Run from paths that are as long for one checkout as for another.
    pub neutral_paths: bool,
    /// The user's own options for valgrind.
    pub extra: Vec<String>,
}

impl Settings {
    pub fn for_benchmarks() -> Self {
        Self {
            // Without stacks, a change in one line would spill over to others that call the same
            // code.
            stacks: Stacks::Depth(DEFAULT_STACK_DEPTH),
            deterministic: true,
            neutral_paths: true,
            ..Self::default()
        }
    }

    /// Turns on any simulation that an event needs, or fails if the tool cannot count it.
    pub fn count_event(&mut self, event: &str) -> Result<(), RecordError> {
        let is = |name: &str| event.eq_ignore_ascii_case(name);
        let is_simulated = needs_cache_sim(event) || needs_branch_sim(event);
        let (is_counted, examples) = match self.tool {
            Tool::Callgrind => (
                is(INSTRUCTIONS)
                    || is(ALLOCATIONS)
                    || is(SYSCALLS)
                    || is(VALGRINDS_SYSCALLS)
                    || is_simulated,
                "`Ir`, `allocations`, `syscalls`, or a cache event such as `L1m` or `CEst`",
            ),
            Tool::Cachegrind => (
                is(INSTRUCTIONS) || is_simulated,
                "`Ir`, or a cache event such as `L1m` or `CEst`",
            ),
            Tool::Dhat => (needs_dhat(event), "`Bytes`, `Blocks`, `Peak` or `Leaked`"),
        };
        // The user's own options for valgrind may add events.
        if !is_counted && self.extra.is_empty() {
            let (tool, event) = (self.tool.name(), event.to_owned());
            return Err(RecordError::NoSuchEvent {
                tool,
                event,
                examples,
            });
        }
        self.cache_sim |= needs_cache_sim(event);
        self.branch_sim |= needs_branch_sim(event);
        Ok(())
    }

    /// How many callers to record for each function. `is_built` says that cargo built the program.
    pub fn stack_depth(&self, is_built: bool) -> Option<u32> {
        match self.stacks {
            Stacks::Depth(depth) => Some(depth),
            Stacks::Default if is_built && self.tool == Tool::Callgrind => {
                Some(UNASKED_STACK_DEPTH)
            }
            Stacks::Default | Stacks::Off => None,
        }
    }

    /// Whether stacks are recorded only because that is the default.
    pub fn records_stacks_unasked(&self, is_built: bool) -> bool {
        self.stacks == Stacks::Default
            && self.stack_depth(is_built).is_some()
            && !self.passes("--separate-callers")
    }

    /// The options that decide what is counted. A later one overrules an earlier one.
    pub fn options(&self, is_built: bool) -> Vec<String> {
        let mut options = Vec::new();
        if self.tool == Tool::Dhat {
            options.extend(WHOLE_STACKS.map(str::to_owned));
        } else {
            options.extend(self.simulation_options());
        }
        options.push(switch("trace-children", self.trace_children));
        if self.deterministic {
            options.push(switch("fair-sched", true));
        }

        if self.tool == Tool::Callgrind {
            options.push(switch("dump-instr", true));
            options.push(switch("collect-jumps", self.jumps));
            options.push(switch("separate-threads", self.separate_threads));
            options.push(match self.stack_depth(is_built) {
                Some(depth) => format!("--separate-callers={depth}"),
                None => SEPARATE_THREAD_ENTRIES.to_owned(),
            });
        }

        if self.counts_syscalls() {
            options.push(format!("{}=usec", syscalls::OPTION));
        }
        // The counters start from zero there, so that the child does not repeat its parent's.
        if self.tool == Tool::Callgrind && self.trace_children {
            options.push(format!("--dump-before={FORK}"));
        }

        options.extend(self.extra.iter().cloned());
        options
    }

    /// A user who passes valgrind's own option gets its events as they are.
    pub fn counts_syscalls(&self) -> bool {
        self.tool == Tool::Callgrind && !self.passes(syscalls::OPTION)
    }

    pub fn keeps_to_vector_copies(&self) -> bool {
        cfg!(target_arch = "x86_64") && self.tool != Tool::Dhat
    }

    fn simulation_options(&self) -> Vec<String> {
        let mut options = Vec::new();
        // The shape comes first, because stating it switches callgrind's simulation on.
        if self.cache == Cache::Pinned {
            options.extend(PINNED_CACHES.map(str::to_owned));
        }
        options.push(switch(
            "cache-sim",
            self.cache_sim || self.tool == Tool::Cachegrind,
        ));
        options.push(switch("branch-sim", self.branch_sim));
        options
    }

    /// The options that a user would give for these settings.
    pub fn run_options(&self) -> Vec<RunOption> {
        let counting = |name: &str| RunOption::Counting(name.to_owned());
        let cache_sim = self.cache_sim && self.tool == Tool::Callgrind;
        let flags = [
            (counting("cache-sim"), cache_sim),
            (counting("branch-sim"), self.branch_sim),
            (counting("cache=host"), self.cache == Cache::Host),
            (counting("trace-children"), self.trace_children),
            (RunOption::SeparateThreads, self.separate_threads),
            (RunOption::Jumps, self.jumps),
            (RunOption::ManyCalls, self.many_calls),
            (counting("with-harness"), self.with_harness),
            (RunOption::Deterministic, self.deterministic),
        ];

        let mut options = Vec::new();
        for (flag, is_set) in flags {
            if is_set {
                options.push(flag);
            }
        }
        if let Stacks::Depth(depth) = self.stacks {
            options.push(RunOption::Stacks(depth));
        }
        options.extend(self.only.clone().map(RunOption::Only));
        for option in &self.extra {
            options.push(counting(&format!("valgrind-arg={option}")));
        }
        options
    }

    /// Whether the user passes this option to valgrind themselves.
    pub fn passes(&self, option: &str) -> bool {
        self.extra.iter().any(|extra| extra.starts_with(option))
    }
}

fn switch(name: &str, is_on: bool) -> String {
    format!("--{name}={}", if is_on { "yes" } else { "no" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stacks_are_recorded_unasked_only_for_what_cargo_built() {
        let settings = Settings::default();
        assert!(
            settings
                .options(true)
                .contains(&"--separate-callers=12".to_owned())
        );
        assert!(settings.records_stacks_unasked(true) && !settings.records_stacks_unasked(false));
    }

    #[test]
    fn the_users_options_come_last_and_the_caches_shape_before_its_switch() {
        let settings = Settings {
            extra: vec!["--dump-instr=no".to_owned()],
            ..Settings::default()
        };
        let options = settings.options(false);
        let place = |start: &str| {
            options
                .iter()
                .rposition(|each| each.starts_with(start))
                .unwrap()
        };
        assert!(place("--LL=") < place("--cache-sim=no"));
        assert_eq!(place("--dump-instr=no"), options.len() - 1);
    }
}
