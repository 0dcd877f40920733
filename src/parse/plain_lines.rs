//! The fast path for the commonest lines: cost lines with short decimal numbers.
//!
//! Reading byte by byte mispredicts a branch at nearly every number. This classifies 64 bytes at
//! once into masks with one bit a byte, finds the fields of all their lines by arithmetic on the
//! masks, and visits only the counters that are not zero. Anything unusual is declined, and the
//! general grammar in `scan` decides what it means.

use wide::i8x16;

/// The 64 bytes that are looked at, and room to load eight more from any of them.
pub const WINDOW: usize = 64 + 8;
/// Every counter of a plain line is below this: it has at most eight digits.
pub const COUNTER_BOUND: i64 = 100_000_000;

type Window = [u8; WINDOW];

#[derive(Default)]
struct Classes {
    newlines: u64,
    spaces: u64,
    zeros: u64,
    /// From `0` up.
    alphanumerics: u64,
    letters: u64,
}

impl Classes {
    #[inline(always)]
    fn new(window: &Window) -> Self {
        let mut classes = Self::default();
        for (at, chunk) in window.as_chunks::<16>().0.iter().enumerate() {
            let (bytes, every) = (i8x16::from_array(chunk.map(u8::cast_signed)), |byte: u8| {
                i8x16::splat(byte.cast_signed())
            });
            let bits = |lanes: i8x16| u64::from(lanes.to_bitmask()) << (16 * at);
            classes.newlines |= bits(bytes.simd_eq(every(b'\n')));
            classes.spaces |= bits(bytes.simd_eq(every(b' ')));
            classes.zeros |= bits(bytes.simd_eq(every(b'0')));
            classes.alphanumerics |= bits(bytes.simd_gt(every(b'0' - 1)));
            classes.letters |= bits(bytes.simd_gt(every(b'9')));
        }
        classes
    }
}

/// The bits that start a run of at least five.
#[inline(always)]
fn five_in_a_row(bits: u64) -> u64 {
    let pairs = bits & (bits >> 1);
    pairs & (pairs >> 2) & (bits >> 4)
}

/// The plain lines at the start of a window, each with `N` position columns.
pub struct PlainLines<'a, const N: usize> {
    window: &'a Window,
    /// Of the lines that have not been taken yet, as are all the masks.
    newlines: u64,
    positions: [Fields; N],
    zeros: u64,
    pub counters: Counters<'a>,
}

/// The first and the last byte of each of some fields.
#[derive(Clone, Copy, Default)]
struct Fields {
    firsts: u64,
    lasts: u64,
}

impl Fields {
    #[inline(always)]
    fn of(bytes: u64) -> Self {
        Self {
            firsts: bytes & !(bytes << 1),
            lasts: bytes & !(bytes >> 1),
        }
    }

    #[inline(always)]
    fn within(self, bytes: u64) -> Self {
        Self {
            firsts: self.firsts & bytes,
            lasts: self.lasts & bytes,
        }
    }

    /// The offset of the next field, and how many bytes follow its first.
    #[inline(always)]
    fn pop(&mut self) -> Option<(usize, usize)> {
        if self.firsts == 0 {
            return None;
        }
        let (first, last) = (
            self.firsts.trailing_zeros() as usize,
            self.lasts.trailing_zeros() as usize,
        );
        self.firsts &= self.firsts - 1;
        self.lasts &= self.lasts.wrapping_sub(1);
        Some((first, last - first))
    }
}

