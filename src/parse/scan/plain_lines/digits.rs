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
    let digits = load(window, field).wrapping_shl(unused_bits(field));
    let pairs = (digits & 0x0f0f_0f0f_0f0f_0f0f).wrapping_mul((10 << 8) + 1) >> 8;
    let fours = (pairs & 0x00ff_00ff_00ff_00ff).wrapping_mul((100 << 16) + 1) >> 16;
    let eight = (fours & 0x0000_ffff_0000_ffff).wrapping_mul((10_000 << 32) + 1) >> 32;
    eight.cast_signed()
}

/// The value of a field of up to four digits.
#[inline(always)]
pub fn short_counter(window: &Window, field: Field) -> i64 {
    join_four(load(window, field) as u32, field).into()
}

#[inline(always)]
fn join_four(bytes: u32, field: Field) -> u32 {
    let digits = bytes.wrapping_shl(unused_bits(field));
    let pairs = (digits & 0x0f0f_0f0f).wrapping_mul((10 << 8) + 1) >> 8;
    (pairs & 0x00ff_00ff).wrapping_mul((100 << 16) + 1) >> 16
}

/// The position that a field of up to four bytes leads to from `base`. Returns `None` if that is
/// negative or from 2^63 up.
#[inline(always)]
pub fn position(window: &Window, field: Field, base: u64) -> Option<u64> {
    let bytes = load(window, field) as u32;
    let prefix = &PREFIXES[usize::from(bytes as u8)];
    let step = i64::from(join_four(bytes ^ prefix.symbol, field)) * i64::from(prefix.sign);
    let position = (base & prefix.base_mask).wrapping_add_signed(step);
    if position.cast_signed() < 0 {
        return None;
    }
    Some(position)
}

/// The bits of a word that follow the field. A wrapping shift takes this modulo the word's size.
#[inline(always)]
fn unused_bits(field: Field) -> u32 {
    (8 * (field.extra_bytes as u32 + 1)).wrapping_neg()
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
    /// What to multiply the digits by.
    sign: i32,
    /// The first byte if it is no digit, so that it can be erased before the digits are joined.
    symbol: u32,
}

impl Prefix {
    const DIGIT: Self = Self {
        base_mask: 0,
        sign: 1,
        symbol: 0,
    };

    const fn relative(symbol: u8, sign: i32) -> Self {
        Self {
            base_mask: u64::MAX,
            sign,
            symbol: symbol as u32,
        }
    }
}

static PREFIXES: [Prefix; 256] = {
    let mut prefixes = [Prefix::DIGIT; 256];
    prefixes[b'*' as usize] = Prefix::relative(b'*', 0);
    prefixes[b'+' as usize] = Prefix::relative(b'+', 1);
    prefixes[b'-' as usize] = Prefix::relative(b'-', -1);
    prefixes
};
