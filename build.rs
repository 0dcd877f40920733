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
        // The library is always embedded, and an empty one makes `--deterministic` an error.
        fs::write(library, "")?;
        return Ok(());
    }

    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc
        .args([SOURCE, "--edition=2024", "--crate-type=cdylib"])
        .args(["-Copt-level=2", "-Cpanic=abort", "-Cstrip=symbols"])
        .args(["--target", &target])
        .arg("-o")
        .arg(library);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    if !rustc.status()?.success() {
        return Err(format!("rustc could not build {SOURCE}").into());
    }
    Ok(())
}
