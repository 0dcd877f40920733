//! Shortens text to a number of terminal columns.

use std::borrow::Cow;

use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::source::symbol::{elide_generics, outside_brackets, split_path};

/// Shortens a function's name. Its generic arguments go first, then the parameters of C++, then
/// the middle of its path, and its own name last.
pub fn name(text: &str, room: usize) -> String {
    if text.width() <= room {
        return text.to_owned();
    }
    let elided = elide_generics(text);
    if elided.width() <= room {
        return elided;
    }
    let path = without_parameters(&elided);
    let own = own_name(path);
    if path.width() <= room || own.len() == path.len() {
        return cut(path, room, room / 3);
    }
    match room.checked_sub(own.width() + 1) {
        Some(spare) => cut(path, room, spare.min(room / 3)),
        None => cut(own, room, room / 3),
    }
}

/// Shortens a name for a frame of a flame graph, which may have room for only a few letters.
pub fn frame_label(text: &str, room: usize) -> String {
    match room {
        0..=2 => String::new(),
        3..=8 => code(text.rsplit("::").next().unwrap_or_default(), room),
        _ => name(text, room),
    }
}

/// A name of C++ without its parameters and what follows them.
fn without_parameters(name: &str) -> &str {
    for (offset, byte) in outside_brackets(name.as_bytes()) {
        let before = &name[..name.floor_char_boundary(offset)];
        let follows_name = !before.is_empty() && !before.ends_with([' ', ':']);
        if byte == b'(' && follows_name && !before.ends_with("operator") {
            return before;
        }
    }
    name
}

/// The last segment of a path. A closure says nothing without the function that it is in.
fn own_name(path: &str) -> &str {
    let mut length = 0;
    for segment in split_path(path).into_iter().rev() {
        length += segment.len();
        if !segment.starts_with(['{', '<']) || length == path.len() {
            break;
        }
        length += "::".len();
    }
    &path[path.len() - length..]
}

/// Shortens a path, keeping its end.
pub fn path(text: &str, room: usize) -> String {
    cut(text, room, 0)
}

/// Shortens a line of source, keeping its start.
pub fn code(text: &str, room: usize) -> String {
    cut(text, room, room)
}

/// Breaks prose at spaces. A word wider than a line is taken for a name, and shortened as one.
pub fn prose(text: &str, room: usize) -> Vec<String> {
    let mut shortened = String::new();
    for (index, word) in text.split(' ').enumerate() {
        if index > 0 {
            shortened.push(if word.width() > room { '\n' } else { ' ' });
        }
        shortened += &name(word, room);
    }
    // Options and paths hold hyphens, and must stay whole to be copied.
    let options = Options::new(room)
        .wrap_algorithm(WrapAlgorithm::FirstFit)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation)
        .break_words(false);
    let lines = textwrap::wrap(&shortened, options);
    lines.into_iter().map(Cow::into_owned).collect()
}

/// Keeps `head_room` columns of the start, an ellipsis, and as much of the end as then fits.
fn cut(text: &str, room: usize, head_room: usize) -> String {
    if text.width() <= room {
        return text.to_owned();
    }
    let head_room = head_room.min(room.saturating_sub(1));
    let tail_room = room.saturating_sub(head_room + 1);
    let head_end = bytes_that_fit(text.chars(), head_room);
    let tail_start = text.len() - bytes_that_fit(text.chars().rev(), tail_room);
    format!("{}…{}", &text[..head_end], &text[tail_start..])
}

fn bytes_that_fit(characters: impl Iterator<Item = char>, room: usize) -> usize {
    let mut columns = 0;
    let mut bytes = 0;
    for character in characters {
        columns += character.width().unwrap_or(0);
        if columns > room {
            break;
        }
        bytes += character.len_utf8();
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_generics_and_then_their_middle() {
        let long = "alloc::vec::Vec<app::Token, Global>::push";
        assert_eq!(
            [41, 30, 15].map(|room| name(long, room)),
            [long, "alloc::vec::Vec<…>::push", "alloc…<…>::push"]
        );
    }

    #[test]
    fn a_functions_own_name_goes_last() {
        let cpp = "(anonymous namespace)::Cfg::simplifyCondBranch(llvm::Inst*, unsigned int) const";
        assert_eq!(
            [50, 24, 18].map(|room| name(cpp, room)),
            [
                "(anonymous namespace)::Cfg::simplifyCondBranch",
                "(anon…simplifyCondBranch",
                "simplifyCondBranch"
            ]
        );
        assert_eq!(
            name("app::words::longest::{closure:30}", 24),
            "ap…longest::{closure:30}"
        );
    }

    #[test]
    fn prose_breaks_only_at_spaces_and_shortens_a_long_name() {
        assert_eq!(
            prose("try it with --per-call on a::Vec<app::Token>::push now", 20),
            ["try it with", "--per-call on", "a::Vec<…>::push now"]
        );
    }

    #[test]
    fn wide_characters_count_double() {
        assert_eq!(code("漢字漢字", 6), "漢字…");
    }
}
