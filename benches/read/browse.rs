//! Times `browse` in a pseudo-terminal: its first screen, and its answer to each kind of key.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

const ROUNDS: usize = 5;
/// Every drawing ends by hiding the cursor.
const END_OF_DRAWING: &[u8] = b"\x1b[?25l";

/// They are pressed in this order, so a pane's first key includes its query.
const KEYS: [(&str, &str); 16] = [
    ("2", "the functions"),
    ("j", "move"),
    ("\r", "a function's calls"),
    ("x", "its explanation"),
    ("h", "back"),
    ("h", "back again"),
    ("e", "the next event"),
    ("i", "inclusive"),
    ("/", "start a filter"),
    ("m", "its first letter"),
    ("a", "its second letter"),
    ("\r", "keep it"),
    ("m", "mine"),
    ("1", "the lines"),
    ("3", "the tree"),
    ("4", "the flame graph"),
];

pub fn time(profiler: &str, profile: &Path) -> Result<()> {
    let mut times = vec![Vec::new(); KEYS.len() + 1];
    for _ in 0..ROUNDS {
        for (all, time) in times.iter_mut().zip(one_visit(profiler, profile)?) {
            all.push(time);
        }
    }
    let names = KEYS.iter().map(|&(_, name)| name);
    for (name, mut times) in ["first screen"].into_iter().chain(names).zip(times) {
        times.sort();
        let milliseconds = times[ROUNDS / 2].as_secs_f64() * 1000.0;
        println!("  browse: {name:32}{milliseconds:9.1} ms");
    }
    Ok(())
}

fn one_visit(profiler: &str, profile: &Path) -> Result<Vec<Duration>> {
    let (mut terminal, device) = open_terminal()?;
    let start = Instant::now();
    let mut browser = Command::new(profiler)
        .arg("browse")
        .arg(profile)
        .env("TERM", "xterm")
        .stdin(device.try_clone()?)
        .stdout(device)
        .spawn()?;
    await_drawing(&mut terminal)?;
    let mut times = vec![start.elapsed()];

    for (key, _) in KEYS {
        let start = Instant::now();
        terminal.write_all(key.as_bytes())?;
        await_drawing(&mut terminal)?;
        times.push(start.elapsed());
    }
    terminal.write_all(b"q")?;
    ensure!(browser.wait()?.success(), "`browse` failed");
    Ok(times)
}

/// Our end, and the one that a program takes for its terminal.
fn open_terminal() -> Result<(File, File)> {
    let ours = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    grantpt(&ours)?;
    unlockpt(&ours)?;
    let size = Winsize {
        ws_row: 40,
        ws_col: 120,
        ws_xpixel: 0,
        ws_ypixel: 0,
    };
    tcsetwinsize(&ours, size)?;
    let path = ptsname(&ours, Vec::new())?.into_string()?;
    let theirs = File::options().read(true).write(true).open(path)?;
    Ok((ours.into(), theirs))
}

fn await_drawing(terminal: &mut File) -> Result<()> {
    let mut output = Vec::new();
    let mut block = [0; 4096];
    while !output.ends_with(END_OF_DRAWING) {
        let count = terminal.read(&mut block)?;
        ensure!(count > 0, "`browse` has quit");
        output.extend(&block[..count]);
    }
    Ok(())
}
