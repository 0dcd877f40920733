//! Converts the fields of plain lines to numbers, with no loop over their digits.
//!
//! The digits are loaded into one integer, a byte each, and shifted so that the bytes after the
//! field fall off and leading zeros come in. One multiplication then joins every pair of
//! neighbours at once. `350` becomes `0 3 5 0`, then `03 50`, and then `0350`.

use super::Window;
use super::masks::Field;

/// The value of a field of up to eight digits.
#[inline(always)]
pub fn counter(window: &Window, field: Field) -> i64 {
    let unused_bits = 56_u32.wrapping_sub(8 * field.extra_bytes as u32);
    let digits = load(window, field).wrapping_shl(unused_bits);
    let pairs = (digits & 0x0f0f_0f0f_0f0f_0f0f).wrapping_mul((10 << 8) + 1) >> 8;
    let fours = (pairs & 0x00ff_00ff_00ff_00ff).wrapping_mul((100 << 16) + 1) >> 16;
    let eight = (fours & 0x0000_ffff_0000_ffff).wrapping_mul((10_000 << 32) + 1) >> 32;
    eight.cast_signed()
}

/// The position that a field of up to four bytes leads to from `base`. Returns `None` if the field
/// is malformed, or if the position is negative or from 2^63 up.
#[inline(always)]
pub fn position(window: &Window, field: Field, base: u64) -> Option<u64> {
    let bytes = load(window, field) as u32;
    let prefix = &PREFIXES[usize::from(bytes as u8)];
    // The remainder changes nothing, but lets the compiler drop the bounds check.
    let sign = prefix.sign_by_extra_bytes[field.extra_bytes % 4];
    if sign == MALFORMED {
        return None;
    }
    let unused_bits = 24_u32.wrapping_sub(8 * field.extra_bytes as u32);
    let digits = (bytes ^ prefix.symbol).wrapping_shl(unused_bits);
    let pairs = (digits & 0x0f0f_0f0f).wrapping_mul((10 << 8) + 1) >> 8;
    let four = (pairs & 0x00ff_00ff).wrapping_mul((100 << 16) + 1) >> 16;

    let position = (base & prefix.base_mask).wrapping_add_signed(i64::from(four) * i64::from(sign));
    if position.cast_signed() < 0 {
        return None;
    }
    Some(position)
}

/// The eight bytes from the start of `field`, with the first in the lowest bits.
#[inline(always)]
fn load(window: &Window, field: Field) -> u64 {
    // The remainder changes nothing, but shows the compiler that eight bytes are always there.
    match window[field.start % 64..].first_chunk() {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => 0,
    }
}

/// What the first byte of a position means. Looking that up in a table saves a branch between
/// `*`, `+`, `-` and a digit, which come in no order that the CPU could predict.
#[derive(Clone, Copy)]
struct Prefix {
    /// All ones if the position is relative, so that the base is kept, and otherwise zero.
    base_mask: u64,
    /// What to multiply the digits by, or [`MALFORMED`]. It depends on the length because `*` must
    /// stand alone, and `+` and `-` must not.
    sign_by_extra_bytes: [i8; 4],
    /// The first byte if it is no digit, so that it can be erased before the digits are joined.
    symbol: u32,
}

const MALFORMED: i8 = i8::MIN;

impl Prefix {
    const INVALID: Self = Self::absolute([MALFORMED; 4]);

    const fn absolute(sign_by_extra_bytes: [i8; 4]) -> Self {
        Self {
            base_mask: 0,
            sign_by_extra_bytes,
            symbol: 0,
        }
    }

    const fn relative(symbol: u8, sign_by_extra_bytes: [i8; 4]) -> Self {
        Self {
            base_mask: u64::MAX,
            sign_by_extra_bytes,
            symbol: symbol as u32,
        }
    }

    const fn of(byte: u8) -> Self {
        match byte {
            b'*' => Self::relative(byte, [0, MALFORMED, MALFORMED, MALFORMED]),
            b'+' => Self::relative(byte, [MALFORMED, 1, 1, 1]),
            b'-' => Self::relative(byte, [MALFORMED, -1, -1, -1]),
            b'0'..=b'9' => Self::absolute([1; 4]),
            _ => Self::INVALID,
        }
    }
}

static PREFIXES: [Prefix; 256] = {
    let mut prefixes = [Prefix::INVALID; 256];
    let mut byte = 0;
    while byte < prefixes.len() {
        prefixes[byte] = Prefix::of(byte as u8);
        byte += 1;
    }
    prefixes
};
