//! Describes the bytes of a window with masks, in which bit `i` stands for byte `i`.

use fearless_simd::prelude::*;
use fearless_simd::{i8x64, u8x64};

use super::Window;

/// Which of a window's 64 bytes are of each kind.
pub struct ByteClasses {
    pub newlines: u64,
    pub spaces: u64,
    /// The digit `0`.
    pub zeros: u64,
    pub digits: u64,
    /// `+` and `-`.
    pub signs: u64,
    pub stars: u64,
}

impl ByteClasses {
    /// Compares many bytes at a time, with the CPU's vector instructions.
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, window: &Window) -> Self {
        let bytes = load(simd, window);
        let digits = bytes.simd_ge(b'0'.cast_signed()) & bytes.simd_le(b'9'.cast_signed());
        let signs = bytes.simd_eq(b'+'.cast_signed()) | bytes.simd_eq(b'-'.cast_signed());
        Self {
            newlines: equal(bytes, b'\n'),
            spaces: equal(bytes, b' '),
            zeros: equal(bytes, b'0'),
            digits: digits.to_bitmask(),
            signs: signs.to_bitmask(),
            stars: equal(bytes, b'*'),
        }
    }
}

/// The length of the window's first line, if that ends in the window.
#[inline(always)]
pub fn first_line_length<S: Simd>(simd: S, window: &Window) -> Option<usize> {
    let newlines = equal(load(simd, window), b'\n');
    if newlines == 0 {
        return None;
    }
    Some(newlines.trailing_zeros() as usize)
}

#[inline(always)]
fn load<S: Simd>(simd: S, window: &Window) -> i8x64<S> {
    u8x64::from_slice(simd, &window[..64]).bitcast()
}

#[inline(always)]
fn equal<S: Simd>(bytes: i8x64<S>, byte: u8) -> u64 {
    bytes.simd_eq(byte.cast_signed()).to_bitmask()
}

/// Some fields of a window, as masks of their first and of their last bytes.
#[derive(Clone, Copy, Default)]
pub struct Fields {
    pub firsts: u64,
    pub lasts: u64,
}

#[derive(Clone, Copy)]
pub struct Field {
    /// The offset of its first byte in the window.
    pub start: usize,
    /// How many bytes follow the first.
    pub extra_bytes: usize,
}

impl Fields {
    /// Takes each run of ones in `bytes` for a field.
    #[inline(always)]
    pub fn of(bytes: u64) -> Self {
        Self {
            firsts: bytes & !(bytes << 1),
            lasts: bytes & !(bytes >> 1),
        }
    }

    /// The fields that lie in `bytes`, which must not cut any in two.
    #[inline(always)]
    pub fn within(self, bytes: u64) -> Self {
        Self {
            firsts: self.firsts & bytes,
            lasts: self.lasts & bytes,
        }
    }

    /// Takes the first field.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<Field> {
        if self.firsts == 0 {
            return None;
        }
        let first = self.firsts.trailing_zeros() as usize;
        let last = self.lasts.trailing_zeros() as usize;
        self.firsts = without_lowest(self.firsts);
        self.lasts = without_lowest(self.lasts);
        Some(Field {
            start: first,
            extra_bytes: last - first,
        })
    }
}

#[inline(always)]
fn without_lowest(bits: u64) -> u64 {
    bits & bits.wrapping_sub(1)
}

/// The bits below the lowest one that is set, or all bits if none is.
#[inline(always)]
pub fn below_lowest(bits: u64) -> u64 {
    bits.wrapping_sub(1) & !bits
}

/// The lowest bit that is set, and all below it.
#[inline(always)]
pub fn up_to_lowest(bits: u64) -> u64 {
    bits ^ bits.wrapping_sub(1)
}

/// The highest bit that is set, and all below it. `None` if no bit is set.
#[inline(always)]
pub fn up_to_highest(bits: u64) -> Option<u64> {
    Some(u64::MAX >> (63 - bits.checked_ilog2()?))
}

/// The bits at which five ones in a row begin.
#[inline(always)]
pub fn five_in_a_row(bits: u64) -> u64 {
    let pairs = bits & (bits >> 1);
    pairs & (pairs >> 2) & (bits >> 4)
}

/// The bits at which nine ones in a row begin.
#[inline(always)]
pub fn nine_in_a_row(bits: u64) -> u64 {
    let fives = five_in_a_row(bits);
    fives & (fives >> 4)
}
