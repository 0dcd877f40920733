//! The files that the benchmark makes for itself.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// A generated function finds its three callees with these primes, which scatter them widely.
const STRIDES: [usize; 3] = [7919, 104_729, 1_299_709];

/// Records rustc as it compiles the demo: a large program, with addresses, jumps and 13 events.
pub fn record_rustc(folder: &Path) -> Result<PathBuf> {
    let profile = folder.join("rustc.callgrind");
    println!("Recording rustc, which takes about a minute");
    let status = Command::new("valgrind")
        .args(["--tool=callgrind", "-q"])
        .args(["--dump-instr=yes", "--collect-jumps=yes"])
        .args(["--cache-sim=yes", "--branch-sim=yes"])
        .arg(format!("--callgrind-out-file={}", profile.display()))
        .arg(real_rustc()?)
        .args(["--edition=2024", "--crate-type=lib"])
        .arg("testdata/demo/app/src/lib.rs")
        .arg("--out-dir")
        .arg(folder)
        .status()
        .context("cannot run valgrind; install it, or name a profile")?;
    ensure!(status.success(), "rustc failed");
    Ok(profile)
}

/// The `rustc` on the path is usually rustup's proxy, and valgrind would profile only that.
fn real_rustc() -> Result<PathBuf> {
    let output = Command::new("rustc").arg("--print=sysroot").output()?;
    let sysroot = String::from_utf8(output.stdout)?;
    Ok(Path::new(sysroot.trim_end()).join("bin/rustc"))
}

pub fn gzip(profile: &Path, folder: &Path) -> Result<PathBuf> {
    let path = folder.join("gzipped");
    let status = Command::new("gzip")
        .stdin(File::open(profile)?)
        .stdout(File::create(&path)?)
        .status()?;
    ensure!(status.success(), "gzip failed");
    Ok(path)
}

/// Makes one file that holds `profile` several times over.
pub fn repeat(profile: &Path, times: usize, folder: &Path) -> Result<PathBuf> {
    let path = folder.join("repeated");
    let mut file = File::create(&path)?;
    for _ in 0..times {
        io::copy(&mut File::open(profile)?, &mut file)?;
    }
    // Otherwise the kernel would still be writing the file out while commands are timed.
    file.sync_all()?;
    Ok(path)
}

/// Makes a call graph in which each function calls three of those after it.
pub fn generate(folder: &Path, functions: usize, compress_names: bool) -> Result<PathBuf> {
    let path = folder.join(format!("generated-{functions}"));
    let mut file = BufWriter::new(File::create(&path)?);
    let mut names = Names {
        compress: compress_names,
        is_defined: vec![false; functions],
    };

    writeln!(file, "events: Ir")?;
    for function in 0..functions {
        writeln!(file, "fn={}", names.spell(function))?;
        writeln!(file, "1 {}\n+1 7\n+2 3", function % 1000)?;
        let next = function + 1;
        if next == functions {
            break;
        }
        for stride in STRIDES {
            let callee = next + next * stride % (functions - next);
            writeln!(file, "cfn={}\ncalls=1 1\n+1 100", names.spell(callee))?;
        }
    }
    file.flush()?;
    Ok(path)
}

/// Makes a DHAT file of about 50 MB. Each stack has 30 frames: the allocator's, then those of the
/// user and of libraries by turns.
pub fn generate_heap(folder: &Path) -> Result<PathBuf> {
    const STACKS: usize = 190_000;
    const FRAMES: usize = 50_000;
    let path = folder.join("dhat.out");
    let mut file = BufWriter::new(File::create(&path)?);

    write!(
        file,
        r#"{{"dhatFileVersion":2,"mode":"heap","tuth":500,"pps":["#
    )?;
    for stack in 0..STACKS {
        let comma = if stack == 0 { "" } else { "," };
        write!(file, r#"{comma}{{"tb":{},"tbk":3,"tl":9000,"#, stack % 5000)?;
        write!(
            file,
            r#""mb":8,"mbk":1,"gb":8,"gbk":1,"eb":0,"ebk":0,"rb":40,"wb":24,"fs":[1"#
        )?;
        // Stacks share their outer frames, as those of a real program do.
        for depth in 0..29 {
            let branch = stack >> (depth * 2 / 3);
            write!(
                file,
                ",{}",
                2 + (branch * STRIDES[0] + depth * STRIDES[1]) % FRAMES
            )?;
        }
        writeln!(file, "]}}")?;
    }
    write!(
        file,
        r#"],"ftbl":["[root]","0x1: malloc (vg_replace_malloc.c:381)""#
    )?;
    for frame in 0..FRAMES {
        let (name, root) = match frame % 2 {
            0 => ("app", "/app/src"),
            _ => ("core", "/rustc/0/library/core/src"),
        };
        let (function, line) = (frame / 8, frame % 500 + 1);
        let place = format!("{root}/module{}.rs:{line}", function % 97);
        writeln!(
            file,
            r#","0x{:X}: {name}::function{function} ({place})""#,
            frame + 2
        )?;
    }
    writeln!(file, "]}}")?;
    file.flush()?;
    Ok(path)
}

struct Names {
    compress: bool,
    is_defined: Vec<bool>,
}

impl Names {
    fn spell(&mut self, id: usize) -> String {
        if self.is_defined[id] {
            return format!("({id})");
        }
        let name = format!("app::module{}::function{id}", id % 97);
        if !self.compress {
            return name;
        }
        self.is_defined[id] = true;
        format!("({id}) {name}")
    }
}
