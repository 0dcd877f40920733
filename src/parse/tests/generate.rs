//! Makes up profiles, and writes them in each of the ways that the format allows.

use std::collections::BTreeSet;

use proptest::prelude::*;

pub const EVENTS: [&str; 3] = ["Ir", "Dr", "Dw"];
pub const FILES: [&str; 3] = ["0.rs", "1.rs", "2.rs"];
pub const FUNCTIONS: [&str; 6] = [
    "main",
    "a::f",
    "a::f'2",
    "(below main)",
    "<[u8; 2] as b::T<'x>>::g",
    "größe",
];

/// One cost line. Its function and file are indexes into the lists above.
#[derive(Clone, Debug)]
pub struct Entry {
    pub function: usize,
    pub file: usize,
    pub line: u32,
    /// Without a call, the costs are self cost.
    pub call: Option<Call>,
    pub costs: [i64; 3],
}

#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub callee: usize,
    pub count: i64,
}

/// Choices that change the text of a profile, and not its meaning.
#[derive(Clone, Copy, Debug)]
pub struct Spelling {
    compress_names: bool,
    relative_positions: bool,
    addresses: bool,
    pub by_callgrind: bool,
    crlf: bool,
    entries_per_part: usize,
    /// Which event the first part puts in its first column. Each later part starts with the next.
    first_event: usize,
}

fn cost() -> impl Strategy<Value = i64> {
    prop_oneof![4 => Just(0), 4 => 0..200_i64, 1 => 0..1_i64 << 40, 1 => -50..0_i64]
}

prop_compose! {
    fn call()(callee in 0..FUNCTIONS.len(), count in 0..9_i64) -> Call {
        Call { callee, count }
    }
}

prop_compose! {
    fn entry()(
        function in 0..FUNCTIONS.len(),
        file in 0..FILES.len(),
        line in 0..120_u32,
        call in prop::option::weighted(0.2, call()),
        costs in [cost(), cost(), cost()],
    ) -> Entry {
        Entry { function, file, line, call, costs }
    }
}

prop_compose! {
    pub fn entries()(mut entries in prop::collection::vec(entry(), 1..80)) -> Vec<Entry> {
        // Sorting in chunks gives a function several lines in a row, and more than one block.
        for chunk in entries.chunks_mut(16) {
            chunk.sort_by_key(|entry| (entry.function, entry.file));
        }
        entries
    }
}

prop_compose! {
    pub fn spelling()(
        compress_names in any::<bool>(),
        relative_positions in any::<bool>(),
        addresses in any::<bool>(),
        by_callgrind in any::<bool>(),
        crlf in any::<bool>(),
        entries_per_part in prop_oneof![4 => 1..30_usize, 1 => Just(usize::MAX)],
        first_event in 0..EVENTS.len(),
    ) -> Spelling {
        Spelling {
            compress_names,
            relative_positions,
            addresses,
            by_callgrind,
            crlf,
            entries_per_part,
            first_event,
        }
    }
}

pub fn write(entries: &[Entry], spelling: Spelling) -> String {
    let mut writer = Writer {
        spelling,
        lines: vec!["# callgrind format".to_owned()],
        defined_names: BTreeSet::new(),
        columns: [0, 1, 2],
        base_line: None,
    };
    if spelling.by_callgrind {
        writer.header("creator", "callgrind-3.27.1");
    } else {
        writer.header("creator", "other");
    }
    for (number, part) in entries.chunks(spelling.entries_per_part).enumerate() {
        writer.start_part(number);
        writer.body(part);
        writer.totals(part);
    }
    let line_end = if spelling.crlf { "\r\n" } else { "\n" };
    writer.lines.join(line_end) + line_end
}

struct Writer {
    spelling: Spelling,
    lines: Vec<String>,
    defined_names: BTreeSet<&'static str>,
    /// The event in each column of the current part.
    columns: [usize; 3],
    /// The line that relative positions count from.
    base_line: Option<u32>,
}

impl Writer {
    fn header(&mut self, key: &str, value: &str) {
        self.lines.push(format!("{key}: {value}"));
    }

    fn start_part(&mut self, number: usize) {
        self.columns = [0, 1, 2];
        self.columns
            .rotate_left((self.spelling.first_event + number) % EVENTS.len());
        self.base_line = None;

        self.header("part", &number.to_string());
        if self.spelling.addresses {
            self.header("positions", "instr line");
        } else {
            self.header("positions", "line");
        }
        self.header("events", &self.columns.map(|event| EVENTS[event]).join(" "));
    }

    fn body(&mut self, part: &[Entry]) {
        for block in part.chunk_by(|one, next| one.function == next.function) {
            self.name("fl", &FILES, 0);
            self.name("fn", &FUNCTIONS, block[0].function);
            for in_one_file in block.chunk_by(|one, next| one.file == next.file) {
                self.name("fi", &FILES, in_one_file[0].file);
                for entry in in_one_file {
                    self.entry(entry);
                }
            }
        }
    }

    fn name(&mut self, key: &str, names: &[&'static str], id: usize) {
        let name = names[id];
        let line = if !self.spelling.compress_names {
            format!("{key}={name}")
        } else if self.defined_names.insert(name) {
            format!("{key}=({id}) {name}")
        } else {
            format!("{key}=({id})")
        };
        self.lines.push(line);
    }

    fn entry(&mut self, entry: &Entry) {
        if let Some(call) = entry.call {
            self.name("cfi", &FILES, 0);
            self.name("cfn", &FUNCTIONS, call.callee);
            self.lines.push(format!("calls={} 0", call.count));
        }
        let mut line = self.positions(entry.line);
        let counters = self.columns.map(|event| format!(" {}", entry.costs[event]));
        line.push_str(counters.concat().trim_end_matches(" 0"));
        self.lines.push(line);

        let moves_base = entry.call.is_none() || !self.spelling.by_callgrind;
        if self.spelling.relative_positions && moves_base {
            self.base_line = Some(entry.line);
        }
    }

    /// A line's address is a fixed distance from its number, so both take the same relative step.
    fn positions(&self, line: u32) -> String {
        let position = match self.base_line {
            Some(base) if base == line => "*".to_owned(),
            Some(base) => format!("{:+}", i64::from(line) - i64::from(base)),
            None => line.to_string(),
        };
        if !self.spelling.addresses {
            position
        } else if self.base_line.is_some() {
            format!("{position} {position}")
        } else {
            format!("{:#x} {position}", 0x4000 + line)
        }
    }

    fn totals(&mut self, part: &[Entry]) {
        let totals = self.columns.map(|event| self_cost(part, event).to_string());
        self.header("totals", &totals.join(" "));
    }
}

fn self_cost(entries: &[Entry], event: usize) -> i64 {
    let own = entries.iter().filter(|entry| entry.call.is_none());
    own.map(|entry| entry.costs[event]).sum()
}
