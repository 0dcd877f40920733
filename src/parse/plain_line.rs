//! The fast path for the commonest line: short, with small decimal counters.
//!
//! Reading byte by byte mispredicts a branch at nearly every number. This classifies the whole
//! line with vector compares and converts each number with three multiplications instead.
//! Anything unusual is declined, and the general grammar in `scan` decides what it means.

use wide::u8x16;

use super::layout::Steps;
use super::numbers::Step;

/// The longest plain line, and room to load eight bytes from anywhere in it.
pub const WINDOW: usize = 64 + 16;
/// Every counter of a plain line is below this: it has at most eight digits.
pub const COUNTER_BOUND: i64 = 100_000_000;

pub struct PlainLine<'a> {
    /// With its line end.
    pub length: usize,
    pub steps: Steps,
    pub counters: Fields<'a>,
}

/// The blank-separated fields of a line, as masks with one bit a byte.
pub struct Fields<'a> {
    window: &'a [u8; WINDOW],
    firsts: u64,
    lasts: u64,
}

#[derive(Default)]
struct Classes {
    newlines: u64,
    blanks: u64,
    digits: u64,
}

impl Classes {
    #[inline(always)]
    fn add_half(&mut self, window: &[u8; WINDOW], half: usize) {
        for chunk in [2 * half, 2 * half + 1] {
            let bytes = u8x16::from_array(window.as_chunks().0[chunk]);
            let is = |byte: u8| bytes.simd_eq(u8x16::splat(byte));
            let bits = |lanes: u8x16| u64::from(lanes.to_bitmask()) << (16 * chunk);
            let values = bytes - u8x16::splat(b'0');
            self.newlines |= bits(is(b'\n'));
            self.blanks |= bits(is(b' ') | is(b'\r'));
            self.digits |= bits(values.min(u8x16::splat(9)).simd_eq(values));
        }
    }
}

impl<'a> PlainLine<'a> {
    #[inline(always)]
    pub fn parse(window: &'a [u8; WINDOW], positions: usize) -> Option<Self> {
        let mut classes = Classes::default();
        classes.add_half(window, 0);
        if classes.newlines == 0 {
            classes.add_half(window, 1);
            if classes.newlines == 0 {
                return None;
            }
        }
        let length = classes.newlines.trailing_zeros() as usize;
        let filled = !classes.blanks & ((1 << length) - 1);
        let mut fields = Fields { window, firsts: filled & !(filled << 1), lasts: filled & !(filled >> 1) };
        let non_digits = filled & !classes.digits;

        let mut steps = Steps::default();
        for step in steps.iter_mut().take(positions) {
            *step = fields.step(non_digits)?;
        }
        // Subtracting one turns every bit below the first counter into a one.
        let counters = filled & (fields.firsts | !fields.firsts.wrapping_sub(1));
        let mut runs = counters & (counters >> 1);
        runs &= runs >> 2;
        runs &= runs >> 4;
        let nine_digits = runs & (counters >> 8);
        (nine_digits | (counters & non_digits) == 0).then_some(Self { length: length + 1, steps, counters: fields })
    }
}

impl Fields<'_> {
    /// The start and length of the next field.
    #[inline(always)]
    fn pop(&mut self) -> Option<(usize, usize)> {
        if self.firsts == 0 {
            return None;
        }
        let first = self.firsts.trailing_zeros() as usize;
        let last = self.lasts.trailing_zeros() as usize;
        self.firsts &= self.firsts - 1;
        self.lasts &= self.lasts.wrapping_sub(1);
        Some((first, last + 1 - first))
    }

    #[inline(always)]
    fn step(&mut self, non_digits: u64) -> Option<Step> {
        let (start, length) = self.pop()?;
        let sign = self.window[start];
        let relative = sign < b'0';
        let digits = length - usize::from(relative);
        let only_the_sign_is_odd = (non_digits >> start) & ((1 << length) - 1) == u64::from(relative);
        let sign_fits = if digits == 0 { sign == b'*' } else { !relative | (sign == b'+') | (sign == b'-') };
        if !(only_the_sign_is_odd & sign_fits & (digits < 8)) {
            return Step::parse(&self.window[start..start + length]).ok();
        }
        // Two shifts, because one of 64 bits for `*` would be out of range.
        let value = decimal(self.word(start + usize::from(relative)) << (56 - 8 * digits) << 8);
        Some(Step { relative, value: if sign == b'-' { value.wrapping_neg() } else { value } })
    }

    #[inline(always)]
    fn word(&self, start: usize) -> u64 {
        self.window[start..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
    }
}

impl Iterator for Fields<'_> {
    type Item = i64;

    #[inline(always)]
    fn next(&mut self) -> Option<i64> {
        let (start, length) = self.pop()?;
        Some(decimal(self.word(start) << (64 - 8 * length)) as i64)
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
        for line in ["+4 0 16 0 99999999\n", "0x9130710 -67 14\r\n", "* * \n"] {
            assert_eq!(PlainLine::parse(&window(line), 2).map(|plain| plain.length), Some(line.len()));
        }
    }

    proptest! {
        #![proptest_config(crate::parse::tests::seeded(4000))]
        #[test]
        fn agrees_with_the_general_grammar(line in "([-+*,x ]?[0-9]{0,10} ){1,5}\n", positions in 1..3_usize) {
            if let Some(plain) = PlainLine::parse(&window(&line), positions) {
                let fields: Vec<_> = tokens(line.as_bytes()).collect();
                let steps: Vec<_> = fields[..positions].iter().map(|field| Step::parse(field).unwrap()).collect();
                let counters: Vec<_> = fields[positions..].iter().map(|field| counter(field).unwrap()).collect();
                prop_assert_eq!(&plain.steps[..positions], steps);
                prop_assert_eq!(plain.counters.collect::<Vec<_>>(), counters);
            }
        }
    }
}
