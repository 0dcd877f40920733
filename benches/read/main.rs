//! Times the release binary on profiles, beside the other readers that are installed.
//!
//! ```text
//! cargo bench -- [--yardstick PROGRAM] [--peers] [PROFILE...]
//! cargo bench -- --record 'PROGRAM ARGS'
//! ```
//!
//! With no profile, it records one of rustc. Commands are run in turn, and medians are printed.

mod inputs;
mod measure;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;
use measure::{Case, compare};

const PROFILER: &str = env!("CARGO_BIN_EXE_cargo-profiler");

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
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let mut args = Args::parse();
    let scratch = tempfile::tempdir()?;
    if let [program, arguments @ ..] = &args.record[..] {
        return recording(program, arguments, scratch.path());
    }
    if args.profiles.is_empty() {
        args.profiles.push(inputs::record_rustc(scratch.path())?);
    }
    for profile in &args.profiles {
        one_profile(&args, profile, scratch.path())?;
    }
    for (spelling, compress_names) in [("compressed", true), ("spelled out", false)] {
        let graphs = [20_000, 200_000]
            .map(|functions| inputs::generate(scratch.path(), functions, compress_names));
        let cases = graphs
            .into_iter()
            .map(|graph| Ok(view("report", &graph?)))
            .collect::<Result<Vec<_>>>()?;
        compare(
            &format!("20,000 and 200,000 generated functions, names {spelling}"),
            &cases,
        )?;
    }
    Ok(())
}

fn recording(program: &str, arguments: &[String], scratch: &Path) -> Result<()> {
    let (output, store) = (
        format!("--callgrind-out-file={}/out", scratch.display()),
        scratch.to_string_lossy(),
    );
    let arguments = || arguments.iter().map(String::as_str);
    let alone = [
        "valgrind",
        "--tool=callgrind",
        "--dump-instr=yes",
        &output,
        program,
    ]
    .into_iter()
    .chain(arguments());
    let recorded = [
        PROFILER,
        "callgrind",
        "--store",
        &store,
        "--bin",
        program,
        "--",
    ]
    .into_iter()
    .chain(arguments());
    compare(
        program,
        &[
            Case::new("valgrind alone", alone),
            Case::new("callgrind --bin", recorded),
        ],
    )
}

fn view(options: &str, profile: &Path) -> Case {
    let profile = profile.to_string_lossy();
    Case::new(
        options,
        [PROFILER]
            .into_iter()
            .chain(options.split(' '))
            .chain([profile.as_ref()]),
    )
}

fn one_profile(args: &Args, profile: &Path, scratch: &Path) -> Result<()> {
    let (path, size) = (profile.to_string_lossy(), profile.metadata()?.len());
    let has_calls = !path.contains("cachegrind");
    let mut cases = vec![view("report", profile)];
    cases.extend(
        args.yardstick
            .as_deref()
            .map(|program| Case::new("yardstick", [program, &path])),
    );
    cases.push(Case::new("wc -l", ["wc", "-l", &path]));
    let scripts = if has_calls {
        ["callgrind_annotate", "callgrind-annotate-rs"]
    } else {
        ["cg_annotate", ""]
    };
    let peers = scripts
        .into_iter()
        .filter(|_| args.peers || size < 8 << 20)
        .chain(["cgview"]);
    cases.extend(
        peers
            .filter(|peer| which::which(peer).is_ok())
            .map(|peer| Case::new(peer, [peer, &path])),
    );

    if size >= 8 << 20 {
        let gzipped = inputs::gzip(profile, scratch)?;
        cases.push(view("report", &gzipped).named("report, gzipped"));
        cases.push(Case::new(
            "gzip -dc",
            ["gzip", "-dc", &gzipped.to_string_lossy()],
        ));
        cases.push(
            view("report", &inputs::repeat(profile, 10, scratch)?).named("report, ten times over"),
        );
        cases.push(Case::new(
            "report, ten files",
            [PROFILER, "report"].into_iter().chain([path.as_ref(); 10]),
        ));
    }
    let mut views = vec![
        "report --by line",
        "report --by crate",
        "report --mine",
        "annotate",
        "flamegraph -o -",
        "html -o -",
    ];
    if has_calls {
        views.extend([
            "tree",
            "tree --invert",
            "cycles",
            "function malloc --object libc",
            "callers malloc --object libc --mine",
        ]);
    }
    cases.extend(views.into_iter().map(|options| view(options, profile)));
    cases.push(Case::new("diff", [PROFILER, "diff", &path, &path]));
    compare(&format!("{path} ({} MB)", size / 1_000_000), &cases)
}
