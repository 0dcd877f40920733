//! Shortens text to a number of terminal columns.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::source::symbol::elide_generics;

/// How many bytes of `characters` fit in `room` columns.
fn fitting(characters: impl Iterator<Item = char>, room: usize) -> usize {
    let mut used = 0;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used <= room
    };
    characters.take_while(fits).map(char::len_utf8).sum()
}

/// Keeps `head` columns of the start, and as much of the end as then fits.
fn cut(text: &str, room: usize, head: usize) -> String {
    if text.width() <= room {
        return text.to_owned();
    }
    let head = head.min(room.saturating_sub(1));
    let tail = fitting(text.chars().rev(), room.saturating_sub(head + 1));
    format!(
        "{}…{}",
        &text[..fitting(text.chars(), head)],
        &text[text.len() - tail..]
    )
}

/// Generic arguments go first, then the middle.
pub fn name(text: &str, room: usize) -> String {
    if text.width() <= room {
        text.to_owned()
    } else {
        cut(&elide_generics(text), room, room / 3)
    }
}

pub fn path(text: &str, room: usize) -> String {
    cut(text, room, 0)
}

pub fn code(text: &str, room: usize) -> String {
    cut(text, room, room)
}

/// Breaks prose at spaces.
pub fn wrap(text: &str, room: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if line.width() + 1 + word.width() <= room => line.extend([" ", word]),
            _ => lines.push(name(word, room)),
        }
    }
    lines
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
    fn wide_characters_count_double() {
        assert_eq!(code("漢字漢字", 6), "漢字…");
    }
}