impl<'a, const N: usize> PlainLines<'a, N> {
    /// `window` starts at the start of a line. `None` if that line is not plain.
    #[inline(always)]
    pub fn parse(window: &'a Window) -> Option<Self> {
        let Classes {
            newlines,
            spaces,
            zeros,
            alphanumerics,
            letters,
        } = Classes::new(window);
        let (digits, filled) = (alphanumerics & !letters, !(spaces | newlines));
        let (mut starts, mut all_starts, mut in_positions) = (newlines << 1 | 1, 0, 0);
        let mut faults = letters | (spaces & (spaces << 1));
        let positions = std::array::from_fn(|column| {
            // Adding a one at the start of a field carries it to the byte after the field.
            let carried = filled.wrapping_add(starts);
            let (bytes, ends) = (filled & !carried, carried & !filled);
            faults |= (starts & !filled) | if column + 1 < N { ends & newlines } else { 0 };
            let fields = Fields {
                firsts: starts,
                lasts: ends >> 1,
            };
            (all_starts, in_positions, starts) =
                (all_starts | starts, in_positions | bytes, ends << 1);
            fields
        });
        let in_counters = filled & !in_positions;
        let five_digits = five_in_a_row(in_counters);
        faults |= (filled & !digits & !all_starts)
            | five_in_a_row(in_positions)
            | (five_digits & (five_digits >> 4));

        let newlines = newlines & faults.wrapping_sub(1) & !faults;
        let plain = u64::MAX >> (63 - newlines.checked_ilog2()?);
        // A line's first and last counter are always visited: one starts the count of columns,
        // and the other shows whether there are too many.
        let counters = Fields::of(in_counters);
        let skipped = counters.firsts & counters.lasts & zeros & (in_counters >> 2) & !starts;
        let counters = Counters {
            window,
            fields: counters.within(plain & !skipped),
            line_starts: starts,
            origin: 0,
        };
        Some(Self {
            window,
            newlines,
            positions: positions.map(|fields: Fields| fields.within(plain)),
            zeros,
            counters,
        })
    }

    /// How far into the window the last line ends. `None` once all are taken.
    #[inline(always)]
    pub fn end(&self) -> Option<usize> {
        Some(self.newlines.checked_ilog2()? as usize + 1)
    }

    #[inline(always)]
    pub fn count(&self) -> u32 {
        self.newlines.count_ones()
    }

    /// Whether every line has a plain `0` in its last column, as code without debug info does.
    #[inline(always)]
    pub fn has_no_lines(&self) -> bool {
        let Fields { firsts, lasts } = self.positions[N - 1];
        firsts & lasts & self.zeros == firsts
    }

    /// The positions of the last line. `None` if any on the way is malformed or out of range.
    #[inline(always)]
    pub fn last_positions(&self, mut base: [u64; N]) -> Option<[u64; N]> {
        for (column, (position, mut fields)) in base.iter_mut().zip(self.positions).enumerate() {
            if column + 1 == N && self.has_no_lines() {
                *position = 0;
                break;
            }
            while let Some(field) = fields.pop() {
                *position = step(self.window, field, *position)?;
            }
        }
        Some(base)
    }

    /// Takes one line: how far into the window it ends, its positions and its counters.
    #[inline(always)]
    pub fn pop(&mut self, mut base: [u64; N]) -> Option<(usize, [u64; N], Counters<'a>)> {
        for (position, fields) in base.iter_mut().zip(&mut self.positions) {
            *position = step(self.window, fields.pop()?, *position)?;
        }
        let (end, line) = (
            self.newlines.trailing_zeros() as usize + 1,
            self.newlines ^ (self.newlines - 1),
        );
        let counters = Counters {
            fields: self.counters.fields.within(line),
            ..self.counters
        };
        self.counters.fields = self.counters.fields.within(!line);
        self.newlines &= !line;
        Some((end, base, counters))
    }
}

/// How the first byte of a position combines its digits with the base.
#[derive(Clone, Copy)]
struct Prefix {
    /// Of the base.
    kept: u64,
    /// By the number of further bytes: the sign of the digits, or [`MALFORMED`].
    signs: [i8; 4],
    /// The byte itself, unless it is a digit.
    symbol: u32,
}

const MALFORMED: i8 = i8::MIN;

static PREFIXES: [Prefix; 256] = {
    let mut prefixes = [Prefix {
        kept: 0,
        signs: [MALFORMED; 4],
        symbol: 0,
    }; 256];
    prefixes[b'*' as usize] = Prefix {
        kept: !0,
        signs: [0, MALFORMED, MALFORMED, MALFORMED],
        symbol: b'*' as u32,
    };
    prefixes[b'+' as usize] = Prefix {
        kept: !0,
        signs: [MALFORMED, 1, 1, 1],
        symbol: b'+' as u32,
    };
    prefixes[b'-' as usize] = Prefix {
        kept: !0,
        signs: [MALFORMED, -1, -1, -1],
        symbol: b'-' as u32,
    };
    let mut digit = b'0';
    while digit <= b'9' {
        prefixes[digit as usize] = Prefix {
            kept: 0,
            signs: [1; 4],
            symbol: 0,
        };
        digit += 1;
    }
    prefixes
};

