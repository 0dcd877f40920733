//! The hash that stands for a chain of callers.

use std::fmt;
use std::num::NonZero;

use xxhash_rust::xxh3::xxh3_64;

/// What an export writes between a function and the digits of its chain.
const MARK: &str = "'#";
const DIGITS: usize = 16;

/// A chain of callers, such as `'g'main`.
///
/// Two chains are confused only if they lead to the same function and have the same 64-bit hash.
/// With as many nodes as the limits allow, the odds of that are below one in thirty million.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Chain(NonZero<u64>);

impl Chain {
    pub fn of(callers: &[u8]) -> Self {
        Self(NonZero::new(xxh3_64(callers)).unwrap_or(NonZero::<u64>::MAX))
    }

    /// Splits a symbol that ends in a chain as [`fmt::Display`] writes it.
    #[inline]
    pub fn split_written(symbol: &[u8]) -> (&[u8], Option<Self>) {
        if let Some((start, digits)) = symbol.split_last_chunk::<DIGITS>()
            && let Some(function @ [_, ..]) = start.strip_suffix(MARK.as_bytes())
            && let Ok(digits) = str::from_utf8(digits)
            && let Ok(hash) = u64::from_str_radix(digits, 16)
            && let Some(hash) = NonZero::new(hash)
        {
            return (function, Some(Self(hash)));
        }
        (symbol, None)
    }
}

/// To other readers of an export, this looks like a chain of one caller.
impl fmt::Display for Chain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{MARK}{:0DIGITS$x}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_written_chain_is_split_off() {
        let chain = Chain::of(b"'g'main");
        let written = format!("f'2{chain}");
        assert_eq!(
            Chain::split_written(written.as_bytes()),
            (&b"f'2"[..], Some(chain))
        );
        for name in [
            "it's'a'name'with'apostrophes",
            "f'#0123",
            "'#0123456789abcdef",
        ] {
            assert_eq!(
                Chain::split_written(name.as_bytes()),
                (name.as_bytes(), None)
            );
        }
    }
}
