//! Every spelling of a counter or a position.

use super::error::{Problem, excerpt};

/// A position as written: absolute, or relative to the previous one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Step {
    pub relative: bool,
    /// In two's complement if relative.
    pub value: u64,
}

impl Step {
    pub fn parse(token: &[u8]) -> Result<Self, Problem> {
        let offset = || {
            counter(token).map(|offset| Self {
                relative: true,
                value: offset as u64,
            })
        };
        match token {
            b"*" => Ok(Self {
                relative: true,
                value: 0,
            }),
            [b'+' | b'-', ..] => offset(),
            _ => Ok(Self {
                relative: false,
                value: unsigned(token, token)?,
            }),
        }
    }

    #[inline]
    pub fn after(self, base: u64) -> Option<u64> {
        let (moved, wrapped) = base.overflowing_add_signed(self.value as i64);
        let position = if self.relative { moved } else { self.value };
        (!(self.relative & wrapped)).then_some(position)
    }
}

pub fn tokens(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace)
        .filter(|token| !token.is_empty())
}

pub fn counter(token: &[u8]) -> Result<i64, Problem> {
    match token {
        b"." => Ok(0),
        [b'-', digits @ ..] => magnitude(digits, token).map(|value| -value),
        [b'+', digits @ ..] | digits => magnitude(digits, token),
    }
}

/// A number of calls or jumps, which has no sign.
pub fn count(token: &[u8]) -> Result<i64, Problem> {
    magnitude(token, token)
}

fn magnitude(digits: &[u8], token: &[u8]) -> Result<i64, Problem> {
    i64::try_from(unsigned(digits, token)?).map_err(|_| Problem::TooLarge(excerpt(token)))
}

/// Parses decimal or `0x` digits. `token` is what a message shows.
#[inline]
pub fn unsigned(digits: &[u8], token: &[u8]) -> Result<u64, Problem> {
    // Eighteen digits cannot overflow.
    if (1..=18).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit) {
        return Ok(digits
            .iter()
            .fold(0, |value, digit| 10 * value + u64::from(digit - b'0')));
    }
    let (radix, digits) = match digits {
        [b'0', b'x' | b'X', hex @ ..] => (16, hex),
        decimal => (10, decimal),
    };
    let not_a_number = || Problem::NotANumber(excerpt(token));
    if digits.is_empty() {
        return Err(not_a_number());
    }
    digits.iter().try_fold(0_u64, |value, &byte| {
        let digit = char::from(byte).to_digit(radix).ok_or_else(not_a_number)?;
        let value = value
            .checked_mul(radix.into())
            .and_then(|value| value.checked_add(digit.into()));
        value.ok_or_else(|| Problem::TooLarge(excerpt(token)))
    })
}