/// The position that a field of up to four bytes leads to. It declines those from 2^63, too.
#[inline(always)]
fn step(window: &Window, (first, further): (usize, usize), base: u64) -> Option<u64> {
    let word = word(window, first) as u32;
    let prefix = &PREFIXES[usize::from(word as u8)];
    let sign = Some(prefix.signs[further % 4]).filter(|&sign| sign != MALFORMED)?;
    let digits = (word ^ prefix.symbol).wrapping_shl(24_u32.wrapping_sub(8 * further as u32));
    let pairs = (digits & 0x0f0f_0f0f).wrapping_mul((10 << 8) + 1) >> 8;
    let value = (pairs & 0x00ff_00ff).wrapping_mul((100 << 16) + 1) >> 16;
    let position = (base & prefix.kept).wrapping_add_signed(i64::from(value) * i64::from(sign));
    (position.cast_signed() >= 0).then_some(position)
}

#[inline(always)]
fn word(window: &Window, start: usize) -> u64 {
    window[start % 64..]
        .first_chunk()
        .map_or(0, |bytes| u64::from_le_bytes(*bytes))
}

/// The columns and values of counters, leaving out most zeros.
#[derive(Clone, Copy)]
pub struct Counters<'a> {
    window: &'a Window,
    fields: Fields,
    /// The first byte of each line's counters.
    line_starts: u64,
    /// Where the line's counters would start if all so far had one digit, as skipped ones do.
    origin: usize,
}

impl Iterator for Counters<'_> {
    type Item = (usize, i64);

    #[inline(always)]
    fn next(&mut self) -> Option<(usize, i64)> {
        let (first, further) = self.fields.pop()?;
        let origin =
            std::hint::select_unpredictable(self.line_starts >> first & 1 == 1, first, self.origin);
        self.origin = origin + further;
        // With the first digit in the lowest byte, neighbours are joined three times.
        let digits = word(self.window, first).wrapping_shl(56_u32.wrapping_sub(8 * further as u32));
        let pairs = (digits & 0x0f0f_0f0f_0f0f_0f0f).wrapping_mul((10 << 8) + 1) >> 8;
        let fours = (pairs & 0x00ff_00ff_00ff_00ff).wrapping_mul((100 << 16) + 1) >> 16;
        let value = (fours & 0x0000_ffff_0000_ffff).wrapping_mul((10_000 << 32) + 1) >> 32;
        Some(((first - origin) / 2, value as i64))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::numbers::{Step, counter, tokens};
    use super::*;

    fn window(text: &str) -> Window {
        std::array::from_fn(|at| text.as_bytes().get(at).copied().unwrap_or(b'7'))
    }

    #[test]
    fn takes_lines_up_to_the_first_that_is_not_plain() {
        let window = window("+4 0 16 0 99999999\n* * \n-12 1234 5\ncfn=(3)\n+1 0 1\n");
        let lines = PlainLines::<2>::parse(&window).unwrap();
        assert_eq!(
            (lines.count(), lines.end(), lines.last_positions([100, 100])),
            (3, Some(35), Some([92, 1234]))
        );
        assert_eq!(
            lines.counters.collect::<Vec<_>>(),
            [(0, 16), (2, 99_999_999), (0, 5)]
        );
    }

    proptest! {
        #![proptest_config(crate::parse::tests::seeded(20_000))]
        #[test]
        fn agrees_with_the_general_grammar(
            text in "((([-+]?[0-9]{1,3}|\\*) ){2}(0 |[0-9]{1,9} ){0,5}[0-9]?\n|[-+*x0-9 ]{0,9}\n){1,6}",
        ) {
            let (window, start) = (window(&text), [5000, 500]);
            let Some(mut plain) = PlainLines::parse(&window) else { return Ok(()) };
            let (last, all_counters) = (plain.last_positions(start), plain.counters.collect::<Vec<_>>());
            let (mut base, mut lines, mut seen) = (start, text.lines(), Vec::new());
            while let Some((_, positions, counters)) = plain.pop(base) {
                let fields: Vec<_> = tokens(lines.next().unwrap().as_bytes()).collect();
                base = [0, 1].map(|column| Step::parse(fields[column]).unwrap().after(base[column]).unwrap());
                prop_assert_eq!(positions, base);
                let mut dense = Vec::new();
                for (column, value) in counters {
                    dense.resize(column, 0);
                    dense.push(value);
                }
                prop_assert_eq!(dense, fields[2..].iter().map(|field| counter(field).unwrap()).collect::<Vec<_>>());
                seen.extend(counters);
            }
            let took_all = plain.end().is_none();
            prop_assert_eq!(last, took_all.then_some(base));
            prop_assert!(!took_all || seen == all_counters);
        }
    }
}
