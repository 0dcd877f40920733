//! Compiles the libraries that are preloaded into programs, so that `cargo install` needs only rustc.

use std::error::Error;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=preload");
    compile("allocators")?;
    compile("divan")?;
    compile("getrandom")?;
    compile("heap_padding")?;
    compile("pacer")?;
    compile("seed_clock")?;
    compile("syscall")?;
    compile("first_thread")
}

fn compile(name: &str) -> Result<(), Box<dyn Error>> {
    let source = match name {
        "pacer" => "preload/pacer/main.rs".to_owned(),
        _ => format!("preload/{name}.rs"),
    };
    // These two follow the chain of frames, starting from their own.
    let walks_frames = matches!(name, "pacer" | "seed_clock");
    let needs_assembly = walks_frames || name == "syscall";
    let library = PathBuf::from(env::var("OUT_DIR")?).join(format!("{name}.so"));
    let target = env::var("TARGET")?;
    let has_assembly = target.starts_with("x86_64") || target.starts_with("aarch64");
    if !target.contains("linux-gnu") || (needs_assembly && !has_assembly) {
        // The library is always embedded, and the recorder knows what an empty one means.
        fs::write(library, "")?;
        return Ok(());
    }

    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc
        .args([&source, "--edition=2024", "--crate-type=cdylib"])
        .args(["--crate-name", name])
        .args(["-Copt-level=2", "-Cpanic=abort", "-Cstrip=symbols"])
        .arg(format!("-Cforce-frame-pointers={walks_frames}"))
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
