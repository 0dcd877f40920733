//! What the events of valgrind's tools count, in words.

use super::{Events, Kind};

const OF_INSTRUCTIONS: [(&str, &str); 19] = [
    ("Ir", "instructions executed"),
    ("Dr", "data reads"),
    ("Dw", "data writes"),
    ("I1mr", "first-level instruction misses"),
    ("D1mr", "first-level read misses"),
    ("D1mw", "first-level write misses"),
    ("ILmr", "last-level instruction misses"),
    ("DLmr", "last-level read misses"),
    ("DLmw", "last-level write misses"),
    ("Bc", "conditional branches"),
    ("Bcm", "mispredicted conditional branches"),
    ("Bi", "indirect branches"),
    ("Bim", "mispredicted indirect branches"),
    ("Ge", "global bus events"),
    ("syscalls", "system calls"),
    ("L1m", "all first-level misses"),
    ("LLm", "all last-level misses"),
    ("Bm", "all mispredicted branches"),
    ("CEst", "estimated cycles"),
];

const OF_THE_HEAP: [(&str, &str); 6] = [
    ("Bytes", "bytes allocated in all"),
    ("Blocks", "blocks allocated"),
    ("Peak", "bytes live at the peak"),
    ("Leaked", "bytes live at exit"),
    ("Read", "bytes read"),
    ("Written", "bytes written"),
];

impl Events {
    /// What the file says that an event counts, or else what valgrind's event of that name does.
    pub fn describe(&self, event: &str) -> Option<&str> {
        if let Some(description) = self.descriptions.get(event) {
            return Some(description);
        }
        let glossary = match self.kind {
            Kind::Instructions => &OF_INSTRUCTIONS[..],
            Kind::Heap => &OF_THE_HEAP[..],
            Kind::Copies | Kind::AdHoc => &[],
        };
        let &(_, words) = glossary.iter().find(|&&(name, _)| name == event)?;
        Some(words)
    }
}
