//! What scanning a block of lines yields: compact records that still lack their context.

use super::error::Problem;

/// A range of a block's bytes or of a batch's counters.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// Blocks are at most a line and a half long, far below `u32::MAX`.
    pub fn new(start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
        }
    }

    pub fn of<T>(self, items: &[T]) -> &[T] {
        &items[self.start as usize..self.end as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub address: u64,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKey {
    Object,
    File,
    InlinedFile,
    Function,
    CalleeObject,
    CalleeFile,
    Callee,
    JumpFile,
    JumpFunction,
}

impl NameKey {
    pub fn parse(key: &[u8]) -> Option<Self> {
        Some(match key {
            b"ob" => Self::Object,
            b"fl" => Self::File,
            b"fi" | b"fe" => Self::InlinedFile,
            b"fn" => Self::Function,
            b"cob" => Self::CalleeObject,
            b"cfi" | b"cfl" => Self::CalleeFile,
            b"cfn" => Self::Callee,
            b"jfi" => Self::JumpFile,
            b"jfn" => Self::JumpFunction,
            _ => return None,
        })
    }

    /// Whether the cost lines after it belong to another place than those before it.
    pub fn moves_cost(self) -> bool {
        matches!(
            self,
            Self::Object | Self::File | Self::InlinedFile | Self::Function
        )
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Record {
    /// The summed self cost of lines that belong together, the first of which is `at`.
    Cost {
        at: Position,
        counters: Span,
    },
    Call {
        at: Position,
        count: i64,
        counters: Span,
    },
    Branch {
        at: Position,
        target_line: u32,
        taken: i64,
        executed: i64,
    },
    Name {
        key: NameKey,
        id: Option<u64>,
        text: Span,
    },
    Header {
        key: Span,
        value: Span,
    },
    /// The line that opens a file.
    Marker,
    Comment(Span),
    /// A `key=` that this reader does not know.
    UnknownKey(Span),
}

#[derive(Debug, Default)]
pub struct Batch {
    /// Each with its line in the block, counted from 1.
    pub records: Vec<(u32, Record)>,
    pub counters: Vec<i64>,
    pub lines: u32,
    /// What stopped the scan, on line `lines`.
    pub problem: Option<Problem>,
    /// No event's absolute self costs in the block sum to more.
    pub cost_bound: i64,
}

impl Batch {
    pub fn clear(&mut self) {
        self.records.clear();
        self.counters.clear();
        self.lines = 0;
        self.problem = None;
        self.cost_bound = 0;
    }
}
