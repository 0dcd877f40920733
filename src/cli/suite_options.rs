//! The options that choose benchmarks and say how to count them, for `bench` and `history`.

use std::num::NonZero;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use clap::Parser;

use super::Usage;
use super::build_options::BuildArgs;
use super::run_options::pair;
use crate::profile::{Iteration, Meta};
use crate::record::bench::Request;
use crate::record::{Kind, Selection, Settings, Target, Valgrind};

#[derive(clap::Args)]
pub struct SuiteArgs {
    #[command(flatten)]
    filters: FilterArgs,
    /// More filters and --skip, where `cargo bench` takes them
    #[arg(last = true, value_name = "ARGS")]
    harness_arguments: Vec<String>,
    /// Only this benchmark target
    #[arg(long, value_name = "NAME", help_heading = "Target")]
    bench: Vec<String>,
    /// Every benchmark target, and no workloads
    #[arg(long, help_heading = "Target")]
    benches: bool,
    /// The tests and benchmarks of this integration test
    #[arg(long, value_name = "NAME", help_heading = "Target")]
    test: Vec<String>,
    /// The tests and benchmarks in the library
    #[arg(long, help_heading = "Target")]
    lib: bool,
    /// Every package of the workspace
    #[arg(long, conflicts_with = "package", help_heading = "Target")]
    workspace: bool,
    #[command(flatten)]
    build: BuildArgs,
    /// Count the first iteration, and not one after a warm-up
    #[arg(long, help_heading = "Run")]
    cold: bool,
    /// Also count cache misses
    #[arg(long, help_heading = "Run")]
    cache_sim: bool,
    /// Also count branch mispredictions
    #[arg(long, help_heading = "Run")]
    branch_sim: bool,
    /// Count the processes that a benchmark starts
    #[arg(long, help_heading = "Run")]
    trace_children: bool,
    /// Set a variable for the benchmarks, which get no others of yours
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair, help_heading = "Run")]
    env: Vec<(String, String)>,
    /// Fail a benchmark if one run of it takes longer
    #[arg(long, value_name = "SECONDS", default_value = "1800")]
    #[arg(help_heading = "Run")]
    timeout: NonZero<u64>,
    /// The valgrind to use [default: from PATH]
    #[arg(long, value_name = "PATH", help_heading = "Run")]
    valgrind: Option<PathBuf>,
}

#[derive(clap::Parser)]
#[command(name = "cargo profiler bench --", no_binary_name = true, about = None, long_about = None)]
struct FilterArgs {
    /// Only the benchmarks whose names match one of these
    #[arg(value_name = "FILTER", help_heading = None)]
    filters: Vec<String>,
    /// Leave out the benchmarks whose names match
    #[arg(long, value_name = "FILTER")]
    skip: Vec<String>,
}

pub fn describe_jobs(option: clap::Arg) -> clap::Arg {
    option.help("How many benchmarks to run at once [default: all cores]")
}

impl SuiteArgs {
    pub fn target(&self) -> Target {
        // The selection holds the packages, since there may be several.
        Target {
            package: None,
            ..self.build.target(Kind::Default)
        }
    }

    pub fn request(&self) -> Result<Request> {
        let more = FilterArgs::try_parse_from(&self.harness_arguments).map_err(|_| {
            Usage("after `--`, there may only be filters and `--skip FILTER`".to_owned())
        })?;
        Ok(Request {
            valgrind: Valgrind::find(self.valgrind.as_deref())?,
            settings: Settings {
                cache_sim: self.cache_sim,
                branch_sim: self.branch_sim,
                trace_children: self.trace_children,
                ..Settings::for_benchmarks()
            },
            iteration: if self.cold {
                Iteration::First
            } else {
                Iteration::Steady
            },
            selection: Selection {
                benches: self.bench.clone(),
                all_benches: self.benches,
                tests: self.test.clone(),
                lib: self.lib,
                packages: self.build.package.clone(),
                workspace: self.workspace,
            },
            filters: [self.filters.filters.clone(), more.filters].concat(),
            skipped: [self.filters.skip.clone(), more.skip].concat(),
            environment: self.env.clone(),
            meta: Meta::new(),
            timeout: Duration::from_secs(self.timeout.get()),
        })
    }

    /// As in cargo, a negative number leaves that many cores free.
    pub fn jobs(&self) -> NonZero<usize> {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let jobs = match self.build.jobs.as_deref().map(str::parse::<isize>) {
            Some(Ok(jobs @ 1..)) => jobs.unsigned_abs(),
            Some(Ok(free)) => cores.saturating_add_signed(free),
            _ => cores,
        };
        NonZero::new(jobs).unwrap_or(NonZero::<usize>::MIN)
    }
}
