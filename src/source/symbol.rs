//! Reads the spelling of function names: valgrind's suffixes, mangling, and brackets.

use std::borrow::Cow;

/// The legacy mangling ends a name with `::h` and this many hexadecimal digits.
const HASH_DIGITS: usize = 16;
const USUAL_SEGMENTS: usize = 8;

/// By how much each byte changes the depth of brackets.
static NESTING: [i8; 256] = {
    let mut nesting = [0; 256];
    (nesting[b'<' as usize], nesting[b'>' as usize]) = (1, -1);
    (nesting[b'(' as usize], nesting[b')' as usize]) = (1, -1);
    (nesting[b'[' as usize], nesting[b']' as usize]) = (1, -1);
    (nesting[b'{' as usize], nesting[b'}' as usize]) = (1, -1);
    nesting
};

/// The offsets and bytes of `text` that lie outside all brackets, opening ones included.
#[inline]
pub fn outside_brackets(text: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let first = text.first().map(|&byte| (0, byte));
    std::iter::successors(first, |&(mut offset, byte)| {
        if NESTING[usize::from(byte)] > 0 && is_bracket(text, offset) {
            offset = matching_bracket(text, offset + 1..text.len(), 1)?;
        }
        Some((offset + 1, *text.get(offset + 1)?))
    })
}

/// Where `needle` first starts outside all brackets.
#[inline]
pub fn find_outside_brackets(text: &[u8], needle: &[u8]) -> Option<usize> {
    let first_byte = *needle.first()?;
    for (offset, byte) in outside_brackets(text) {
        if byte == first_byte && text[offset..].starts_with(needle) {
            return Some(offset);
        }
    }
    None
}

/// Follows `offsets` from a depth of 1, or of -1 going backwards, to the bracket that ends it.
fn matching_bracket(
    text: &[u8],
    offsets: impl Iterator<Item = usize>,
    mut depth: isize,
) -> Option<usize> {
    for offset in offsets {
        let step = NESTING[usize::from(text[offset])];
        if step != 0 && is_bracket(text, offset) {
            depth += isize::from(step);
            if depth == 0 {
                return Some(offset);
            }
        }
    }
    None
}

/// Like `split_once`, for an ASCII separator that is outside all brackets.
#[inline]
pub fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    let offset = find_outside_brackets(text.as_bytes(), separator.as_bytes())?;
    Some((&text[..offset], &text[offset + separator.len()..]))
}

/// The parts between the `::` that are outside all brackets. There is at least one.
pub fn split_path(mut path: &str) -> Vec<&str> {
    let mut parts = Vec::with_capacity(USUAL_SEGMENTS);
    while let Some((part, rest)) = split_outside_brackets(path, "::") {
        parts.push(part);
        path = rest;
    }
    parts.push(path);
    parts
}

/// A name without its generic arguments and angle brackets: `<Vec<u8> as Drop>::drop` becomes
/// `Vec as Drop::drop`, and `mem::swap::<u8>` becomes `mem::swap`.
pub fn without_generics(name: &str) -> String {
    let bytes = name.as_bytes();
    let mut bare = String::with_capacity(name.len());
    let mut start = 0;
    while let Some(offset) = name[start..].find(['<', '>']).map(|offset| start + offset) {
        bare += &name[start..offset];
        start = offset + 1;

        if bytes[offset] == b'<' && ends_in_path(&bare) && !name[start..].starts_with("impl ") {
            start =
                matching_bracket(bytes, start..bytes.len(), 1).map_or(name.len(), |end| end + 1);
            bare.truncate(bare.trim_end_matches("::").len());
        }
    }
    bare + &name[start..]
}

/// The last word outside all brackets: `parse` in `app::parse::<u8>::{closure#0}`.
pub fn last_word(name: &str) -> &[u8] {
    let mut text = name.as_bytes();
    while let Some((&last, before)) = text.split_last() {
        if last == b':' {
            text = before;
        } else if NESTING[usize::from(last)] < 0
            && let Some(opening) = matching_bracket(text, (0..before.len()).rev(), -1)
        {
            text = &text[..opening];
        } else {
            break;
        }
    }
    let start = text.iter().rposition(|&byte| byte == b':');
    &text[start.map_or(0, |colon| colon + 1)..]
}

/// Tells a bracket from an arrow, a C++ operator and a character constant such as `<'>'>`.
fn is_bracket(bytes: &[u8], offset: usize) -> bool {
    let before = &bytes[..offset];
    let after = &bytes[offset + 1..];
    if after.starts_with(b"'") && (before.ends_with(b"<'") || before.ends_with(b" '")) {
        return false;
    }
    match bytes[offset] {
        b'>' => !before.ends_with(b"-"),
        b'<' => !before.ends_with(b"operator") && !before.ends_with(b"operator<"),
        _ => true,
    }
}

/// A symbol as callgrind writes it: `name['level]['caller]...`.
///
/// `fib'2'main` is `fib` at a deeper level of recursion, under `main`.
#[derive(Debug, PartialEq, Eq)]
pub struct Symbol<'a> {
    pub name: &'a str,
    /// It stands for the calls that were made while the same function was already running.
    pub is_nested: bool,
    pub has_callers: bool,
}

impl<'a> Symbol<'a> {
    /// A name with no suffixes, in which an apostrophe is just an apostrophe.
    pub fn literal(name: &'a str) -> Self {
        Self {
            name,
            is_nested: false,
            has_callers: false,
        }
    }

    /// The name and the level of recursion.
    pub fn without_callers(symbol: &str) -> &str {
        &symbol[..start_of_callers(symbol.as_bytes())]
    }

