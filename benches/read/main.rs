//! Times the release binary on profiles, beside the other readers that are installed.
//!
//! ```text
//! cargo bench -- [--yardstick PROGRAM] [--peers] [PROFILE...]
//! cargo bench -- --record 'PROGRAM ARGS'
//! cargo bench -- --suite [--yardstick OTHER_RELEASE]
//! ```
//!
//! With no profile, it records one of rustc. Commands are run in turn, and medians are printed.

mod browse;
mod inputs;
mod measure;
mod suite;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;
use measure::{Case, compare};

const PROFILER: &str = env!("CARGO_BIN_EXE_cargo-profiler");
/// A file of this size takes the annotate scripts too long, and is worth unpacking and repeating.
const LARGE_BYTES: u64 = 8 << 20;

const VIEWS: [&str; 8] = [
    "report --by line",
    "report --by crate",
    "report --mine",
    "annotate",
    "flamegraph -o -",
    "html -o -",
    "export --to pprof -o -",
    "export --to folded",
];
const VIEWS_OF_CALLS: [&str; 5] = [
    "tree",
    "tree --invert",
    "cycles",
    "function malloc --object libc",
    "callers malloc --object libc --mine",
];

#[derive(Parser)]
struct Args {
    /// Plain callgrind or cachegrind files
    profiles: Vec<PathBuf>,
    /// Another reader to time on each file
    #[arg(long)]
    yardstick: Option<String>,
    /// Run the annotate scripts even on files that take them a minute
    #[arg(long)]
    peers: bool,
    /// Instead, time recording this command against valgrind alone
    #[arg(long, value_name = "COMMAND", value_delimiter = ' ')]
    record: Vec<String>,
    /// Only time `bench` on 20 small benchmarks
    #[arg(long)]
    suite: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let mut args = Args::parse();
    let scratch = tempfile::tempdir()?;
    let scratch = scratch.path();
    if let [program, arguments @ ..] = &args.record[..] {
        return time_recording(program, arguments, scratch);
    }

    if args.suite {
        return suite::time(args.yardstick.as_deref(), scratch);
    }
    if args.profiles.is_empty() {
        suite::time(None, scratch)?;
        args.profiles.push(inputs::record_rustc(scratch)?);
    }
    for profile in &args.profiles {
        time_profile(&args, profile, scratch)?;
    }
    time_heap(scratch)?;
    time_generated_graphs("compressed", true, scratch)?;
    time_generated_graphs("spelled out", false, scratch)
}

fn time_recording(program: &str, arguments: &[String], scratch: &Path) -> Result<()> {
    let alone = Case::new("valgrind alone", "valgrind")
        .args(["--tool=callgrind", "--dump-instr=yes"])
        .arg(format!("--callgrind-out-file={}/out", scratch.display()))
        .arg(program)
        .args(arguments);
    let recorded = Case::new("callgrind --bin", PROFILER)
        .args(["callgrind", "--store"])
        .arg(scratch)
        .args(["--bin", program, "--"])
        .args(arguments);
    compare(program, vec![alone, recorded])
}

fn time_heap(scratch: &Path) -> Result<()> {
    let file = inputs::generate_heap(scratch)?;
    let title = format!(
        "A generated DHAT file ({} MB)",
        file.metadata()?.len() / 1_000_000
    );
    let commands = ["report", "report --by function", "tree"];
    compare(&title, commands.map(|command| view(command, &file)).into())
}

fn time_generated_graphs(spelling: &str, compress_names: bool, scratch: &Path) -> Result<()> {
    let mut cases = Vec::new();
    for functions in [20_000, 200_000] {
        let graph = inputs::generate(scratch, functions, compress_names)?;
        cases.push(view("report", &graph));
    }
    let title = format!("20,000 and 200,000 generated functions, names {spelling}");
    compare(&title, cases)
}

fn time_profile(args: &Args, profile: &Path, scratch: &Path) -> Result<()> {
    let size = profile.metadata()?.len();
    let is_large = size >= LARGE_BYTES;
    let has_calls = !profile.to_string_lossy().contains("cachegrind");

    let mut cases = vec![view("report", profile)];
    if let Some(program) = &args.yardstick {
        cases.push(Case::new("yardstick", program).arg(profile));
    }
    cases.push(Case::new("wc -l", "wc").arg("-l").arg(profile));
    for reader in other_readers(has_calls, args.peers || !is_large) {
        cases.push(Case::new(reader, reader).arg(profile));
    }
    if is_large {
        cases.extend(gzipped_and_repeated(profile, scratch)?);
    }

    cases.extend(VIEWS.map(|command| view(command, profile)));
    if has_calls {
        cases.extend(VIEWS_OF_CALLS.map(|command| view(command, profile)));
    }
    cases.push(view("diff", profile).arg(profile));
    compare(
        &format!("{} ({} MB)", profile.display(), size / 1_000_000),
        cases,
    )?;
    if is_large {
        browse::time(PROFILER, profile)?;
    }
    Ok(())
}

/// The installed programs that can read the same file.
fn other_readers(has_calls: bool, with_scripts: bool) -> Vec<&'static str> {
    let mut readers = Vec::new();
    if with_scripts && has_calls {
        readers.extend(["callgrind_annotate", "callgrind-annotate-rs"]);
    } else if with_scripts {
        readers.push("cg_annotate");
    }
    readers.push("cgview");
    readers.retain(|reader| which::which(reader).is_ok());
    readers
}

fn gzipped_and_repeated(profile: &Path, scratch: &Path) -> Result<[Case; 4]> {
    let gzipped = inputs::gzip(profile, scratch)?;
    let repeated = inputs::repeat(profile, 10, scratch)?;
    Ok([
        report("report, gzipped").arg(&gzipped),
        Case::new("gzip -dc", "gzip").arg("-dc").arg(&gzipped),
        report("report, ten times over").arg(repeated),
        report("report, ten files").args([profile; 10]),
    ])
}

fn report(name: &str) -> Case {
    Case::new(name, PROFILER).arg("report")
}

fn view(command: &str, profile: &Path) -> Case {
    Case::new(command, PROFILER)
        .args(command.split(' '))
        .arg(profile)
}
