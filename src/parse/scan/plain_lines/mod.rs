//! The fast path for *plain* lines: cost lines of short decimal numbers with one space between.
//!
//! Reading byte by byte makes the CPU mispredict a branch at nearly every number. So this module
//! looks at a window of 64 bytes at once. It sorts them into masks that have one bit for each
//! byte, and finds the fields of all the window's lines by arithmetic on those masks. For a file
//! with two position columns, and with the lowest bit on the left:
//!
//! ```text
//! text          +4 12 0 350 7$* * 1$cfn=(3)$       ($ is a line end)
//! filled        11.11.1.111.1.1.1.1.1111111.
//! positions     11.11.........1.1...........
//! counters      ......1.111.1.....1.........
//! faults        ....................1           (the first one ends the plain lines)
//! ```
//!
//! The number of trailing zeros of a mask is then the offset of the next field, and `digits`
//! converts that field without a loop. A line with anything unusual in it is not an error here.
//! It is left to the general grammar, which decides what it means.

mod digits;
mod masks;
#[cfg(test)]
mod tests;

use fearless_simd::Simd;
pub use masks::first_line_length;
use masks::{ByteClasses, Field, Fields};

use super::counters::LineCounters;

/// The 64 bytes that are looked at, and room to load eight bytes starting at any of them.
const WINDOW: usize = 64 + 8;
/// Every counter of a plain line is below this, as it has at most eight digits.
pub const COUNTER_BOUND: i64 = 100_000_000;

type Window = [u8; WINDOW];

/// The plain lines at the start of a window, each with `N` position columns. The masks cover only
/// the lines that have not been taken yet.
///
/// The first `IGNORED` columns are checked for their form only, and their positions never move.
pub struct PlainLines<'a, const N: usize, const IGNORED: usize> {
    window: &'a Window,
    newlines: u64,
    /// The fields of each position column.
    positions: [Fields; N],
    /// The bytes that are the digit `0`.
    zeros: u64,
    pub counters: Counters<'a>,
}

pub struct PlainLine<'a, const N: usize> {
    /// The offset in the window of the byte after the line end.
    pub end: usize,
    pub positions: [u64; N],
    pub counters: Counters<'a>,
}

/// Where the position columns of all the lines in a window are.
struct PositionColumns<const N: usize> {
    fields: [Fields; N],
    /// Every byte of every position.
    bytes: u64,
    /// Every byte of the positions that are not ignored.
    followed_bytes: u64,
    /// The first byte of every position, which alone may be `+`, `-` or `*`.
    first_bytes: u64,
    last_bytes: u64,
    /// The byte at which each line's first counter starts, if the line has counters.
    counter_starts: u64,
    /// The bytes at which a position is missing.
    faults: u64,
}

impl<const N: usize> PositionColumns<N> {
    #[inline(always)]
    fn find(filled: u64, newlines: u64, ignored: usize) -> Self {
        let mut fields = [Fields::default(); N];
        let mut bytes = 0;
        let mut followed_bytes = 0;
        let mut first_bytes = 0;
        let mut last_bytes = 0;
        let mut faults = 0;
        // The first column starts at the start of the window and after each line end.
        let mut starts = (newlines << 1) | 1;
        for (column, fields) in fields.iter_mut().enumerate() {
            // A field is a run of ones in `filled`. Adding a one at its start clears the run and
            // carries into the byte after it, which finds the end of that field on every line.
            let carried = filled.wrapping_add(starts);
            let ends = carried & !filled;
            *fields = Fields {
                firsts: starts,
                lasts: ends >> 1,
            };
            bytes |= filled & !carried;
            if column >= ignored {
                followed_bytes |= filled & !carried;
            }
            first_bytes |= starts;
            last_bytes |= ends >> 1;
            faults |= starts & !filled;
            if column + 1 < N {
                faults |= ends & newlines;
            }
            starts = ends << 1;
        }
        Self {
            fields,
            bytes,
            followed_bytes,
            first_bytes,
            last_bytes,
            counter_starts: starts,
            faults,
        }
    }
}

