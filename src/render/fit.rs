//! Shortens text to a number of terminal columns.

use std::borrow::Cow;

use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::source::symbol::elide_generics;

/// Shortens a function's name. Its generic arguments go first, and then its middle.
pub fn name(text: &str, room: usize) -> String {
    if text.width() <= room {
        return text.to_owned();
    }
    cut(&elide_generics(text), room, room / 3)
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
