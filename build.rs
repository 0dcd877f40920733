//! Compiles the libraries that are preloaded into programs, so that `cargo install` needs only rustc.

use std::error::Error;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    compile("allocators")?;
    compile("getrandom")?;
    compile("first_thread")
}

fn compile(name: &str) -> Result<(), Box<dyn Error>> {
    let source = format!("preload/{name}.rs");
    println!("cargo::rerun-if-changed={source}");
    let library = PathBuf::from(env::var("OUT_DIR")?).join(format!("{name}.so"));
    let target = env::var("TARGET")?;
    if !target.contains("linux-gnu") {
        // The library is always embedded, and an empty one makes `--deterministic` an error.
        fs::write(library, "")?;
        return Ok(());
    }

    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc
        .args([&source, "--edition=2024", "--crate-type=cdylib"])
        .args(["-Copt-level=2", "-Cpanic=abort", "-Cstrip=symbols"])
        .args(["--target", &target])
        .arg("-o")
        .arg(library);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    if !rustc.status()?.success() {
        return Err(format!("rustc could not build {source}").into());
    }
    Ok(())
}
