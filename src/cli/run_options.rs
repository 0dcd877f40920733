//! The options that choose a target and say how to run it.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail};
use indexmap::IndexSet;

use super::build_options::BuildArgs;
use super::options::ReportArgs;
use super::{Usage, message};
use crate::job::Runnable;
use crate::profile::meta_key;
use crate::query::sweep::runs::Variable;
use crate::record::{
    Cache, DEFAULT_STACK_DEPTH, Invocation, Kind, Project, Settings, Stacks, Target, Tool,
    UNASKED_STACK_DEPTH, Valgrind,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Target")]
#[group(skip)]
struct TargetArgs {
    /// A binary target, or the path of any executable
    #[arg(long, value_name = "NAME|PATH", group = "kind")]
    bin: Option<PathBuf>,
    /// An example
    #[arg(long, value_name = "NAME", group = "kind")]
    example: Option<String>,
    /// An integration test; filter its tests after `--`
    #[arg(long, value_name = "NAME", group = "kind")]
    test: Option<String>,
    /// A benchmark
    #[arg(long, value_name = "NAME", group = "kind")]
    bench: Option<String>,
    /// The library's unit tests
    #[arg(long, group = "kind")]
    lib: bool,
    /// A binary's unit tests
    #[arg(long, value_name = "BIN", group = "kind")]
    unit_test: Option<String>,
    #[command(flatten)]
    build: BuildArgs,
}

impl TargetArgs {
    fn kind(&self) -> Kind {
        if let Some(name) = &self.bin {
            Kind::Bin(name.clone())
        } else if let Some(name) = &self.example {
            Kind::Example(name.clone())
        } else if let Some(name) = &self.test {
            Kind::Test(name.clone())
        } else if let Some(name) = &self.bench {
            Kind::Bench(name.clone())
        } else if let Some(name) = &self.unit_test {
            Kind::UnitTest(name.clone())
        } else if self.lib {
            Kind::Lib
        } else {
            Kind::Default
        }
    }
}

/// Reads `KEY=VALUE`.
pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        None | Some(("", _)) => Err("write it as KEY=VALUE"),
        Some((key, value)) => Ok((key.to_owned(), value.to_owned())),
    }
}

/// Reads `KEY=VALUE`, where the key is to be noted with a run.
pub fn meta_pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = pair(text)?;
    if meta_key::BUILT_IN.contains(&key.as_str()) {
        return Err("that key is recorded with every run; choose another");
    }
    Ok((key, value))
}

/// Reads a sweep's `KEY=A,B,C`, or a bare `KEY`.
pub fn parse_variable(text: &str) -> Result<Variable, &'static str> {
    if !text.contains('=') {
        return Ok(Variable {
            key: text.to_owned(),
            values: Vec::new(),
        });
    }
    let (key, list) = meta_pair(text)?;
    let distinct: IndexSet<&str> = list.split(',').map(str::trim).collect();
    let values = distinct.into_iter().map(str::to_owned).collect();
    Ok(Variable { key, values })
}

/// Keeps the options that mean nothing to cachegrind out of its help.
pub fn hide_callgrind_only(option: clap::Arg) -> clap::Arg {
    let ids = "stacks no_stacks jumps only many_calls with_harness separate_threads cache_sim";
    hide(option, ids)
}

/// DHAT simulates no cache and no branches either.
pub fn hide_for_heap(option: clap::Arg) -> clap::Arg {
    if option.get_id() == "with_harness" {
        return option;
    }
    hide(
        hide_callgrind_only(option),
        "cache branch_sim per_call time",
    )
}

fn hide(option: clap::Arg, ids: &str) -> clap::Arg {
    let is_hidden = option.is_hide_set() || ids.split(' ').any(|id| option.get_id() == id);
    option.hide(is_hidden)
}

#[derive(clap::Args)]
pub struct RunArgs {
    /// Arguments for the program
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
    #[command(flatten)]
    target: TargetArgs,
    /// Also count cache misses
    #[arg(long, help_heading = "Run")]
    cache_sim: bool,
    /// Also count branch mispredictions
    #[arg(long, help_heading = "Run")]
    branch_sim: bool,
    /// `pinned` (32 KiB and 8 MiB everywhere) or this machine's, `host`
    #[arg(long, value_name = "SHAPE", value_enum, default_value_t)]
    #[arg(hide_possible_values = true, hide_default_value = true)]
    #[arg(help_heading = "Run")]
    cache: Cache,
    #[arg(
        long,
        value_name = "DEPTH",
        require_equals = true,
        value_parser = clap::value_parser!(u32).range(1..=1000),
        help = format!(
            "Record {DEFAULT_STACK_DEPTH} callers, or DEPTH; cargo targets get {UNASKED_STACK_DEPTH} anyway"
        ),
        help_heading = "Run"
    )]
    stacks: Option<Option<u32>>,
    /// Record no callers, which is faster
    #[arg(long, overrides_with = "stacks", help_heading = "Run")]
    no_stacks: bool,
    /// Record branches, for `annotate`
    #[arg(long, help_heading = "Run")]
    jumps: bool,
    /// Measure only inside this function
    #[arg(long, value_name = "PATTERN", help_heading = "Run")]
    only: Option<String>,
    /// Make `--only` fast for a function that is called very often
    #[arg(long, requires = "only", help_heading = "Run")]
    many_calls: bool,
    /// Measure the test harness too, and not only the tests
    #[arg(long, conflicts_with = "only", help_heading = "Run")]
    with_harness: bool,
    /// Keep threads apart, for `--by thread`
    #[arg(long, help_heading = "Run")]
    separate_threads: bool,
    /// Count the processes that the program starts
    #[arg(long, help_heading = "Run")]
    trace_children: bool,
    /// Repeat counts exactly. Makes the program's random numbers predictable
    #[arg(long, help_heading = "Run")]
    deterministic: bool,
    /// Set a variable for the program
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair, help_heading = "Run")]
    env: Vec<(String, String)>,
    /// Note this with the saved run
    #[arg(long, value_name = "KEY=VALUE", value_parser = meta_pair, help_heading = "Run")]
    meta: Vec<(String, String)>,
    /// The valgrind to use [default: from PATH]
    #[arg(long, value_name = "PATH", help_heading = "Run")]
    valgrind: Option<PathBuf>,
    /// Pass an option to valgrind
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    #[arg(help_heading = "Run")]
    valgrind_arg: Vec<String>,
}

