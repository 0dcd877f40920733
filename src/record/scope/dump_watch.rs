//! Watches a run that is cut at each call of a function, for the case that the calls are many.
//!
//! A dump takes up to a millisecond or two, and 2 KB, and nothing tells beforehand how often a function will run.
//! The program always runs to its end, so all that can be done is to tell the user of the faster
//! way, and to keep the disk from filling.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

use crate::notation::separated;
use crate::profile::Warning;
use crate::record::Relay;
use crate::record::tool::outputs::dump_number;

const DUMPS_FOR_A_CALL: u32 = 2;
const CALLS_BEFORE_HINT: u32 = 5_000;
const MOST_CALLS: u32 = 100_000;
/// Listing the files gets slower as they grow in number, so the pauses grow too.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const PAUSE_PER_DUMP: Duration = Duration::from_micros(20);

pub struct DumpWatch<'a> {
    function: &'a str,
    folder: &'a Path,
    next_look: Instant,
    /// The highest number that a dump has had.
    seen: u32,
}

impl<'a> DumpWatch<'a> {
    pub fn new(function: &'a str, folder: &'a Path) -> Self {
        Self {
            function,
            folder,
            next_look: Instant::now() + FIRST_PAUSE,
            seen: 0,
        }
    }

    /// It is cheap enough to call at any rate.
    pub fn look(&mut self, relay: &dyn Relay) -> io::Result<()> {
        if Instant::now() < self.next_look {
            return Ok(());
        }
        let calls_before = self.calls();
        let kept = self.remove_surplus()?;
        self.next_look = Instant::now() + FIRST_PAUSE + PAUSE_PER_DUMP * kept;
        if calls_before <= CALLS_BEFORE_HINT && self.calls() > CALLS_BEFORE_HINT {
            relay.hint(&format!(
                "`{}` is called so often that following each call is slow; add `--many-calls`",
                self.function
            ));
        }
        Ok(())
    }

    /// Call it once the program has ended. It says so if some calls are not counted.
    pub fn finish(mut self) -> io::Result<Option<Warning>> {
        self.remove_surplus()?;
        if self.seen <= MOST_CALLS * DUMPS_FOR_A_CALL {
            return Ok(None);
        }
        Ok(Some(Warning::partial(format!(
            "only the first {} of about {} calls of `{}` are counted; add `--many-calls`",
            separated(MOST_CALLS),
            separated(self.calls()),
            self.function
        ))))
    }

    fn calls(&self) -> u32 {
        self.seen / DUMPS_FOR_A_CALL
    }

    /// Returns how many dumps are left.
    fn remove_surplus(&mut self) -> io::Result<u32> {
        let mut kept = 0;
        for entry in fs::read_dir(self.folder)? {
            let path = entry?.path();
            let number = dump_number(&path).unwrap_or(0);
            self.seen = self.seen.max(number);
            if number > MOST_CALLS * DUMPS_FOR_A_CALL {
                fs::remove_file(path)?;
            } else {
                kept += 1;
            }
        }
        Ok(kept)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_past_the_limit_are_dropped_and_the_count_is_marked() {
        let folder = tempfile::TempDir::new().unwrap();
        let names = ["7", "7.200000", "7.200001-02", "7.900000"];
        let path = |name| folder.path().join(format!("callgrind.out.{name}"));
        for name in names {
            fs::write(path(name), "").unwrap();
        }
        let warning = DumpWatch::new("f", folder.path())
            .finish()
            .unwrap()
            .unwrap();
        assert!(warning.fails_gate() && warning.message.contains("of about 450,000 calls"));
        assert_eq!(
            names.map(|name| path(name).exists()),
            [true, true, false, false]
        );
    }
}
