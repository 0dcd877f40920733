//! Compiles the library that `--deterministic` preloads, so that `cargo install` needs only rustc.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const SOURCE: &str = "preload/getrandom.rs";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={SOURCE}");
    let library = PathBuf::from(env::var("OUT_DIR")?).join("getrandom.so");
    let target = env::var("TARGET")?;
    if !target.contains("linux-gnu") {
        return Ok(fs::write(library, "")?);
    }
    let status = Command::new(env::var("RUSTC")?)
        .args([
            SOURCE,
            "--edition=2024",
            "--crate-type=cdylib",
            "--target",
            &target,
        ])
        .args(["-Copt-level=2", "-Cpanic=abort", "-Cstrip=symbols"])
        .args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .arg("-o")
        .arg(library)
        .status()?;
    if status.success() {
        Ok(())
    } else {
        Err(format!("rustc could not build {SOURCE}").into())
    }
}
