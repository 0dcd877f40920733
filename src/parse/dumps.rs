//! Finds the processes whose last dump is missing.
//!
//! Callgrind can dump its counts several times in a run, and each dump holds the cost since the
//! one before. With `--combine-dumps=yes` they are parts of one file. Such a file looks whole when
//! it is cut between two parts, except that every part states why it was written:
//!
//! ```text
//! desc: Trigger: Client Request: after setup
//! desc: Trigger: Program termination
//! ```
//!
//! Without `--combine-dumps` the last dump is in another file, so all the files that are summed
//! are looked at together.

use std::collections::{BTreeMap, BTreeSet};

use super::error::{Problem, THE_PROFILE, excerpt};
use super::limits;
use crate::profile::Warning;

const LAST_TRIGGER: &str = "Program termination";
const PERIODIC_TRIGGER: &str = "--dump-every-bb";

/// The dumps in one file.
#[derive(Default)]
pub struct Dumps {
    pid: u32,
    /// How many parts have followed the last `pid:` line. Only a combined file has several.
    parts: u64,
    /// For each pid, the latest dump that was made while the process was still running.
    unfinished: BTreeMap<u32, Dump>,
    /// The pids of the processes whose last dump is here.
    pub finished: BTreeSet<u32>,
}

struct Dump {
    trigger: String,
    /// Nobody would want the dumps so far without the ones that follow.
    needs_the_rest: bool,
}

impl Dumps {
    /// The process that wrote the file's last part, if the file says.
    pub fn process_id(&self) -> Option<u32> {
        (self.pid != 0).then_some(self.pid)
    }

    pub fn read_pid(&mut self, pid: &str) {
        self.pid = pid.parse().unwrap_or(0);
        self.parts = 0;
    }

    pub fn read_trigger(&mut self, trigger: &str) -> Result<(), Problem> {
        self.parts += 1;
        if trigger == LAST_TRIGGER {
            self.finished.insert(self.pid);
        } else {
            let dump = Dump {
                trigger: excerpt(trigger.as_bytes()),
                needs_the_rest: self.parts > 1 || trigger.starts_with(PERIODIC_TRIGGER),
            };
            self.unfinished.insert(self.pid, dump);
        }
        limits::PROCESSES.check(self.finished.len().max(self.unfinished.len()))
    }

    /// Warns if this file has a process that is not among those `finished` in any file.
    pub fn warning(&self, finished: &BTreeSet<u32>) -> Option<Warning> {
        let (_, dump) = self
            .unfinished
            .iter()
            .filter(|(pid, _)| !finished.contains(pid))
            .max_by_key(|(_, dump)| dump.needs_the_rest)?;
        let trigger = &dump.trigger;
        if dump.needs_the_rest {
            let message = format!(
                "{THE_PROFILE} stops before the program did, at the dump `{trigger}`, \
                 so this report is partial; add the later dumps, or record or copy it again"
            );
            return Some(Warning::partial(message));
        }
        // A program asks for a dump in order to measure one stretch of its run by itself.
        Some(Warning::notice(format!(
            "{THE_PROFILE} stops before the program did, at the dump `{trigger}`; \
             add the later dumps to see the whole run"
        )))
    }
}
