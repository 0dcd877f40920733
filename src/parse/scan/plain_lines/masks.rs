//! Describes the bytes of a window with masks, in which bit `i` stands for byte `i`.

use wide::i8x16;

use super::Window;

/// Which of a window's 64 bytes are of each kind.
#[derive(Default)]
pub struct ByteClasses {
    pub newlines: u64,
    pub spaces: u64,
    /// The digit `0`.
    pub zeros: u64,
    pub digits: u64,
    /// All that follows the digits in ASCII, which is the letters and a few signs.
    pub letters: u64,
}

impl ByteClasses {
    /// Compares 16 bytes at a time, with the CPU's vector instructions.
    #[inline(always)]
    pub fn of(window: &Window) -> Self {
        let mut classes = Self::default();
        let mut digits_and_letters = 0;
        let (chunks, _) = window.as_chunks::<16>();
        for (index, chunk) in chunks.iter().enumerate() {
            let bytes = i8x16::from_array(chunk.map(u8::cast_signed));
            let offset = 16 * index;
            classes.newlines |= mask(bytes.simd_eq(repeated(b'\n'))) << offset;
            classes.spaces |= mask(bytes.simd_eq(repeated(b' '))) << offset;
            classes.zeros |= mask(bytes.simd_eq(repeated(b'0'))) << offset;
            digits_and_letters |= mask(bytes.simd_gt(repeated(b'0' - 1))) << offset;
            classes.letters |= mask(bytes.simd_gt(repeated(b'9'))) << offset;
        }
        classes.digits = digits_and_letters & !classes.letters;
        classes
    }
}

#[inline(always)]
fn repeated(byte: u8) -> i8x16 {
    i8x16::splat(byte.cast_signed())
}

#[inline(always)]
fn mask(comparison: i8x16) -> u64 {
    u64::from(comparison.to_bitmask())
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
