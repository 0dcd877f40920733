//! The few headers that decide how later lines are spelled.

use super::error::Problem;
use super::numbers::tokens;

const MAX_POSITIONS: usize = 3;

/// One slot more than a line can fill: it stays zero, and stands for an absent column.
pub type Positions = [u64; MAX_POSITIONS + 1];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub positions: usize,
    pub address_column: usize,
    pub line_column: usize,
    /// 0 until the first `events:` line.
    pub events: usize,
    /// A marker, `version:` or `creator:` was seen, which cachegrind never writes.
    pub identified: bool,
    /// Callgrind, against its specification, does not count relative positions from the line
    /// that follows a call or a jump.
    pub by_callgrind: bool,
    /// Cachegrind does not escape line ends in `cmd:`, so anything up to `events:` continues it.
    pub in_command: bool,
}

impl Default for Layout {
    fn default() -> Self {
        Self {
            positions: 1,
            address_column: MAX_POSITIONS,
            line_column: 0,
            events: 0,
            identified: false,
            by_callgrind: false,
            in_command: false,
        }
    }
}

impl Layout {
    /// Follows the line that opens a callgrind file, also in the middle of a concatenation.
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
        let kinds: [&[u8]; MAX_POSITIONS] = [b"instr", b"bb", b"line"];
        let columns = kinds.map(|kind| tokens(value).position(|token| token == kind));
        let known = columns.iter().flatten().count();
        if known == 0 || known != tokens(value).count() || !columns.iter().flatten().is_sorted() {
            return Err(Problem::BadPositions);
        }
        self.positions = known;
        [self.address_column, _, self.line_column] =
            columns.map(|column| column.unwrap_or(MAX_POSITIONS));
        Ok(())
    }
}
