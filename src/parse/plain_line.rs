//! The fast path for the commonest line: short, with small decimal counters.
//!
//! Reading byte by byte mispredicts a branch at nearly every number. This classifies the whole
//! line with vector compares, visits only the counters that are not zero, and converts each with
//! three multiplications. Anything unusual is declined, and the general grammar in `scan` decides
//! what it means.

use wide::{i8x16, u8x16};

use super::numbers::Step;

/// The longest plain line, and room to load eight bytes from anywhere in it.
pub const WINDOW: usize = 64 + 16;
/// Every counter of a plain line is below this: it has at most eight digits.
pub const COUNTER_BOUND: i64 = 100_000_000;

/// A line with `N` position columns.
pub struct PlainLine<'a, const N: usize> {
    /// With its line end.
    pub length: usize,
    pub positions: [u64; N],
    pub counters: Counters<'a>,
}

/// Masks with one bit a byte.
#[derive(Default)]
struct Classes {
    newlines: u64,
    spaces: u64,
    zeros: u64,
    digits: u64,
}

impl Classes {
    #[inline(always)]
    fn add_half(&mut self, window: &[u8; WINDOW], half: usize) {
        for chunk in [2 * half, 2 * half + 1] {
            let bytes = u8x16::from_array(window.as_chunks().0[chunk]);
            let is = |byte: u8| u64::from(bytes.simd_eq(u8x16::splat(byte)).to_bitmask()) << (16 * chunk);
            // This moves the ten digits to the top of the signed range.
            let shifted = i8x16::from_array((bytes + u8x16::splat(127 - b'9')).to_array().map(u8::cast_signed));
            self.newlines |= is(b'\n');
            self.spaces |= is(b' ');
            self.zeros |= is(b'0');
            self.digits |= u64::from(shifted.simd_gt(i8x16::splat(127 - 10)).to_bitmask()) << (16 * chunk);
        }
    }
}

impl<'a, const N: usize> PlainLine<'a, N> {
    /// Relative positions count from `base`.
    #[inline(always)]
    pub fn parse(window: &'a [u8; WINDOW], base: &[u64; N]) -> Option<Self> {
        let mut classes = Classes::default();
        classes.add_half(window, 0);
        if classes.newlines == 0 {
            classes.add_half(window, 1);
            if classes.newlines == 0 {
                return None;
            }
        }
        let length = classes.newlines.trailing_zeros() as usize;
        let up_to_end = classes.newlines ^ (classes.newlines - 1);
        // The byte after each field.
        let mut ends = (classes.spaces | classes.newlines) & up_to_end;
        // What is neither a digit nor an end. Only positions may hold any.
        let mut odd = !(classes.digits | ends) & up_to_end;

        let (mut start, mut positions) = (0, [0; N]);
        for column in 0..N {
            if ends == 0 {
                return None;
            }
            let (end, field) = (ends.trailing_zeros() as usize, ends ^ (ends - 1));
            positions[column] = position(window, start, end - start, (odd & field) >> (start & 63), base[column])?;
            (start, odd, ends) = (end + 1, odd & !field, ends & (ends - 1));
        }

        let counters = classes.digits & up_to_end & (!1 << ((start - 1) & 63));
        let mut runs = counters & (counters >> 1);
        runs &= runs >> 2;
        runs &= runs >> 4;
        let nine_digits = runs & (counters >> 8);
        let doubled_spaces = ends & classes.spaces & (classes.spaces << 1);
        let (firsts, lasts) = (counters & !(counters << 1), counters & !(counters >> 1));
        // A last zero is kept, so that the line's number of counters can still be checked.
        let skipped = firsts & lasts & classes.zeros & (counters >> 2);
        let counters = Counters {
            window,
            firsts: firsts & !skipped,
            lasts: lasts & !skipped,
            doubled_column: start.wrapping_neg(),
        };
        (odd | nine_digits | doubled_spaces == 0).then_some(Self { length: length + 1, positions, counters })
    }
}

/// How the first byte of a position combines its digits with the base.
#[derive(Clone, Copy)]
struct Prefix {
    /// Of the base.
    kept: u64,
    sign: i64,
    /// The byte itself, unless it is a digit.
    symbol: u32,
    /// Bit `n` says that the position can be `n` bytes long.
    lengths: u32,
}

static PREFIXES: [Prefix; 256] = {
    let mut prefixes = [Prefix { kept: 0, sign: 0, symbol: 0, lengths: 0 }; 256];
    prefixes[b'*' as usize] = Prefix { kept: !0, sign: 0, symbol: b'*' as u32, lengths: 0b00010 };
    prefixes[b'+' as usize] = Prefix { kept: !0, sign: 1, symbol: b'+' as u32, lengths: 0b11100 };
    prefixes[b'-' as usize] = Prefix { kept: !0, sign: -1, symbol: b'-' as u32, lengths: 0b11100 };
    let mut digit = b'0';
    while digit <= b'9' {
        prefixes[digit as usize] = Prefix { kept: 0, sign: 1, symbol: 0, lengths: 0b11110 };
        digit += 1;
    }
    prefixes
};

