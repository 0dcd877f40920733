//! Callgrind's dumps: having a run cut at chosen functions, and joining the pieces that are wanted.
//!
//! Callgrind can write out and reset its counters whenever a function is entered or left. Each such
//! dump is a whole profile of what ran since the one before it, and its header names the trigger
//! that ended it. Any stretch of a run can so be measured exactly, calls included, by keeping only
//! the dumps that fall in it. A dump holds all threads, unless `--separate-threads=yes` is on: then
//! it holds only the thread that triggered it, and the rest are written when the program ends.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::analysis::Analysis;
use crate::parse::parse;
use crate::profile::Detail;
use crate::source::symbol::normalise;

const TRIGGER: &[u8] = b"desc: Trigger: ";

/// The C library's ways to start a process, as a dump defines their names.
static PROCESS_START: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?m)^c?fn=(\(\d+\) )?_*(posix_spawnp?|spawni|v?fork|Fork|libc_fork)($|[@'])";
    Regex::new(pattern).expect("a valid pattern")
});

static THREAD_START: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^c?fn=(\(\d+\) )?_*pthread_create").expect("a valid pattern")
});

static FUTEX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^c?fn=.*(futex|\bsyscall($|')|sched_yield)").expect("a valid pattern")
});

/// One of the profile files that a process wrote.
#[derive(Debug)]
pub struct Dump {
    pub path: PathBuf,
    /// Counts from 1. The dump at the end of the process has none.
    pub number: Option<u32>,
    /// Set if threads were told apart. The main thread is 1.
    pub thread: Option<u32>,
}

/// What ended a dump. Function names are spelled as [`normalise`] does.
#[derive(Debug, PartialEq, Eq)]
pub enum Trigger {
    Entered(String),
    Left(String),
    /// `preload/pacer` asked for it.
    Pacer,
    /// The end of the process, or a dump that the program or the user asked for.
    Other,
}

impl Dump {
    pub fn trigger(&self) -> io::Result<Trigger> {
        let trigger = self.header(TRIGGER)?;
        Ok(match trigger.split_once('=') {
            Some(("--dump-before", name)) => Trigger::Entered(normalise(name).into_owned()),
            Some(("--dump-after", name)) => Trigger::Left(normalise(name).into_owned()),
            _ if trigger == "Client Request: pacer" => Trigger::Pacer,
            _ => Trigger::Other,
        })
    }

    /// The program that the process was running, with its arguments.
    pub fn command(&self) -> io::Result<String> {
        self.header(b"cmd:")
    }

    /// The rest of the first line that starts in this way. It is empty if there is none.
    fn header(&self, start: &[u8]) -> io::Result<String> {
        for line in BufReader::new(File::open(&self.path)?).split(b'\n') {
            if let Some(rest) = line?.strip_prefix(start) {
                return Ok(String::from_utf8_lossy(rest).into_owned());
            }
        }
        Ok(String::new())
    }
}

/// The options that cut a run where a function of `on_entry` is entered, and where one of `on_exit`
/// is left. A name may have callgrind's wildcards. Other functions can trigger dumps too, so check
/// the name in each [`Trigger`].
pub fn cut_options(on_entry: &[String], on_exit: &[String]) -> Vec<String> {
    // Callgrind keeps all patterns in one prefix tree, which loses options if a pattern is added
    // twice, or after a longer one that it is a prefix of. So each list is sorted, and the exit
    // patterns start with a wildcard, which puts them in a branch of their own.
    let entry_patterns: BTreeSet<String> = on_entry.iter().map(|name| pattern(name)).collect();
    let exit_patterns: BTreeSet<String> = on_exit
        .iter()
        .map(|name| with_wildcard_first(&pattern(name)))
        .collect();

    let mut options = vec!["--combine-dumps=no".to_owned()];
    for pattern in entry_patterns {
        options.push(format!("--dump-before={pattern}"));
    }
    for pattern in exit_patterns {
        options.push(format!("--dump-after={pattern}"));
    }
    options
}

/// A function's name for callgrind's options. Valgrind spells letters beyond ASCII in its own way.
pub fn pattern(name: &str) -> String {
    name.replace(|letter: char| !letter.is_ascii(), "*")
}

fn with_wildcard_first(pattern: &str) -> String {
    let rest = pattern.strip_prefix(|first| first != '*');
    format!("?{}", rest.unwrap_or(pattern))
}

/// It is zero for an event that is not counted.
pub fn total(dumps: &[&Dump], event: &str) -> io::Result<i64> {
    let mut sum = 0;
    for dump in dumps {
        let (events, totals) = (dump.header(b"events:")?, dump.header(b"totals:")?);
        let mut counts = events.split_whitespace().zip(totals.split_whitespace());
        if let Some((_, count)) = counts.find(|&(name, _)| name == event) {
            sum += count.parse().unwrap_or(0);
        }
    }
    Ok(sum)
}

/// Whether a process was started in any of these dumps.
pub fn start_a_process(dumps: &[&Dump]) -> io::Result<bool> {
    any_match(dumps, &PROCESS_START)
}

pub fn start_a_thread(dumps: &[&Dump]) -> io::Result<bool> {
    any_match(dumps, &THREAD_START)
}

pub fn wait_for_a_thread(dumps: &[&Dump]) -> io::Result<bool> {
    any_match(dumps, &FUTEX)
}

/// The instructions of a dump that ran on other threads than the main one.
pub fn cost_of_spawned_threads(dump: &Dump) -> io::Result<i64> {
    let profile = parse("dump", File::open(&dump.path)?, Detail::Functions);
    let analysis = Analysis::of(profile.map_err(io::Error::other)?);
    let instructions = analysis.profile.events.column(0);
    let functions = &analysis.functions;
    let roots = functions
        .ids()
        .filter(|&id| functions.name(id) == "start_thread");
    Ok(roots
        .map(|id| analysis.inclusive_cost(id).of(&instructions).value)
        .sum())
}

fn any_match(dumps: &[&Dump], pattern: &Regex) -> io::Result<bool> {
    for dump in dumps {
        if pattern.is_match(&fs::read(&dump.path)?) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Writes the dumps into one file, which reads as their sum.
pub fn join(dumps: &[&Dump], path: &Path) -> io::Result<()> {
    let mut joined = BufWriter::new(File::create(path)?);
    for dump in dumps {
        copy_without_trigger(dump, &mut joined)?;
    }
    joined.flush()
}

/// A reader that saw the trigger would warn that the dumps after this one are missing.
fn copy_without_trigger(dump: &Dump, output: &mut impl Write) -> io::Result<()> {
    let mut input = BufReader::new(File::open(&dump.path)?);
    let mut line = Vec::new();
    while input.read_until(b'\n', &mut line)? > 0 && !line.starts_with(TRIGGER) {
        output.write_all(&line)?;
        line.clear();
    }
    io::copy(&mut input, output)?;
    Ok(())
}

/// Writes a profile that has the command and the events of `model`, and no costs.
pub fn write_empty(model: &Dump, path: &Path) -> io::Result<()> {
    let mut empty = BufWriter::new(File::create(path)?);
    for line in BufReader::new(File::open(&model.path)?).split(b'\n') {
        let line = line?;
        empty.write_all(&line)?;
        empty.write_all(b"\n")?;
        if line.starts_with(b"events:") {
            break;
        }
    }
    empty.write_all(b"totals: 0\n")?;
    empty.flush()
}
