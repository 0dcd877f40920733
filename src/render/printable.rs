//! Keeps text from a profile or a source file from acting on whatever displays it.

use std::borrow::Cow;

/// Control characters, those that reorder text, and the two that XML forbids.
fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || matches!(character, '\u{fffe}' | '\u{ffff}')
}

/// A fast test that nearly all text passes, which saves decoding it as UTF-8.
fn is_printable_ascii(text: &str) -> bool {
    // A loop that cannot stop early takes many bytes at a time.
    let bytes = text.bytes();
    bytes.fold(true, |all, byte| all & matches!(byte, b' '..=b'~'))
}

/// One line of harmless text: tabs become spaces, and the rest is spelled as in Rust source.
pub fn line(text: &str) -> Cow<'_, str> {
    if is_printable_ascii(text) || !text.contains(is_unprintable) {
        return text.into();
    }
    let mut clean = String::new();
    for character in text.chars() {
        match character {
            '\t' => clean.push_str("    "),
            _ if is_unprintable(character) => clean.extend(character.escape_default()),
            _ => clean.push(character),
        }
    }
    clean.into()
}

/// JSON escapes only the first 32 control characters; this escapes the others, losing nothing.
pub fn json(json: String) -> String {
    if is_printable_ascii(&json) || !json.contains(needs_json_escape) {
        return json;
    }
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if needs_json_escape(character) {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// A line break in JSON text is its layout, since those in strings are already escaped.
fn needs_json_escape(character: char) -> bool {
    character != '\n' && is_unprintable(character)
}
