//! The records that scanning makes of a block's lines.
//!
//! A record does not know which function or file it belongs to; the resolver works that out.

use super::error::Problem;
use crate::profile::Chain;

/// A range of a block's bytes, or of a batch's counters or names.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// The limit on the length of a line keeps every block far shorter than `u32::MAX`.
    pub fn new(start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
        }
    }

    pub fn of<T>(self, items: &[T]) -> &[T] {
        &items[self.start as usize..self.end as usize]
    }

    pub fn of_text(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }
}

/// Where a cost is spent. Either part is 0 if the file does not give it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub address: u64,
    pub line: u32,
}

/// What a line such as `fn=main` or `cob=libc.so` names.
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

    pub fn names_function(self) -> bool {
        matches!(self, Self::Function | Self::Callee | Self::JumpFunction)
    }

    /// Whether the cost lines after such a line belong to another place than those before it.
    pub fn moves_cost(self) -> bool {
        matches!(
            self,
            Self::Object | Self::File | Self::InlinedFile | Self::Function
        )
    }
}

/// What a `jcnd=` line says about a conditional jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConditionalJump {
    pub target_line: u32,
    pub taken: i64,
    pub executed: i64,
}

/// The name on a line such as `fn=(12) main`, where either the id or the text may be left out.
#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub id: Option<u64>,
    pub text: &'a str,
    /// The callers that were taken off the text.
    pub chain: Option<Chain>,
}

#[derive(Clone, Copy, Debug)]
pub enum Record {
    /// The summed self cost of consecutive lines. `at` is the position of the first.
    Cost {
        at: Position,
        counters: Span,
    },
    Call {
        at: Position,
        count: i64,
        /// The address that is called, or 0 if that was not asked for.
        target: u64,
        counters: Span,
    },
    Branch {
        at: Position,
        jump: ConditionalJump,
    },
    Name {
        key: NameKey,
        id: Option<u64>,
        text: Span,
        chain: Option<Chain>,
    },
    Header {
        key: Span,
        value: Span,
    },
    /// The line that opens a file, such as `# callgrind format`.
    Marker,
    Comment(Span),
    /// A `key=` that this reader does not know.
    UnknownKey(Span),
}

/// All that was scanned from one block.
#[derive(Debug, Default)]
pub struct Batch {
    /// Each record with the number of its line in the block, counted from 1.
    pub records: Vec<(u32, Record)>,
    /// The counters of all records, one after the other.
    pub counters: Vec<i64>,
    /// The text of all names, one after the other. The resolver may run on another core, which
    /// fetches them far faster from here than from all over the block.
    pub names: String,
    /// How many lines were scanned.
    pub lines: u32,
    /// What is wrong with the last of those lines, if the scan stopped early.
    pub problem: Option<Problem>,
    /// An upper bound on the block's self cost in any one event, ignoring signs.
    pub cost_bound: i64,
}

impl Batch {
    pub fn clear(&mut self) {
        self.records.clear();
        self.counters.clear();
        self.names.clear();
        self.lines = 0;
        self.problem = None;
        self.cost_bound = 0;
    }
}
