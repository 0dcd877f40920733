//! The spelling of function names: valgrind's suffixes, mangling, and brackets.

use std::borrow::Cow;

/// The offsets and bytes of `text` that lie outside all brackets, opening ones included.
pub fn outside_brackets(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let bytes = text.as_bytes();
    let mut depth = 0_usize;
    bytes
        .iter()
        .copied()
        .enumerate()
        .filter(move |&(at, byte)| {
            let outside = depth == 0;
            if matches!(byte, b'<' | b'(' | b'[' | b'{' | b'>' | b')' | b']' | b'}')
                && is_bracket(bytes, at)
            {
                depth = if matches!(byte, b'<' | b'(' | b'[' | b'{') {
                    depth + 1
                } else {
                    depth.saturating_sub(1)
                };
            }
            outside
        })
}

/// Tells a bracket from an arrow, a C++ operator and a character constant such as `<'>'>`.
fn is_bracket(bytes: &[u8], at: usize) -> bool {
    let (before, after) = (&bytes[..at], &bytes[at + 1..]);
    match bytes[at] {
        _ if after.starts_with(b"'") && (before.ends_with(b"<'") || before.ends_with(b" '")) => {
            false
        }
        b'>' => !before.ends_with(b"-"),
        b'<' => !before.ends_with(b"operator") && !before.ends_with(b"operator<"),
        _ => true,
    }
}

/// A symbol as callgrind writes it: `name['level]['caller]...`.
#[derive(Debug, PartialEq, Eq)]
pub struct Symbol<'a> {
    pub name: &'a str,
    /// It stands for activations inside another one of the same function.
    pub is_nested: bool,
    pub has_callers: bool,
}

impl<'a> Symbol<'a> {
    pub fn literal(name: &'a str) -> Self {
        Self {
            name,
            is_nested: false,
            has_callers: false,
        }
    }

    pub fn split(symbol: &'a str) -> Self {
        let Some(first) = memchr::memchr(b'\'', symbol.as_bytes()) else {
            return Self::literal(symbol);
        };
        // Inside brackets, a lifetime or a character constant follows one of these.
        let may_be_inside = symbol[..first].ends_with(['<', '&', ' ', '(']);
        let outer = || {
            outside_brackets(symbol)
                .find(|&(_, byte)| byte == b'\'')
                .map(|(at, _)| at)
        };
        match if may_be_inside { outer() } else { Some(first) } {
            Some(at) if at > 0 && at + 1 < symbol.len() => {
                let suffix = &symbol[at + 1..];
                let rest = suffix.trim_start_matches(|character: char| character.is_ascii_digit());
                let is_nested =
                    rest.len() < suffix.len() && (rest.is_empty() || rest.starts_with('\''));
                Self {
                    name: &symbol[..at],
                    is_nested,
                    has_callers: !rest.is_empty(),
                }
            }
            _ => Self::literal(symbol),
        }
    }
}

/// Demangles what valgrind did not, and drops what differs from build to build.
pub fn normalise(name: &str) -> Cow<'_, str> {
    let stem = name
        .trim_end_matches(']')
        .trim_end_matches(|character: char| character.is_ascii_hexdigit());
    let name = stem
        .strip_suffix(".llvm.")
        .map_or(name, |name| name.trim_end_matches(" [clone "));
    if let Some(Ok(demangled)) = name
        .starts_with('_')
        .then(|| rustc_demangle::try_demangle(name))
    {
        return format!("{demangled:#}").into();
    }
    let stem = name.trim_end_matches(|character: char| character.is_ascii_hexdigit());
    let name = stem
        .strip_suffix("::h")
        .filter(|_| name.len() - stem.len() == 16)
        .unwrap_or(name);
    if name.contains('$') {
        unescape(name).into()
    } else {
        name.into()
    }
}

/// Valgrind leaves the legacy mangling's `$uf6$` escapes beyond ASCII as they are.
fn unescape(name: &str) -> String {
    let mut pieces = name.split("$u");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let decode =
            |(hex, rest)| Some((char::from_u32(u32::from_str_radix(hex, 16).ok()?)?, rest));
        match piece.split_once('$').and_then(decode) {
            Some((character, rest)) => text.extend([character.encode_utf8(&mut [0; 4]), rest]),
            None => text.extend(["$u", piece]),
        }
    }
    text
}

/// `#[global_allocator]` declares these on a line of the user's, which causes none of their cost.
pub fn is_allocator_shim(name: &str) -> bool {
    name.strip_prefix("__rustc::")
        .unwrap_or(name)
        .strip_prefix("__rust_")
        .is_some_and(|rest| rest.contains("alloc"))
}

/// Valgrind names code without a symbol by its address.
pub fn is_address(name: &str) -> bool {
    name.len() >= 18 && name.starts_with("0x")
}

/// Replaces generic arguments with `<…>`, keeping `<T as Trait>` and `<impl …>` readable.
pub fn elide_generics(name: &str) -> String {
    let mut text = String::new();
    let mut depth = 0_usize;
    for (at, character) in name.char_indices() {
        let bracket = matches!(character, '<' | '>') && is_bracket(name.as_bytes(), at);
        let follows_name =
            || text.ends_with(|last: char| last.is_alphanumeric() || last == '_' || last == ':');
        match (character, depth) {
            ('<', 0) if bracket && follows_name() && !name[at..].starts_with("<impl ") => {
                text.push_str("<…>");
                depth = 1;
            }
            (_, 0) => text.push(character),
            ('<', _) if bracket => depth += 1,
            ('>', _) if bracket => depth -= 1,
            _ => {}
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suffixes_split_only_outside_brackets() {
        for (symbol, name, is_nested) in [
            ("fib'2'main'(below main)", "fib", true),
            ("f'0x0000000000001234", "f", false),
            ("m::ch::<'2'>", "m::ch::<'2'>", false),
            ("m::ch::<'>'>'2", "m::ch::<'>'>", true),
            (
                "m::ty::<for<'a> fn(&'a u8) -> &'a u8>'main",
                "m::ty::<for<'a> fn(&'a u8) -> &'a u8>",
                false,
            ),
            ("operator<(A, A)'2", "operator<(A, A)", true),
        ] {
            let split = Symbol::split(symbol);
            assert_eq!((split.name, split.is_nested), (name, is_nested));
        }
    }

    #[test]
    fn names_lose_what_differs_between_builds() {
        assert_eq!(
            normalise("_ZN3app4main17h0123456789abcdefE.llvm.42"),
            "app::main"
        );
        assert_eq!(normalise("app::main::h0123456789abcdef"), "app::main");
        assert_eq!(normalise("f(int) [clone .llvm.3439]"), "f(int)");
        assert_eq!(normalise("m::gr$uf6$$udf$e"), "m::größe");
    }

    #[test]
    fn generic_arguments_are_elided() {
        assert_eq!(
            elide_generics("<Vec<fn() -> u8> as a::T<B>>::f::<C<D>>"),
            "<Vec<…> as a::T<…>>::f::<…>"
        );
    }
}