impl RunArgs {
    pub fn invocation(&self) -> Invocation {
        Invocation {
            arguments: self.arguments.clone(),
            environment: self.env.clone(),
            meta: self.meta.iter().cloned().collect(),
            ..Invocation::default()
        }
    }

    pub fn target(&self) -> Target {
        self.target.build.target(self.target.kind())
    }

    /// For a command that runs nothing, where the user may have meant these to pick saved runs.
    pub fn warn_untaken(&self, view: &str) {
        let target = self.target();
        let flags = [
            ("--bin", matches!(target.kind, Kind::Bin(_))),
            ("--example", matches!(target.kind, Kind::Example(_))),
            ("--test", matches!(target.kind, Kind::Test(_))),
            ("--bench", matches!(target.kind, Kind::Bench(_))),
            ("--package", target.package.is_some()),
            ("--release", target.release),
            ("--profile", target.profile.is_some()),
            ("--features", !target.features.is_empty()),
            ("--cache-sim", self.cache_sim),
            ("--only", self.only.is_some()),
            ("--env", !self.env.is_empty()),
            ("--meta", !self.meta.is_empty()),
            ("-- ARGS", !self.arguments.is_empty()),
        ];
        message::ignored_if_given(&flags, view);
    }

    pub fn manifest(&self) -> Option<PathBuf> {
        self.target.build.manifest_path.clone()
    }

    /// The report may call for more to be recorded than the options do.
    pub fn settings(&self, tool: Tool, report: &ReportArgs) -> Result<Settings> {
        let callgrind_only = first_given(&[
            ("--stacks", self.stacks.is_some()),
            ("--jumps", self.jumps),
            ("--only", self.only.is_some()),
            ("--separate-threads", self.separate_threads),
            ("--sort calls` or `--per-call", report.ranks_by_calls()),
            ("--by thread", report.groups_by_thread()),
        ]);
        let simulation = first_given(&[
            ("--cache-sim", self.cache_sim),
            ("--branch-sim", self.branch_sim),
            ("--cache", self.cache == Cache::Host),
            ("--no-stacks", self.no_stacks),
        ]);
        if tool == Tool::Cachegrind
            && let Some(option) = callgrind_only
        {
            bail!(Usage(format!(
                "cachegrind cannot do `{option}`; use `cargo profiler callgrind --cache-sim`"
            )));
        }
        if tool == Tool::Dhat
            && let Some(option) = callgrind_only.or(simulation)
        {
            bail!(Usage(format!(
                "`{option}` does not apply to the heap, which DHAT measures; drop it, or use \
                 `cargo profiler callgrind`"
            )));
        }
        if self.with_harness && self.target().is_run_in_place() {
            message::ignored("--with-harness", "a target that is not a test");
        }
        let mut settings = Settings {
            tool,
            cache_sim: self.cache_sim,
            branch_sim: self.branch_sim,
            cache: self.cache,
            trace_children: self.trace_children,
            separate_threads: self.separate_threads || report.groups_by_thread(),
            stacks: match self.stacks {
                Some(depth) => Stacks::Depth(depth.unwrap_or(DEFAULT_STACK_DEPTH)),
                None if self.no_stacks => Stacks::Off,
                None => Stacks::Default,
            },
            jumps: self.jumps,
            only: self.only.clone(),
            many_calls: self.many_calls,
            with_harness: self.with_harness,
            deterministic: self.deterministic,
            neutral_paths: false,
            extra: self.valgrind_arg.clone(),
        };
        for event in report.named_events() {
            settings.count_event(event)?;
        }
        Ok(settings)
    }

    pub fn runnable(&self, settings: Settings) -> Result<Runnable> {
        let valgrind = Valgrind::find(self.valgrind.as_deref())?;
        let target = self.target();
        let project = Project::find(target.manifest.as_deref());
        Ok(Runnable {
            valgrind,
            settings,
            target,
            project,
        })
    }
}

fn first_given(options: &[(&'static str, bool)]) -> Option<&'static str> {
    let &(option, _) = options.iter().find(|&&(_, is_given)| is_given)?;
    Some(option)
}
