//! The files that the benchmark makes for itself.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Rustc checking the demo: a large program, with addresses, jumps and 13 events.
pub fn record_rustc(folder: &Path) -> Result<PathBuf> {
    let profile = folder.join("rustc.callgrind");
    let sysroot = String::from_utf8(
        Command::new("rustc")
            .arg("--print=sysroot")
            .output()?
            .stdout,
    )?;
    println!("Recording rustc, which takes about a minute");
    let valgrind = Command::new("valgrind")
        .args([
            "--tool=callgrind",
            "-q",
            "--dump-instr=yes",
            "--collect-jumps=yes",
            "--cache-sim=yes",
            "--branch-sim=yes",
        ])
        .arg(format!("--callgrind-out-file={}", profile.display()))
        .arg(Path::new(sysroot.trim_end()).join("bin/rustc"))
        .args([
            "--edition=2024",
            "--crate-type=lib",
            "testdata/demo/app/src/lib.rs",
            "--out-dir",
        ])
        .arg(folder)
        .status();
    ensure!(
        valgrind
            .context("cannot run valgrind; install it, or name a profile")?
            .success(),
        "rustc failed"
    );
    Ok(profile)
}

pub fn gzip(profile: &Path, folder: &Path) -> Result<PathBuf> {
    let path = folder.join("gzipped");
    ensure!(
        Command::new("gzip")
            .stdin(File::open(profile)?)
            .stdout(File::create(&path)?)
            .status()?
            .success(),
        "gzip failed"
    );
    Ok(path)
}

pub fn repeat(profile: &Path, times: usize, folder: &Path) -> Result<PathBuf> {
    let path = folder.join("repeated");
    let mut file = File::create(&path)?;
    (0..times).try_for_each(|_| io::copy(&mut File::open(profile)?, &mut file).map(drop))?;
    file.sync_all()?;
    Ok(path)
}

/// Each function calls three that are scattered among those after it.
pub fn generate(folder: &Path, functions: u64, compress_names: bool) -> Result<PathBuf> {
    let path = folder.join(format!("generated-{functions}"));
    let mut file = BufWriter::new(fs::File::create(&path)?);
    let mut is_defined = vec![false; functions as usize];
    let mut name = |id: u64| match (
        compress_names,
        std::mem::replace(&mut is_defined[id as usize], true),
    ) {
        (true, true) => format!("({id})"),
        (true, false) => format!("({id}) app::module{}::function{id}", id % 97),
        (false, _) => format!("app::module{}::function{id}", id % 97),
    };
    writeln!(file, "events: Ir")?;
    for function in 0..functions {
        writeln!(
            file,
            "fn={}\n1 {}\n+1 7\n+2 3",
            name(function),
            function % 1000
        )?;
        for step in [7919, 104_729, 1_299_709]
            .into_iter()
            .filter(|_| function + 1 < functions)
        {
            let callee = function + 1 + (function + 1) * step % (functions - function - 1);
            writeln!(file, "cfn={}\ncalls=1 1\n+1 100", name(callee))?;
        }
    }
    file.flush()?;
    Ok(path)
}