    pub fn split(symbol: &'a str) -> Self {
        let name_end = end_of_name(symbol.as_bytes());
        let level_end = end_of_level(symbol.as_bytes(), name_end);
        Self {
            name: &symbol[..name_end],
            is_nested: name_end < level_end,
            has_callers: level_end < symbol.len(),
        }
    }
}

/// Where `'g'main` starts in `f'2'g'main`. Without callers, it is the symbol's length.
pub fn start_of_callers(symbol: &[u8]) -> usize {
    end_of_level(symbol, end_of_name(symbol))
}

fn end_of_name(symbol: &[u8]) -> usize {
    match first_apostrophe_outside_brackets(symbol) {
        Some(apostrophe) if apostrophe > 0 && apostrophe + 1 < symbol.len() => apostrophe,
        _ => symbol.len(),
    }
}

fn end_of_level(symbol: &[u8], name_end: usize) -> usize {
    let suffix = symbol.get(name_end + 1..).unwrap_or_default();
    let digits = suffix.iter().take_while(|byte| byte.is_ascii_digit());
    match suffix.split_at(digits.count()) {
        // A caller may start with a digit too, when it is named by its address.
        (level @ [_, ..], [] | [b'\'', ..]) => name_end + 1 + level.len(),
        _ => name_end,
    }
}

fn first_apostrophe_outside_brackets(symbol: &[u8]) -> Option<usize> {
    let first = memchr::memchr(b'\'', symbol)?;
    // Counting brackets is slow. Inside them, a lifetime or a character follows one of these.
    if !matches!(symbol[..first], [.., b'<' | b'&' | b' ' | b'(']) {
        return Some(first);
    }
    find_outside_brackets(symbol, b"'")
}

/// Demangles what valgrind did not, and drops what differs from build to build.
pub fn normalise(name: &str) -> Cow<'_, str> {
    let name = without_llvm_suffix(name);
    if name.starts_with('_')
        && let Ok(demangled) = rustc_demangle::try_demangle(name)
    {
        return format!("{demangled:#}").into();
    }
    let name = without_hash(name);
    if name.contains('$') {
        unescape(name).into()
    } else {
        name.into()
    }
}

/// LLVM adds `.llvm.123` to some names, which C++'s demangler spells ` [clone .llvm.123]`.
fn without_llvm_suffix(name: &str) -> &str {
    match trim_hex_digits(name.trim_end_matches(']')).strip_suffix(".llvm.") {
        Some(stem) => stem.trim_end_matches(" [clone "),
        None => name,
    }
}

fn without_hash(name: &str) -> &str {
    let stem = trim_hex_digits(name);
    if name.len() - stem.len() != HASH_DIGITS {
        return name;
    }
    stem.strip_suffix("::h").unwrap_or(name)
}

fn trim_hex_digits(text: &str) -> &str {
    text.trim_end_matches(|digit: char| digit.is_ascii_hexdigit())
}

/// Decodes the legacy mangling's escapes beyond ASCII, such as `$uf6$`, which valgrind leaves.
fn unescape(name: &str) -> String {
    let mut pieces = name.split("$u");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        if let Some((hex, rest)) = piece.split_once('$')
            && let Ok(code) = u32::from_str_radix(hex, 16)
            && let Some(character) = char::from_u32(code)
        {
            text.push(character);
            text.push_str(rest);
        } else {
            text.push_str("$u");
            text.push_str(piece);
        }
    }
    text
}

/// Whether this is one of the functions, such as `__rust_alloc`, that lead to the allocator.
///
/// `#[global_allocator]` declares them on a line of the user's, which causes none of their cost.
pub fn is_allocator_shim(name: &str) -> bool {
    let name = name.strip_prefix("__rustc::").unwrap_or(name);
    let prefixes = ["__rust_", "__rdl_", "__rg_"];
    prefixes.iter().any(|prefix| name.starts_with(prefix)) && name.contains("alloc")
}

/// Whether a segment of a path is `{{closure}}`, or `{closure#0}` as the other mangling has it.
pub fn is_closure_segment(segment: &str) -> bool {
    segment == "{{closure}}" || segment.starts_with("{closure#")
}

/// Whether this names a closure, an `async` block or the body of an `async fn`.
pub fn is_closure(name: &str) -> bool {
    name.ends_with('}') && name.rsplit("::").next().is_some_and(is_closure_segment)
}

/// Whether this is one of the functions that the `Fn` traits put in front of a closure.
pub fn is_closure_shim(name: &str) -> bool {
    name.contains("core::ops::function::")
        && !is_closure(name)
        && split_path(name).iter().any(|segment| {
            let method = segment.trim_end_matches("{{vtable.shim}}");
            matches!(method, "call" | "call_mut" | "call_once")
        })
}

/// Valgrind names code without a symbol by its address.
pub fn is_address(name: &str) -> bool {
    name.starts_with("0x") && name.len() >= "0x0000000000000000".len()
}

/// Replaces generic arguments with `<…>`, keeping `<T as Trait>` and `<impl …>` readable.
pub fn elide_generics(name: &str) -> String {
    let mut text = String::new();
    // How deep we are in the arguments that are being left out.
    let mut depth = 0_usize;
    for (offset, character) in name.char_indices() {
        let opens = character == '<' && is_bracket(name.as_bytes(), offset);
        let closes = character == '>' && is_bracket(name.as_bytes(), offset);
        if depth > 0 {
            depth = depth + usize::from(opens) - usize::from(closes);
        } else if opens && ends_in_path(&text) && !name[offset..].starts_with("<impl ") {
            text.push_str("<…>");
            depth = 1;
        } else {
            text.push(character);
        }
    }
    text
}

fn ends_in_path(text: &str) -> bool {
    text.ends_with(|last: char| last.is_alphanumeric() || last == '_' || last == ':')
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
