//! Takes the chain of callers off a function's symbol, and keeps only its hash.
//!
//! Chains can be nine tenths of a file, and serve only to tell one node from another: the calls
//! say who the callers are.

use crate::profile::Chain;
use crate::source::symbol::start_of_callers;

/// A chain up to this length stays in its symbol, where the reader of an export can see it.
const SHORT_CHAIN_BYTES: usize = 40;

/// Splits `f'2'g'main` into `f'2` and the hash of the rest.
pub fn hash(symbol: &[u8]) -> (&[u8], Option<Chain>) {
    let (function, callers) = symbol.split_at(start_of_callers(symbol));
    if callers.len() <= SHORT_CHAIN_BYTES {
        return (symbol, None);
    }
    (function, Some(Chain::of(callers)))
}

/// Drops the callers, so that the function's nodes become one.
///
/// A bare name keeps them. Callgrind may leave out a callee's file, and only the chain then tells
/// the callee from a static function of the same name in the caller's file. So does a function
/// that called itself: without levels of recursion, nothing else tells it from its first call.
pub fn discard(symbol: &[u8]) -> (&[u8], Option<Chain>) {
    let (function, callers) = symbol.split_at(start_of_callers(symbol));
    let [_, callers @ ..] = callers else {
        return (symbol, None);
    };
    let is_path = function.array_windows().any(|pair| pair == b"::");
    if is_path && !callers.starts_with(function) {
        return (function, None);
    }
    hash(symbol)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn long(outermost: &str) -> String {
        format!("f'2{}'{outermost}", "'app::caller".repeat(9))
    }

    #[test]
    fn a_long_chain_is_taken_off_and_still_tells_nodes_apart() {
        let (main, start) = (long("main"), long("start"));
        let (function, chain) = hash(main.as_bytes());
        assert_eq!(function, b"f'2");
        assert!(chain.is_some());
        assert_ne!(chain, hash(start.as_bytes()).1);
    }

    #[test]
    fn a_short_chain_stays_in_its_symbol() {
        assert_eq!(hash(b"f'g'main"), (&b"f'g'main"[..], None));
    }

    #[test]
    fn only_a_path_loses_its_callers() {
        assert_eq!(discard(b"a::f'2'a::g'main"), (&b"a::f'2"[..], None));
        assert_eq!(discard(b"f'a::g'main"), (&b"f'a::g'main"[..], None));
    }

    #[test]
    fn a_function_that_called_itself_keeps_its_callers() {
        assert_eq!(discard(b"a::f'a::f'main"), (&b"a::f'a::f'main"[..], None));
    }
}