/// `odd` marks the field's bytes that are not digits.
#[inline(always)]
fn position(window: &[u8; WINDOW], start: usize, length: usize, odd: u64, base: u64) -> Option<u64> {
    let word = word(window, start) as u32;
    let prefix = &PREFIXES[usize::from(word as u8)];
    if odd > 1 || u64::from(prefix.lengths) >> (length & 63) & 1 == 0 {
        return long_position(window.get(start..start + length)?, base);
    }
    let digits = (word ^ prefix.symbol).wrapping_shl((8 * length as u32).wrapping_neg());
    let pairs = (digits & 0x0f0f_0f0f).wrapping_mul((10 << 8) + 1) >> 8;
    let value = (pairs & 0x00ff_00ff).wrapping_mul((100 << 16) + 1) >> 16;
    // This also declines addresses from 2^63, which are valid but do not occur.
    u64::try_from((base & prefix.kept).cast_signed().checked_add(i64::from(value) * prefix.sign)?).ok()
}

#[cold]
fn long_position(field: &[u8], base: u64) -> Option<u64> {
    Step::parse(field).ok()?.after(base)
}

#[inline(always)]
fn word(window: &[u8; WINDOW], start: usize) -> u64 {
    window[start & 63..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
}

/// The columns and values of a line's counters, leaving out most zeros.
pub struct Counters<'a> {
    window: &'a [u8; WINDOW],
    firsts: u64,
    lasts: u64,
    /// Added to a field's offset, this gives twice its column: each skipped zero takes two bytes.
    doubled_column: usize,
}

impl Iterator for Counters<'_> {
    type Item = (usize, i64);

    #[inline(always)]
    fn next(&mut self) -> Option<(usize, i64)> {
        if self.firsts == 0 {
            return None;
        }
        let first = self.firsts.trailing_zeros() as usize;
        let further_digits = self.lasts.trailing_zeros() as usize - first;
        self.firsts &= self.firsts - 1;
        self.lasts &= self.lasts.wrapping_sub(1);
        let column = first.wrapping_add(self.doubled_column) / 2;
        self.doubled_column = self.doubled_column.wrapping_sub(further_digits);
        Some((column, decimal(word(self.window, first).wrapping_shl(56 - 8 * further_digits as u32)) as i64))
    }
}

/// The value of eight digits, the first in the lowest byte, by joining neighbours three times.
#[inline(always)]
fn decimal(digits: u64) -> u64 {
    let pairs = (digits & 0x0f0f_0f0f_0f0f_0f0f).wrapping_mul((10 << 8) + 1) >> 8;
    let fours = (pairs & 0x00ff_00ff_00ff_00ff).wrapping_mul((100 << 16) + 1) >> 16;
    (fours & 0x0000_ffff_0000_ffff).wrapping_mul((10_000 << 32) + 1) >> 32
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::numbers::{counter, tokens};
    use super::*;

    fn window(line: &str) -> [u8; WINDOW] {
        let mut window = [b'7'; WINDOW];
        window[..line.len()].copy_from_slice(line.as_bytes());
        window
    }

    #[test]
    fn takes_the_lines_that_valgrind_writes() {
        for line in ["+4 0 16 0 99999999\n", "0x9130710 -67 14\n", "* * \n"] {
            assert_eq!(PlainLine::parse(&window(line), &[100, 100]).map(|plain| plain.length), Some(line.len()));
        }
    }

    proptest! {
        #![proptest_config(crate::parse::tests::seeded(20_000))]
        #[test]
        fn agrees_with_the_general_grammar(line in "([-+*,x ]?[0-9]{0,5} ){1,2}(0 |[-x ]?[0-9]{0,9} |[0-9]{1,3} ){0,6}[0-9]?\n") {
            if let Some(plain) = PlainLine::parse(&window(&line), &[5000, 50]) {
                let fields: Vec<_> = tokens(line.as_bytes()).collect();
                let position = |column: usize, base| Step::parse(fields[column]).unwrap().after(base).unwrap();
                prop_assert_eq!(plain.positions, [position(0, 5000), position(1, 50)]);
                let mut counters = Vec::new();
                for (column, value) in plain.counters {
                    counters.resize(column, 0);
                    counters.push(value);
                }
                prop_assert_eq!(counters, fields[2..].iter().map(|field| counter(field).unwrap()).collect::<Vec<_>>());
            }
        }
    }
}