impl<'a, const N: usize, const IGNORED: usize> PlainLines<'a, N, IGNORED> {
    /// `window` must start at the start of a line. Returns `None` if that line is not plain.
    #[inline(always)]
    pub fn parse(simd: impl Simd, window: &'a Window) -> Option<Self> {
        let classes = ByteClasses::of(simd, window);
        let filled = !(classes.spaces | classes.newlines);
        let positions = PositionColumns::<N>::find(filled, classes.newlines, IGNORED);
        let counter_bytes = filled & !positions.bytes;

        let double_spaces = classes.spaces & (classes.spaces << 1);
        // A position may start with `*` if nothing follows, and with a sign if something does.
        let symbols =
            (classes.stars & positions.last_bytes) | (classes.signs & !positions.last_bytes);
        let stray_symbols = filled & !classes.digits & !(symbols & positions.first_bytes);
        let faults = positions.faults
            | double_spaces
            | stray_symbols
            | masks::five_in_a_row(positions.followed_bytes)
            | masks::nine_in_a_row(filled);
        let newlines = classes.newlines & masks::below_lowest(faults);
        let plain_bytes = masks::up_to_highest(newlines)?;

        // Most counters are a lone `0`, and need no visit. A line's first counter is still
        // visited, since columns are counted from it. So is its last, whose column shows whether
        // the line has too many.
        let counters = Fields::of(counter_bytes);
        let lone_zeros = counters.firsts & counters.lasts & classes.zeros;
        let before_a_counter = counter_bytes >> 2;
        let skipped = lone_zeros & before_a_counter & !positions.counter_starts;
        Some(Self {
            window,
            newlines,
            positions: positions.fields.map(|fields| fields.within(plain_bytes)),
            zeros: classes.zeros,
            counters: Counters {
                window,
                fields: counters.within(plain_bytes & !skipped),
                line_starts: positions.counter_starts,
                are_short: masks::five_in_a_row(counter_bytes) & plain_bytes == 0,
            },
        })
    }

    /// The offset of the byte after the last line. `None` once all lines are taken.
    #[inline(always)]
    pub fn end(&self) -> Option<usize> {
        Some(self.newlines.checked_ilog2()? as usize + 1)
    }

    #[inline(always)]
    pub fn count(&self) -> u32 {
        self.newlines.count_ones()
    }

    /// Whether the last position of every line is `0`, as it is for code without debug info.
    #[inline(always)]
    pub fn last_column_is_zero(&self) -> bool {
        let Fields { firsts, lasts } = self.positions[N - 1];
        firsts & lasts & self.zeros == firsts
    }

    /// The positions of the last line. `None` if any on the way is out of range.
    #[inline(always)]
    pub fn last_positions(&self, base: [u64; N]) -> Option<[u64; N]> {
        let mut positions = base;
        for (column, position) in positions.iter_mut().enumerate().skip(IGNORED) {
            if column + 1 == N && self.last_column_is_zero() {
                *position = 0;
                break;
            }
            let mut fields = self.positions[column];
            while let Some(field) = fields.pop() {
                *position = digits::position(self.window, field, *position)?;
            }
        }
        Some(positions)
    }

    /// Takes the next line, of which there must be one. `None` if a position is out of range.
    #[inline(always)]
    pub fn pop(&mut self, base: [u64; N]) -> Option<PlainLine<'a, N>> {
        let mut positions = base;
        for column in IGNORED..N {
            let field = self.positions[column].pop()?;
            positions[column] = digits::position(self.window, field, base[column])?;
        }
        let end = self.newlines.trailing_zeros() as usize + 1;
        let line_bytes = masks::up_to_lowest(self.newlines);
        let counters = Counters {
            fields: self.counters.fields.within(line_bytes),
            ..self.counters
        };
        self.counters.fields = self.counters.fields.within(!line_bytes);
        self.newlines &= !line_bytes;
        Some(PlainLine {
            end,
            positions,
            counters,
        })
    }
}

/// The counters of some plain lines, apart from most zeros.
///
/// Since zeros are skipped, columns cannot be counted, and are worked out from offsets instead. If
/// every counter had one digit, each would take two bytes with its space, and a counter's column
/// would be half its distance from the line's first. That holds again once the start of the line
/// is moved right by the extra digits seen so far: in `350 0 0 7`, the `7` is at offset 8 and
/// `350` has two extra digits, so its column is (8 - 2) / 2 = 3.
#[derive(Clone, Copy)]
pub struct Counters<'a> {
    window: &'a Window,
    fields: Fields,
    /// The first byte of each line's first counter.
    line_starts: u64,
    /// None has more than four digits, so they take fewer steps to convert.
    are_short: bool,
}

impl Counters<'_> {
    #[inline(always)]
    fn visit_with(
        mut self,
        convert: impl Fn(&Window, Field) -> i64,
        mut visit: impl FnMut(usize, i64) -> bool,
    ) -> bool {
        // The offset of the current line's first counter, plus the extra digits since then.
        let mut origin = 0;
        while let Some(field) = self.fields.pop() {
            let starts_line = (self.line_starts >> field.start) & 1 == 1;
            // An `if` could become a branch, which the CPU would often mispredict.
            origin = std::hint::select_unpredictable(starts_line, field.start, origin);
            if !visit((field.start - origin) / 2, convert(self.window, field)) {
                return false;
            }
            origin += field.extra_bytes;
        }
        true
    }
}

impl LineCounters for Counters<'_> {
    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.fields.firsts == 0
    }

    #[inline(always)]
    fn all(self, visit: impl FnMut(usize, i64) -> bool) -> bool {
        if self.are_short {
            self.visit_with(digits::short_counter, visit)
        } else {
            self.visit_with(digits::counter, visit)
        }
    }
}
