//! Has callgrind count system calls, and takes their times out of its files again.
//!
//! It counts the two only together. A time never repeats, so it must not enter a saved profile.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use bstr::ByteSlice;

use super::dumps::{self, Dump};
use crate::profile::{INSTRUCTIONS, SYSCALLS};

pub const OPTION: &str = "--collect-systime";
/// They are the last two events, and the time is in microseconds.
const EVENTS: &str = " sysCount sysTime";
const TIME: &str = "sysTime";
/// A busy machine can hold any system call up for less than this.
const LEAST_WAIT: Duration = Duration::from_millis(4);

pub fn time_in(dumps: &[&Dump]) -> io::Result<Duration> {
    Ok(Duration::from_micros(
        dumps::total(dumps, TIME)?.unsigned_abs(),
    ))
}

/// Whether the system calls took longer than the instructions would. A thread that waits for another
/// does not count, since the other's instructions do.
pub fn mostly_wait(dumps: &[&Dump]) -> io::Result<bool> {
    let time = time_in(dumps)?;
    let is_long = time > LEAST_WAIT
        && time.as_nanos() > dumps::total(dumps, INSTRUCTIONS)?.unsigned_abs().into();
    Ok(is_long && !dumps::wait_for_a_thread(dumps)?)
}

pub fn drop_times(path: &Path) -> io::Result<()> {
    let mut input = BufReader::new(File::open(path)?);
    // The open file stays readable.
    fs::remove_file(path)?;
    let mut output = BufWriter::new(File::create(path)?);
    copy_without_times(&mut input, &mut output)?;
    output.flush()
}

fn copy_without_times(input: &mut impl BufRead, output: &mut impl Write) -> io::Result<()> {
    let (mut positions, mut events) = (1, usize::MAX / 2);
    let mut line = Vec::new();
    while input.read_until(b'\n', &mut line)? > 0 {
        let spaces = || memchr::memchr_iter(b' ', line.trim_ascii_end()).count();
        // A line leaves out the zeros at its end, so most have no time.
        let has_time = match line[0] {
            b'0'..=b'9' | b'+' | b'-' | b'*' => spaces() + 1 == positions + events,
            _ if line.starts_with(b"summary:") || line.starts_with(b"totals:") => {
                spaces() == events
            }
            _ => false,
        };
        if has_time {
            line.truncate(line.trim_ascii_end().rfind_byte(b' ').unwrap_or(0));
            line.push(b'\n');
        } else if line.starts_with(b"positions:") {
            positions = spaces();
        } else if line.starts_with(b"events:") && line.contains_str(EVENTS) {
            events = spaces();
            line = line.replace(EVENTS, format!(" {SYSCALLS}"));
        } else if line.starts_with(b"event: sysTime") {
            line.clear();
        }
        output.write_all(&line)?;
        line.clear();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_times_are_dropped() {
        let file = "positions: instr line\nevent: sysTime : elapsed\nevents: Ir sysCount sysTime\n\
                    summary: 9 3 70\nfn=f\n0x10 1 4\n+2 * 5 1\n+2 * 0 2 70\ncalls=1 0x20 5\ntotals: 9 3 70\n";
        let mut copy = Vec::new();
        copy_without_times(&mut file.as_bytes(), &mut copy).unwrap();
        assert_eq!(
            copy.to_str().unwrap(),
            "positions: instr line\nevents: Ir syscalls\nsummary: 9 3\nfn=f\n0x10 1 4\n+2 * 5 1\n\
             +2 * 0 2\ncalls=1 0x20 5\ntotals: 9 3\n"
        );
    }
}
