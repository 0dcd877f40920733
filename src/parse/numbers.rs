//! Reads the numbers of a profile: counters, call counts and positions, in decimal or hex.

use super::error::{Problem, excerpt};

/// A decimal number with this many digits always fits 64 bits.
const SAFE_DIGITS: usize = 18;

/// A position as it is written: `120` is absolute, while `+3`, `-3` and `*` are relative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Absolute(u64),
    Relative(i64),
}

impl Step {
    pub fn parse(token: &[u8]) -> Result<Self, Problem> {
        match token {
            b"*" => Ok(Self::Relative(0)),
            [b'+' | b'-', ..] => counter(token).map(Self::Relative),
            _ => unsigned(token, token).map(Self::Absolute),
        }
    }

    /// The position that this step leads to from `base`. `None` if that is out of range.
    #[inline]
    pub fn after(self, base: u64) -> Option<u64> {
        match self {
            Self::Absolute(position) => Some(position),
            Self::Relative(offset) => base.checked_add_signed(offset),
        }
    }
}

/// Splits `text` at runs of white space.
pub fn tokens(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace)
        .filter(|token| !token.is_empty())
}

/// Parses a cost, which is negative in a difference of profiles. A dot stands for no cost.
pub fn counter(token: &[u8]) -> Result<i64, Problem> {
    match token {
        b"." => Ok(0),
        [b'-', digits @ ..] => Ok(-magnitude(digits, token)?),
        [b'+', digits @ ..] => magnitude(digits, token),
        _ => magnitude(token, token),
    }
}

/// Parses a number of calls or jumps, which has no sign.
pub fn count(token: &[u8]) -> Result<i64, Problem> {
    magnitude(token, token)
}

/// The decimal number that `text` starts with, and what follows it. `None` if there is no number,
/// or if it might not fit an `i64`.
#[inline(always)]
pub fn leading_decimal(text: &[u8]) -> Option<(u64, &[u8])> {
    let mut value: u64 = 0;
    let mut digits = 0;
    while let Some(digit @ b'0'..=b'9') = text.get(digits) {
        value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
        digits += 1;
    }
    if !(1..=SAFE_DIGITS).contains(&digits) {
        return None;
    }
    Some((value, &text[digits..]))
}

#[inline]
fn magnitude(digits: &[u8], token: &[u8]) -> Result<i64, Problem> {
    let value = unsigned(digits, token)?;
    i64::try_from(value).map_err(|_| Problem::TooLarge(excerpt(token)))
}

/// Parses decimal digits, or hex digits after `0x`. An error quotes `token`.
#[inline]
pub fn unsigned(digits: &[u8], token: &[u8]) -> Result<u64, Problem> {
    if let Some((value, [])) = leading_decimal(digits) {
        return Ok(value);
    }
    match digits {
        [b'0', b'x' | b'X', hex @ ..] => checked_digits(hex, 16, token),
        _ => checked_digits(digits, 10, token),
    }
}

#[inline]
fn checked_digits(digits: &[u8], radix: u32, token: &[u8]) -> Result<u64, Problem> {
    if digits.is_empty() {
        return Err(Problem::NotANumber(excerpt(token)));
    }
    let mut value: u64 = 0;
    for &byte in digits {
        let Some(digit) = char::from(byte).to_digit(radix) else {
            return Err(Problem::NotANumber(excerpt(token)));
        };
        value = value
            .checked_mul(radix.into())
            .and_then(|shifted| shifted.checked_add(digit.into()))
            .ok_or_else(|| Problem::TooLarge(excerpt(token)))?;
    }
    Ok(value)
}
