//! What a profile measures. Profiles of different kinds are never summed or compared.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::notation::Unit;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Instructions, or whatever else a callgrind or cachegrind file counts.
    #[default]
    Instructions,
    // These are DHAT's three modes.
    Heap,
    Copies,
    AdHoc,
}

/// The names of the events that DHAT's figures become.
pub mod dhat_event {
    pub const BYTES: &str = "Bytes";
    pub const BLOCKS: &str = "Blocks";
    pub const PEAK: &str = "Peak";
    pub const LEAKED: &str = "Leaked";
    pub const READ: &str = "Read";
    pub const WRITTEN: &str = "Written";
    pub const UNITS: &str = "Units";
    pub const EVENTS: &str = "Events";
    // These three count blocks. They are summed as any cost is, and shown only as remarks.
    pub const NEVER_READ: &str = "NeverRead";
    pub const SHORT_LIVED: &str = "ShortLived";
    pub const RESIZED: &str = "Resized";

    pub const OF_THE_HEAP: [&str; 6] = [BYTES, BLOCKS, PEAK, LEAKED, READ, WRITTEN];
}

impl Kind {
    pub fn is_instructions(&self) -> bool {
        *self == Self::Instructions
    }

    pub fn unit_of(self, event: &str) -> Unit {
        use dhat_event::{BYTES, LEAKED, PEAK, READ, WRITTEN};
        let is_size = [BYTES, PEAK, LEAKED, READ, WRITTEN].contains(&event);
        if is_size && self.capabilities().counts_amounts {
            Unit::Bytes
        } else {
            Unit::Count
        }
    }

    /// Whether reports leave the event out, unless they are asked for it.
    pub fn is_hidden(self, event: &str) -> bool {
        self.is_remark(event) || event == super::SYSCALLS
    }

    pub fn is_remark(self, event: &str) -> bool {
        self == Self::Heap
            && [
                dhat_event::NEVER_READ,
                dhat_event::SHORT_LIVED,
                dhat_event::RESIZED,
            ]
            .contains(&event)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Instructions => "an instruction profile",
            Self::Heap => "a heap profile",
            Self::Copies => "a profile of copied bytes",
            Self::AdHoc => "an ad hoc profile",
        })
    }
}
