//! Bounds on what a profile may hold. `docs/formats.md` lists them.
//!
//! The format lets a small file describe a huge profile: counters that are left out still take
//! memory, and an id can repeat a long name any number of times. So the limits are on what a
//! profile becomes, and not on the size of its file. Most are about ten times what a debug build
//! needs with caller chains and the cache simulation.

use super::error::Problem;
use crate::profile::Frame;

pub const LINE_BYTES: usize = 16 << 20;
/// Valgrind writes at most about 25.
pub const MAX_EVENTS: usize = 128;

pub const EVENTS: Limit = Limit::new(MAX_EVENTS, "events");
pub const EVENT_NAME_BYTES: Limit = Limit::new(100, "bytes in an event's name");
pub const EVENT_LINES: Limit = Limit::new(MAX_EVENTS, "`event:` lines");
pub const EVENT_LINE_BYTES: Limit = Limit::new(4096, "bytes in an `event:` line");
pub const THREADS: Limit = Limit::new(100_000, "threads");
pub const PROCESSES: Limit = Limit::new(100_000, "processes");

pub const NAMES: Limit = Limit::new(1_000_000, "distinct names");
pub const FUNCTIONS: Limit = Limit::new(1_000_000, "distinct functions");
pub const NAME_IDS: Limit = Limit::new(3_000_000, "name ids");
pub const NAME_BYTES: Limit = Limit::new(512 << 20, "bytes of names");

pub const ROWS: Limit = Limit::new(5_000_000, "distinct places and calls");
pub const COUNTERS: Limit = Limit::new(
    50_000_000,
    "counters (the events times the functions, places and calls)",
);
pub const REPEATED_BYTES: Limit = Limit::new(
    512 << 20,
    "bytes of names, counted at every place and call that uses them",
);
pub const BRANCHES: Limit = Limit::new(5_000_000, "distinct jumps");
pub const INSTRUCTIONS: Limit = Limit::new(5_000_000, "distinct instructions");

pub const DHAT_BYTES: Limit = Limit::new(512 << 20, "bytes in a DHAT file");
pub const NOTE_BYTES: Limit = Limit::new(128 << 20, "bytes of an export's comments");
pub const NESTED_FRAMES: Limit = Limit::new(Frame::MOST_NESTED, "nested inline frames");

#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// The largest amount that is allowed.
    pub most: usize,
    pub what: &'static str,
}

impl Limit {
    const fn new(most: usize, what: &'static str) -> Self {
        Self { most, what }
    }

    #[inline]
    pub fn check(self, amount: usize) -> Result<(), Problem> {
        if amount > self.most {
            return Err(Problem::Limit(self.most, self.what));
        }
        Ok(())
    }
}
