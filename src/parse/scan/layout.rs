//! Follows the few headers that decide how the lines after them are to be read.

use crate::parse::error::Problem;
use crate::parse::numbers::tokens;

/// The position columns that a cost line can have, in the order that they must come in.
const POSITION_KINDS: [&[u8]; 3] = [b"instr", b"bb", b"line"];
/// The column that stands for one which the file does not have. It always holds zero.
const ABSENT: usize = POSITION_KINDS.len();

/// The positions of one cost line, by column.
pub type Positions = [u64; ABSENT + 1];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// How many of a cost line's numbers are positions. The rest are counters.
    pub positions: usize,
    pub address_column: usize,
    pub line_column: usize,
    /// How many counters a cost line may have. This is 0 until the first `events:` line.
    pub events: usize,
    /// A marker, `version:` or `creator:` line was seen, so the file is not cachegrind's.
    pub identified: bool,
    /// Callgrind wrote the file. Against its own specification, it counts relative positions from
    /// the last line with self cost, and not from the line that follows a call or a jump.
    pub by_callgrind: bool,
    /// The lines being read may continue a `cmd:` line. Cachegrind does not escape the line ends
    /// in a program's arguments, so the command can run on until `events:`.
    pub in_command: bool,
}

impl Default for Layout {
    fn default() -> Self {
        Self {
            positions: 1,
            address_column: ABSENT,
            line_column: 0,
            events: 0,
            identified: false,
            by_callgrind: false,
            in_command: false,
        }
    }
}

impl Layout {
    /// Follows the line that opens a file, which comes again where files were concatenated.
    pub fn restart(&mut self) {
        *self = Self {
            events: self.events,
            identified: true,
            ..Self::default()
        };
    }

    pub fn follow_header(&mut self, key: &[u8], value: &[u8]) -> Result<(), Problem> {
        match key {
            b"version" => self.identified = true,
            b"creator" => {
                self.identified = true;
                self.by_callgrind = value.starts_with(b"callgrind-");
            }
            b"cmd" => self.in_command = self.events == 0 && !self.identified,
            b"events" => {
                self.events = tokens(value).count();
                self.in_command = false;
            }
            b"positions" => self.set_positions(value)?,
            _ => {}
        }
        Ok(())
    }

    fn set_positions(&mut self, value: &[u8]) -> Result<(), Problem> {
        let mut named = tokens(value).peekable();
        let mut columns = [ABSENT; POSITION_KINDS.len()];
        let mut count = 0;
        for (kind, column) in POSITION_KINDS.iter().zip(&mut columns) {
            if named.next_if_eq(kind).is_some() {
                *column = count;
                count += 1;
            }
        }
        if count == 0 || named.next().is_some() {
            return Err(Problem::BadPositions);
        }
        let [address_column, _basic_block_column, line_column] = columns;
        self.positions = count;
        self.address_column = address_column;
        self.line_column = line_column;
        Ok(())
    }
}
